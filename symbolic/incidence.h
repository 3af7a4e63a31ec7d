// Which variables an equation contains.
#pragma once

#include <span>
#include <vector>

#include "core/flat_model.h"

namespace assur {

struct Incidence {
  std::vector<VarId> solvable;  // the equation can determine these
  std::vector<VarId> others;    // these it only reads: in conditions, or on the right of an assignment
};

class IncidenceFinder {
 public:
  explicit IncidenceFinder(const Graph& graph) : graph_(graph) {}

  Incidence operator()(const Equation& equation);
  // All the variables in `e`.
  std::vector<VarId> variables_in(Expr e);

 private:
  void begin();
  void collect(std::vector<Expr>& pending, std::vector<Expr>& conditions, std::vector<VarId>& found);

  const Graph& graph_;
  Store<Expr, uint32_t> visited_;
  uint32_t walk_ = 0;
};

}  // namespace assur
