// The expression graph: scalar nodes, hash-consed and simplified as they are built, operands before users.
// Every value is a double. Booleans are 0 and 1, and enumerations count from 1.
// No operation traps: a failure is a NaN or an infinity, and it is harmless in a branch that is not taken.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/id.h"

namespace assur {

// clang-format off
enum class Op : uint8_t {
  // Leaves.
  Constant,
  Variable,   // payload: the VarId
  Time,
  Initial,    // 1 during initialisation
  Terminal,   // 1 at the end of a run
  State,      // payload: index into a kernel's states
  Memory,     // payload: index into a kernel's memory
  Seed,       // payload: index into a kernel's second vector
  Bound,      // payload: a number from new_binder; the variable of an enclosing Root or Loop

  // Arithmetic, which `apply` evaluates.
  Neg, Abs, Sign, Sqrt, Exp, Log, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Floor, Not,
  Add, Sub, Mul, Div, Pow, Atan2, Min, Max, Less, LessEqual, Equal, And, Or,
  Select,     // (condition, then, else)
  Angle,      // (sine, cosine, near): the angle closest to `near`; sine and cosine lie on the unit circle

  // Modelica's operators. They never reach a kernel.
  Der,        // (any expression)
  Pre,        // (a Variable)
  Event,      // (a Less, LessEqual or Floor): held between events, and raises one when it would change
  Tracked,    // (value, rate): the value, whose derivative in time is given
  Homotopy,   // (actual, simplified)
  Delay,      // (value, delay time), and the longest delay time unless that one is a parameter

  Lookup,     // (index from 0); payload: a table. NaN outside the table

  // Operations on lists. Result reads their values.
  Factor,     // (n*n entries, row by row): an LU factorisation with pivoting; only Solve uses it.
              // Payload 1 allows a singular matrix, as lu_factor_any_rank does
  Solve,      // (Factor, n right sides); payload: 1 to solve with the transpose. NaN if singular
  Root,       // (n guesses, n nominals, n residuals, n*n Jacobian entries by rows); payload: first Bound.
              // The zero of the residuals that Newton's method reaches, or NaN
  Loop,       // (n initial values, condition, n next values); payload: first Bound.
              // While the condition holds, all n variables take their next values at once. NaN after kLoopLimit rounds
  Result,     // (Solve, Root or Loop); payload: which value
};
// clang-format on

inline constexpr size_t kLoopLimit = 10'000'000;

constexpr bool is_leaf(Op op) { return op <= Op::Bound; }
constexpr bool is_arithmetic(Op op) { return op >= Op::Neg && op <= Op::Angle; }
constexpr bool is_list(Op op) { return op >= Op::Factor && op <= Op::Loop; }
constexpr bool is_piecewise_constant(Op op) {
  return op == Op::Constant || op == Op::Initial || op == Op::Terminal || op == Op::Sign || op == Op::Floor ||
         op == Op::Not || (op >= Op::Less && op <= Op::Or) || op == Op::Pre || op == Op::Event || op == Op::Lookup;
}
std::string_view name_of(Op op);

// The meaning of an arithmetic operation. Min and Max pass a NaN on; a comparison with a NaN is false.
double apply(Op op, double a, double b = 0, double c = 0);

class Graph {
 public:
  static constexpr Expr kZero{0}, kOne{1};

  Graph();

  size_t size() const { return nodes_.size(); }
  Op op(Expr e) const { return nodes_[e.index].op; }
  uint32_t payload(Expr e) const { return nodes_[e.index].payload; }
  size_t arity(Expr e) const { return nodes_[e.index].arity; }
  Expr operand(Expr e, size_t i) const { return operands(e)[i]; }
  // Valid until the next node is built.
  std::span<const Expr> operands(Expr e) const {
    const Node& node = nodes_[e.index];
    return {is_list(node.op) ? &lists_[node.slots[0].index] : node.slots.data(), node.arity};
  }
  // The n of a list operation.
  size_t dimension(Expr e) const;

  bool is_constant(Expr e) const { return op(e) == Op::Constant; }
  double value(Expr constant) const;
  // The variable that `e` is, if it is one.
  VarId variable_of(Expr e) const { return op(e) == Op::Variable ? VarId(payload(e)) : VarId(); }

  Expr constant(double value);
  Expr leaf(Op op, size_t payload = 0);
  // A leaf or a function of one operand, if it has been built.
  Expr find_leaf(Op op, size_t payload) const;
  Expr find(Op op, Expr operand) const { return buckets_[bucket_of({op, 1, 0, {operand}})]; }
  Expr variable(VarId variable) { return leaf(Op::Variable, variable.index); }
  Expr time() { return leaf(Op::Time); }

  // Any operation of up to three operands without a payload.
  Expr make(Op op, Expr a, Expr b = {}, Expr c = {});
  // Any operation but a leaf. `operands` must not point into the graph.
  Expr make(Op op, std::span<const Expr> operands, uint32_t payload);

  Expr neg(Expr a);
  Expr add(Expr a, Expr b);
  Expr sub(Expr a, Expr b);
  Expr mul(Expr a, Expr b);
  Expr div(Expr a, Expr b);
  Expr select(Expr condition, Expr then, Expr otherwise);
  Expr result(Expr list, size_t which);
  Expr lookup(uint32_t table, Expr index);

  // Reserves `count` consecutive payloads for Bound leaves and returns the first.
  uint32_t new_binder(size_t count);
  uint32_t add_table(std::vector<double> values);
  std::span<const double> table(uint32_t table) const { return tables_[table]; }
  double table_entry(uint32_t table, double index) const;

 private:
  struct Node {
    Op op = Op::Constant;
    uint32_t arity = 0;
    uint32_t payload = 0;
    std::array<Expr, 3> slots;  // operands, a constant's bits, or where a list starts
  };
  struct Scaled {
    double factor;
    Expr term;
  };

  size_t bucket_of(const Node& node) const;
  Expr intern(Node node);
  Expr intern(Op op, Expr a, Expr b = {}, Expr c = {});
  uint64_t hash(const Node& node) const;
  bool same(const Node& a, const Node& b) const;
  std::span<const Expr> words(const Node& node) const;
  void grow();

  Scaled split_factor(Expr e) const;
  Expr scale(double factor, Expr e);
  Expr sum_of_positives(Op op, Expr a, Expr b);
  Expr power(Expr base, Expr exponent);
  Expr simplify_unary(Op op, Expr a);
  Expr simplify_binary(Op op, Expr a, Expr b);

  std::vector<Node> nodes_;
  std::vector<Expr> lists_;
  std::vector<Expr> buckets_;
  std::vector<std::vector<double>> tables_;
  uint32_t bound_count_ = 0;
};

}  // namespace assur
