// Shapes, slices and concatenation.
#include "frontend/arrays.h"

#include <fmt/core.h>

#include "frontend/limits.h"
#include "frontend/tree.h"

namespace assur::frontend {

size_t cell_count(std::span<const uint32_t> dims, Location location) {
  size_t count = 1;
  size_t nonempty = 1;  // bounds the loops over an array that is empty in one dimension only
  for (const uint32_t size : dims) {
    count *= size;
    nonempty *= std::max(size, 1U);
    if (nonempty > kMaxArraySize) {
      throw LimitExceeded(location, fmt::format("this array passes the limit of {} elements", kMaxArraySize));
    }
  }
  if (dims.size() > kMaxRank) {
    throw LimitExceeded(location, fmt::format("this array passes the limit of {} dimensions", kMaxRank));
  }
  return count;
}

std::string describe(const Dims& dims) {
  std::string text;
  for (const uint32_t size : dims) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

std::string describe(const Value& value) {
  constexpr std::array kNames{"a Real",   "an Integer", "a Boolean",  "an enumeration",
                              "a String", "a record",   "a function", "an external object"};
  const std::string kind = kNames[static_cast<size_t>(value.kind)];
  return value.is_scalar() ? kind : kind + " array of size " + describe(value.dims);
}

bool compatible(const Value& a, const Value& b) {
  if (a.cells.empty() || b.cells.empty() || (is_number(a.kind) && is_number(b.kind))) return true;
  return a.kind == b.kind && (a.kind != Kind::Enumeration || same_literals(*a.type, *b.type));
}

void unify(Value& into, const Value& other, Location location) {
  if (!compatible(into, other)) {
    throw Error(location, fmt::format("{} and {} are of different types", describe(into), describe(other)));
  }
  into.vary_with(other);
  if (other.cells.empty()) return;
  if (into.cells.empty() || other.kind == Kind::Real) {
    into.kind = other.kind;
    into.type = other.type;
  }
}

void Stack::push(const Value& value) {
  if (size_++ == 0) {
    result_ = value;
    return;
  }
  if (value.dims != result_.dims) {
    throw Error(location_, fmt::format("an array's elements must have one size, but here are {} and {}",
                                       describe(result_), describe(value)));
  }
  unify(result_, value, location_);
  cell_count(Dims{static_cast<uint32_t>(result_.cells.size() + value.cells.size())}, location_);
  result_.cells.append(value.cells);
}

Value Stack::take(const Dims& outer) {
  Dims dims = outer;
  dims.append(result_.dims);
  cell_count(dims, location_);
  result_.dims = std::move(dims);
  return std::move(result_);
}

Picks pick(const Graph& graph, const Dims& dims, std::span<const Subscript> subscripts) {
  Picks picks{.offsets = {0}};
  for (size_t k = 0; k < dims.size(); ++k) {
    const bool all = k >= subscripts.size() || subscripts[k].all;
    const auto count = static_cast<uint32_t>(all ? dims[k] : subscripts[k].positions.size());
    if (all || !subscripts[k].is_scalar) picks.dims.push_back(count);
    if (!all && count > 1) cell_count(picks.dims, subscripts[k].location);
    const size_t before = picks.offsets.size();
    if (count > 1) picks.offsets.resize(before * count);
    for (size_t i = before; i-- > 0;) {  // backwards, so that it can grow in place
      const uint32_t row = picks.offsets[i] * dims[k];
      for (uint32_t j = 0; j < count; ++j) {
        picks.offsets[i * count + j] =
            row + (all ? j : static_cast<uint32_t>(graph.value(subscripts[k].positions[j])) - 1);
      }
    }
    if (count == 0) picks.offsets.clear();
  }
  return picks;
}

Value slice(const Value& array, size_t rank, size_t i) {
  Value result = array.shaped(Dims(array.dims.from(rank)));
  const size_t size = cell_count(result.dims, {});
  result.cells.append(array.cells.from(i * size).first(size));
  return result;
}

Value filled(const Value& value, const Dims& outer, Location location) {
  Value result = value.shaped(outer);
  result.dims.append(value.dims);
  const size_t count = cell_count(result.dims, location);
  while (result.cells.size() < count) result.cells.append(value.cells);
  return result;
}

Value promoted(Value value, size_t rank) {
  if (value.rank() < rank) value.dims.resize(rank, 1);
  return value;
}

Value concatenated(size_t along, std::span<const Value> values, Location location) {
  Value result = values[0];
  for (const Value& value : values.subspan(1)) {
    Dims expected = result.dims;
    if (value.rank() == expected.size()) expected[along] = value.dims[along];
    if (value.dims != expected) {
      throw Error(location, fmt::format("arrays of sizes {} and {} cannot be joined along dimension {}",
                                        describe(values[0].dims), describe(value.dims), along + 1));
    }
    unify(result, value, location);
    if (result.cells.empty()) result.cells = value.cells;  // keeps `unify` from taking it for empty
    result.dims[along] += value.dims[along];
    cell_count(result.dims, location);
  }
  result.cells.clear();
  const size_t blocks = cell_count(result.dims.from(0).first(along), location);
  for (size_t block = 0; block < blocks; ++block) {
    for (const Value& value : values) {
      const size_t size = value.cells.size() / blocks;
      result.cells.append(value.cells.from(block * size).first(size));
    }
  }
  return result;
}

Value transposed(const Value& value) {
  Value result = value.shaped(value.dims);
  std::swap(result.dims[0], result.dims[1]);
  const size_t size = cell_count(value.dims.from(2), {});
  for (size_t j = 0; j < value.dims[1]; ++j) {
    for (size_t i = 0; i < value.dims[0]; ++i) {
      result.cells.append(value.cells.from((i * value.dims[1] + j) * size).first(size));
    }
  }
  return result;
}

}  // namespace assur::frontend
