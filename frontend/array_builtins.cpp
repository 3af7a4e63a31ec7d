// The built-in functions on arrays: Modelica 3.6, section 10.3.
#include <fmt/core.h>

#include <cfloat>

#include "frontend/interpreter.h"

namespace assur::frontend {

using Form = syntax::Expression::Kind;

std::optional<Value> Interpreter::array_builtin(Symbol name, const Expression& call) {
  const Location location = call.location;
  const syntax::List<Expression> given = call.operands;
  switch (name) {
    case "size"_s:
      return size(call);
    case "ndims"_s:
      return integer(static_cast<double>(evaluate(*operands(call, 1, {{}})[0]).rank()));
    case "zeros"_s:
    case "ones"_s:
      return fill(integer(name == "ones"_s ? 1 : 0), given, location);
    case "fill"_s:
      if (given.empty()) throw Error(location, "'fill' needs a value and sizes");
      return fill(evaluate(*given[0]), given.subspan(1), location);
    case "array"_s:
      return array(given, location);
    case "sum"_s:
    case "product"_s:
    case "min"_s:
    case "max"_s:
      return reduction(name, call);
    case "scalar"_s:
    case "vector"_s:
    case "matrix"_s:
    case "transpose"_s:
    case "symmetric"_s:
      return reshaped(name, evaluate(*operands(call, 1, {{}})[0]), location);
    case "promote"_s: {
      const Operands both = operands(call, 2, {{}, {}});
      Value value = evaluate(*both[0]);
      const int64_t rank = known_integer(*both[1], "the number of dimensions");
      if (std::cmp_less(rank, value.rank()) || std::cmp_greater(rank, kMaxRank))
        throw Error(location, "'promote' cannot give this many dimensions");
      return promoted(std::move(value), static_cast<size_t>(rank));
    }
    case "cat"_s: {
      if (given.size() < 2) throw Error(location, "'cat' needs a dimension and arrays");
      const int64_t along = known_integer(*given[0], "the dimension");
      std::vector<Value> parts;
      for (const Expression* part : given.subspan(1))
        spend(parts.emplace_back(evaluate(*part)).cells.size() / 4, location);
      if (along < 1 || std::cmp_greater(along, parts[0].rank()))
        throw Error(location, "the arrays have no such dimension");
      return concatenated(static_cast<size_t>(along - 1), parts, location);
    }
    case "identity"_s:
    case "diagonal"_s:
    case "linspace"_s:
    case "outerProduct"_s:
    case "cross"_s:
    case "skew"_s:
      return linear_algebra(name, call);
    default:
      return {};
  }
}

Value Interpreter::size(const Expression& call) {
  const Operands given = operands(call, 1, {{}, {}});
  if (given[1] == nullptr) {
    Value sizes{.kind = Kind::Integer};
    for (const uint32_t size : evaluate(*given[0]).dims) sizes.cells.push_back(graph_.constant(size));
    sizes.dims = {static_cast<uint32_t>(sizes.cells.size())};
    return sizes;
  }
  const auto dimension = static_cast<size_t>(known_integer(*given[1], "the dimension") - 1);
  if (const std::optional<uint32_t> declared = declared_size(*given[0], dimension)) return integer(*declared);
  const Value array = evaluate(*given[0]);
  if (dimension >= array.rank())
    throw Error(given[1]->location, fmt::format("{} has no such dimension", describe(array)));
  return integer(array.dims[dimension]);
}

Value Interpreter::fill(Value value, syntax::List<Expression> sizes, Location location) {
  if (sizes.empty()) throw Error(location, "this needs at least one size");
  Dims dims;
  for (const Expression* written : sizes) {
    const int64_t size = known_integer(*written, "the size of an array");
    if (size < 0) throw Error(written->location, fmt::format("an array cannot have the size {}", size));
    dims.push_back(static_cast<uint32_t>(size));
  }
  value = filled(value, dims, location);
  spend(value.cells.size() / 4, location);
  return value;
}

Value Interpreter::reduction(Symbol name, const Expression& call) {
  const Expression& operand = *operands(call, 1, {{}})[0];
  Dims outer;
  Value terms = operand.kind == Form::Comprehension ? comprehension(operand, &outer) : evaluate(operand);
  if (operand.kind != Form::Comprehension) {
    if (terms.is_scalar())
      throw Error(operand.location, fmt::format("'{}' of one argument needs an array", tree_.text(name)));
    terms.dims = {static_cast<uint32_t>(terms.cells.size())};
  }
  const bool orders = name == "min"_s || name == "max"_s;
  if (terms.rank() > 1 && name != "sum"_s)
    throw Error(operand.location, fmt::format("'{}' takes scalars", tree_.text(name)));
  if (terms.dims[0] == 0) {
    if (terms.kind == Kind::Record) {
      if (std::optional<Value> zero = overloaded(*terms.type, "'0'"_s, {}, call.location)) return *zero;
    }
    if (!orders) return integer(name == "sum"_s ? 0 : 1);
    const bool least = name == "max"_s;
    const double limit = terms.kind == Kind::Integer ? INT32_MAX : DBL_MAX;
    const double extreme = terms.kind == Kind::Boolean ? (least ? 0 : 1)
                           : terms.kind == Kind::Enumeration
                               ? (least ? 1 : static_cast<double>(terms.type->literals.size()))
                               : (least ? -limit : limit);
    return Value::scalar(lives_in_graph(terms.kind) ? terms.kind : Kind::Real, graph_.constant(extreme), {},
                         terms.type);
  }
  if (!(orders ? lives_in_graph(terms.kind) : is_number(terms.kind) || terms.kind == Kind::Record)) {
    throw Error(operand.location, fmt::format("'{}' cannot be applied to {}", tree_.text(name), describe(terms)));
  }
  Value result = slice(terms, 1, 0);
  for (size_t i = 1; i < terms.dims[0]; ++i) {
    const Value term = slice(terms, 1, i);
    result = orders ? mathematical(name, result, term, call.location)
                    : binary(name == "sum"_s ? "+"_s : "*"_s, result, term, call.location);
  }
  return result;
}

Value Interpreter::reshaped(Symbol name, Value value, Location location) {
  const auto long_dimensions = [&](size_t from) {
    return std::ranges::count_if(value.dims.from(std::min(from, value.rank())),
                                 [](uint32_t size) { return size != 1; });
  };
  const bool fits = name == "scalar"_s      ? long_dimensions(0) == 0
                    : name == "vector"_s    ? long_dimensions(0) <= 1
                    : name == "matrix"_s    ? long_dimensions(2) == 0
                    : name == "transpose"_s ? value.rank() >= 2
                                            : value.rank() == 2 && value.dims[0] == value.dims[1];
  if (!fits) throw Error(location, fmt::format("'{}' cannot be applied to {}", tree_.text(name), describe(value)));
  if (name == "transpose"_s) return transposed(value);
  if (name == "scalar"_s) value.dims.clear();
  if (name == "vector"_s) value.dims = {static_cast<uint32_t>(value.cells.size())};
  if (name == "matrix"_s) value.dims.resize(2, 1);
  if (name == "symmetric"_s) {
    const size_t n = value.dims[0];
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < i; ++j) value.cells[i * n + j] = value.cells[j * n + i];
    }
  }
  return value;
}

