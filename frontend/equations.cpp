// Equalities, and for, if and when equations: Modelica 3.6, section 8.3.
#include "frontend/equations.h"

#include <fmt/core.h>

#include "core/walk.h"

namespace assur::frontend {

using syntax::Clause;
using Form = syntax::Expression::Kind;

Equations::List& Equations::output() {
  if (branch_ != nullptr) return *branch_;
  return interpreter_.context().initial ? model_.initial_equations : model_.equations;
}

void Equations::add(const Clause& clause) {
  interpreter_.move_to(clause.location);
  const Context& at = interpreter_.context();
  if (at.iterators == nullptr) element_ = 0;
  if (clause.connects && (at.initial || at.in_when)) {
    throw Error(clause.location, "connections cannot be made in an initial section or a 'when' clause");
  }
  switch (clause.kind) {
    case Clause::Kind::Equality:
      return add_equality(clause);
    case Clause::Kind::If:
      return add_if(clause);
    case Clause::Kind::When:
      return add_when(clause);
    case Clause::Kind::For:
      return interpreter_.iterate(clause.iterators, Interpreter::body_of(clause), [&] {
        if (const Value& index = at.iterators->value;
            index.variability > Variability::Parameter && lives_in_graph(index.kind)) {
          interpreter_.known(index.cell(), clause.location, "the range of a for equation");
        }
        for (const Clause* inner : clause.branches[0].body) add(*inner);
      });
    default:
      if (!clause.connects) interpreter_.perform(*clause.right);
  }
}

void Equations::add_algorithm(const syntax::Section& section) { interpreter_.run_algorithm(section, output()); }

void Equations::add_equality(const Clause& clause) {
  const bool in_when = interpreter_.context().in_when;
  const auto left_side = [&](const syntax::Expression& written) {
    if (written.kind != Form::Reference && (in_when || clause.left->kind == Form::Tuple)) {
      throw Error(written.location, "here the left side must be a variable");
    }
    return interpreter_.evaluate(written);
  };
  if (clause.left->kind != Form::Tuple) {
    const Value left = left_side(*clause.left);
    const Value right = interpreter_.evaluate(*clause.right);
    if (!interpreter_.tree().in_library(clause.location)) check_habits(clause, left, right);
    return equate(left, right);
  }
  const std::vector<Value> outputs = interpreter_.outputs_of(*clause.right);
  const syntax::List<syntax::Expression> targets = clause.left->operands;
  if (targets.size() > outputs.size()) throw Error(clause.location, "the function has fewer outputs than this list");
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] != nullptr) equate(left_side(*targets[i]), outputs[i]);
  }
}

// Equations that are written as a program's assignments would be.
void Equations::check_habits(const Clause& clause, const Value& left, const Value& right) {
  if (clause.left->kind != Form::Reference || left.cells.empty() || !lives_in_graph(left.kind)) return;
  const Context& at = interpreter_.context();
  const auto name = [&] { return interpreter_.tree().text(clause.left->name); };
  if (!at.initial && std::max(left.variability, right.variability) <= Variability::Parameter) {
    throw Error(
        clause.location,
        fmt::format("'{}' is fixed before the run, so no equation can change it; give its value where it is declared",
                    name()));
  }
  if (!at.in_when || clause.right->kind != Form::Chain || clause.left->name.parts.size() > 1 ||
      !clause.left->name.parts[0].subscripts.empty())
    return;
  for (const syntax::Expression* operand : clause.right->operands) {
    if (operand->kind != Form::Reference || !operand->name.is(clause.left->name.parts[0].name)) continue;
    interpreter_.warn(operand->location,
                      fmt::format("'{0}' stands on both sides; its value before the event is pre({0})", name()));
  }
}

