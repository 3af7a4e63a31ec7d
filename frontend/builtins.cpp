// The built-in mathematical functions and conversions: Modelica 3.6, sections 3.7.1 to 3.7.4.
#include <fmt/core.h>
#include <fmt/printf.h>

#include <cmath>
#include <numbers>

#include "frontend/interpreter.h"

namespace assur::frontend {

using Form = syntax::Expression::Kind;

namespace {

Op operation_of(Symbol name) {
  constexpr std::array kInOrderOfSymbols{Op::Abs,  Op::Sign,  Op::Sqrt, Op::Sin,  Op::Cos,  Op::Tan, Op::Asin, Op::Acos,
                                         Op::Atan, Op::Atan2, Op::Sinh, Op::Cosh, Op::Tanh, Op::Exp, Op::Log,  Op::Log};
  return kInOrderOfSymbols.at(name - "abs"_s);
}

}  // namespace

// One operand for each name, in that order, or null. An empty name can only be given by position.
Interpreter::Operands Interpreter::operands(const Expression& call, size_t least,
                                            std::initializer_list<Symbol> names) const {
  Operands result;
  result.resize(names.size());
  for (size_t k = 0; k < call.operands.size(); ++k) {
    const Expression* operand = call.operands[k];
    const bool named = operand->kind == Form::Named;
    const size_t i = named ? static_cast<size_t>(std::ranges::find(names, operand->symbol) - names.begin()) : k;
    if (i >= names.size() || result[i] != nullptr) {
      throw Error(operand->location, fmt::format("'{}' takes no such argument", tree_.text(call.name)));
    }
    result[i] = named ? operand->operands[0] : operand;
  }
  if (std::find(result.begin(), result.begin() + least, nullptr) != result.begin() + least) {
    throw Error(call.location,
                fmt::format("'{}' needs {} argument{}", tree_.text(call.name), least, least > 1 ? "s" : ""));
  }
  return result;
}

Value Interpreter::number(const Expression& expression) {
  Value value = evaluate(expression);
  if (!is_number(value.kind))
    throw Error(expression.location, fmt::format("expected a number, but this is {}", describe(value)));
  return value;
}

Value Interpreter::builtin(Symbol name, const Expression& call) {
  const Location location = call.location;
  if (name == "atan2"_s || (name >= "div"_s && name <= "rem"_s) ||
      ((name == "min"_s || name == "max"_s) && call.operands.size() == 2)) {
    const Operands both = operands(call, 2, {{}, {}});
    const Value a = evaluate(*both[0]);
    return mathematical(name, a, evaluate(*both[1]), location);
  }
  if (name >= "abs"_s && name <= "integer"_s) return mathematical(name, number(*operands(call, 1, {{}})[0]), location);
  if (std::optional<Value> result = event_builtin(name, call)) return std::move(*result);
  if (std::optional<Value> result = array_builtin(name, call)) return std::move(*result);
  switch (name) {
    case "String"_s:
      return to_string(call);
    case "Integer"_s: {
      Value value = evaluate(*operands(call, 1, {{}})[0]);
      if (value.kind != Kind::Enumeration)
        throw Error(location, "Integer() takes an enumeration; integer() rounds a Real down");
      value.kind = Kind::Integer;
      return value;
    }
    case "semiLinear"_s: {
      const Operands given = operands(call, 3, {{}, {}, {}});
      const Value x = number(*given[0]);
      const Value rising_slope = number(*given[1]);
      const Value falling_slope = number(*given[2]);
      const auto cell_of = [](const Value& value, size_t i) { return value.cells[value.is_scalar() ? 0 : i]; };
      const Value rising = binary(".*"_s, x, rising_slope, location);
      Value result = binary(".*"_s, x, falling_slope, location);
      if (result.dims != rising.dims) throw Error(location, "the slopes of semiLinear differ in size");
      unify(result, rising, location);
      for (size_t i = 0; i < result.cells.size(); ++i) {
        const Expr positive = relation(">="_s, x.element(x.is_scalar() ? 0 : i), integer(0), location).cell();
        result.cells[i] = graph_.select(positive, rising.cells[i], result.cells[i]);
        semi_linear_calls_[result.cells[i]] = {cell_of(x, i), cell_of(rising_slope, i), cell_of(falling_slope, i),
                                               positive};
      }
      return result;
    }
    case "homotopy"_s: {
      const Operands given = operands(call, 2, {"actual"_s, "simplified"_s});
      const Value actual = number(*given[0]);
      const Value simplified = number(*given[1]);
      if (actual.dims != simplified.dims) throw Error(location, "the arguments of homotopy differ in size");
      return actual.variability <= Variability::Parameter ? actual
                                                          : elementwise(Op::Homotopy, actual, simplified, location);
    }
    case "pure"_s:
      return evaluate(*operands(call, 1, {{}})[0]);
    case "getInstanceName"_s: {
      operands(call, 0, {});
      const std::string path = at_.origin.instance ? model_.instances[at_.origin.instance].name : "";
      return Value::scalar(
          Kind::String, heap_.add(model_.name.substr(model_.name.rfind('.') + 1) + (path.empty() ? "" : ".") + path));
    }
    case "cardinality"_s:
    case "isRoot"_s:
    case "rooted"_s:
      if (!ask_connections || at_.in_function)
        refuse(location, fmt::format("'{}' in this place", tree_.text(call.name)));
      return ask_connections(name, *operands(call, 1, {{}})[0]);
    case "inStream"_s:
    case "actualStream"_s:
      refuse(location, fmt::format("the stream operator '{}'", tree_.text(name)));
    case "spatialDistribution"_s:
      refuse(location, "'spatialDistribution'");
    default:
      if (name == "Clock"_s || (name >= "previous"_s && name <= "timeInState"_s)) {
        refuse(location, fmt::format("'{}', an operator of clocked equations and state machines,", tree_.text(name)));
      }
      throw Error(location, fmt::format("'{}' is not a function that gives a value", tree_.text(call.name)));
  }
}

Expr Interpreter::floor(Expr value, Variability& variability) {
  const Expr result = graph_.make(Op::Floor, value);
  if (variability != Variability::Continuous || !at_.events) return result;
  variability = Variability::Discrete;
  return event(result);
}

Value Interpreter::mathematical(Symbol name, Value a, Location location) {
  const Variability given = a.variability;
  for (Expr& cell : a.cells) {
    a.variability = given;
    if (name == "ceil"_s) {
      cell = graph_.neg(floor(graph_.neg(cell), a.variability));
    } else if (name == "floor"_s || name == "integer"_s) {
      cell = floor(cell, a.variability);
    } else if (name == "log10"_s && graph_.is_constant(cell) && graph_.value(cell) > 0) {
      cell = graph_.constant(std::log10(graph_.value(cell)));  // exact at the powers of ten
    } else {
      cell = arithmetic(operation_of(name), cell, {}, location);
      if (name == "log10"_s) cell = graph_.div(cell, graph_.constant(std::numbers::ln10));
    }
  }
  if (name != "abs"_s) a.kind = name == "integer"_s || name == "sign"_s ? Kind::Integer : Kind::Real;
  return a;
}

Value Interpreter::mathematical(Symbol name, const Value& a, const Value& b, Location location) {
  const bool orders = name == "min"_s || name == "max"_s;
  const bool typed = orders ? lives_in_graph(a.kind) && compatible(a, b) : is_number(a.kind) && is_number(b.kind);
  if (!typed || (a.dims != b.dims && !a.is_scalar() && !b.is_scalar())) wrong_operands(name, a, b, location);
  if (orders) return elementwise(name == "min"_s ? Op::Min : Op::Max, a, b, location);
  if (name == "atan2"_s) {
    Value angle = elementwise(Op::Atan2, a, b, location);
    angle.kind = Kind::Real;
    return angle;
  }
  Value quotient = elementwise(Op::Div, a, b, location);
  const Variability given = quotient.variability;
  for (Expr& cell : quotient.cells) {
    quotient.variability = given;
    if (name == "mod"_s) {
      cell = floor(cell, quotient.variability);
      continue;
    }
    const Expr negative = relation("<"_s, Value::scalar(Kind::Real, cell, given), integer(0), location).cell();
    const Expr magnitude = floor(graph_.make(Op::Abs, cell), quotient.variability);
    cell = graph_.select(negative, graph_.neg(magnitude), magnitude);
  }
  if (a.kind == Kind::Integer && b.kind == Kind::Integer) quotient.kind = Kind::Integer;
  return name == "div"_s ? quotient : elementwise(Op::Sub, a, elementwise(Op::Mul, quotient, b, location), location);
}

Value Interpreter::to_enumeration(Class& type, const Expression& call) {
  Value value = evaluate(*operands(call, 1, {{}})[0]);
  if (value.kind != Kind::Integer) throw Error(call.location, "only an Integer converts to an enumeration");
  Subscript ordinals{.positions = SmallVector<Expr, 4>(value.cells), .location = call.location};
  require_in_bounds(ordinals, static_cast<uint32_t>(type.literals.size()));
  value.kind = Kind::Enumeration;
  value.type = &type;
  return value;
}

Value Interpreter::to_string(const Expression& call) {
  if (call.operands.empty()) throw Error(call.location, "'String' needs an argument");
  Value value = evaluate(*call.operands[0]);
  if (value.kind == Kind::Record) {
    if (std::optional<Value> text = overloaded(*value.type, "'String'"_s, arguments(call), call.location)) return *text;
  }
  if (!value.is_scalar() || value.kind > Kind::String) {
    throw Error(call.location, fmt::format("'String' cannot convert {}", describe(value)));
  }
  const Operands given =
      value.kind == Kind::Real
          ? operands(call, 1, {{}, "significantDigits"_s, "minimumLength"_s, "leftJustified"_s, "format"_s})
          : operands(call, 1, {{}, "minimumLength"_s, "leftJustified"_s, "format"_s, "significantDigits"_s});
  const size_t first_option = value.kind == Kind::Real ? 2 : 1;
  const Expression* digits = given[value.kind == Kind::Real ? 1 : 4];
  const auto result = [&](Text text) {
    return Value::scalar(Kind::String, heap_.add(std::move(text)), value.variability);
  };
  if (value.kind == Kind::String) return value;
  if (!graph_.is_constant(value.cell())) return result({{{"", value.cell()}, {}}, Text::State::Varying});

  spend(8, call.location);
  constexpr int64_t kWidest = 1000;
  const double x = graph_.value(value.cell());
  std::string text;
  if (const Expression* format = given[first_option + 2]) {
    Value written = evaluate(*format);
    convert(written, tree_.predefined("String"_s), format->location, Member{.name = "format"_s});
    const std::string pattern =
        "%" + heap_.string(written.cells.empty() ? heap_.add("") : written.cell(), format->location);
    const size_t letter = pattern.find_first_not_of("0123456789.+-# ", 1);
    const bool integral = std::string_view("diouxX").find(pattern.back()) != std::string_view::npos;
    try {
      if (letter + 1 != pattern.size() || pattern.size() > 9) throw fmt::format_error("");
      text = integral ? fmt::sprintf(pattern, std::llround(x)) : fmt::sprintf(pattern, x);
    } catch (const fmt::format_error&) {
      throw Error(format->location, R"(expected a format such as "8.3f")");
    }
  } else if (value.kind == Kind::Real) {
    text = fmt::format("{:.{}g}", x,
                       digits != nullptr ? std::clamp<int64_t>(known_integer(*digits, "this"), 0, kWidest) : 6);
  } else if (value.kind == Kind::Enumeration) {
    text = tree_.text(
        value.type->literals[std::clamp<size_t>(static_cast<size_t>(x), 1, value.type->literals.size()) - 1].name);
  } else {
    text = value.kind == Kind::Integer ? fmt::format("{:.0f}", x) : x != 0 ? "true" : "false";
  }
  const int64_t width = given[first_option] != nullptr ? known_integer(*given[first_option], "this") : 0;
  const bool left = given[first_option + 1] == nullptr || condition(*given[first_option + 1]) != Graph::kZero;
  const auto missing = std::clamp<int64_t>(width - static_cast<int64_t>(text.size()), 0, kWidest);
  text.insert(left ? text.size() : 0, static_cast<size_t>(missing), ' ');
  return result({{{text}}});
}

}  // namespace assur::frontend
