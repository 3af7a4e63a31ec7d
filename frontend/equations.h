// Turns equation sections into scalar equations.
#pragma once

#include <functional>
#include <vector>

#include "frontend/interpreter.h"

namespace assur::frontend {

class Equations {
 public:
  Equations(Interpreter& interpreter, FlatModel& model) : interpreter_(interpreter), model_(model) {}

  // All but its connects, which `for_each_connect` finds.
  void add(const syntax::Clause& clause);
  void add_algorithm(const syntax::Section& section);
  // One equation for each pair of cells, records included.
  void equate(const Value& left, const Value& right, EquationKind kind = EquationKind::Plain);
  void for_each_connect(const syntax::Clause& clause, const std::function<void(const syntax::Clause&)>& visit);

  // Notes that the cell may change only at events. Whether it does is known once all when clauses have been met.
  void require_discrete(Expr cell) { discrete_.emplace_back(cell, interpreter_.context().origin); }
  std::vector<Origin> not_discrete() const;

 private:
  using List = std::vector<Equation>;

  List& output();
  List collected(syntax::List<syntax::Clause> body, Expr condition);
  void add_equality(const syntax::Clause& clause);
  void check_habits(const syntax::Clause& clause, const Value& left, const Value& right);
  void add_if(const syntax::Clause& clause);
  void add_when(const syntax::Clause& clause);
  List merged(Expr condition, List then, List otherwise);

  Interpreter& interpreter_;
  FlatModel& model_;
  List* branch_ = nullptr;  // collects the equations of a branch
  uint32_t element_ = 0;
  std::vector<std::pair<Expr, Origin>> discrete_;
};

}  // namespace assur::frontend
