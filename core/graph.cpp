// The node store and the meaning of each operation. The rewrite rules are in simplify.cpp.
#include "core/graph.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace assur {

std::string_view name_of(Op op) {
  static constexpr std::array kNames = {
      "constant", "variable", "time",  "initial", "terminal", "state", "memory", "seed",  "bound", "-",     "abs",
      "sign",     "sqrt",     "exp",   "log",     "sin",      "cos",   "tan",    "asin",  "acos",  "atan",  "sinh",
      "cosh",     "tanh",     "floor", "not",     "+",        "-",     "*",      "/",     "^",     "atan2", "min",
      "max",      "<",        "<=",    "==",      "and",      "or",    "if",     "angle", "der",   "pre",   "event",
      "tracked",  "homotopy", "delay", "lookup",  "factor",   "solve", "root",   "loop",  "result"};
  static_assert(kNames.size() == static_cast<size_t>(Op::Result) + 1);
  return kNames[static_cast<size_t>(op)];
}

double apply(Op op, double a, double b, double c) {
  constexpr double kTurn = 2 * std::numbers::pi;
  // clang-format off
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Sign: return a > 0 ? 1 : (a < 0 ? -1 : a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Floor: return std::floor(a);
    case Op::Not: return a == 0 ? 1 : 0;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Pow: return std::pow(a, b);
    // Simplification moves signs about, so the sign of a zero must not choose between pi and -pi.
    case Op::Atan2: return std::atan2(a + 0.0, b + 0.0);
    case Op::Min: return a < b || std::isnan(a) ? a : b;
    case Op::Max: return a > b || std::isnan(a) ? a : b;
    case Op::Less: return a < b ? 1 : 0;
    case Op::LessEqual: return a <= b ? 1 : 0;
    case Op::Equal: return a == b ? 1 : 0;
    case Op::And: return a != 0 && b != 0 ? 1 : 0;
    case Op::Or: return a != 0 || b != 0 ? 1 : 0;
    case Op::Select: return a != 0 ? b : c;
    case Op::Angle: {
      const double angle = std::atan2(a, b);
      return angle + kTurn * std::nearbyint((c - angle) / kTurn);
    }
    default: return std::numeric_limits<double>::quiet_NaN();
  }
  // clang-format on
}

Graph::Graph() : buckets_(1024) {
  constant(0);
  constant(1);
}

size_t Graph::dimension(Expr e) const {
  const auto count = static_cast<double>(arity(e));
  switch (op(e)) {
    case Op::Factor:
      return std::lround(std::sqrt(count));
    case Op::Solve:
      return arity(e) - 1;
    case Op::Root:
      return std::lround((std::sqrt(9 + 4 * count) - 3) / 2);
    default:
      return arity(e) / 2;
  }
}

double Graph::value(Expr constant) const {
  const auto& slots = nodes_[constant.index].slots;
  return std::bit_cast<double>(std::array{slots[0].index, slots[1].index});
}

Expr Graph::constant(double value) {
  const auto bits = std::bit_cast<std::array<uint32_t, 2>>(value + 0.0);
  return intern({.op = Op::Constant, .slots = {Expr(bits[0]), Expr(bits[1])}});
}

Expr Graph::leaf(Op op, size_t payload) { return intern({.op = op, .payload = static_cast<uint32_t>(payload)}); }

Expr Graph::make(Op op, std::span<const Expr> operands, uint32_t payload) {
  if (op == Op::Result) return result(operands[0], payload);
  if (op == Op::Lookup) return lookup(payload, operands[0]);
  if (!is_list(op)) {
    return make(op, operands[0], operands.size() > 1 ? operands[1] : Expr(),
                operands.size() > 2 ? operands[2] : Expr());
  }
  const size_t start = lists_.size();
  const size_t known = size();
  lists_.insert(lists_.end(), operands.begin(), operands.end());
  const Expr e = intern({op, static_cast<uint32_t>(operands.size()), payload, {Expr(start)}});
  if (size() == known) lists_.resize(start);
  return e;
}

Expr Graph::result(Expr list, size_t which) { return intern({Op::Result, 1, static_cast<uint32_t>(which), {list}}); }

Expr Graph::lookup(uint32_t table, Expr index) {
  if (!is_constant(index)) return intern({Op::Lookup, 1, table, {index}});
  return constant(table_entry(table, value(index)));
}

double Graph::table_entry(uint32_t table, double index) const {
  const bool inside = index >= 0 && index < static_cast<double>(tables_[table].size());
  return inside ? tables_[table][static_cast<size_t>(index)] : std::numeric_limits<double>::quiet_NaN();
}

uint32_t Graph::new_binder(size_t count) { return std::exchange(bound_count_, bound_count_ + count); }

uint32_t Graph::add_table(std::vector<double> values) {
  tables_.push_back(std::move(values));
  return tables_.size() - 1;
}

Expr Graph::intern(Op op, Expr a, Expr b, Expr c) { return intern({op, c ? 3U : (b ? 2U : 1U), 0, {a, b, c}}); }

Expr Graph::find_leaf(Op op, size_t payload) const {
  return buckets_[bucket_of({.op = op, .payload = static_cast<uint32_t>(payload)})];
}

// Where the node is, or where it belongs.
size_t Graph::bucket_of(const Node& node) const {
  const size_t mask = buckets_.size() - 1;
  size_t bucket = hash(node) & mask;
  while (buckets_[bucket] && !same(nodes_[buckets_[bucket].index], node)) bucket = (bucket + 1) & mask;
  return bucket;
}

Expr Graph::intern(Node node) {
  const size_t bucket = bucket_of(node);
  if (buckets_[bucket]) return buckets_[bucket];
  const Expr e(nodes_.size());
  nodes_.push_back(node);
  buckets_[bucket] = e;
  if (2 * nodes_.size() > buckets_.size()) grow();
  return e;
}

uint64_t Graph::hash(const Node& node) const {
  constexpr uint64_t kMix = 0x9E3779B97F4A7C15ULL;
  uint64_t h = (static_cast<uint64_t>(node.op) << 32U | node.payload) * kMix;
  for (const Expr word : words(node)) h = (std::rotl(h, 23) ^ word.index) * kMix;
  return h >> 32U;
}

bool Graph::same(const Node& a, const Node& b) const {
  if (a.op != b.op || a.payload != b.payload) return false;
  return is_list(a.op) ? std::ranges::equal(words(a), words(b)) : a.slots == b.slots;
}

std::span<const Expr> Graph::words(const Node& node) const {
  return is_list(node.op) ? std::span(&lists_[node.slots[0].index], node.arity) : std::span<const Expr>(node.slots);
}

void Graph::grow() {
  buckets_.assign(4 * buckets_.size(), Expr());
  const size_t mask = buckets_.size() - 1;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    size_t bucket = hash(nodes_[i]) & mask;
    while (buckets_[bucket]) bucket = (bucket + 1) & mask;
    buckets_[bucket] = Expr(i);
  }
}

}  // namespace assur
