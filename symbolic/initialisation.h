// The initialisation problem (Modelica 3.6, section 8.6). In: a system after Pantelides, with all its constraints.
// Out: a consistent value for any variable. Start values stand in for missing conditions, and redundant conditions
// must agree.
#pragma once

#include <optional>

#include "core/evaluator.h"
#include "symbolic/pantelides.h"
#include "symbolic/solution.h"
#include "symbolic/start_values.h"

namespace assur {

class Initialisation {
 public:
  Initialisation(Context& context, const System& system, const Differentiations& differentiations, double time,
                 bool closed_forms, NonlinearSolver solver);

  // Finds the start for the present start values and settings, and checks it.
  void solve();
  // Throws if the variable has no finite value.
  double operator()(VarId v);
  // May be NaN.
  double evaluate(Expr e) { return evaluate_((*solution_)(e)); }

  // In terms of settings, guesses and held relations.
  Expr solved(Expr e) { return (*solution_)(e); }
  const std::vector<Equation>& redundant() const { return redundant_; }
  // The states that no condition determines, and that keep their start values.
  const std::vector<VarId>& assumed() const { return assumed_; }

 private:
  std::vector<Equation> choose_equations(const Differentiations& differentiations, std::span<const VarId> unknowns,
                                         const SolveOptions& options);
  double leaf(Expr e);
  bool settle_relations();
  bool is_solved();
  void follow_homotopy();
  bool keep_within_bounds();
  bool is_within_bounds(const Solution::Block& block);
  std::vector<Note> largest_residuals(Expr failed);
  void verify();
  double finite(Expr e, const Origin& origin);

  Context& context_;
  const System& system_;
  double time_;
  StartValues start_;
  VarId homotopy_;
  tsl::robin_map<VarId, double> memory_;  // relations, improved guesses and the homotopy's parameter
  std::vector<Equation> redundant_;
  std::vector<VarId> assumed_;
  std::vector<double> last_iterate_;
  std::optional<Solution> solution_;
  Evaluator evaluate_;
};

}  // namespace assur