void Equations::equate(const Value& left, const Value& right, EquationKind kind) {
  const Context& at = interpreter_.context();
  const Location location = at.origin.location;
  Heap& heap = interpreter_.heap();
  if (left.cells.empty() && right.cells.empty()) return;
  if (left.dims != right.dims || !compatible(left, right) || left.kind > Kind::Record) {
    throw Error(location,
                fmt::format("the left side is {}, but the right side is {}", describe(left), describe(right)));
  }
  interpreter_.spend(4 * left.cells.size(), location);
  for (size_t i = 0; i < left.cells.size(); ++i) {
    Expr a = left.cells[i];
    Expr b = right.cells[i];
    if (left.kind == Kind::Record) {
      size_t position = 0;
      for (const NamedValue& field : heap.fields(a)) {
        const Value* other = heap.field(b, field.name, position++);
        if (other == nullptr || heap.fields(a).size() != heap.fields(b).size()) {
          throw Error(location, "the two sides are records with different fields");
        }
        const bool settled = field.value.variability <= Variability::Parameter && field.value.cells == other->cells;
        if (!settled) equate(field.value, *other, kind);
      }
    } else if (left.kind == Kind::String) {
      if (heap.text(a).state != Text::State::Undefined) std::swap(a, b);
      if (heap.text(a).state != Text::State::Undefined || heap.text(b).state == Text::State::Undefined) {
        refuse(location, "a second or implicit equation for a String");
      }
      heap.text(a) = heap.text(b);
      if (at.guard != Graph::kOne) heap.text(a).state = Text::State::Varying;
    } else {
      output().push_back({a, b, {location, at.origin.instance, element_++}, kind});
      if (left.kind == Kind::Real || right.kind == Kind::Real || at.in_when || at.initial) continue;
      if (left.variability == Variability::Continuous) require_discrete(a);
      if (right.variability == Variability::Continuous) require_discrete(b);
    }
  }
}

Equations::List Equations::collected(syntax::List<Clause> body, Expr condition) {
  List equations;
  Context& at = interpreter_.context();
  const Scoped redirect(branch_, &equations);
  const Scoped guard(at.guard, model_.graph.make(Op::And, at.guard, condition));
  for (const Clause* inner : body) add(*inner);
  return equations;
}

void Equations::add_if(const Clause& clause) {
  Graph& graph = model_.graph;
  Context& at = interpreter_.context();
  std::vector<std::pair<Expr, List>> undecided;
  List result;
  {
    const Scoped restore(at.guard, at.guard);
    for (const syntax::Branch& branch : clause.branches) {
      const Expr holds = branch.condition != nullptr ? interpreter_.condition(*branch.condition) : Graph::kOne;
      if (holds == Graph::kZero) continue;
      if (graph.is_constant(holds)) {
        result = collected(branch.body, Graph::kOne);
        break;
      }
      undecided.emplace_back(holds, collected(branch.body, holds));
      at.guard = graph.make(Op::And, at.guard, graph.make(Op::Not, holds));
    }
  }
  for (size_t k = undecided.size(); k-- > 0;) {
    auto& [holds, equations] = undecided[k];
    if (equations.size() != result.size()) {
      throw Error(
          clause.location,
          fmt::format("the branches have {} and {} equations; unless the condition is fixed before the run, all need "
                      "the same number, and a missing 'else' counts as 0",
                      equations.size(), result.size()));
    }
    result = merged(holds, std::move(equations), std::move(result));
  }
  output().insert(output().end(), result.begin(), result.end());
}

// Any pairing of the two branches' equations is right. Those that give the same variable stay explicit in it.
Equations::List Equations::merged(Expr condition, List then, List otherwise) {
  Graph& graph = model_.graph;
  const auto is_unknown = [&](Expr e) { return graph.op(e) == Op::Variable || graph.op(e) == Op::Der; };
  ExprMap<size_t> giving;
  for (const bool left : {true, false}) {
    for (size_t i = 0; i < otherwise.size(); ++i) {
      if (const Expr side = left ? otherwise[i].left : otherwise[i].right; is_unknown(side)) giving.emplace(side, i);
    }
  }
  std::vector<bool> taken(otherwise.size());
  std::vector<bool> paired(then.size());
  for (const bool left : {true, false}) {
    for (size_t k = 0; k < then.size(); ++k) {
      Equation& equation = then[k];
      const auto found = paired[k] ? giving.end() : giving.find(left ? equation.left : equation.right);
      if (found == giving.end() || taken[found->second]) continue;
      if (!left) std::swap(equation.left, equation.right);
      const Equation& other = otherwise[found->second];
      equation.right = graph.select(condition, equation.right, other.left == equation.left ? other.right : other.left);
      taken[found->second] = paired[k] = true;
    }
  }
  size_t next = 0;
  for (size_t k = 0; k < then.size(); ++k) {
    if (paired[k]) continue;
    if (interpreter_.context().in_when)
      throw Error(then[k].origin.location, "every branch must give this variable a value");
    while (taken[next]) ++next;
    const Equation& other = otherwise[next++];
    const Expr residual = graph.sub(then[k].left, then[k].right);
    then[k].left = graph.select(condition, residual, graph.sub(other.left, other.right));
    then[k].right = Graph::kZero;
  }
  return then;
}

