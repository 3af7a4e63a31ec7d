// Warns where the user's own equations, bindings and connects join quantities of different units.
// It speaks only where it is sure: a number, or a variable without a unit, may have any.
#pragma once

#include "frontend/interpreter.h"
#include "frontend/unit.h"

namespace assur::frontend {

class UnitChecker {
 public:
  UnitChecker(Interpreter& interpreter, FlatModel& model)
      : interpreter_(interpreter), tree_(interpreter.tree()), model_(model) {}

  // These two read names in the interpreter's present scope.
  void check_equation(const syntax::Clause& clause);
  void check_binding(Member& component, const Layer& binding);
  void check_connections();

 private:
  struct Quantity {
    Unit unit;
    std::string text;  // as the user wrote it, if they did
  };
  using Inferred = std::optional<Quantity>;

  Inferred declared(Member& component);
  Inferred infer(const syntax::Expression& expression);
  Inferred of_reference(const syntax::Name& name);
  Inferred of_chain(const syntax::Expression& chain);
  Inferred of_call(const syntax::Expression& call);
  Inferred common(const Inferred& a, const Inferred& b, Location location, std::string_view subject);

  Interpreter& interpreter_;
  Tree& tree_;
  FlatModel& model_;
  std::vector<Symbol> iterators_;
};

}  // namespace assur::frontend
