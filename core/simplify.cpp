// The rewrite rules that run as a node is built. Signs move outward and constants come first, so that equal values
// meet in one node. Products are never expanded.
#include <cmath>
#include <utility>

#include "core/graph.h"

namespace assur {

Graph::Scaled Graph::split_factor(Expr e) const {
  const double sign = op(e) == Op::Neg ? -1 : 1;
  if (sign < 0) e = operand(e, 0);
  if (is_constant(e)) return {value(e), kOne};
  if (op(e) == Op::Mul && is_constant(operand(e, 0))) return {sign * value(operand(e, 0)), operand(e, 1)};
  return {sign, e};
}

Expr Graph::scale(double factor, Expr e) {
  if (factor == 0) return kZero;
  const auto [inner, term] = split_factor(e);
  factor *= inner;
  if (term == kOne || factor == 0) return constant(factor);
  const Expr magnitude = std::abs(factor) == 1 ? term : intern(Op::Mul, constant(std::abs(factor)), term);
  return factor < 0 ? intern(Op::Neg, magnitude) : magnitude;
}

Expr Graph::neg(Expr a) {
  if (is_constant(a)) return constant(-value(a));
  return op(a) == Op::Neg ? operand(a, 0) : intern(Op::Neg, a);
}

Expr Graph::sub(Expr a, Expr b) { return add(a, neg(b)); }

Expr Graph::add(Expr a, Expr b) {
  if (a == kZero) return b;
  if (b == kZero) return a;
  const Scaled x = split_factor(a);
  const Scaled y = split_factor(b);
  if (x.term == y.term) return scale(x.factor + y.factor, x.term);
  if (x.factor < 0 && y.factor < 0) return neg(sum_of_positives(Op::Add, neg(a), neg(b)));
  if (x.factor < 0) return sum_of_positives(Op::Sub, b, neg(a));
  if (y.factor < 0) return sum_of_positives(Op::Sub, a, neg(b));
  return sum_of_positives(Op::Add, a, b);
}

Expr Graph::sum_of_positives(Op kind, Expr a, Expr b) {
  if (a > b) return kind == Op::Add ? sum_of_positives(kind, b, a) : neg(sum_of_positives(kind, b, a));
  // From here `a` is the older node, so only `b` can contain the other.
  if (kind == Op::Add && op(b) == Op::Sub && operand(b, 1) == a) return operand(b, 0);
  if (kind == Op::Sub && op(b) == Op::Sub && operand(b, 0) == a) return operand(b, 1);
  if (kind == Op::Sub && op(b) == Op::Add && operand(b, 0) == a) return neg(operand(b, 1));
  if (kind == Op::Sub && op(b) == Op::Add && operand(b, 1) == a) return neg(operand(b, 0));
  const auto angle_of_square = [&](Expr e, Op function) {
    const bool matches = op(e) == Op::Mul && operand(e, 0) == operand(e, 1) && op(operand(e, 0)) == function;
    return matches ? operand(operand(e, 0), 0) : Expr();
  };
  for (const auto& [sine, cosine] : {std::pair(a, b), std::pair(b, a)}) {
    const Expr angle = kind == Op::Add ? angle_of_square(sine, Op::Sin) : Expr();
    if (angle && angle == angle_of_square(cosine, Op::Cos)) return kOne;
  }
  return intern(kind, a, b);
}

Expr Graph::mul(Expr a, Expr b) {
  if (a == kZero || b == kZero) return kZero;
  if (is_constant(a)) return scale(value(a), b);
  if (is_constant(b)) return scale(value(b), a);
  if (op(a) == Op::Neg) return neg(mul(operand(a, 0), b));
  if (op(b) == Op::Neg) return neg(mul(a, operand(b, 0)));
  return a < b ? intern(Op::Mul, a, b) : intern(Op::Mul, b, a);
}

Expr Graph::div(Expr a, Expr b) {
  if (is_constant(b)) {
    if (is_constant(a)) return constant(value(a) / value(b));
    // Only a power of two has an exact reciprocal, and div(49, 49) must be 1.
    int exponent = 0;
    if (std::abs(std::frexp(value(b), &exponent)) == 0.5) return scale(1 / value(b), a);
  }
  if (a == kZero) return kZero;
  if (split_factor(a).factor < 0) return neg(div(neg(a), b));
  if (split_factor(b).factor < 0) return neg(div(a, neg(b)));
  return intern(Op::Div, a, b);
}

Expr Graph::select(Expr condition, Expr then, Expr otherwise) {
  if (is_constant(condition)) return condition == kZero ? otherwise : then;
  if (op(condition) == Op::Not) return select(operand(condition, 0), otherwise, then);
  if (op(then) == Op::Select && operand(then, 0) == condition) then = operand(then, 1);
  if (op(otherwise) == Op::Select && operand(otherwise, 0) == condition) otherwise = operand(otherwise, 2);
  return then == otherwise ? then : intern(Op::Select, condition, then, otherwise);
}

Expr Graph::power(Expr base, Expr exponent) {
  constexpr double kLargestUnrolled = 8;
  if (!is_constant(exponent)) return intern(Op::Pow, base, exponent);
  const double n = value(exponent);
  if (n == 0) return kOne;
  if (n == 1) return base;
  if (n == 0.5) return make(Op::Sqrt, base);
  if (n != std::floor(n) || std::abs(n) > kLargestUnrolled) return intern(Op::Pow, base, exponent);
  if (n < 0) return div(kOne, power(base, constant(-n)));
  return mul(power(base, constant(std::floor(n / 2))), power(base, constant(std::ceil(n / 2))));
}

Expr Graph::simplify_unary(Op kind, Expr a) {
  const Op inner = op(a);
  const bool odd = kind == Op::Sin || kind == Op::Tan || kind == Op::Asin || kind == Op::Atan || kind == Op::Sign;
  const bool even = kind == Op::Cos || kind == Op::Abs;
  if (kind == Op::Neg) return neg(a);
  if (odd && inner == Op::Neg) return neg(make(kind, operand(a, 0)));
  if (even && inner == Op::Neg) return make(kind, operand(a, 0));
  if (kind == Op::Sin && inner == Op::Angle) return operand(a, 0);
  if (kind == Op::Cos && inner == Op::Angle) return operand(a, 1);
  if (kind == Op::Not && inner == Op::Not) return operand(a, 0);
  if (kind == Op::Der && inner == Op::Constant) return kZero;
  if ((kind == Op::Event || kind == Op::Pre) && inner == Op::Constant) return a;
  return intern(kind, a);
}

Expr Graph::simplify_binary(Op kind, Expr a, Expr b) {
  if (kind == Op::Add) return add(a, b);
  if (kind == Op::Sub) return sub(a, b);
  if (kind == Op::Mul) return mul(a, b);
  if (kind == Op::Div) return div(a, b);
  if (kind == Op::Pow) return power(a, b);
  if (a == b && (kind == Op::Min || kind == Op::Max || kind == Op::And || kind == Op::Or)) return a;
  if (a == b && kind == Op::Homotopy) return a;
  if (kind == Op::And || kind == Op::Or) {
    if (is_constant(b)) std::swap(a, b);
    if (is_constant(a)) return (a == kZero) == (kind == Op::And) ? a : b;
  }
  return intern(kind, a, b);
}

Expr Graph::make(Op kind, Expr a, Expr b, Expr c) {
  if (kind == Op::Select) return select(a, b, c);
  if (is_arithmetic(kind) && is_constant(a) && (!b || is_constant(b)) && (!c || is_constant(c))) {
    return constant(apply(kind, value(a), b ? value(b) : 0, c ? value(c) : 0));
  }
  if (c) return intern(kind, a, b, c);
  return b ? simplify_binary(kind, a, b) : simplify_unary(kind, a);
}

}  // namespace assur
