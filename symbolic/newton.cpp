#include "symbolic/newton.h"

#include <algorithm>
#include <cmath>

#include "symbolic/gaussian_elimination.h"

namespace assur {

BlockSolution solve_by_newton(Context& context, std::span<const Expr> residuals, std::span<const VarId> unknowns,
                              Openness& open, bool keeps_branch) {
  Graph& graph = context.graph;
  const size_t n = unknowns.size();
  const uint32_t first = graph.new_binder(n);
  std::vector<Expr> operands(3 * n + n * n);
  std::vector<Expr> jacobian(n * n);
  Rewriter bind = open_rewriter(graph, open);
  // A trigger with hysteresis must jump to its other root. A mechanism must never change its assembly.
  const auto is_angle = [&](VarId v) {
    return graph.find(Op::Sin, graph.variable(v)) || graph.find(Op::Cos, graph.variable(v));
  };
  const double reach = keeps_branch || std::ranges::any_of(unknowns, is_angle) ? 1 : -1;
  for (size_t j = 0; j < n; ++j) {
    const Expr unknown = graph.variable(unknowns[j]);
    bind.set(unknown, graph.leaf(Op::Bound, first + j));
    Differentiator derivative = open_partial(graph, open, unknown);
    for (size_t i = 0; i < n; ++i) jacobian[i * n + j] = derivative(residuals[i]);

    operands[j] = context.guess(unknowns[j], is_angle(unknowns[j]));
    operands[n + j] = graph.constant(reach * std::abs(context[unknowns[j]].nominal));
  }
  for (size_t i = 0; i < n; ++i) operands[2 * n + i] = bind(residuals[i]);
  for (size_t i = 0; i < n * n; ++i) operands[3 * n + i] = bind(jacobian[i]);
  const Expr root = graph.make(Op::Root, operands, first);

  BlockSolution solution;
  Rewriter at_root = open_rewriter(graph, open);
  for (size_t j = 0; j < n; ++j) {
    solution.values.push_back(graph.result(root, j));
    at_root.set(graph.variable(unknowns[j]), solution.values[j]);
  }
  for (Expr& entry : jacobian) entry = at_root(entry);
  solution.pivots.push_back(regularity(graph, jacobian, n));
  return solution;
}

}  // namespace assur
