// Solves a component's own equations one unknown at a time, from whatever is taken as given.
#pragma once

#include <span>
#include <vector>

#include "symbolic/incidence.h"
#include "symbolic/system.h"

namespace assur {

struct LocalEquation {
  uint32_t index;  // in the system
  Expr residual;
  std::vector<VarId> variables;  // the continuous ones
};

// Copy it to try a choice out.
class Propagation {
 public:
  Propagation(Graph& graph, std::span<const LocalEquation> equations)
      : graph_(&graph), equations_(equations), used_(equations.size()) {}

  // The variable stands for itself.
  void give(VarId v) { known_.try_emplace(v, Known{graph_->variable(v)}); }
  void give(VarId v, Expr value) { known_.try_emplace(v, Known{value}); }
  void give(std::span<const VarId> variables);
  // Follows the equations as far as they lead, and returns the number of known variables.
  size_t run();

  bool knows(VarId v) const { return known_.contains(v); }
  bool knows(std::span<const VarId> variables) const;
  // In terms of what was given.
  Expr value(VarId v) const { return known_.at(v).value; }
  Expr substitute(Expr e) const;
  // The system's indices of the equations that gave these variables.
  std::vector<uint32_t> sources(std::span<const VarId> variables) const;
  // Equations that were not used although all their variables are known.
  std::vector<LocalEquation> conditions() const;

 private:
  struct Known {
    Expr value;
    uint32_t source = UINT32_MAX;
  };

  Graph* graph_;
  std::span<const LocalEquation> equations_;
  std::vector<bool> used_;
  tsl::robin_map<VarId, Known> known_;
};

}  // namespace assur