void Equations::add_when(const Clause& clause) {
  Graph& graph = model_.graph;
  Context& at = interpreter_.context();
  if (at.in_when || at.initial)
    throw Error(clause.location, "'when' cannot stand in an initial section or in another 'when'");
  if (at.guard != Graph::kOne)
    throw Error(clause.location, "'when' can stand in an 'if' only if that is decided before the run");

  std::vector<std::pair<Expr, List>> branches;
  Expr none_before = Graph::kOne;
  for (const syntax::Branch& branch : clause.branches) {
    const Expr fires = interpreter_.when_fires(*branch.condition);
    const Scoped inside(at.in_when, true);
    const Scoped quiet(at.events, false);
    branches.emplace_back(fires, collected(branch.body, graph.make(Op::And, none_before, fires)));
    none_before = graph.make(Op::And, none_before, graph.make(Op::Not, fires));
  }

  List result = branches[0].second;
  for (Equation& equation : result) {
    const VarId id = graph.variable_of(equation.left);
    if (!id || model_.variables[id].variability == Variability::Parameter) {
      throw Error(equation.origin.location, "a 'when' clause cannot change a parameter or a constant");
    }
    model_.variables[id].variability = Variability::Discrete;
    equation.right = graph.make(Op::Pre, equation.left);
    equation.kind = EquationKind::Assignment;
  }
  for (size_t k = branches.size(); k-- > 0;) {
    ExprMap<Expr> values;
    for (const Equation& equation : branches[k].second) {
      if (values.emplace(equation.left, equation.right).second) continue;
      throw Error(equation.origin.location, "this 'when' clause gives the variable a value twice");
    }
    for (Equation& equation : result) {
      const auto found = values.find(equation.left);
      if (found != values.end()) equation.right = graph.select(branches[k].first, found->second, equation.right);
      if (found == values.end()) values.clear();
    }
    if (values.size() != result.size()) {
      throw Error(clause.branches[k].condition->location,
                  "all branches of a 'when' must give values to the same variables");
    }
  }
  output().insert(output().end(), result.begin(), result.end());
}

void Equations::for_each_connect(const Clause& clause, const std::function<void(const Clause&)>& visit) {
  if (!clause.connects || clause.kind == Clause::Kind::When) return;
  interpreter_.move_to(clause.location);
  const auto walk = [&](const syntax::Branch& branch) {
    for (const Clause* inner : branch.body) for_each_connect(*inner, visit);
  };
  if (clause.branches.empty()) return visit(clause);
  if (clause.kind == Clause::Kind::For) {
    return interpreter_.iterate(clause.iterators, Interpreter::body_of(clause), [&] { walk(clause.branches[0]); });
  }
  for (const syntax::Branch& branch : clause.branches) {
    if (branch.condition == nullptr ||
        interpreter_.known(interpreter_.condition(*branch.condition), branch.condition->location,
                           "a condition around a connection") != 0) {
      return walk(branch);
    }
  }
}

std::vector<Origin> Equations::not_discrete() const {
  const Graph& graph = model_.graph;
  ExprMap<bool> continuous;
  const auto done = [&](Expr e) {
    if (graph.op(e) == Op::Event || graph.op(e) == Op::Pre) continuous.emplace(e, false);
    return continuous.contains(e);
  };
  const auto finish = [&](Expr e) {
    const VarId id = graph.variable_of(e);
    continuous[e] = graph.op(e) == Op::Time || graph.op(e) == Op::Delay ||
                    (id && model_.variables[id].variability == Variability::Continuous) ||
                    std::ranges::any_of(graph.operands(e), [&](Expr operand) { return continuous.at(operand); });
  };
  std::vector<Origin> result;
  for (const auto& [cell, origin] : discrete_) {
    post_order(graph, cell, done, finish);
    if (continuous.at(cell)) result.push_back(origin);
  }
  return result;
}

}  // namespace assur::frontend
