// What the front end hands over: scalar variables and equations, with where each came from.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.h"
#include "core/graph.h"

namespace assur {

// A model or block in the instance tree. The simulated model is the first. Connectors and records are not listed:
// what they hold belongs to the instance around them.
struct Instance {
  std::string name;  // the full path; empty for the simulated model
  InstanceId parent;
  Location location;  // of its declaration
};

enum class Type : uint8_t { Real, Integer, Boolean, Enumeration };
enum class Causality : uint8_t { None, Input, Output };
enum class StateSelect : uint8_t { Never, Avoid, Default, Prefer, Always };

enum class Variability : uint8_t {
  Constant,   // its value is `start`; it is in no expression, and listed only so that it can be written out
  Parameter,  // a run-time slot: an unknown of initialisation alone, where its binding is an initial equation
  Discrete,   // changes at events only: any type but Real, and whatever a when clause defines
  Continuous,
};

struct Variable {
  std::string name;  // the full Modelica name: body.r_0[2]
  Type type = Type::Real;
  Variability variability = Variability::Continuous;
  Causality causality = Causality::None;
  StateSelect state_select = StateSelect::Default;
  bool fixed = false;
  bool is_protected = false;
  bool generated = false;  // made by the compiler, and never shown
  // Who gave `start`: 0 nobody, 1 a type or the class that declares the variable, 2 a modifier from outside that
  // class in library code, 3 the user's own file or --set, from outside that class or in the simulated model itself.
  uint8_t start_rank = 0;
  Expr start = Graph::kZero;  // may contain Parameter variables
  double nominal = 1;
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  InstanceId owner;
  Location location;
  std::string unit;
  std::string display_unit;
  std::string description;
};

struct Origin {
  Location location;
  InstanceId instance;   // whose class holds the equation; for a binding, the instance of the bound variable
  uint32_t element = 0;  // which scalar of an array equation or a for loop
};

enum class EquationKind : uint8_t {
  Plain,
  Assignment,  // from a when clause or an algorithm: `left` is a Variable, and only this equation may define it
  Potential,   // from connect: two variables are equal
  Flow,        // from connect: `left` is the inside flows less the outside flows, `right` is zero; unconnected too
  Cut,         // from connect: one residue of an equalityConstraint
};

// A when clause arrives as an Assignment: v = Select(fires, value, Pre(v)).
struct Equation {
  Expr left;
  Expr right;
  Origin origin;
  EquationKind kind = EquationKind::Plain;
};

struct Reinit {
  VarId state;
  Expr fires;  // true only within an event
  Expr value;
  Origin origin;
};

// An assert or a terminate.
struct Check {
  enum class Action : uint8_t { Fail, Warn, Terminate };
  struct Piece {
    std::string text;
    Expr value;  // printed after the text, if present
  };

  Expr holds;  // the action is taken when this is false; contains no Event of its own
  Action action = Action::Fail;
  std::vector<Piece> message;
  Origin origin;
};

// A connector that holds an overconstrained type. Each list is in declaration order, arrays row by row.
struct OverconstrainedConnector {
  std::string name;
  InstanceId owner;
  std::vector<VarId> overconstrained;
  std::vector<VarId> potentials;  // the other ones
  std::vector<VarId> flows;
  bool root = false;  // a definite root, or a potential root that was chosen
};

// Two indices into FlatModel::connectors.
struct ConnectorPair {
  uint32_t a = 0;
  uint32_t b = 0;
};

struct Experiment {
  std::optional<double> start_time;
  std::optional<double> stop_time;
  std::optional<double> interval;
  std::optional<double> tolerance;
};

// An unbound top-level input has an equation that holds it at its start value.
struct FlatModel {
  std::string name;
  Location location;
  Graph graph;
  Store<InstanceId, Instance> instances;
  Store<VarId, Variable> variables;
  std::vector<Equation> equations;
  std::vector<Equation> initial_equations;  // without those that `fixed` stands for
  std::vector<Reinit> reinits;
  std::vector<Check> checks;
  std::vector<Check> initial_checks;
  std::vector<OverconstrainedConnector> connectors;
  std::vector<ConnectorPair> connections;  // every connect between them, cut or not
  std::vector<ConnectorPair> branches;     // every Connections.branch
  Experiment experiment;
  std::vector<Diagnostic> warnings;
};

// A message about something at `location` in `instance`. If that is library code, it points at the user's
// declaration that led there and keeps the library's line as a note.
Diagnostic blame(const Sources& sources, const Store<InstanceId, Instance>& instances, const Origin& origin,
                 std::string message);

}  // namespace assur
