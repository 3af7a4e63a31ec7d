#include "core/derivative.h"

#include <algorithm>

namespace assur {
namespace {

constexpr Expr kZero = Graph::kZero;
constexpr Expr kOne = Graph::kOne;

// Dividing through the reciprocal lets every derivative share one division.
Expr over(Graph& g, Expr numerator, Expr denominator) {
  return numerator == kZero ? kZero : g.mul(numerator, g.div(kOne, denominator));
}

// The change of the arithmetic node `e` when its operands change by `d`.
Expr differential(Graph& g, Expr e, const std::array<Expr, 3>& d) {
  const Expr a = g.operand(e, 0);
  const Expr b = g.arity(e) > 1 ? g.operand(e, 1) : Expr();
  const auto square = [&](Expr x) { return g.mul(x, x); };
  // clang-format off
  switch (g.op(e)) {
    case Op::Neg: return g.neg(d[0]);
    case Op::Abs: return g.select(g.make(Op::Less, a, kZero), g.neg(d[0]), d[0]);
    case Op::Sqrt: return g.mul(g.constant(0.5), over(g, d[0], e));
    case Op::Exp: return g.mul(e, d[0]);
    case Op::Log: return over(g, d[0], a);
    case Op::Sin: return g.mul(g.make(Op::Cos, a), d[0]);
    case Op::Cos: return g.neg(g.mul(g.make(Op::Sin, a), d[0]));
    case Op::Tan: return g.mul(g.add(kOne, square(e)), d[0]);
    case Op::Asin: return over(g, d[0], g.make(Op::Sqrt, g.sub(kOne, square(a))));
    case Op::Acos: return g.neg(over(g, d[0], g.make(Op::Sqrt, g.sub(kOne, square(a)))));
    case Op::Atan: return over(g, d[0], g.add(kOne, square(a)));
    case Op::Sinh: return g.mul(g.make(Op::Cosh, a), d[0]);
    case Op::Cosh: return g.mul(g.make(Op::Sinh, a), d[0]);
    case Op::Tanh: return g.mul(g.sub(kOne, square(e)), d[0]);
    case Op::Add: return g.add(d[0], d[1]);
    case Op::Sub: return g.sub(d[0], d[1]);
    case Op::Mul: return g.add(g.mul(d[0], b), g.mul(a, d[1]));
    case Op::Div: return over(g, g.sub(d[0], g.mul(e, d[1])), b);
    case Op::Pow: return g.add(g.mul(g.mul(b, g.make(Op::Pow, a, g.sub(b, kOne))), d[0]),
                               g.mul(g.mul(e, g.make(Op::Log, a)), d[1]));
    case Op::Atan2: return over(g, g.sub(g.mul(b, d[0]), g.mul(a, d[1])), g.add(square(a), square(b)));
    case Op::Angle: return g.sub(g.mul(b, d[0]), g.mul(a, d[1]));
    case Op::Min: return g.select(g.make(Op::Less, a, b), d[0], d[1]);
    case Op::Max: return g.select(g.make(Op::Less, b, a), d[0], d[1]);
    case Op::Select: return g.select(a, d[1], d[2]);
    case Op::Homotopy: return g.make(Op::Homotopy, d[0], d[1]);
    case Op::Tracked: return d[0];
    default: return kZero;
  }
  // clang-format on
}

std::vector<Expr> operands_of(const Graph& graph, Expr e) {
  const auto operands = graph.operands(e);
  return {operands.begin(), operands.end()};
}

std::vector<Expr> results_of(Graph& graph, Expr list) {
  std::vector<Expr> results(graph.dimension(list));
  for (size_t i = 0; i < results.size(); ++i) results[i] = graph.result(list, i);
  return results;
}

bool all_zero(std::span<const Expr> values) {
  return std::ranges::all_of(values, [](Expr e) { return e == kZero; });
}

// Cramer's rule for up to three unknowns, which is free of pivots and branches.
std::vector<Expr> solve_by_cofactors(Graph& g, std::span<const Expr> matrix, std::span<const Expr> right) {
  const size_t n = right.size();
  const auto at = [&](size_t row, size_t column) { return matrix[row % n * n + column % n]; };
  const auto cofactor = [&](size_t i, size_t j) {
    if (n == 1) return kOne;
    if (n == 2) return i == j ? at(i + 1, j + 1) : g.neg(at(i + 1, j + 1));
    return g.sub(g.mul(at(i + 1, j + 1), at(i + 2, j + 2)), g.mul(at(i + 1, j + 2), at(i + 2, j + 1)));
  };
  Expr determinant = kZero;
  for (size_t j = 0; j < n; ++j) determinant = g.add(determinant, g.mul(at(0, j), cofactor(0, j)));
  std::vector<Expr> x(n, kZero);
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) x[j] = g.add(x[j], g.mul(cofactor(i, j), right[i]));
    x[j] = over(g, x[j], determinant);
  }
  return x;
}

}  // namespace

void Differentiator::offer(Expr e, Expr derivative) {
  if (graph_.op(e) == Op::Neg) {
    offer(graph_.operand(e, 0), graph_.neg(derivative));
  } else if (!is_leaf(graph_.op(e))) {
    memo_.try_emplace(e, derivative);
  }
}

// Gives `e` its derivative if that needs none of its operands'.
bool Differentiator::settle(Expr e) {
  if (memo_.contains(e)) return true;
  const Op op = graph_.op(e);
  Expr derivative;
  if (is_piecewise_constant(op) || (varies_ && !is_list(op) && !varies_(e))) {
    derivative = kZero;
  } else if (is_leaf(op) || op == Op::Der) {
    derivative = rule_(e);
  } else if (op == Op::Tracked && along_ == Along::Time) {
    derivative = graph_.operand(e, 1);
  } else if (op == Op::Root || op == Op::Loop) {
    std::vector<Expr> results = op == Op::Root ? of_root(e) : of_loop(e);
    lists_[e] = std::move(results);
    derivative = kZero;
  }
  if (derivative) memo_[e] = derivative;
  return static_cast<bool>(derivative);
}

