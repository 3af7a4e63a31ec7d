// Finds what a name means: Modelica 3.6, sections 5.3, 5.4 and 13.2.
#include <fmt/core.h>

#include "frontend/limits.h"
#include "frontend/parser.h"
#include "frontend/tree.h"

namespace assur::frontend {

using syntax::NamePart;
using syntax::Restriction;

Tree::Slot Tree::find_slot(Scope& scope, Symbol name) {
  if (const syntax::Class::Entry* entry = scope.definition->find(name)) return {&scope, entry->position};
  return find_inherited(scope, name);
}

Tree::Slot Tree::find_inherited(Scope& scope, Symbol name) {
  for (Scope* base = scope.first_base; base != nullptr; base = base->next_base) {
    if (const Slot slot = find_slot(*base, name); slot.scope != nullptr) return slot;
  }
  return {};
}

Member* Tree::find(Object& object, Symbol name) {
  if (const Slot slot = find_slot(*object.scope, name); slot.scope != nullptr) return &member_at(slot);
  const auto added = object.added.empty() ? added_.end() : added_.find({&object, name});
  return added != added_.end() ? added->second : nullptr;
}

Member& Tree::public_member(Object& object, const NamePart& part) {
  Member* member = find(object, part.name);
  if (member == nullptr) no_such_member(object, part);
  if (member->is_protected) {
    throw Error(part.location, fmt::format("'{}' is protected and cannot be used from outside", path_of(*member)));
  }
  return actual(*member);
}

Member& Tree::class_member(Class& type, const NamePart& part) {
  if (type.definition == nullptr) {
    throw Error(part.location, fmt::format("'{}' has no element '{}'", text(type.name), text(part.name)));
  }
  Object& object = contents(type);
  Member& member = public_member(object, part);
  const bool encapsulated = member.is_class && member.declaration->definition->encapsulated;
  if (type.is(Restriction::Package) || type.is(Restriction::Operator) || encapsulated) return member;
  const auto is_constant = [](const Member* component) { return component->variability == Variability::Constant; };
  if (!object.scope->definition->sections.empty() || !std::ranges::all_of(components(object), is_constant)) {
    throw Error(part.location, fmt::format("'{}' is a {}, not a package, so '{}' cannot be reached through its name",
                                           text(type.name), name_of(type.restriction), text(part.name)));
  }
  return member;
}

Member& Tree::imported(const syntax::Name& target) {
  const Found found = lookup(target, *top_);
  if (found.member == nullptr) not_found(target, *top_);
  const bool whole = found.part + 1 == target.parts.size();
  const bool is_package = found.member->is_class && type_of(*found.member).is(Restriction::Package);
  if (!whole || (!is_package && !found.member->parent->type->is(Restriction::Package))) {
    throw Error(target.location(), "only a package or an element of a package can be imported");
  }
  return *found.member;
}

Member* Tree::find_imported(const NamePart& part, Scope& scope) {
  Member* result = nullptr;
  const auto offer = [&](Member* member, const syntax::Import& import) {
    if (result != nullptr && result != member) {
      throw Error(import.target.location(), fmt::format("two imports give the name '{}'", text(part.name)));
    }
    result = member;
  };
  for (const syntax::Import& import : scope.definition->imports) {
    if (import.alias == part.name) offer(&imported(import.target), import);
  }
  if (result != nullptr) return result;
  for (const syntax::Import& import : scope.definition->imports) {
    if (import.alias != Symbol()) continue;
    Member& package = imported(import.target);
    if (!package.is_class || !type_of(package).is(Restriction::Package)) {
      throw Error(import.target.location(), "only a package's elements can be imported with '.*'");
    }
    Member* member = find(contents(type_of(package)), part.name);
    if (member != nullptr && !member->is_protected) offer(member, import);
  }
  return result;
}

Member* Tree::lookup_simple(const NamePart& part, Scope& from, bool for_base) {
  if (part.name >= "Real"_s && part.name <= "String"_s) return primitives_[part.name - "Real"_s];
  for (Scope* scope = &from; scope != nullptr; scope = scope->enclosing) {
    const bool skips_inherited = for_base && scope == &from && scope->definition->find(part.name) == nullptr;
    if (const Slot slot = skips_inherited ? Slot() : find_slot(*scope, part.name); slot.scope != nullptr) {
      Member& member = actual(member_at(slot));
      if (scope != &from && !member.is_class && member.variability != Variability::Constant) {
        throw Error(part.location,
                    fmt::format("'{}' belongs to a class around this one, so it must be a constant", text(part.name)),
                    {{member.location(), "it is declared here"}});
      }
      return &member;
    }
    if (Member* member = scope->definition->imports.empty() ? nullptr : find_imported(part, *scope)) return member;
    if (scope->definition->encapsulated) break;
  }
  return find(*predefined_->object, part.name);
}

Tree::Found Tree::lookup(const syntax::Name& name, Scope& from, bool for_base) {
  Found found{lookup_simple(name.parts[0], name.global ? *top_ : from, for_base)};
  while (found.member != nullptr && found.member->is_class && found.part + 1 < name.parts.size()) {
    Class& type = type_of(*found.member);
    if (type.kind == Kind::Enumeration) break;
    if (!name.parts[found.part].subscripts.empty()) {
      throw Error(name.parts[found.part].location, fmt::format("the class '{}' takes no subscript", text(type.name)));
    }
    if (type.partial && from.object->instance && !found.member->declaration->replaceable) {
      throw Error(name.parts[found.part].location,
                  fmt::format("'{}' is partial, so nothing can be looked up in it", text(type.name)));
    }
    found.member = &class_member(type, name.parts[++found.part]);
  }
  return found;
}

Class& Tree::lookup_class(const syntax::Name& name, Scope& from, bool for_base) {
  const Found found = lookup(name, from, for_base);
  if (found.member == nullptr) not_found(name, from, true);
  if (!found.member->is_class || found.part + 1 < name.parts.size()) {
    throw Error(name.location(), fmt::format("'{}' is not a class", text(name)));
  }
  if (for_base && found.member->declaration->replaceable) {
    throw Error(name.location(), fmt::format("'{}' is replaceable and cannot be extended", text(name)));
  }
  return type_of(*found.member);
}

Member& Tree::inner_of(Member& outer) {
  if (outer.matching_inner != nullptr) return *outer.matching_inner;
  Member* inner = nullptr;
  for (Object* around = outer.parent->parent; around != nullptr && inner == nullptr; around = around->parent) {
    inner = find(*around, outer.name);
    if (inner != nullptr && !inner->inner) inner = nullptr;
  }
  if (inner == nullptr && (outer.inner || outer.is_class)) inner = &outer;
  if (inner == nullptr) {
    const Member* namesake = root_ != nullptr && outer.parent != root_ ? find(*root_, outer.name) : nullptr;
    if (namesake != nullptr) {
      throw Error(
          namesake->location(),
          fmt::format("'{}' needs the prefix 'inner', because components refer to it as outer", text(outer.name)),
          {{outer.location(), "as this one does"}});
    }
    if (root_ == nullptr || type_of(outer).partial) {
      throw Error(outer.location(),
                  fmt::format("'{}' is outer, but no model around it declares it as inner", text(outer.name)));
    }
    inner = &add_component(*root_, outer.name, outer);
    inner->inner = true;
    inner->variability = outer.variability;
    model_.warnings.push_back({model_.location,
                               fmt::format("the model has no 'inner {} {}', so one with default values is added",
                                           text(outer.declaration->type), text(outer.name)),
                               {},
                               Severity::Warning});
  }
  std::string mismatch = difference(type_of(*inner), type_of(outer));
  if (inner->dimensions.size() != outer.dimensions.size()) mismatch = "they differ in their dimensions";
  if (!mismatch.empty() || inner->is_class != outer.is_class) {
    throw Error(outer.location(),
                fmt::format("the outer '{}' does not fit the inner one: {}", text(outer.name), mismatch),
                {{inner->location(),
                  outer.is_class ? "the inner one is declared here"
                                 : fmt::format("the inner one, declared here, must have all that the class '{}' has",
                                               text(outer.declaration->type))}});
  }
  return *(outer.matching_inner = inner);
}

Class& Tree::predefined(Symbol name) { return type_of(*lookup_simple({name}, *predefined_, false)); }

// The C function Library_name is the function of that name in the package Library. Fortran's are in Lapack.
Member* Tree::external_function(Symbol name, std::string_view language) {
  const size_t underscore = text(name).find('_');
  const std::string_view prefix = language.starts_with("FORTRAN") ? "Lapack" : text(name).substr(0, underscore);
  Member* package = find(*externals_->object, library_.symbols().intern(prefix));
  Member* found = package != nullptr ? find(contents(type_of(*package)), name) : nullptr;
  return found != nullptr && found->is_class && type_of(*found).kind == Kind::Function ? found : nullptr;
}

Member* Tree::equality_constraint(Class& type) {
  const bool may_have_one = type.definition != nullptr && type.kind != Kind::Enumeration;
  return may_have_one ? find(contents(type), "equalityConstraint"_s) : nullptr;
}

Member& Tree::requested_class(const ModelRequest& request) {
  const syntax::File& file = library_.user_file();
  Scope* scope = top_;
  if (!file.within.parts.empty()) {  // the file's classes hide the package's own copies
    syntax::Class& holder = *arena_.make<syntax::Class>();
    set_elements(holder, file.classes, arena_);
    scope = &unnamed_scope(holder, contents(lookup_class(file.within, *top_)).scope);
    scope->object->path = text(file.within);
  }
  const std::string& written =
      !request.class_name.empty() || !file.classes.empty() ? request.class_name : request.model;
  if (written.empty()) return *find(*scope->object, file.classes.back()->name);

  const syntax::Name name = library_.name(written, request.class_name.empty() ? "<command line>" : "--model");
  Member* member = lookup_simple(name.parts[0], *scope, false);
  if (member == nullptr) not_found(name, *scope, true);
  for (const NamePart& part : name.parts.subspan(1)) {
    if (!member->is_class || type_of(*member).definition == nullptr) break;
    Object& around = contents(type_of(*member));
    member = find(around, part.name);
    if (member == nullptr) no_such_member(around, part);
  }
  if (!member->is_class) throw Error(name.location(), fmt::format("'{}' is not a class", written));
  return *member;
}

}  // namespace assur::frontend
