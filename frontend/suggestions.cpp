// What to say of a name that is not found: a spelling, the package that has it, or how Modelica writes it.
#include <fmt/core.h>

#include <deque>

#include "frontend/limits.h"
#include "frontend/scoped.h"
#include "frontend/tree.h"

namespace assur::frontend {
namespace {

using syntax::NamePart;
using syntax::Restriction;

// What those who come from other languages write, and what they mean.
constexpr auto kHabits = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"t", "time"},
    {"ln", "log"},
    {"diff", "der"},
    {"ddt", "der"},
    {"arcsin", "asin"},
    {"arccos", "acos"},
    {"arctan", "atan"},
    {"pow", "^"},
    {"length", "size"},
    {"double", "Real"},
    {"float", "Real"},
    {"int", "Integer"},
    {"bool", "Boolean"},
    {"const", "constant"},
    {"param", "parameter"},
});

void collect_names(const Tree& tree, const Scope& scope, std::vector<std::string>& into) {
  for (const syntax::Class::Entry& entry : scope.definition->index) into.emplace_back(tree.text(entry.name));
  for (const Scope* base = scope.first_base; base != nullptr; base = base->next_base) collect_names(tree, *base, into);
}

std::string did_you_mean(std::span<const std::string> names) {
  std::string text;
  for (const std::string& name : names) text += fmt::format("{}'{}'", text.empty() ? "; did you mean " : " or ", name);
  return text.empty() ? text : text + "?";
}

}  // namespace

std::string Tree::suggestion(Symbol name, std::span<const std::string> candidates) const {
  const std::string closest = closest_spelling(text(name), candidates);
  return closest.empty() ? "" : did_you_mean({&closest, 1});
}

// The nearest classes of this name in the packages within. Each package costs a file to read, so it gives up soon.
std::vector<std::string> Tree::classes_below(Object& package, Symbol name) {
  constexpr size_t kMostPackages = 60;
  constexpr size_t kMostNames = 3;
  std::vector<std::string> found;
  std::deque<Object*> packages{&package};
  try {
    for (size_t i = 0; i < std::min(packages.size(), kMostPackages) && found.size() < kMostNames; ++i) {
      const Member* member = find(*packages[i], name);
      if (member != nullptr && member->is_class && !member->is_protected) found.push_back(path_of(*member));
      if (packages.size() >= kMostPackages) continue;
      for (Member* inner : classes(*packages[i])) {
        if (inner->declaration->definition->restriction == Restriction::Package) {
          packages.push_back(&contents(type_of(*inner)));
        }
      }
    }
  } catch (const Error&) {  // a broken package that the model does not use is no concern of this message
    return found;
  }
  return found;
}

std::vector<std::string> Tree::public_names(Object& object, bool (*wanted)(const Member&)) {
  std::vector<std::string> names;
  for (Member* component : components(object)) {
    if (component->is_protected || component->outer || component->declaration->final) continue;
    type_of(*component);
    if (wanted(*component)) names.emplace_back(text(component->name));
  }
  return names;
}

void Tree::no_such_member(Object& object, const NamePart& part, bool modified) {
  std::vector<std::string> names;
  collect_names(*this, *object.scope, names);
  std::string hint = suggestion(part.name, names);
  if (object.type->is(Restriction::Package) && !searching_) {
    const Scoped searching(searching_, true);
    if (const auto below = classes_below(object, part.name); !below.empty()) hint = did_you_mean(below);
  } else if (hint.empty() && object.instance && !searching_) {
    const Scoped searching(searching_, true);
    names = modified ? public_names(object, [](const Member& member) { return member.is_parameter(); })
                     : public_names(object, [](const Member& member) { return !member.is_parameter(); });
    if (!names.empty()) hint = fmt::format("; it has {}{}", modified ? "the parameters " : "", list_in_words(names));
  }
  const std::string holder = object.component != nullptr
                                 ? fmt::format("the {} '{}'", text(object.type->name), text(object.component->name))
                                 : fmt::format("'{}'", text(object.type->name));
  throw Error(part.location, fmt::format("{} has no element '{}'{}", holder, text(part.name), hint));
}

void Tree::not_found(const syntax::Name& name, Scope& from, bool is_class) {
  const NamePart& part = name.parts[0];
  const std::string_view written = text(part.name);
  if (part.name == "Clock"_s) refuse(part.location, "a clocked equation");
  std::vector<std::string> names;
  for (const Scope* scope = &from; scope != nullptr; scope = scope->enclosing) {
    collect_names(*this, *scope, names);
    for (const syntax::Import& import : scope->definition->imports) names.emplace_back(text(import.alias));
  }
  for (uint32_t word = "Real"_s; word <= "time"_s; ++word) names.emplace_back(kKnownWords[word]);
  for (uint32_t word = "abs"_s; word <= "reinit"_s; ++word) names.emplace_back(kKnownWords[word]);
  names.insert(names.end(), {"true", "false", "equation", "algorithm", "der"});

  std::string hint = suggestion(part.name, names);
  const auto* habit = std::ranges::find(kHabits, written, &std::pair<std::string_view, std::string_view>::first);
  if (habit != kHabits.end()) hint = fmt::format("; did you mean '{}'?", habit->second);
  if (written == "pi") hint = "; declare it with 'constant Real pi = acos(-1);'";
  if (is_class && !searching_) {
    const Scoped searching(searching_, true);
    if (const auto below = classes_below(*top_->object, part.name); !below.empty()) hint = did_you_mean(below);
  }
  if (hint.empty() && name.parts.size() > 1) {
    hint = "; if it is a library, give its folder with --lib or in MODELICAPATH";
  }
  throw Error(part.location, fmt::format("'{}' is not declared{}", written, hint));
}

}  // namespace assur::frontend
