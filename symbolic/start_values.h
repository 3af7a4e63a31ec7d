// What is known of the start before any system is solved.
#pragma once

#include "core/evaluator.h"
#include "symbolic/system.h"

namespace assur {

// Each variable at its start value, and each bound parameter at its binding.
class StartValues {
 public:
  StartValues(Context& context, const System& system, double time);
  StartValues(const StartValues&) = delete;
  StartValues& operator=(const StartValues&) = delete;

  double operator()(Expr e) { return evaluate_(e); }
  double operator()(VarId v) { return evaluate_(context_.graph.variable(v)); }

  // Follows the equations from time, parameters and initial conditions, as far as one unknown at a time leads.
  void propagate();
  // Whether `propagate` reached the variable, so that its value is more than a guess.
  bool is_exact(VarId v) const { return exact_.contains(v); }
  bool is_bound(VarId parameter) const { return bindings_.contains(parameter); }
  // Call after changing a start value or a setting.
  void forget();

 private:
  double leaf(Expr e);

  Context& context_;
  const System& system_;
  double time_;
  tsl::robin_map<VarId, Expr> bindings_;
  tsl::robin_map<VarId, double> exact_;
  std::vector<std::pair<VarId, Expr>> steps_;  // by which `propagate` found them
  tsl::robin_set<VarId> pending_;
  Evaluator evaluate_;
};

double value_of(const Relation& relation, double left, double right);

}  // namespace assur
