// Arithmetic, logic and relations on scalars and arrays: Modelica 3.6, sections 3.4, 3.5 and 10.6.
#include <fmt/core.h>

#include <cmath>

#include "frontend/interpreter.h"

namespace assur::frontend {

void Interpreter::wrong_operands(Symbol op, const Value& a, const Value& b, Location location) const {
  const bool dotted_fits = op >= "+"_s && op <= "^"_s && is_number(a.kind) && is_number(b.kind) &&
                           (a.is_scalar() || b.is_scalar() || a.dims == b.dims);
  throw Error(location,
              fmt::format("'{}' cannot join {} and {}{}", tree_.text(op), describe(a), describe(b),
                          dotted_fits ? fmt::format("; '.{}' works element by element", tree_.text(op)) : ""));
}

// A constant without a value is an error, unless the run may never come here.
Expr Interpreter::arithmetic(Op op, Expr a, Expr b, Location location) {
  const Expr result = graph_.make(op, a, b);
  if (!graph_.is_constant(result) || std::isfinite(graph_.value(result)) || at_.guard != Graph::kOne) return result;
  if (!graph_.is_constant(a) || (b && !graph_.is_constant(b))) return result;
  if (op == Op::Div && b == Graph::kZero) throw Unavailable(location, "this divides by zero");
  if (op == Op::Pow && (std::isnan(graph_.value(result)) || a == Graph::kZero)) {
    throw Unavailable(location, fmt::format("({})^({}) has no value", graph_.value(a), graph_.value(b)));
  }
  if (!b && (std::isnan(graph_.value(result)) || op == Op::Log)) {
    throw Unavailable(location, fmt::format("{}({}) has no value", name_of(op), graph_.value(a)));
  }
  return result;
}

Value Interpreter::negated(const Value& value, Location location) {
  if (value.kind == Kind::Record) {
    const Symbol minus = operator_name("-"_s);
    if (std::optional<Value> result = overloaded(*value.type, minus, {{.value = value}}, location)) return *result;
    if (!value.is_scalar()) {
      Value result = value;
      for (size_t i = 0; i < value.cells.size(); ++i) result.cells[i] = negated(value.element(i), location).cell();
      return result;
    }
  }
  if (!is_number(value.kind)) throw Error(location, fmt::format("'-' cannot negate {}", describe(value)));
  Value result = value;
  for (Expr& cell : result.cells) cell = graph_.neg(cell);
  return result;
}

Value Interpreter::unary(const Expression& expression) {
  Value value = evaluate(*expression.operands[0]);
  const Symbol op = expression.symbol;
  if (op == "-"_s || op == ".-"_s) return negated(value, expression.location);
  if (op == "not"_s && value.kind == Kind::Record) {
    if (auto result = overloaded(*value.type, operator_name(op), {{.value = value}}, expression.location))
      return *result;
  }
  if (op == "not"_s ? value.kind != Kind::Boolean : !is_number(value.kind) && value.kind != Kind::Record) {
    throw Error(expression.location, fmt::format("'{}' cannot be applied to {}", tree_.text(op), describe(value)));
  }
  if (op == "not"_s) {
    for (Expr& cell : value.cells) cell = graph_.make(Op::Not, cell);
  }
  return value;
}

Value Interpreter::binary(Symbol op, const Value& a, const Value& b, Location location) {
  if (a.kind == Kind::Record || b.kind == Kind::Record) return overloaded_binary(op, a, b, location);
  if (op >= "<"_s && op <= "<>"_s) return relation(op, a, b, location);
  const bool same_size = a.dims == b.dims;
  const bool spreads = same_size || a.is_scalar() || b.is_scalar();
  const auto both = [&](Kind kind) {
    return (a.kind == kind || a.cells.empty()) && (b.kind == kind || b.cells.empty());
  };
  if (op == "and"_s || op == "or"_s) {
    if (!both(Kind::Boolean) || !same_size) wrong_operands(op, a, b, location);
    return elementwise(op == "and"_s ? Op::And : Op::Or, a, b, location);
  }
  const bool joins_strings = (op == "+"_s || op == ".+"_s) && both(Kind::String);
  if (!joins_strings && (!is_number(a.kind) || !is_number(b.kind))) wrong_operands(op, a, b, location);
  const auto apply_if = [&](bool fits, Op operation) {
    if (!fits) wrong_operands(op, a, b, location);
    return elementwise(operation, a, b, location);
  };
  switch (op) {
    case "+"_s:
      return apply_if(same_size, Op::Add);
    case "-"_s:
      return apply_if(same_size, Op::Sub);
    case "*"_s:
      return a.is_scalar() || b.is_scalar() ? elementwise(Op::Mul, a, b, location) : product(a, b, location);
    case "/"_s:
      return apply_if(b.is_scalar(), Op::Div);
    case "^"_s:
      return a.rank() == 2 ? power(a, b, location) : apply_if(a.is_scalar() && b.is_scalar(), Op::Pow);
    case ".+"_s:
      return apply_if(spreads, Op::Add);
    case ".-"_s:
      return apply_if(spreads, Op::Sub);
    case ".*"_s:
      return apply_if(spreads, Op::Mul);
    case "./"_s:
      return apply_if(spreads, Op::Div);
    default:
      return apply_if(spreads, Op::Pow);
  }
}

Value Interpreter::elementwise(Op op, const Value& a, const Value& b, Location location) {
  Value result = a.shaped(a.is_scalar() ? b.dims : a.dims);
  result.vary_with(b);
  if (b.kind == Kind::Real || op == Op::Div || op == Op::Pow) result.kind = Kind::Real;
  const size_t count = a.is_scalar() ? b.cells.size() : a.cells.size();
  spend(count, location);
  for (size_t i = 0; i < count; ++i) {
    const Expr x = a.cells[a.is_scalar() ? 0 : i];
    const Expr y = b.cells[b.is_scalar() ? 0 : i];
    if (a.kind == Kind::String) {
      result.cells.push_back(heap_.concatenate(x, y, location));
      spend(heap_.text(result.cells.back()).pieces[0].text.size() / 8, location);
    } else {
      result.cells.push_back(arithmetic(op, x, y, location));
    }
  }
  return result;
}

Value Interpreter::product(const Value& a, const Value& b, Location location) {
  if (a.rank() > 2 || b.rank() > 2 || a.dims.back() != b.dims[0]) wrong_operands("*"_s, a, b, location);
  Value result = a.shaped(Dims(a.dims.from(0).first(a.rank() - 1)));
  result.dims.append(b.dims.from(1));
  result.vary_with(b);
  if (b.kind == Kind::Real) result.kind = Kind::Real;
  spend(cell_count(result.dims, location) * b.dims[0], location);
  multiply_matrices(
      a, b, result, Graph::kZero, [&](Expr x, Expr y) { return graph_.mul(x, y); },
      [&](Expr x, Expr y) { return graph_.add(x, y); });
  return result;
}

Value Interpreter::power(const Value& a, const Value& b, Location location) {
  const bool fits = a.dims[0] == a.dims[1] && b.is_scalar() && b.kind == Kind::Integer;
  const double exponent = fits ? known(b.cell(), location, "the power of a matrix") : -1;
  if (exponent < 0)
    throw Error(location, "'^' raises only a square matrix, and only to an Integer that is not negative");
  Value result = a;
  result.vary_with(b);
  for (size_t i = 0; i < result.cells.size(); ++i)
    result.cells[i] = i % (a.dims[0] + 1) == 0 ? Graph::kOne : Graph::kZero;
  for (size_t n = 0; static_cast<double>(n) < exponent; ++n) {
    spend(1, location);
    result = product(result, a, location);
  }
  return result;
}

Expr Interpreter::event(Expr relation) { return at_.events ? graph_.make(Op::Event, relation) : relation; }

Value Interpreter::relation(Symbol op, const Value& a, const Value& b, Location location) {
  if (!a.is_scalar() || !b.is_scalar() || !compatible(a, b) || a.kind > Kind::String)
    wrong_operands(op, a, b, location);
  Expr x = a.cell();
  Expr y = b.cell();
  if (a.kind == Kind::String) {
    x = graph_.constant(heap_.string(x, location).compare(heap_.string(y, location)));
    y = Graph::kZero;
  }
  Value result = Value::scalar(Kind::Boolean, {}, std::max(a.variability, b.variability));
  Expr& cell = result.cells[0];
  if (op == "=="_s || op == "<>"_s) {
    if (result.variability == Variability::Continuous && at_.events && !at_.initial) {
      warn(location,
           fmt::format("'{}' on a continuous value raises no event, and a run steps over it; compare with '>=' or '<='",
                       tree_.text(op)));
    }
    cell = graph_.make(Op::Equal, x, y);
    if (op == "<>"_s) cell = graph_.make(Op::Not, cell);
    return result;
  }
  if (op == ">"_s || op == ">="_s) std::swap(x, y);
  cell = graph_.make(op == "<"_s || op == ">"_s ? Op::Less : Op::LessEqual, x, y);
  if (result.variability == Variability::Continuous && at_.events) {
    cell = event(cell);
    result.variability = Variability::Discrete;
  }
  return result;
}

}  // namespace assur::frontend
