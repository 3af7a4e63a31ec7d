// What a Modelica expression evaluates to: an array of any rank, whose numeric cells are nodes of the graph.
// A value known at compile time is one whose nodes are constants, so one evaluator serves both.
#pragma once

#include <algorithm>

#include "core/flat_model.h"
#include "frontend/small_vector.h"
#include "frontend/symbol.h"

namespace assur::frontend {

struct Class;

// The first four match assur::Type. Record also stands for models, connectors and packages.
enum class Kind : uint8_t { Real, Integer, Boolean, Enumeration, String, Record, Function, ExternalObject };

constexpr bool is_number(Kind kind) { return kind <= Kind::Integer; }
constexpr bool lives_in_graph(Kind kind) { return kind <= Kind::Enumeration; }

using Dims = SmallVector<uint32_t, 4>;

struct Value {
  Kind kind = Kind::Real;
  Variability variability = Variability::Constant;  // by the language's rules, whatever has been folded
  Class* type = nullptr;                            // of an enumeration or a record
  Dims dims;
  // Row by row. A cell that does not live in the graph is an index into the Heap.
  SmallVector<Expr, 10> cells;

  static Value scalar(Kind kind, Expr cell, Variability variability = Variability::Constant, Class* type = nullptr) {
    return {kind, variability, type, {}, {cell}};
  }

  size_t rank() const { return dims.size(); }
  bool is_scalar() const { return dims.empty(); }
  Expr cell() const { return cells[0]; }
  // A value of the same type with these dimensions, and no cells yet.
  Value shaped(Dims shape) const { return {kind, variability, type, std::move(shape), {}}; }
  Value element(size_t i) const { return scalar(kind, cells[i], variability, type); }
  void vary_with(const Value& other) { variability = std::max(variability, other.variability); }
};

// A record's field, or a call's argument. A positional argument has no name.
struct NamedValue {
  Symbol name;
  Value value;
  Location location;
};

}  // namespace assur::frontend
