// Builds the instance tree: objects from classes, members from declarations, and the modifiers that reach each.
#include "frontend/tree.h"

#include <fmt/core.h>

#include "frontend/limits.h"
#include "frontend/scoped.h"

namespace assur::frontend {
namespace {

using syntax::Element;
using syntax::Restriction;
using Form = syntax::Class::Form;

constexpr syntax::Modification kNoModification;
const Element kNoElement;

const syntax::Modification* modification_of(const Element& element) {
  if (element.kind == Element::Kind::Component) return &element.modification;
  return element.definition->form == Form::Short ? &element.definition->modification : &kNoModification;
}

bool is_hollow(const Scope& scope) {
  const syntax::Class& definition = *scope.definition;
  return definition.index.empty() && definition.sections.empty() && definition.external == nullptr &&
         definition.annotations.empty() && scope.first_base == nullptr && scope.object->primitive_base == nullptr;
}

[[noreturn]] void too_deep(Location location, std::string_view name) {
  throw LimitExceeded(location, fmt::format("'{}' is defined in terms of itself, or deeper than the limit of {} levels",
                                            name, kMaxNesting));
}

}  // namespace

Tree::Tree(Library& library, FlatModel& model)
    : library_(library),
      model_(model),
      arena_(library.arena()),
      predefined_(&unnamed_scope(library.predefined(), nullptr)),
      top_(&unnamed_scope(library.top(), nullptr)),
      externals_(&unnamed_scope(library.externals(), nullptr)) {
  constexpr std::array kKinds{Kind::Real, Kind::Integer, Kind::Boolean, Kind::String};
  for (uint32_t i = 0; i < kKinds.size(); ++i) {
    const Symbol name{"Real"_s + i};
    primitives_[i] = arena_.make(Member{.name = name,
                                        .parent = predefined_->object,
                                        .declaration = &kNoElement,
                                        .is_class = true,
                                        .type = arena_.make(Class{.name = name, .kind = kKinds[i]})});
  }
}

std::string Tree::text(const syntax::Name& name) const {
  std::string result;
  for (const syntax::NamePart& part : name.parts) result.append(result.empty() ? "" : ".").append(text(part.name));
  return result;
}

std::string Tree::path_of(const Member& member) const {
  std::string path;
  path.reserve(member.parent->path.size() + text(member.name).size() + (member.dimensions.empty() ? 1 : 8));
  path += member.parent->path;
  if (!path.empty()) path += '.';
  path += text(member.name);
  return path;
}

void append_subscripts(std::string& name, const Tree& tree, const Member& array, size_t element) {
  const Dims& dims = array.evaluation.value.dims;
  size_t stride = 1;
  for (const uint32_t size : dims) stride *= size;
  for (size_t k = 0; k < dims.size(); ++k) {
    stride /= dims[k];
    const size_t index = element / stride % dims[k];
    const Class* type = array.index_type(k);
    name += k == 0 ? '[' : ',';
    if (type == nullptr) {
      name += std::to_string(index + 1);
    } else if (type->kind == Kind::Boolean) {
      name += index == 0 ? "false" : "true";
    } else {
      name.append(tree.text(type->name)).append(".").append(tree.text(type->literals[index].name));
    }
  }
  if (!dims.empty()) name += ']';
}

// Objects.

Scope& Tree::unnamed_scope(const syntax::Class& definition, Scope* enclosing) {
  Object& object = *arena_.make(Object{.type = arena_.make(Class{.restriction = Restriction::Package})});
  object.scope = &new_scope(object, definition, enclosing, {});
  return *object.scope;
}

Scope& Tree::new_scope(Object& object, const syntax::Class& definition, Scope* enclosing, Layers layers) {
  check_definition(definition);
  return *arena_.make(Scope{.object = &object,
                            .definition = &definition,
                            .enclosing = enclosing,
                            .layers = arena_.copy(layers),
                            .members = arena_.array<Member*>(definition.elements.size())});
}

Object& Tree::contents(Class& type) {
  if (type.contents != nullptr) return *type.contents;
  if (type.same_as != nullptr) return *(type.contents = &contents(*type.same_as));
  Member& member = *type.declared_as;
  Object& object = *arena_.make(Object{.type = &type, .parent = member.parent, .path = path_of(member)});
  const Scoped deeper(resolving_depth_, resolving_depth_ + 1);
  if (resolving_depth_ > kMaxNesting) too_deep(member.location(), text(member.name));
  type.contents = &object;  // already, as the names of its base classes may lead through it
  try {
    expand(object, type.layers);
  } catch (const Error&) {
    type.contents = nullptr;
    throw;
  }
  return object;
}

Object& Tree::instantiate_model(Class& type, std::span<const syntax::Modification* const> settings) {
  const Location location = type.declared_as->location();
  root_ = arena_.make(Object{.type = &type, .instance = model_.instances.add({.location = location})});
  // The settings look their names up in the scope that they help to build.
  Scope& lookup_scope = unnamed_scope(*arena_.make<syntax::Class>(), nullptr);
  LayerList layers;
  for (size_t i = settings.size(); i-- > 0;) {
    layers.push_back({.modification = settings[i], .scope = &lookup_scope, .setting = true});
  }
  layers.append(type.layers);
  expand(*root_, layers);
  lookup_scope = *root_->scope;
  return *root_;
}

Object& Tree::instantiate(Member& component, Layers layers, std::span<const uint32_t> dims, size_t element) {
  Class& type = type_of(component);
  Object& parent = *component.parent;
  if (parent.depth >= kMaxNesting) too_deep(component.location(), text(type.name));

  Object& object = *arena_.make(Object{.type = &type,
                                       .parent = &parent,
                                       .component = &component,
                                       .path = path_of(component),
                                       .depth = parent.depth + 1,
                                       .instance = parent.instance});
  if (!dims.empty()) append_subscripts(object.path, *this, component, element);
  arena_.charge(object.path.size());
  if (parent.instance && !type.is(Restriction::Record) && !type.is(Restriction::Connector)) {
    arena_.charge(sizeof(Instance) + object.path.size());
    object.instance = model_.instances.add({object.path, parent.instance, component.location()});
  }

  Dims index(dims);
  for (size_t k = dims.size(); k-- > 0; element /= dims[k]) index[k] = static_cast<uint32_t>(element % dims[k]);
  LayerList shares(layers);
  shares.append(type.layers);
  for (Layer& layer : shares) {
    const size_t spanned = layer.element.empty() ? std::min<size_t>(layer.rank, dims.size()) : 0;
    if (spanned > 0) layer.each_path = layer.path;
    for (size_t k = dims.size() - spanned; k < dims.size(); ++k) {
      layer.path = arena_.make(Selector{.outer = layer.path, .index = index[k], .size = dims[k]});
    }
  }
  expand(object, shares);
  return object;
}

Object& Tree::prototype(Member& component) {
  if (component.prototype == nullptr) component.prototype = &instantiate(component, component.layers, {}, 0);
  return *component.prototype;
}

void Tree::expand(Object& object, Layers layers) {
  object.scope = &new_scope(object, *object.type->definition, object.type->declared_as->scope, layers);
  expand_bases(*object.scope, 0);
  if (object.primitive_base == nullptr) check_modifiers(object, layers, object.component != nullptr);
}

void Tree::expand_bases(Scope& scope, size_t depth) {
  const syntax::Class& definition = *scope.definition;
  if (depth > kMaxNesting) too_deep(definition.location, text(definition.name));
  if (definition.form == Form::Extension) {
    const Slot inherited = find_inherited(*scope.enclosing, definition.name);
    if (inherited.scope == nullptr || !element_at(inherited).replaceable) {
      throw Error(definition.location,
                  fmt::format("there is no inherited, replaceable class '{}' to extend", text(definition.name)));
    }
    inherit(scope, type_of(declare(inherited, scope.enclosing->layers.size())),
            {.modification = &definition.modification, .scope = &scope, .location = definition.location}, 0, depth);
  }
  for (uint32_t i = 0; i < definition.elements.size(); ++i) {
    const Element& clause = *definition.elements[i];
    if (clause.kind != Element::Kind::Extends) continue;
    inherit(
        scope, lookup_class(clause.type, scope, true),
        {.modification = &clause.modification, .scope = &scope, .declaration = &clause, .location = clause.location}, i,
        depth);
  }
}

void Tree::inherit(Scope& scope, Class& base, const Layer& clause, uint32_t position, size_t depth) {
  check_base(*scope.definition, base, clause.location);
  if (base.hollow && clause.modification->empty()) return;
  LayerList layers(scope.layers);
  if (!clause.modification->empty()) {
    layers.push_back(clause);
    layers.back().declaration = nullptr;
  }
  layers.append(base.layers);
  Object& object = *scope.object;
  if (lives_in_graph(base.kind) || base.kind == Kind::String) {
    object.primitive_base = &base;
    object.primitive_layers = arena_.copy(layers);
    if (base.definition == nullptr || base.definition->form == Form::Enumeration) return;
  } else if (!base.dimensions.empty()) {
    refuse(clause.location, "extending an array of models or records");
  }

  Scope& inherited = new_scope(object, *base.definition, base.declared_as->scope, layers);
  inherited.position = position;
  inherited.is_protected = scope.is_protected || (clause.declaration != nullptr && clause.declaration->is_protected);
  Scope** link = &scope.first_base;
  while (*link != nullptr) link = &(*link)->next_base;
  *link = &inherited;
  if (base.kind < Kind::Record) {  // what it extends is in `base` already
    const Scoped keep_base(object.primitive_base, nullptr);
    const Scoped keep_layers(object.primitive_layers, {});
    return expand_bases(inherited, depth + 1);
  }
  expand_bases(inherited, depth + 1);
  {
    const Scoped only_the_base(object.scope, &inherited);
    check_modifiers(object, layers.from(scope.layers.size()), false);
  }
  base.hollow = is_hollow(inherited);
  if (base.hollow) *link = nullptr;
}

const std::vector<Member*>& Tree::components(Object& object) {
  if (!object.listed) {
    list_components(*object.scope);
    object.listed = true;
  }
  return object.components;
}

void Tree::list_components(Scope& scope) {
  Scope* base = scope.first_base;
  const syntax::List<Element> elements = scope.definition->elements;
  for (uint32_t i = 0; i <= elements.size(); ++i) {
    for (; base != nullptr && base->position == i; base = base->next_base) list_components(*base);
    if (i == elements.size() || elements[i]->kind == Element::Kind::Extends) continue;
    if (elements[i]->kind != Element::Kind::Component) {
      if (elements[i]->kind == Element::Kind::Class && scope.object->instance) {
        Member& inner = member_at({&scope, i});
        check_duplicate(inner, *elements[i]);
        if (inner.declarations.size() > 1) type_of(inner);  // a redeclaration is checked even if nothing uses it
      }
      continue;
    }
    Member& member = member_at({&scope, i});
    check_duplicate(member, *elements[i]);
    if (!std::exchange(member.listed, true)) scope.object->components.push_back(&member);
  }
}

std::vector<Member*> Tree::classes(Object& object) {
  std::vector<Member*> result;
  for_each_scope(*object.scope, [&](Scope& scope) {
    for (uint32_t i = 0; i < scope.members.size(); ++i) {
      const Element& element = *scope.definition->elements[i];
      if (element.kind != Element::Kind::Class && element.kind != Element::Kind::Stored) continue;
      if (find_slot(*object.scope, element.name).scope == &scope &&
          scope.definition->find(element.name)->position == i) {
        result.push_back(&member_at({&scope, i}));
      }
    }
  });
  return result;
}

Member& Tree::add_component(Object& object, Symbol name, Member& model) {
  Member& added = *arena_.make(Member{.name = name,
                                      .parent = &object,
                                      .declaration = model.declaration,
                                      .scope = model.scope,
                                      .original = &kNoElement,
                                      .original_scope = model.scope,
                                      .added = true,
                                      .dimensions = model.dimensions,
                                      .type = &type_of(model)});
  object.added.push_back(&added);
  added_.emplace(std::pair(&object, name.index), &added);
  return added;
}

// Members.

const Element& Tree::element_at(Slot slot) {
  const Element& element = *slot.scope->definition->elements[slot.position];
  return element.kind == Element::Kind::Stored ? library_.load(element) : element;
}

Member& Tree::member_at(Slot slot) {
  Member*& member = slot.scope->members[slot.position];
  if (member != nullptr) return *member;
  // Of the declarations that share a name, the one nearest the object's own class makes the member.
  Scope& whole = *slot.scope->object->scope;
  const Slot first = slot.scope == &whole ? slot : find_slot(whole, element_at(slot).name);
  const bool is_first = first.scope == slot.scope || first.scope == nullptr;
  return *(member = is_first ? &declare(slot, 0) : &member_at(first));
}

void Tree::descend(const Layer& layer, Symbol name, LayerList& into) {
  const syntax::Argument* argument = layer.from_record ? nullptr : layer.modification->find(name);
  if (argument == nullptr) return;
  Layer inner = layer;
  inner.path = argument->each ? layer.each_path : layer.path;
  inner.location = argument->location;
  inner.final = argument->final;
  inner.element = argument->subscripts;
  inner.rank = UINT8_MAX;
  if (!argument->modification.empty() || argument->redeclaration == nullptr) {
    inner.modification = &argument->modification;
    inner.declaration = nullptr;
    into.push_back(inner);
  }
  if (argument->redeclaration != nullptr) {
    inner.modification = modification_of(*argument->redeclaration);
    inner.declaration = argument->redeclaration;
    into.push_back(inner);
  }
}

Member& Tree::declare(Slot slot, size_t layers_to_skip) {
  Object& parent = *slot.scope->object;
  const Symbol name = element_at(slot).name;
  LayerList layers;
  while (true) {
    const Element& element = element_at(slot);
    for (const Layer& layer : slot.scope->layers.subspan(layers_to_skip)) {
      descend(layer, name, layers);
      if (layer.binding() == nullptr || element.kind != Element::Kind::Component) continue;
      Layer share = layer;
      share.path = share.each_path = arena_.make(Selector{.outer = layer.path, .field = name});
      share.declaration = nullptr;
      share.element = {};
      share.final = false;
      share.from_record = true;
      layers.push_back(share);
    }
    layers.push_back({.modification = modification_of(element),
                      .scope = slot.scope,
                      .declaration = &element,
                      .location = element.location,
                      .final = element.final});
    if (!element.redeclare) break;
    layers_to_skip = slot.scope->layers.size();
    slot = find_inherited(*slot.scope, name);
    if (slot.scope == nullptr) {
      throw Error(element.location, fmt::format("there is no inherited '{}' to redeclare", text(name)));
    }
  }
  const Element& original = element_at(slot);
  Member& member = *arena_.make<Member>();
  member.name = name;
  member.parent = &parent;
  member.original = &original;
  member.original_scope = slot.scope;
  member.is_class = original.kind == Element::Kind::Class;
  member.is_protected = original.is_protected || slot.scope->is_protected;
  member.present = !parent.type->expandable;
  require_not_final(layers, member);
  apply_declarations(member, layers);
  return member;
}

// The outermost declaration is in force, and takes what it leaves unsaid from those that it replaces.
void Tree::apply_declarations(Member& member, Layers layers) {
  LayerList kept;
  LayerList declarations;
  for (const Layer& layer : layers) {
    const Element* element = layer.declaration;
    const bool replaced = element != nullptr && member.declaration != nullptr;
    const bool constrains = element == member.original && element->constraint == nullptr;
    if ((!replaced || constrains) && !layer.modification->empty()) kept.push_back(layer);
    if (element == nullptr) continue;
    declarations.push_back(layer);
    if (element->constraint != nullptr && !element->constraint->modification.empty()) {
      kept.push_back(layer);
      kept.back().modification = &element->constraint->modification;
      kept.back().rank = 0;
    }
    if (!replaced) {
      member.declaration = element;
      member.scope = layer.scope;
    }
    if (member.variability == Variability::Continuous) member.variability = element->variability;
    if (member.causality == Causality::None) member.causality = element->causality;
    if (!member.inner && !member.outer)
      std::tie(member.inner, member.outer) = std::pair(element->inner, element->outer);
    member.flow = member.flow || element->flow;
    if (member.dimensions.empty()) {
      const auto dimensions = arena_.array<Dimension>(element->dimensions.size());
      for (size_t k = 0; k < dimensions.size(); ++k) dimensions[k] = {element->dimensions[k], layer.scope};
      member.dimensions = dimensions;
    }
  }
  member.layers = arena_.copy(kept);
  if (declarations.size() > 1 || member.original->constraint != nullptr)
    member.declarations = arena_.copy(declarations);
  if (const Member* around = member.parent->component) {
    member.variability = std::min(member.variability, around->variability);
    member.flow = member.flow || around->flow;
  }
}

void Tree::require_not_final(Layers layers, const Member& member, Symbol attribute) const {
  const Layer* modifier = nullptr;
  for (const Layer& layer : layers) {
    if (layer.final && modifier != nullptr) {
      throw Error(modifier->location,
                  fmt::format("'{}{}{}' is final and cannot be changed", path_of(member),
                              attribute == Symbol() ? "" : ".", text(attribute)),
                  {{layer.location, "it is made final here"}});
    }
    const bool modifies = !layer.from_record && (!layer.modification->empty() || layer.declaration != nullptr);
    if (modifies && modifier == nullptr) modifier = &layer;
  }
}

// Classes.

Class& Tree::resolve(Member& member) {
  if (member.resolving || resolving_depth_ > kMaxNesting) too_deep(member.location(), text(member.name));
  const Scoped resolving(member.resolving, true);
  const Scoped deeper(resolving_depth_, resolving_depth_ + 1);
  if (member.is_class != (member.declaration->kind == Element::Kind::Class)) {
    throw Error(member.location(), fmt::format("'{}' is a {} and must be redeclared as one", text(member.name),
                                               member.is_class ? "class" : "component"));
  }
  try {
    if (member.is_class) {
      LayerList layers(member.layers);
      for (Layer& layer : layers) {
        if (layer.binding() != nullptr) {
          throw Error(layer.location, fmt::format("'{}' is a class; replace it with 'redeclare'", text(member.name)));
        }
        layer = {.modification = layer.modification,
                 .scope = layer.scope,
                 .location = layer.location,
                 .rank = 0,
                 .from_type = true};
      }
      const bool is_short = member.declaration->definition->form == Form::Short;
      member.type = is_short ? &resolve_short(member, layers) : &resolve_long(member, layers);
    } else {
      resolve_component(member);
    }
    if (!member.declarations.empty()) check_redeclarations(member);
  } catch (const Error&) {
    member.type = nullptr;
    throw;
  }
  return *member.type;
}

void Tree::resolve_component(Member& component) {
  Class& type = lookup_class(component.declaration->type, *component.scope);
  component.type = &type;
  check_component(component);
  if (component.causality == Causality::None) component.causality = type.causality;
  if (component.causality == Causality::None && component.parent->component != nullptr) {
    component.causality = component.parent->component->causality;
  }
  if (type.dimensions.empty()) return;
  SmallVector<Dimension, 4> dimensions(component.dimensions);
  dimensions.append(type.dimensions);
  component.dimensions = arena_.copy(dimensions);
}

Class& Tree::resolve_short(Member& member, Layers layers) {
  const syntax::Class& definition = *member.declaration->definition;
  Class& base = lookup_class(definition.base, *member.scope);
  check_base(definition, base, definition.base.location());
  Class& type = *arena_.make(base);
  type.name = base.kind == Kind::Enumeration ? base.name : member.name;
  if (definition.restriction != Restriction::Class) type.restriction = definition.restriction;
  type.partial = definition.partial || base.partial;
  type.expandable = definition.expandable || base.expandable;
  if (definition.causality != Causality::None) type.causality = definition.causality;
  type.contents = nullptr;
  type.same_as = layers.empty() ? &base : nullptr;

  SmallVector<Dimension, 4> dimensions;
  for (const syntax::Expression* size : definition.dimensions) dimensions.push_back({size, member.scope});
  dimensions.append(base.dimensions);
  if (dimensions.size() > kMaxRank) too_deep(member.location(), text(member.name));
  type.dimensions = arena_.copy(dimensions);
  LayerList all(layers);
  for (Layer& layer : all) layer.rank = static_cast<uint8_t>(dimensions.size());
  all.append(base.layers);
  type.layers = arena_.copy(all);
  return type;
}

Class& Tree::resolve_long(Member& member, Layers layers) {
  const syntax::Class& definition = *member.declaration->definition;

  check_definition(definition);
  Class& type = *arena_.make(Class{.name = member.name,
                                   .restriction = definition.restriction,
                                   .partial = definition.partial,
                                   .expandable = definition.expandable,
                                   .operator_record = definition.is_operator,
                                   .definition = &definition,
                                   .literals = definition.literals,
                                   .declared_as = &member,
                                   .layers = arena_.copy(layers)});
  if (definition.form == Form::Enumeration) type.kind = Kind::Enumeration;
  if (type.is(Restriction::Function)) type.kind = Kind::Function;

  const bool may_extend_primitive =
      type.is(Restriction::Type) || type.is(Restriction::Connector) || type.is(Restriction::Class);
  const bool has_base = definition.index.size() < definition.elements.size() || definition.form == Form::Extension;
  if (!may_extend_primitive || !has_base) return type;
  for (const Element* element : definition.elements) {
    if (element->kind == Element::Kind::Extends && element->type.is("ExternalObject"_s))
      type.kind = Kind::ExternalObject;
  }
  member.type = &type;  // a base class may lie within it
  Object& object = contents(type);
  if (const Class* base = object.primitive_base) {
    if (!components(object).empty()) {
      throw Error(definition.location, "a class that extends Real or its like can have no components");
    }
    type.kind = base->kind;
    type.literals = base->literals;
    type.causality = base->causality;
    type.dimensions = base->dimensions;
    LayerList attributes(object.primitive_layers);
    for (Layer& layer : attributes) layer.from_type = true;
    type.layers = arena_.copy(attributes);
  }
  return type;
}

}  // namespace assur::frontend