Expr Differentiator::operator()(Expr root) {
  post_order(
      graph_, root, [&](Expr e) { return settle(e); },
      [&](Expr e) {
        const Expr derivative = chain_rule(e);
        memo_[e] = derivative;
      });
  return memo_.at(root);
}

Expr Differentiator::chain_rule(Expr e) {
  const Op op = graph_.op(e);
  if (op == Op::Result) return lists_.at(graph_.operand(e, 0))[graph_.payload(e)];
  if (op == Op::Solve) lists_[e] = of_solve(e);
  if (is_list(op)) return kZero;
  std::array<Expr, 3> changes{kZero, kZero, kZero};
  for (size_t i = 0; i < graph_.arity(e); ++i) changes[i] = memo_.at(graph_.operand(e, i));
  return all_zero(changes) ? kZero : differential(graph_, e, changes);
}

// A dx = db - dA x, on the same factors.
std::vector<Expr> Differentiator::of_solve(Expr solve) {
  const Expr factor = graph_.operand(solve, 0);
  const bool transposed = graph_.payload(solve) != 0;
  const std::vector<Expr> x = results_of(graph_, solve);
  const size_t n = x.size();
  std::vector<Expr> right(n);
  for (size_t i = 0; i < n; ++i) {
    right[i] = memo_.at(graph_.operand(solve, 1 + i));
    for (size_t j = 0; j < n; ++j) {
      const Expr entry = graph_.operand(factor, transposed ? j * n + i : i * n + j);
      right[i] = graph_.sub(right[i], graph_.mul(memo_.at(entry), x[j]));
    }
  }
  return back_substitute(graph_, factor, right, transposed);
}

// J dx = -dr, where dr is the change of the residuals with x held.
std::vector<Expr> Differentiator::of_root(Expr root) {
  const size_t n = graph_.dimension(root);
  const std::vector<Expr> operands = operands_of(graph_, root);
  Rewriter at_root(graph_);
  for (size_t i = 0; i < n; ++i) {
    const Expr bound = graph_.leaf(Op::Bound, graph_.payload(root) + i);
    at_root.set(bound, graph_.result(root, i));
    memo_[bound] = kZero;
  }
  std::vector<Expr> right(n);
  std::vector<Expr> jacobian(n * n);
  for (size_t i = 0; i < n; ++i) right[i] = graph_.neg(at_root((*this)(operands[2 * n + i])));
  if (all_zero(right)) return right;
  for (size_t i = 0; i < n * n; ++i) jacobian[i] = at_root(operands[3 * n + i]);
  return solve_linear(graph_, jacobian, right);
}

// A second loop carries each variable's derivative beside it.
std::vector<Expr> Differentiator::of_loop(Expr loop) {
  const size_t n = graph_.dimension(loop);
  const std::vector<Expr> operands = operands_of(graph_, loop);
  const uint32_t first = graph_.new_binder(2 * n);
  Rewriter rename(graph_);
  for (size_t i = 0; i < n; ++i)
    rename.set(graph_.leaf(Op::Bound, graph_.payload(loop) + i), graph_.leaf(Op::Bound, first + i));
  for (size_t i = 0; i < n; ++i) memo_[graph_.leaf(Op::Bound, first + i)] = graph_.leaf(Op::Bound, first + n + i);

  std::vector<Expr> widened(4 * n + 1);
  widened[2 * n] = rename(operands[n]);
  for (size_t i = 0; i < n; ++i) {
    widened[i] = operands[i];
    widened[n + i] = (*this)(operands[i]);
    widened[2 * n + 1 + i] = rename(operands[n + 1 + i]);
    widened[3 * n + 1 + i] = (*this)(widened[2 * n + 1 + i]);
  }
  const auto is_still = [&](size_t i) {
    const Expr next = widened[3 * n + 1 + i];
    return widened[n + i] == kZero && (next == kZero || next == graph_.leaf(Op::Bound, first + n + i));
  };
  const Expr wide = graph_.make(Op::Loop, widened, first);
  std::vector<Expr> results(n);
  for (size_t i = 0; i < n; ++i) results[i] = is_still(i) ? kZero : graph_.result(wide, n + i);
  return results;
}

Expr partial(Graph& graph, Expr e, Expr leaf) {
  return Differentiator(graph, [leaf](Expr other) { return other == leaf ? kOne : kZero; })(e);
}

std::vector<Expr> back_substitute(Graph& graph, Expr factor, std::span<const Expr> right, bool transposed) {
  if (all_zero(right)) return {right.begin(), right.end()};
  std::vector<Expr> operands{factor};
  operands.insert(operands.end(), right.begin(), right.end());
  return results_of(graph, graph.make(Op::Solve, operands, transposed ? 1 : 0));
}

std::vector<Expr> solve_linear(Graph& graph, std::span<const Expr> matrix, std::span<const Expr> right) {
  const size_t n = right.size();
  if (n <= 3) return solve_by_cofactors(graph, matrix, right);
  // A matrix and its transpose share their factors.
  std::vector<Expr> transpose(n * n);
  for (size_t i = 0; i < n * n; ++i) transpose[i] = matrix[i % n * n + i / n];
  const bool transposed = std::ranges::lexicographical_compare(transpose, matrix);
  const Expr factor = graph.make(Op::Factor, transposed ? std::span<const Expr>(transpose) : matrix, 0);
  return back_substitute(graph, factor, right, transposed);
}

}  // namespace assur
