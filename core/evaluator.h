// Evaluates expressions directly. It serves what runs once, such as initialisation, where compiling would cost more.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/nonlinear.h"
#include "core/walk.h"

namespace assur {

// Lazy and memoised: a branch not taken is not evaluated. Event, Tracked and Homotopy read as their first operand.
class Evaluator {
 public:
  // The value of a leaf that is no Constant, or of a Der or Pre.
  using LeafRule = std::function<double(Expr)>;

  // Without a `solver`, a Root is found as generated code finds it.
  Evaluator(const Graph& graph, LeafRule rule, NonlinearSolver solver = {})
      : graph_(graph), rule_(std::move(rule)), solver_(std::move(solver)) {}

  double operator()(Expr e);
  // Call after the leaves have changed.
  void forget();
  // Where the value of `e` stops being finite: a node that is not finite although the operands that it used are.
  Expr source_of_failure(Expr e);

 private:
  Expr missing_operand(Expr e) const;
  double compute(Expr e);
  std::vector<double> run_list(Expr e);
  std::vector<double> run_root(Expr root);
  std::vector<double> run_loop(Expr loop);
  std::vector<Expr> body_of(Expr binder);
  void bind(Expr binder, std::span<const Expr> body, std::span<const double> values);

  const Graph& graph_;
  LeafRule rule_;
  NonlinearSolver solver_;
  ExprMap<double> values_;
  ExprMap<std::vector<double>> lists_;
  ExprMap<std::vector<Expr>> bodies_;
};

}  // namespace assur
