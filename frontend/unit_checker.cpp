// Infers units upward through the syntax tree, where parameters still have theirs.
#include "frontend/unit_checker.h"

#include <fmt/core.h>

namespace assur::frontend {

using syntax::Expression;
using Form = Expression::Kind;

UnitChecker::Inferred UnitChecker::common(const Inferred& a, const Inferred& b, Location location,
                                          std::string_view subject) {
  if (!a || !b || a->unit.matches(b->unit)) return a ? a : b;
  const auto text = [](const Quantity& quantity) {
    return quantity.text.empty() ? quantity.unit.text() : quantity.text;
  };
  interpreter_.warn(location, fmt::format("{} have different units: {} and {}", subject, text(*a), text(*b)));
  return {};
}

UnitChecker::Inferred UnitChecker::declared(Member& component) {
  if (component.is_class || tree_.type_of(component).kind != Kind::Real) return {};
  LayerList layers;
  interpreter_.attribute_layers(component, "unit"_s, layers);
  const Expression* written = layers.empty() ? nullptr : layers[0].binding();
  const std::optional<Unit> unit = written != nullptr ? parse_unit(written->text) : std::nullopt;
  if (!unit && written != nullptr && written->text.find_first_of("^* ") != std::string_view::npos) {
    interpreter_.warn(written->location, "this unit cannot be checked; Modelica writes m/s2, N.m and J/(kg.K)");
  }
  return unit ? Inferred(Quantity{*unit, std::string(written->text)}) : std::nullopt;
}

// A branch that is not taken may name what does not exist, so nothing here evaluates or complains.
UnitChecker::Inferred UnitChecker::of_reference(const syntax::Name& name) {
  if (std::ranges::find(iterators_, name.parts[0].name) != iterators_.end() || name.global) return {};
  Member* member = tree_.find(*interpreter_.context().scope->object, name.parts[0].name);
  if (member == nullptr && name.is("time"_s)) return Quantity{*parse_unit("s")};
  for (const syntax::NamePart& part : name.parts.subspan(1)) {
    if (member != nullptr && member->matching_inner != nullptr) member = member->matching_inner;
    const bool built =
        member != nullptr && member->evaluation.objects.size() == 1 && member->evaluation.objects[0] != nullptr;
    member = built ? tree_.find(*member->evaluation.objects[0], part.name) : nullptr;
  }
  return member != nullptr && member->type != nullptr ? declared(*member) : std::nullopt;
}

UnitChecker::Inferred UnitChecker::of_chain(const Expression& chain) {
  Inferred result = infer(*chain.operands[0]);
  for (const Expression* operand : chain.operands.subspan(1)) {
    const Inferred next = infer(*operand);
    const Symbol op = operand->joined_by;
    if (op == "*"_s || op == ".*"_s || op == "/"_s || op == "./"_s) {
      const double power = op == "*"_s || op == ".*"_s ? 1 : -1;
      result = result && next ? Inferred(Quantity{result->unit * next->unit.to_the(power)}) : std::nullopt;
    } else if (op == "^"_s || op == ".^"_s) {
      const bool literal = operand->kind == Form::Integer || operand->kind == Form::Real;
      result = result && literal ? Inferred(Quantity{result->unit.to_the(operand->number)}) : std::nullopt;
    } else {
      result = common(result, next, operand->joined_at, fmt::format("the operands of '{}'", tree_.text(op)));
      if (op >= "<"_s) result.reset();
    }
  }
  return result;
}

UnitChecker::Inferred UnitChecker::of_call(const Expression& call) {
  std::vector<Inferred> given;
  given.reserve(call.operands.size());
  for (const Expression* operand : call.operands) given.push_back(infer(*operand));
  if (given.empty() || call.name.parts.size() > 1) return {};
  switch (call.name.parts[0].name) {
    case "der"_s:
      return given[0] ? Inferred(Quantity{given[0]->unit * *parse_unit("s-1")}) : std::nullopt;
    case "sqrt"_s:
      return given[0] ? Inferred(Quantity{given[0]->unit.to_the(0.5)}) : std::nullopt;
    case "min"_s:
    case "max"_s:
    case "reinit"_s:
      return common(given.front(), given.back(), call.location, "the arguments");
    case "abs"_s:
    case "pre"_s:
    case "noEvent"_s:
    case "smooth"_s:
    case "sum"_s:
      return given.back();
    default:
      return {};
  }
}

UnitChecker::Inferred UnitChecker::infer(const Expression& expression) {
  switch (expression.kind) {
    case Form::Reference:
      return of_reference(expression.name);
    case Form::Unary:
      return infer(*expression.operands[0]);
    case Form::Chain:
      return of_chain(expression);
    case Form::Call:
      return of_call(expression);
    case Form::If: {
      Inferred result;
      for (size_t i = 0; i < expression.operands.size(); ++i) {
        const Expression& operand = *expression.operands[i];
        const Inferred own = infer(operand);
        if (i % 2 == 1 || i + 1 == expression.operands.size())
          result = common(result, own, operand.location, "the branches");
      }
      return result;
    }
    default:
      return {};
  }
}

void UnitChecker::check_equation(const syntax::Clause& clause) {
  if (tree_.in_library(clause.location) || clause.kind == syntax::Clause::Kind::Connect) return;
  const Inferred left = clause.left != nullptr ? infer(*clause.left) : std::nullopt;
  common(left, clause.right != nullptr ? infer(*clause.right) : std::nullopt, clause.location, "the two sides");
  for (const syntax::Iterator& iterator : clause.iterators) iterators_.push_back(iterator.name);
  for (const syntax::Branch& branch : clause.branches) {
    if (branch.condition != nullptr) infer(*branch.condition);
    for (const syntax::Clause* inner : branch.body) check_equation(*inner);
  }
  iterators_.resize(iterators_.size() - clause.iterators.size());
}

void UnitChecker::check_binding(Member& component, const Layer& binding) {
  const Expression& value = *binding.binding();
  if (tree_.in_library(value.location)) return;
  const Scoped scope(interpreter_.context().scope, binding.scope);
  if (const Inferred given = infer(value)) {
    common(declared(component), given, value.location, fmt::format("'{}' and its value", tree_.text(component.name)));
  }
}

void UnitChecker::check_connections() {
  for (const Equation& equation : model_.equations) {
    if (equation.kind != EquationKind::Potential || tree_.in_library(equation.origin.location)) continue;
    const VarId left = model_.graph.variable_of(equation.left);
    const VarId right = model_.graph.variable_of(equation.right);
    if (!left || !right || model_.variables[left].unit == model_.variables[right].unit) continue;
    const auto quantity = [&](VarId id) {
      const std::optional<Unit> unit = parse_unit(model_.variables[id].unit);
      return unit ? Inferred(Quantity{*unit, model_.variables[id].unit}) : std::nullopt;
    };
    common(quantity(left), quantity(right), equation.origin.location,
           fmt::format("'{}' and '{}'", model_.variables[left].name, model_.variables[right].name));
  }
}

}  // namespace assur::frontend
