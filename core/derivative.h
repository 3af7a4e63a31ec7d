// Symbolic differentiation on the expression graph.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/walk.h"

namespace assur {

// Forward mode along one direction, memoised. A Root is differentiated by the implicit function theorem.
class Differentiator {
 public:
  // The derivative of a Variable, Time, State, Memory, Seed or free Bound leaf.
  using LeafRule = std::function<Expr(Expr)>;
  // Only a derivative in time may use the rate that a Tracked node gives.
  enum class Along : uint8_t { Direction, Time };

  Differentiator(Graph& graph, LeafRule rule, Along along = Along::Direction)
      : graph_(graph), rule_(std::move(rule)), along_(along) {}

  Expr operator()(Expr e);
  // Spares the walk through whatever `varies` denies: its derivative is zero.
  void restrict_to(std::function<bool(Expr)> varies) { varies_ = std::move(varies); }
  // Offers a cheaper form of the derivative of `e`. The first one known is kept.
  void offer(Expr e, Expr derivative);

 private:
  bool settle(Expr e);
  Expr chain_rule(Expr e);
  std::vector<Expr> of_solve(Expr solve);
  std::vector<Expr> of_root(Expr root);
  std::vector<Expr> of_loop(Expr loop);

  Graph& graph_;
  LeafRule rule_;
  Along along_;
  std::function<bool(Expr)> varies_;
  ExprMap<Expr> memo_;
  ExprMap<std::vector<Expr>> lists_;
};

// The derivative of `e` with respect to one leaf.
Expr partial(Graph& graph, Expr e, Expr leaf);

// The x of A x = b, with A given row by row. It divides by nothing that can vanish while A is regular.
std::vector<Expr> solve_linear(Graph& graph, std::span<const Expr> matrix, std::span<const Expr> right);
// The same on a Factor node.
std::vector<Expr> back_substitute(Graph& graph, Expr factor, std::span<const Expr> right, bool transposed);

}  // namespace assur
