#include "symbolic/start_values.h"

#include <algorithm>
#include <cmath>

#include "symbolic/affine.h"
#include "symbolic/incidence.h"
#include "symbolic/solution.h"

namespace assur {

double value_of(const Relation& relation, double left, double right) {
  return std::isnan(left - right) && left != right ? left - right : apply(relation.op, left, right);
}

StartValues::StartValues(Context& context, const System& system, double time)
    : context_(context), system_(system), time_(time), evaluate_(context.graph, [this](Expr e) { return leaf(e); }) {
  for (const Equation& equation : system.initial_equations) {
    const VarId v = context.graph.variable_of(equation.left);
    if (v && context.role(v) == Role::Parameter) bindings_[v] = equation.right;
  }
  for (const Relation& relation : system.relations) {
    const bool floor = relation.op == Op::Floor;
    bindings_[relation.held] = context.graph.make(relation.op, relation.left, floor ? Expr() : relation.right);
  }
}

double StartValues::leaf(Expr e) {
  const Op op = context_.graph.op(e);
  if (op != Op::Variable) return op == Op::Time ? time_ : (op == Op::Initial ? 1 : 0);
  const VarId v = context_.graph.variable_of(e);
  if (const auto found = exact_.find(v); found != exact_.end()) return found->second;
  if (context_.role(v) == Role::Guess) return (*this)(context_.subject(v));
  // Bindings of parameters that are not fixed may form a cycle, which initialisation solves.
  if (!pending_.insert(v).second) return 0;
  const double value = evaluate_(bindings_.contains(v) ? bindings_.at(v) : context_[v].start);
  pending_.erase(v);
  return value;
}

void StartValues::forget() {
  evaluate_.forget();
  for (const auto& [v, value] : steps_) exact_[v] = evaluate_(value);
}

void StartValues::propagate() {
  Graph& graph = context_.graph;
  Specialiser specialise(graph, {.initial = true});
  std::vector<Expr> residuals;
  for (const auto* list : {&system_.initial_equations, &system_.equations, &system_.discrete_equations}) {
    for (const Equation& equation : *list) residuals.push_back(residual(graph, specialise(equation)));
  }
  for (const Relation& relation : system_.relations) {
    residuals.push_back(graph.sub(graph.variable(relation.held), bindings_.at(relation.held)));
  }

  IncidenceFinder finder(graph);
  std::vector<std::vector<VarId>> missing;
  tsl::robin_map<VarId, std::vector<size_t>> rows_with;
  std::vector<size_t> ready;
  for (const Expr e : residuals) {
    std::vector<VarId> variables = finder.variables_in(e);
    std::erase_if(variables,
                  [&](VarId v) { return context_.role(v) == Role::Parameter || context_.role(v) == Role::Setting; });
    for (const VarId v : variables) rows_with[v].push_back(missing.size());
    if (variables.size() == 1) ready.push_back(missing.size());
    missing.push_back(std::move(variables));
  }
  const auto settle = [&](VarId v, Expr value) {
    exact_[v] = evaluate_(value);
    steps_.emplace_back(v, value);
    for (const size_t row : rows_with[v]) {
      std::erase(missing[row], v);
      if (missing[row].size() == 1) ready.push_back(row);
    }
  };
  size_t next = 0;
  const auto follow = [&] {
    for (; next < ready.size(); ++next) {
      if (missing[ready[next]].empty()) continue;
      const Expr unknown = graph.variable(missing[ready[next]][0]);
      Openness open(graph, {unknown});
      const Affine form = affine_form(graph, residuals[ready[next]], open);
      if (form.terms.size() != 1 || form.terms[0].atom != unknown) continue;
      const Expr value = graph.div(graph.neg(form.rest), form.terms[0].coefficient);
      if (evaluate_(form.terms[0].coefficient) != 0 && std::isfinite(evaluate_(value)))
        settle(graph.variable_of(unknown), value);
    }
  };
  evaluate_.forget();
  follow();
  for (const VarId v : system_.previous) {
    if (!is_exact(v)) settle(v, context_[v].start);
  }
  follow();
  evaluate_.forget();
}

}  // namespace assur
