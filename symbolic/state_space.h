// A system in state-space form, for one choice of states: its program, and what the program's arrays stand for.
#pragma once

#include <memory>
#include <optional>

#include "core/evaluator.h"
#include "core/program.h"
#include "symbolic/events.h"
#include "symbolic/pantelides.h"
#include "symbolic/report.h"
#include "symbolic/solution.h"

namespace assur {

class StateSpace {
 public:
  StateSpace(Context& context, const System& system, const Differentiations& differentiations,
             std::vector<VarId> states, std::span<const VarId> outputs, bool closed_forms);

  const std::shared_ptr<Program>& program() const { return program_; }
  const System& system() const { return system_; }
  const std::vector<VarId>& states() const { return states_; }
  const std::vector<VarId>& memory() const { return memory_; }
  // The State or Memory leaf of a known variable, and any variable in terms of the known ones.
  Expr place_of(VarId v) const { return place_.contains(v) ? place_.at(v) : Expr(); }
  Expr solved(VarId v) { return solution_(v); }
  const Origin& origin_of_margin(size_t margin) const { return events_.margin_origins[margin]; }

  Point point_from(double time, const Values& values);
  // After `point_from`, when these states have just been chosen again: pivots that are still sound keep their limits.
  void keep_limits(const Point& before, Point& after);
  // The point must outlive the result.
  Values values_at(const Point& point);

  // Warns of outputs that depend on what the equations leave open, and refuses if the motion does.
  void flag_indeterminate(const Point& point);
  std::optional<Diagnostic> explain_failure(const Point& point);
  Diagnostic explain_check(const Point& point, size_t check);
  // For each state, how the variables change with it.
  std::vector<std::vector<double>> slopes_at(const Point& point, std::span<const VarId> variables);
  void describe(Report& report) const;
  SortedSystem sorted_system() const;
  std::string sorted_equations();

 private:
  void watch_pivots(const Differentiations& differentiations);
  std::vector<VarId> guesses_in(std::span<const Expr> roots) const;
  Expr pace_of(std::span<const VarId> guesses);
  void build_program();
  Kernel bind(Rewriter& to_arrays, std::span<const Expr> results, std::span<const VarId> guesses);
  Evaluator evaluator_at(const Point& point) const;

  Context& context_;
  Graph& graph_;
  const System& system_;
  std::vector<VarId> states_;
  std::vector<VarId> outputs_;
  std::vector<VarId> held_;
  Solution solution_;
  std::vector<bool> drives_states_;  // by block
  std::vector<Expr> derivatives_;
  EventExpressions events_;
  std::vector<std::pair<Expr, VarId>> limits_;  // each watched pivot, and the reciprocal of its least value
  std::vector<Expr> held_slopes_;
  std::vector<VarId> memory_;
  tsl::robin_map<VarId, Expr> place_;  // the State or Memory leaf of each known variable
  std::shared_ptr<Program> program_;
};

}  // namespace assur
