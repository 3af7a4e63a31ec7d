// The shapes of arrays, and the operations that only move cells or follow linear algebra. Modelica 3.6, chapter 10.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/value.h"

namespace assur::frontend {

// Throws if the array is too large.
size_t cell_count(std::span<const uint32_t> dims, Location location);
// "[2, 3]"
std::string describe(const Dims& dims);
// "a Real scalar", "an Integer array of size [2, 3]"
std::string describe(const Value& value);

// Whether the two can share an array, a condition's branches or an equation.
bool compatible(const Value& a, const Value& b);
// Widens the type and variability of `into` to hold `other` too.
void unify(Value& into, const Value& other, Location location);

// Joins values of one shape into an array whose first dimensions are `outer`.
class Stack {
 public:
  explicit Stack(Location location) : location_(location) {}

  void push(const Value& value);
  size_t size() const { return size_; }
  Value take(const Dims& outer);
  Value take() { return take({static_cast<uint32_t>(size_)}); }

 private:
  Location location_;
  Value result_;
  size_t size_ = 0;
};

// Positions along one dimension, counted from 1.
struct Subscript {
  bool all = false;
  bool is_scalar = false;
  SmallVector<Expr, 4> positions;
  Location location;
};
using Subscripts = std::vector<Subscript>;

// The cells that constant subscripts, all within bounds, pick from an array.
struct Picks {
  Dims dims;
  SmallVector<uint32_t, 10> offsets;
};
Picks pick(const Graph& graph, const Dims& dims, std::span<const Subscript> subscripts);
// The array's i-th slice along its first `rank` dimensions.
Value slice(const Value& array, size_t rank, size_t i);

Value filled(const Value& value, const Dims& outer, Location location);
Value promoted(Value value, size_t rank);
// Along the dimension `along`, counted from 0.
Value concatenated(size_t along, std::span<const Value> values, Location location);
Value transposed(const Value& value);
// Vector or matrix times vector or matrix. `multiply` and `add` combine cells.
template <class Multiply, class Add>
void multiply_matrices(const Value& a, const Value& b, Value& result, Expr zero, Multiply&& multiply, Add&& add) {
  const size_t inner = b.dims[0];
  const size_t rows = a.rank() == 2 ? a.dims[0] : 1;
  const size_t columns = b.rank() == 2 ? b.dims[1] : 1;
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) {
      Expr sum = zero;
      for (size_t k = 0; k < inner; ++k) {
        const Expr term = multiply(a.cells[i * inner + k], b.cells[k * columns + j]);
        sum = k == 0 ? term : add(sum, term);
      }
      result.cells.push_back(sum);
    }
  }
}

}  // namespace assur::frontend
