// The equation system that the passes hand to each other. It holds no Der, Pre or Event: those are variables.
#pragma once

#include <tsl/robin_map.h>

#include <string>
#include <vector>

#include "core/walk.h"
#include "symbolic/context.h"

namespace assur {

struct Relation {
  VarId held;
  Op op;  // Less, LessEqual or Floor
  Expr left;
  Expr right;  // zero for Floor
  Origin origin;
};

struct Delay {
  VarId output;
  Expr input;
  Expr duration;
  Expr longest;
  Origin origin;
};

struct StateReset {
  VarId written;  // as the user named it
  Expr target;    // that variable, as far as it has been substituted
  Expr fires;
  Expr value;
  Origin origin;
};

// Something that must stay away from zero for the present choice of coordinates to be sound.
struct Watch {
  Expr pivot;
  Origin origin;
  std::string failure;  // what it means if the pivot has no value
  Expr rate;            // if given, the run must not step over a zero of the pivot
};

// A value that the equations leave open, and that is taken as zero.
struct Indeterminate {
  Expr setting;
  std::string joint;
};

struct System {
  std::vector<VarId> unknowns;  // the continuous variables that are not eliminated, derivatives included
  std::vector<VarId> discrete;
  std::vector<VarId> parameters;
  std::vector<VarId> previous;
  std::vector<Equation> equations;
  std::vector<Equation> discrete_equations;
  std::vector<Equation> initial_equations;
  std::vector<Relation> relations;
  std::vector<Delay> delays;
  std::vector<StateReset> resets;
  std::vector<Check> checks;
  std::vector<Check> initial_checks;
  std::vector<Watch> watches;
  std::vector<Indeterminate> indeterminate;
  // The parameters that can be given another value, each with the Setting that holds it.
  tsl::robin_map<VarId, VarId> slots;
  // By an equation's left side: an unknown whose coefficient there stays positive throughout Gaussian elimination.
  ExprMap<VarId> safe_pivots;
  // May refer to variables that were eliminated later.
  tsl::robin_map<VarId, Expr> eliminated;

  // Calls `visit(Expr&, const Origin&)` on every expression but those of `eliminated`.
  template <class Visit>
  void for_each_expression(Visit&& visit) {
    for (auto* list : {&equations, &discrete_equations, &initial_equations}) {
      for (Equation& equation : *list) {
        for (Expr* e : {&equation.left, &equation.right}) visit(*e, equation.origin);
      }
    }
    for (Relation& relation : relations) {
      for (Expr* e : {&relation.left, &relation.right}) visit(*e, relation.origin);
    }
    for (Delay& delay : delays) {
      for (Expr* e : {&delay.input, &delay.duration, &delay.longest}) visit(*e, delay.origin);
    }
    for (StateReset& reset : resets) {
      for (Expr* e : {&reset.target, &reset.fires, &reset.value}) visit(*e, reset.origin);
    }
    for (auto* list : {&checks, &initial_checks}) {
      for (Check& check : *list) {
        visit(check.holds, check.origin);
        for (Check::Piece& piece : check.message) {
          if (piece.value) visit(piece.value, check.origin);
        }
      }
    }
  }

  // Replaces variables by expressions everywhere. The replacements must not contain each other's variables.
  void eliminate(Graph& graph, const std::vector<std::pair<VarId, Expr>>& replacements);
  // Rids the equations of eliminated variables.
  void resolve(Graph& graph, std::span<Equation> list) const;
};

// Turns der, pre and event-raising relations into variables, `fixed` into initial equations, and sets the discrete
// equations apart.
// A discrete variable that neither the `outputs` nor anything else needs is left out.
System lower(Context& context, std::span<const VarId> outputs);

// Gives a derivative to each variable that asks to be a state and has none, so that index reduction can make it one.
void offer_as_states(Context& context, System& system);

inline Expr residual(Graph& graph, const Equation& equation) { return graph.sub(equation.left, equation.right); }

}  // namespace assur
