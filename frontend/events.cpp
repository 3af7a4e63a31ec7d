// The operators that concern time and events, and assertions: Modelica 3.6, sections 3.7.4, 3.7.5 and 8.3.
#include <fmt/core.h>

#include "frontend/interpreter.h"

namespace assur::frontend {

using Form = syntax::Expression::Kind;

std::optional<Value> Interpreter::event_builtin(Symbol name, const Expression& call) {
  const bool needs_model =
      name == "der"_s || name == "initial"_s || name == "delay"_s || (name >= "pre"_s && name <= "sample"_s);
  if (needs_model && at_.in_function)
    throw Error(call.location, fmt::format("'{}' cannot be used in a function", tree_.text(name)));
  switch (name) {
    case "der"_s: {
      const Expression& operand = *operands(call, 1, {{}})[0];
      Value value = evaluate(operand);
      if (value.kind != Kind::Real && !value.cells.empty() &&
          (value.kind != Kind::Integer || operand.kind == Form::Reference)) {
        throw Error(operand.location, fmt::format("only a Real has a derivative, but this is {}", describe(value)));
      }
      for (Expr& cell : value.cells)
        cell = value.variability <= Variability::Parameter ? Graph::kZero : graph_.make(Op::Der, cell);
      value.kind = Kind::Real;
      return value;
    }
    case "pre"_s:
      return previous(*operands(call, 1, {{}})[0], name);
    case "edge"_s:
    case "change"_s: {
      const Expression& operand = *operands(call, 1, {{}})[0];
      const Value before = previous(operand, name);
      Value result = evaluate(operand);
      if (name == "edge"_s && result.kind != Kind::Boolean) throw Error(operand.location, "'edge' takes a Boolean");
      for (size_t i = 0; i < result.cells.size(); ++i) {
        Expr& cell = result.cells[i];
        cell = name == "edge"_s ? graph_.make(Op::And, cell, graph_.make(Op::Not, before.cells[i]))
                                : graph_.make(Op::Not, graph_.make(Op::Equal, cell, before.cells[i]));
      }
      result.kind = Kind::Boolean;
      result.variability = Variability::Discrete;
      return result;
    }
    case "initial"_s:
    case "terminal"_s:
      operands(call, 0, {});
      return Value::scalar(Kind::Boolean, graph_.leaf(name == "initial"_s ? Op::Initial : Op::Terminal),
                           Variability::Discrete);
    case "sample"_s:
      return sample(call);
    case "noEvent"_s:
      return evaluate_without_events(*operands(call, 1, {{}})[0]);
    case "smooth"_s: {
      const Operands given = operands(call, 2, {{}, {}});
      known_integer(*given[0], "the order of smoothness");
      return evaluate(*given[1]);
    }
    case "delay"_s:
      return delayed(call);
    default:
      return {};
  }
}

Value Interpreter::delayed(const Expression& call) {
  const Operands given = operands(call, 2, {{}, {}, {}});
  const Expression& bound = *given[given[2] != nullptr ? 2 : 1];
  const Value longest = number(bound);
  if (longest.variability > Variability::Parameter || !longest.is_scalar()) {
    throw Error(bound.location, "the longest delay must be a scalar parameter");
  }
  const Value shift = number(*given[1]);
  if (!shift.is_scalar()) throw Error(given[1]->location, "the delay must be a scalar");
  add_check(graph_.make(Op::And, graph_.make(Op::LessEqual, Graph::kZero, shift.cell()),
                        graph_.make(Op::LessEqual, shift.cell(), longest.cell())),
            Check::Action::Fail, {{"the delay must lie between 0 and its maximum"}}, given[1]->location);
  Value value = number(*given[0]);
  if (value.variability <= Variability::Parameter || shift.cell() == Graph::kZero) return value;
  for (Expr& cell : value.cells) cell = graph_.make(Op::Delay, cell, shift.cell(), longest.cell());
  value.kind = Kind::Real;
  value.variability = Variability::Continuous;
  return value;
}

Value Interpreter::previous(const Expression& variable, Symbol name) {
  if (variable.kind != Form::Reference)
    throw Error(variable.location, fmt::format("'{}' takes a variable", tree_.text(name)));
  Value value = read(variable.name, reach(variable.name, Access::Value), true);
  if (value.kind == Kind::String) refuse(variable.location, "the previous value of a String");
  // A subscript that varies has made a choice between variables; the choice itself is the present one.
  const std::function<Expr(Expr)> before = [&](Expr node) {
    if (graph_.op(node) == Op::Select) {
      const Expr then = before(graph_.operand(node, 1));
      const Expr otherwise = before(graph_.operand(node, 2));
      return graph_.select(graph_.operand(node, 0), then, otherwise);
    }
    const VarId id = graph_.variable_of(node);
    return id && model_.variables[id].variability != Variability::Parameter ? graph_.make(Op::Pre, node) : node;
  };
  for (Expr& cell : value.cells) cell = heap_.map_nodes(value.kind, cell, before);
  value.variability = std::min(value.variability, Variability::Discrete);
  return value;
}

Expr Interpreter::generated(std::string_view prefix, Type type) {
  return graph_.variable(add_variable({.name = fmt::format("${}{}", prefix, model_.variables.size()),
                                       .type = type,
                                       .variability = Variability::Discrete,
                                       .fixed = true,
                                       .generated = true,
                                       .owner = at_.origin.instance,
                                       .location = at_.origin.location}));
}

// A counter holds the number of the next tick. It starts past those that lie before the start time.
Value Interpreter::sample(const Expression& call) {
  const Operands given = operands(call, 1, {{}, {}});
  if (given[1] == nullptr) refuse(call.location, "a clocked 'sample'");
  std::array<Expr, 2> timing;
  for (size_t i = 0; i < 2; ++i) {
    const Value value = number(*given[i]);
    if (!value.is_scalar() || value.variability > Variability::Parameter) {
      throw Error(given[i]->location, "the start and the interval of 'sample' must be scalar parameters");
    }
    timing[i] = value.cell();
  }
  const auto [first, interval] = timing;
  Expr& tick = samplers_[{first, interval}];
  if (!tick) {
    add_check(graph_.make(Op::Less, Graph::kZero, interval), Check::Action::Fail,
              {{"the interval of 'sample' must be positive"}}, given[1]->location);
    constexpr double kRounding = 1e-9;  // of an interval: a tick this close before the start still counts
    const Expr counter = generated("ticks", Type::Integer);
    const Expr before = graph_.make(Op::Pre, counter);
    const Expr initial = graph_.leaf(Op::Initial);
    const Expr due = graph_.make(Op::LessEqual, graph_.add(first, graph_.mul(before, interval)), graph_.time());
    tick = graph_.make(Op::And, graph_.make(Op::Not, initial), graph_.make(Op::Event, due));
    const Expr lead = graph_.add(graph_.div(graph_.sub(first, graph_.time()), interval), graph_.constant(kRounding));
    const Expr missed = graph_.make(Op::Max, Graph::kZero, graph_.neg(graph_.make(Op::Floor, lead)));
    const Expr counted = graph_.select(tick, graph_.add(before, Graph::kOne), before);
    model_.equations.push_back(
        {counter, graph_.select(initial, missed, counted), at_.origin, EquationKind::Assignment});
  }
  return Value::scalar(Kind::Boolean, tick, Variability::Discrete);
}

Expr Interpreter::when_fires(const Expression& condition) {
  const Value conditions = evaluate(condition);
  if ((conditions.kind != Kind::Boolean && !conditions.cells.empty()) || conditions.rank() > 1) {
    throw Error(condition.location,
                fmt::format("'when' needs a Boolean or a vector of them, but this is {}", describe(conditions)));
  }
  const Expr initial = graph_.leaf(Op::Initial);
  Expr fires = Graph::kZero;
  const Expression* written = &condition;
  // Only a condition that is written `initial()` is active during initialisation.
  const bool listed = condition.kind == Form::Array;
  for (const Expression* entry : listed ? condition.operands : syntax::List<Expression>(&written, 1)) {
    if (entry->kind == Form::Call && entry->name.is("initial"_s)) fires = initial;
  }
  for (const Expr cell : conditions.cells) {
    const VarId id = graph_.variable_of(cell);
    if (cell == initial || graph_.is_constant(cell) ||
        (id && model_.variables[id].variability == Variability::Parameter))
      continue;
    Expr held = id ? cell : when_conditions_[cell];
    if (!held) {
      held = when_conditions_[cell] = generated("when", Type::Boolean);
      model_.equations.push_back({held, cell, {condition.location, at_.origin.instance}, EquationKind::Assignment});
    }
    const Expr rises = graph_.make(Op::And, held, graph_.make(Op::Not, graph_.make(Op::Pre, held)));
    fires = graph_.make(Op::Or, fires, graph_.make(Op::And, graph_.make(Op::Not, initial), rises));
  }
  return fires;
}

void Interpreter::assertion(const Expression& call) {
  const bool terminates = call.name.is("terminate"_s);
  const Operands given =
      terminates ? operands(call, 1, {"message"_s}) : operands(call, 2, {"condition"_s, "message"_s, "level"_s});
  const Expression& written = *given[terminates ? 0 : 1];
  const Scoped quiet(at_.events, false);
  const Expr holds = terminates ? Graph::kZero : condition(*given[0]);
  Check::Action action = terminates ? Check::Action::Terminate : Check::Action::Fail;
  if (!terminates && given[2] != nullptr) {
    Value level = evaluate(*given[2]);
    convert(level, tree_.predefined("AssertionLevel"_s), given[2]->location, Member{.name = "level"_s});
    if (!level.is_scalar()) throw Error(given[2]->location, "the level must be a scalar");
    if (known(level.cell(), given[2]->location, "the level of an assertion") == 1) action = Check::Action::Warn;
  }
  const bool plainly_text = (written.kind == Form::Chain ? written.operands[0] : &written)->kind == Form::String;
  if (holds == Graph::kOne && plainly_text) return;

  std::vector<Check::Piece> pieces;
  try {
    const Scoped failing(at_.guard, graph_.make(Op::And, at_.guard, graph_.make(Op::Not, holds)));
    const Value message = evaluate(written);
    if (message.kind != Kind::String || !message.is_scalar()) {
      throw Error(written.location, fmt::format("a message must be a String, but this is {}", describe(message)));
    }
    pieces = heap_.text(message.cell()).pieces;
  } catch (const Unavailable&) {
    pieces = {{"the assertion does not hold"}};
  }
  add_check(holds, action, std::move(pieces), call.location);
}

void Interpreter::add_check(Expr holds, Check::Action action, std::vector<Check::Piece> message, Location location) {
  holds = graph_.make(Op::Or, graph_.make(Op::Not, at_.guard), holds);
  if (holds == Graph::kOne) return;
  if (holds == Graph::kZero && action == Check::Action::Fail) {
    std::string text;
    for (const Check::Piece& piece : message) text += piece.text + (piece.value ? "?" : "");
    throw Error(location, text.substr(std::min(text.find_first_not_of(" \n"), text.size())));
  }
  spend(16 + 8 * message.size(), location);
  const bool called_by_user = tree_.in_library(location) && !tree_.in_library(at_.origin.location);
  (at_.initial ? model_.initial_checks : model_.checks)
      .push_back(
          {holds, action, std::move(message), {called_by_user ? at_.origin.location : location, at_.origin.instance}});
}

void Interpreter::reinit(const Expression& call) {
  if (!at_.in_when || at_.in_function) throw Error(call.location, "'reinit' can stand only in a 'when' clause");
  const Operands given = operands(call, 2, {{}, {}});
  const Value states = evaluate(*given[0]);
  const Value values = number(*given[1]);
  if (values.dims != states.dims) {
    throw Error(given[1]->location, fmt::format("this must be {}, but it is {}", describe(states), describe(values)));
  }
  for (size_t i = 0; i < states.cells.size(); ++i) {
    const VarId state =
        states.kind == Kind::Real && given[0]->kind == Form::Reference ? graph_.variable_of(states.cells[i]) : VarId();
    if (!state || model_.variables[state].variability != Variability::Continuous) {
      throw Error(given[0]->location, "'reinit' needs a continuous Real variable that is a state");
    }
    if (at_.guard == Graph::kZero) continue;
    model_.reinits.push_back(
        {state, at_.guard, values.cells[i], {call.location, at_.origin.instance, static_cast<uint32_t>(i)}});
  }
}

}  // namespace assur::frontend
