// What each kind of class may hold and extend, and what may replace what: Modelica 3.6, sections 4.7, 6.4 and 7.3.
#include <fmt/core.h>

#include "frontend/limits.h"
#include "frontend/tree.h"

namespace assur::frontend {
namespace {

using syntax::Element;
using syntax::Restriction;

bool is_one_of(Restriction restriction, std::initializer_list<Restriction> list) {
  return std::ranges::find(list, restriction) != list.end();
}

bool may_extend(Restriction derived, Restriction base) {
  if (derived == base || base == Restriction::Class) return true;
  switch (derived) {
    case Restriction::Class:
      return base != Restriction::Function;
    case Restriction::Model:
      return base == Restriction::Block || base == Restriction::Record;
    case Restriction::Block:
      return base == Restriction::Record;
    case Restriction::Connector:
      return base == Restriction::Record || base == Restriction::Type;
    case Restriction::Operator:
      return base == Restriction::Package;
    default:
      return false;
  }
}

// Why a class of this kind cannot hold the element, if it cannot.
std::string_view objection(const syntax::Class& holder, const Element& element) {
  const Restriction kind = holder.restriction;
  const bool component = element.kind == Element::Kind::Component;
  const bool data = kind == Restriction::Record || kind == Restriction::Connector;
  if (data && element.is_protected) return "protected elements";
  if ((data || kind == Restriction::Function) && (element.inner || element.outer)) return "inner or outer elements";
  if (!component) return {};
  if (kind == Restriction::Record && (element.flow || element.stream || element.causality != Causality::None)) {
    return "flow, stream, input or output components";
  }
  if (kind == Restriction::Package && element.variability != Variability::Constant) return "components but constants";
  if (kind == Restriction::Operator) return "components";
  if (kind != Restriction::Connector && element.stream) return "stream variables";
  if (holder.expandable && element.flow) return "flow variables, because it is expandable";
  return {};
}

bool is_attribute(Kind kind, Symbol name) {
  if (name == "start"_s || name == "fixed"_s || name == "quantity"_s) return kind <= Kind::String;
  if (name == "min"_s || name == "max"_s) return is_number(kind) || kind == Kind::Enumeration;
  return kind == Kind::Real && name >= "nominal"_s && name <= "unbounded"_s;
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  return result;
}

}  // namespace

std::string_view name_of(Restriction restriction) {
  constexpr std::array kNames{"class", "model",   "record",   "block",   "connector",
                              "type",  "package", "function", "operator"};
  return kNames[static_cast<size_t>(restriction)];
}

bool same_literals(const Class& a, const Class& b) {
  const auto same = [](const syntax::NamePart& x, const syntax::NamePart& y) { return x.name == y.name; };
  return a.literals.data() == b.literals.data() || std::ranges::equal(a.literals, b.literals, same);
}

void Tree::check_definition(const syntax::Class& definition) {
  if (checked_.contains(&definition)) return;
  const Restriction kind = definition.restriction;
  const auto reject = [&](Location location, std::string_view what) {
    throw Error(location, fmt::format("this {} can hold no {}", name_of(kind), what));
  };
  for (const Element* element : definition.elements) {
    if (const std::string_view what = objection(definition, *element); !what.empty()) reject(element->location, what);
  }
  for (const syntax::Section& section : definition.sections) {
    if (is_one_of(kind, {Restriction::Class, Restriction::Model, Restriction::Block})) break;
    if (!section.algorithm) reject(section.location, "equations");
    if (section.initial || kind != Restriction::Function) {
      reject(section.location, section.initial ? "initial algorithm" : "algorithm");
    }
  }
  if (definition.external != nullptr && kind != Restriction::Function) {
    reject(definition.external->location, "external clause");
  }
  tsl::robin_set<uint32_t> literals;
  for (const syntax::NamePart& literal : definition.literals) {
    if (definition.form != syntax::Class::Form::Enumeration) break;
    if (!literals.insert(literal.name).second || is_attribute(Kind::Enumeration, literal.name)) {
      throw Error(literal.location, fmt::format("the name '{}' is already taken", text(literal.name)));
    }
  }
  checked_.insert(&definition);
}

void Tree::check_base(const syntax::Class& derived, const Class& base, Location location) const {
  const bool is_short = derived.form == syntax::Class::Form::Short;
  if (!may_extend(derived.restriction, base.restriction)) {
    throw Error(location, fmt::format("a {} cannot extend the {} '{}'", name_of(derived.restriction),
                                      name_of(base.restriction), text(base.name)));
  }
  if (derived.causality != Causality::None && base.causality != Causality::None) {
    throw Error(location, fmt::format("'{}' is already an input or an output", text(base.name)));
  }
  if (is_short) return;
  if (base.operator_record && base.kind == Kind::Record && derived.restriction != Restriction::Connector) {
    throw Error(location, "an operator record can be extended only by a short class definition");
  }
  const auto adds_components = [](const Element* element) {
    return element->kind == Element::Kind::Component || element->kind == Element::Kind::Extends;
  };
  const bool must_stand_alone = base.causality != Causality::None || !base.dimensions.empty();
  if (must_stand_alone && std::ranges::count_if(derived.elements, adds_components) > 1) {
    throw Error(location, fmt::format("'{}' has a prefix or dimensions, so a class that extends it can add nothing",
                                      text(base.name)));
  }
}

void Tree::check_modifiers(Object& object, Layers layers, bool from_outside) {
  for (const Layer& layer : layers) {
    if (layer.from_record) continue;
    for (const syntax::Argument* argument : layer.modification->arguments) {
      const Slot slot = find_slot(*object.scope, argument->name);
      if (slot.scope == nullptr) no_such_member(object, {argument->name, argument->location}, true);
      const Element& element = element_at(slot);
      if (from_outside && !layer.setting && !layer.from_type && (element.is_protected || slot.scope->is_protected)) {
        throw Error(argument->location,
                    fmt::format("'{}' is protected and cannot be modified from outside", text(argument->name)));
      }
      if (layer.setting && element.kind != Element::Kind::Component) {
        throw Error(argument->location, fmt::format("'{}' is a class, not a parameter", text(argument->name)));
      }
    }
  }
}

void Tree::check_component(Member& component) {
  Class& type = *component.type;
  const Element& element = *component.declaration;
  const Class& holder = *component.parent->type;
  const auto reject = [&](std::string_view why) {
    throw Error(element.location, fmt::format("'{}' {}", text(component.name), why));
  };
  if (element.stream && type.kind != Kind::Real && !type.is(Restriction::Record))
    reject("is a stream, so it must be Real");
  if (element.stream) refuse(element.location, "a stream variable");
  if (component.dimensions.size() + type.dimensions.size() > kMaxRank) reject("has too many dimensions");
  const bool data = type.kind != Kind::Record || type.is(Restriction::Record) || type.is(Restriction::Connector);
  if (type.is(Restriction::Package) || (type.kind == Kind::Function && !holder.is(Restriction::Function))) {
    reject(fmt::format("cannot be of the {} '{}'", name_of(type.restriction), text(type.name)));
  }
  if (type.partial && type.kind != Kind::Function && !component.outer && component.parent->instance) {
    reject(fmt::format("cannot be of the partial class '{}'", text(type.name)));
  }
  const bool prefixed =
      element.flow || element.variability != Variability::Continuous || element.causality != Causality::None;
  if (!data && prefixed) reject(fmt::format("is a {}, which takes no such prefix", name_of(type.restriction)));
  if (!data && is_one_of(holder.restriction, {Restriction::Record, Restriction::Connector, Restriction::Function})) {
    reject(fmt::format("is a {}, which a {} cannot hold", name_of(type.restriction), name_of(holder.restriction)));
  }
  if (element.variability <= Variability::Parameter && type.is(Restriction::Connector) && type.kind == Kind::Record) {
    reject("is a connector, so it cannot be a parameter or a constant");
  }
  if (holder.expandable && !component.is_parameter() && !component.layers.empty() &&
      component.layers[0].binding() != nullptr) {
    reject("exists only if it is connected, so it cannot have a binding");
  }
  if (component.flow && type.kind != Kind::Real && type.kind != Kind::Record) reject("is a flow, so it must be Real");
  const Member* around = component.parent->component;
  const bool directed = element.causality != Causality::None || type.causality != Causality::None;
  if ((element.causality != Causality::None && type.causality != Causality::None) ||
      (directed && around != nullptr && around->causality != Causality::None)) {
    reject("is given a direction twice");
  }
  if (element.flow && around != nullptr && around->flow) reject("is made a flow twice");
  if (component.outer && !component.inner && !component.layers.empty()) {
    throw Error(component.layers[0].location,
                fmt::format("'{}' is outer; modify the inner one instead", path_of(component)));
  }
  if (type.kind == Kind::Record || type.kind == Kind::Function) return;
  for (const Layers layers : {component.layers, type.layers}) {
    for (const Layer& layer : layers) {
      for (const syntax::Argument* argument :
           layer.from_record ? syntax::List<syntax::Argument>() : layer.modification->arguments) {
        if (is_attribute(type.kind, argument->name) && argument->modification.arguments.empty()) continue;
        std::vector<std::string> names;
        for (uint32_t word = "start"_s; word <= "unbounded"_s; ++word) {
          if (is_attribute(type.kind, {word})) names.emplace_back(kKnownWords[word]);
        }
        throw Error(argument->location, fmt::format("'{}' has no attribute '{}'{}", text(component.name),
                                                    text(argument->name), suggestion(argument->name, names)));
      }
    }
  }
}

void Tree::check_function(Object& function) {
  size_t bodies = 0;
  for_each_scope(*function.scope, [&](const Scope& scope) {
    bodies += scope.definition->sections.size() + (scope.definition->external != nullptr ? 1 : 0);
  });
  if (bodies > 1) throw Error(function.type->definition->location, "a function can have only one algorithm");
  for (Member* component : components(function)) {
    type_of(*component);
    if (component->is_protected == (component->causality == Causality::None)) continue;
    throw Error(component->location(), component->is_protected
                                           ? "a function's inputs and outputs cannot be protected"
                                           : "a function's variables must be inputs, outputs or protected");
  }
}

// Why `actual` cannot stand where `required` is expected, if it cannot.
std::string Tree::difference(Class& actual, Class& required, size_t depth) {
  if (actual.kind != required.kind ||
      (actual.kind == Kind::Enumeration && !required.literals.empty() && !same_literals(actual, required))) {
    return fmt::format("'{}' and '{}' are different types", text(actual.name), text(required.name));
  }
  if (actual.kind < Kind::Record || actual.definition == required.definition || depth > 2) return {};
  for (Member* wanted : components(contents(required))) {
    if (wanted->is_protected) continue;
    Member* found = find(contents(actual), wanted->name);
    if (found == nullptr || found->is_protected || found->is_class) {
      return fmt::format("'{}' has no public component '{}'", text(actual.name), text(wanted->name));
    }
    if (std::string why = difference(type_of(*found), type_of(*wanted), depth + 1); !why.empty()) return why;
    if (found->dimensions.size() != wanted->dimensions.size() || found->flow != wanted->flow) {
      return fmt::format("'{}' is declared differently in '{}'", text(wanted->name), text(actual.name));
    }
  }
  return {};
}

void Tree::check_redeclarations(Member& member) {
  const auto declared_type = [&](const Layer& layer) -> Class* {
    const Element& element = *layer.declaration;
    if (&element == member.declaration) return member.type;
    if (!member.is_class) return &lookup_class(element.type, *layer.scope);
    if (element.definition->form == syntax::Class::Form::Extension) return nullptr;
    Member& replaced = *arena_.make(Member{
        .name = member.name, .parent = member.parent, .declaration = &element, .scope = layer.scope, .is_class = true});
    return &type_of(replaced);
  };
  Class* constraint = nullptr;
  const Element* replaced = nullptr;
  size_t constraint_rank = 0;
  const auto require_fit = [&](Class* type, const Element& element, const Class* declared) {
    if (type == nullptr || constraint == nullptr) return;
    std::string why = difference(*type, *constraint);
    // The subscripts that a declaration writes itself are no part of its type.
    const size_t own = member.is_class && type == declared ? element.definition->dimensions.size() : 0;
    if (why.empty() && type->dimensions.size() - own != constraint_rank) {
      why = "they differ in their dimensions";
    }
    if (why.empty()) return;
    throw Error(element.location, fmt::format("'{}' does not fit its constraining type: {}", text(member.name), why));
  };
  for (size_t i = member.declarations.size(); i-- > 0;) {
    const Layer& layer = member.declarations[i];
    const Element& element = *layer.declaration;
    Class* type = declared_type(layer);
    if (replaced != nullptr && replaced->variability == Variability::Constant) {
      throw Error(element.location, fmt::format("'{}' is a constant and cannot be redeclared", text(member.name)));
    }
    if (replaced != nullptr && !replaced->replaceable) {
      const bool same_type =
          !member.is_class && type->kind == constraint->kind && type->definition == constraint->definition;
      if (!same_type) {
        throw Error(element.location, fmt::format("'{}' is not replaceable", text(member.name)),
                    {{replaced->location, "it is declared here"}});
      }
    }
    if (replaced != nullptr && layer.scope->object == member.parent &&
        layer.scope->definition->find(member.name) != nullptr &&
        layer.scope->definition->elements[layer.scope->definition->find(member.name)->position] == &element &&
        element.is_protected != member.original->is_protected) {
      throw Error(element.location, "a redeclaration cannot change whether an element is protected");
    }
    if (element.constraint != nullptr) {
      Class* narrower = &lookup_class(element.constraint->type, *layer.scope);
      require_fit(narrower, element, nullptr);
      constraint = narrower;
      constraint_rank = narrower->dimensions.size();
    }
    require_fit(type, element, type);
    if (constraint == nullptr && type != nullptr) {
      constraint = type;
      constraint_rank = type->dimensions.size() - (member.is_class ? element.definition->dimensions.size() : 0);
    }
    replaced = &element;
  }
}

void Tree::check_duplicate(const Member& kept, const Element& other) const {
  const Element& first = *kept.original;
  const bool extends_it = kept.is_class && first.definition->form == syntax::Class::Form::Extension;
  if (&first == &other || other.redeclare || extends_it) return;
  const auto last_name = [](const Element& element) {
    return element.type.parts.empty() ? Symbol() : element.type.parts.back().name;
  };
  if (first.kind == other.kind && last_name(first) == last_name(other) && first.variability == other.variability &&
      without_spaces(first.text) == without_spaces(other.text)) {
    return;
  }
  throw Error(first.location, fmt::format("'{}' is also inherited, with a different declaration", text(kept.name)),
              {{other.location, "the other one is here"}});
}

}  // namespace assur::frontend