Value Interpreter::linear_algebra(Symbol name, const Expression& call) {
  const Location location = call.location;
  const auto vector = [&](const Expression* written, bool spatial) {
    Value value = number(*written);
    if (value.rank() == 1 && (!spatial || value.dims[0] == 3)) return value;
    throw Error(written->location, fmt::format("'{}' needs a vector{}, but this is {}", tree_.text(name),
                                               spatial ? " of size 3" : "", describe(value)));
  };
  if (name == "identity"_s || name == "diagonal"_s) {
    const Operands given = operands(call, 1, {{}});
    const Value entries = name == "identity"_s ? fill(integer(1), given, location) : vector(given[0], false);
    const uint32_t n = entries.dims[0];
    Value result = entries.shaped({n, n});
    result.cells.resize(cell_count(result.dims, location), Graph::kZero);
    spend(result.cells.size() / 4, location);
    for (size_t i = 0; i < n; ++i) result.cells[i * (n + 1)] = entries.cells[i];
    return result;
  }
  if (name == "linspace"_s) {
    const Operands given = operands(call, 3, {{}, {}, {}});
    const Value first = number(*given[0]);
    const Value last = number(*given[1]);
    const auto n = static_cast<double>(known_integer(*given[2], "the number of points"));
    if (n < 2 || !first.is_scalar() || !last.is_scalar())
      throw Error(location, "'linspace' needs two scalars and at least two points");
    const Value fractions =
        binary("/"_s, range_between(integer(0), integer(1), integer(n - 1), location), integer(n - 1), location);
    return binary(".+"_s, first, binary("*"_s, binary("-"_s, last, first, location), fractions, location), location);
  }
  if (name == "skew"_s) {
    Value result = vector(operands(call, 1, {{}})[0], true);
    const auto [x, y, z] = std::array{result.cells[0], result.cells[1], result.cells[2]};
    result.dims = {3, 3};
    result.cells = {Graph::kZero, graph_.neg(z), y, z, Graph::kZero, graph_.neg(x), graph_.neg(y), x, Graph::kZero};
    return result;
  }
  const Operands given = operands(call, 2, {{}, {}});
  const Value a = vector(given[0], name == "cross"_s);
  const Value b = vector(given[1], name == "cross"_s);
  if (name == "outerProduct"_s) return product(promoted(a, 2), transposed(promoted(b, 2)), location);
  Value result = a;
  unify(result, b, location);
  for (size_t i = 0; i < 3; ++i) {
    const size_t j = (i + 1) % 3;
    const size_t k = (i + 2) % 3;
    const Expr forward = graph_.mul(a.cells[j], b.cells[k]);
    result.cells[i] = graph_.sub(forward, graph_.mul(a.cells[k], b.cells[j]));
  }
  return result;
}

}  // namespace assur::frontend
