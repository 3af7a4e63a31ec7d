#include "symbolic/incidence.h"

namespace assur {

void IncidenceFinder::begin() {
  ++walk_;
  if (visited_.size() < graph_.size()) visited_.resize(graph_.size() + graph_.size() / 2);
}

// Empties `pending`, and passes to `conditions` what lies below a step function.
void IncidenceFinder::collect(std::vector<Expr>& pending, std::vector<Expr>& conditions, std::vector<VarId>& found) {
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (std::exchange(visited_[e], walk_) == walk_) continue;
    const Op op = graph_.op(e);
    if (op == Op::Variable) found.push_back(graph_.variable_of(e));
    const auto operands = graph_.operands(e);
    for (size_t i = operands.size(); i-- > 0;) {
      const bool read_only = is_piecewise_constant(op) || (op == Op::Select && i == 0) || (op == Op::Tracked && i == 1);
      (read_only ? conditions : pending).push_back(operands[i]);
    }
  }
}

Incidence IncidenceFinder::operator()(const Equation& equation) {
  begin();
  Incidence incidence;
  std::vector<Expr> pending{equation.right, equation.left};
  std::vector<Expr> conditions;
  const bool directed = equation.kind == EquationKind::Assignment && graph_.op(equation.left) == Op::Variable;
  if (directed) {
    pending = {equation.left};
    conditions = {equation.right};
  }
  collect(pending, conditions, incidence.solvable);
  collect(conditions, conditions, incidence.others);
  return incidence;
}

std::vector<VarId> IncidenceFinder::variables_in(Expr e) {
  begin();
  std::vector<VarId> found;
  std::vector<Expr> pending{e};
  collect(pending, pending, found);
  return found;
}

}  // namespace assur
