#include "symbolic/closed_form.h"

#include <algorithm>
#include <limits>

#include "symbolic/affine.h"

namespace assur {
namespace {

// Keeps rounding from pushing the discriminant of a double root below zero.
constexpr double kJustOverOne = 1 + 4 * std::numeric_limits<double>::epsilon();

Expr sum_of_squares(Graph& g, Expr a, Expr b) { return g.add(g.mul(a, a), g.mul(b, b)); }

// A combination of the unknowns in which the equations are simple: an unknown itself, or an angle such as q1 + q2.
struct Coordinate {
  Expr combination;
  Expr cosine;  // placeholders, for an angle
  Expr sine;
};

// A (cos, sin) + d, for two equations.
struct PlanarForm {
  std::array<Expr, 2> cosine;
  std::array<Expr, 2> sine;
  std::array<Expr, 2> rest;
};

class ClosedFormSolver {
 public:
  ClosedFormSolver(Context& context, std::span<const VarId> unknowns)
      : context_(context), g_(context.graph), unknowns_(unknowns), open_(g_, leaves()), solved_(g_) {}

  std::optional<BlockSolution> solve(std::span<const Expr> original) {
    const std::vector<Expr> residuals = find_coordinates(original);
    if (coordinates_.size() != unknowns_.size()) return std::nullopt;
    values_.resize(coordinates_.size());
    const bool found = residuals.size() == 1 ? solve_scalar(residuals[0], 0)
                                             : solve_pair(residuals, 0, 1) || solve_pair(residuals, 1, 0);
    if (!found) return std::nullopt;
    std::vector<Expr> matrix;
    for (const Coordinate& coordinate : coordinates_) {
      const Affine form = affine_form(g_, coordinate.combination, open_);
      for (const Expr leaf : leaves()) matrix.push_back(form.coefficient_of(leaf));
    }
    if (matrix.size() == 4 && g_.mul(matrix[0], matrix[3]) == g_.mul(matrix[1], matrix[2])) return std::nullopt;
    return BlockSolution{solve_linear(g_, matrix, values_), pivots_, held_slopes_};
  }

 private:
  std::vector<Expr> leaves() {
    std::vector<Expr> result;
    for (const VarId v : unknowns_) result.push_back(g_.variable(v));
    return result;
  }

  // Replaces each sine and cosine of the unknowns by placeholders, through the addition formulas.
  std::vector<Expr> find_coordinates(std::span<const Expr> original) {
    Rewriter rewrite(g_, [&](Expr e) {
      if (!open_(e)) return e;
      if (g_.op(e) == Op::Variable) coordinates_.push_back({e});
      return g_.op(e) == Op::Sin || g_.op(e) == Op::Cos ? expand(e) : Expr();
    });
    std::vector<Expr> residuals;
    for (const Expr e : original) residuals.push_back(rewrite(e));
    return residuals;
  }

  Expr expand(Expr e) {
    const Affine argument = affine_form(g_, g_.operand(e, 0), open_);
    Expr combination = Graph::kZero;
    for (const auto& [atom, coefficient] : argument.terms) {
      if (g_.op(atom) != Op::Variable || !g_.is_constant(coefficient)) return {};
      combination = g_.add(combination, g_.mul(coefficient, atom));
    }
    const bool negated = g_.op(combination) == Op::Neg;
    if (negated) combination = g_.neg(combination);
    auto angle =
        std::ranges::find_if(coordinates_, [&](const Coordinate& c) { return c.sine && c.combination == combination; });
    if (angle == coordinates_.end()) {
      const uint32_t first = g_.new_binder(2);
      angle = coordinates_.insert(angle, {combination, g_.leaf(Op::Bound, first), g_.leaf(Op::Bound, first + 1)});
    }
    const Expr sine = negated ? g_.neg(angle->sine) : angle->sine;
    const Expr offset_sine = g_.make(Op::Sin, argument.rest);
    const Expr offset_cosine = g_.make(Op::Cos, argument.rest);
    return g_.op(e) == Op::Sin ? g_.add(g_.mul(sine, offset_cosine), g_.mul(angle->cosine, offset_sine))
                               : g_.sub(g_.mul(angle->cosine, offset_cosine), g_.mul(sine, offset_sine));
  }

  Expr guess_of(const Coordinate& coordinate) {
    Rewriter rewrite(g_);
    for (const VarId v : unknowns_) {
      Openness contains(g_, {g_.variable(v)});
      if (contains(coordinate.combination))
        rewrite.set(g_.variable(v), context_.guess(v, static_cast<bool>(coordinate.sine)));
    }
    return rewrite(coordinate.combination);
  }

  Expr sign_of(Expr slope) { return g_.select(g_.make(Op::Less, slope, Graph::kZero), g_.constant(-1), Graph::kOne); }
  Expr branch_at_guess(Expr slope) {
    return context_.setting("branch(" + context_[unknowns_[0]].name + ")", sign_of(slope));
  }

  // The residual as a cos + b sin + rest, if it is that.
  std::optional<std::array<Expr, 3>> harmonic_form(Expr residual, const Coordinate& angle) {
    Openness open(g_, {angle.cosine, angle.sine});
    const Affine form = affine_form(g_, residual, open);
    if (!std::ranges::all_of(form.terms, [&](const Affine::Term& term) { return is_leaf(g_.op(term.atom)); }))
      return std::nullopt;
    return std::array{form.coefficient_of(angle.cosine), form.coefficient_of(angle.sine), form.rest};
  }

  void set_angle(size_t which, Expr sine, Expr cosine) {
    const Coordinate& angle = coordinates_[which];
    solved_.set(angle.sine, sine);
    solved_.set(angle.cosine, cosine);
    values_[which] = g_.make(Op::Angle, sine, cosine, guess_of(angle));
  }

  bool solve_scalar(Expr residual, size_t which) {
    const Coordinate& coordinate = coordinates_[which];
    if (!coordinate.sine) return solve_polynomial(residual, which);
    const auto form = harmonic_form(residual, coordinate);
    if (!form) return false;
    const auto [a, b, rest] = *form;
    const Expr guess = guess_of(coordinate);
    const Expr slope = g_.sub(g_.mul(b, g_.make(Op::Cos, guess)), g_.mul(a, g_.make(Op::Sin, guess)));
    // Roots that are half a turn apart never meet, and the guess tells them apart even where a and b change sign
    // together, as they do when Euler angles pass their singularity.
    const Expr opposite =
        g_.make(Op::LessEqual, g_.mul(rest, rest), g_.mul(g_.constant(1e-6), sum_of_squares(g_, a, b)));
    const HarmonicRoot root =
        solve_harmonic(g_, a, b, g_.neg(rest), g_.select(opposite, sign_of(slope), branch_at_guess(slope)));
    held_slopes_.push_back(g_.select(opposite, Graph::kOne, root.slope));
    set_angle(which, root.sine, root.cosine);
    pivots_.push_back(root.slope);
    return true;
  }

  bool is_quadratic(Expr residual, Openness& open) {
    constexpr int kTooHigh = 3;
    ExprMap<int> degree;
    const auto degree_of = [&](Expr e, size_t i) { return open(g_.operand(e, i)) ? degree.at(g_.operand(e, i)) : 0; };
    post_order(
        g_, residual, [&](Expr e) { return !open(e) || degree.contains(e); },
        [&](Expr e) {
          const Op op = g_.op(e);
          int result = op == Op::Variable ? 1 : kTooHigh;
          if (op == Op::Neg || (op == Op::Div && degree_of(e, 1) == 0)) result = degree_of(e, 0);
          if (op == Op::Add || op == Op::Sub) result = std::max(degree_of(e, 0), degree_of(e, 1));
          if (op == Op::Mul) result = std::min(kTooHigh, degree_of(e, 0) + degree_of(e, 1));
          degree[e] = result;
        });
    return open(residual) && degree.at(residual) == 2;
  }

  bool solve_polynomial(Expr residual, size_t which) {
    const Expr unknown = coordinates_[which].combination;
    Openness open(g_, {unknown});
    if (!is_quadratic(residual, open)) return false;
    Differentiator derivative = open_partial(g_, open, unknown);
    Rewriter at_zero = open_rewriter(g_, open);
    at_zero.set(unknown, Graph::kZero);
    const Expr twice_a = derivative(derivative(residual));
    const Expr b = at_zero(derivative(residual));
    const Expr branch = branch_at_guess(g_.add(g_.mul(twice_a, guess_of(coordinates_[which])), b));
    const QuadraticRoot root = solve_quadratic(g_, g_.mul(g_.constant(0.5), twice_a), b, at_zero(residual), branch);
    solved_.set(unknown, root.value);
    values_[which] = root.value;
    held_slopes_.push_back(root.slope);
    pivots_.push_back(root.slope);
    return true;
  }

  // Only where A is a multiple of a rotation or a reflection, so that it keeps the unit vector's length constant.
  std::optional<PlanarForm> planar_form(std::span<const Expr> pair, const Coordinate& angle) {
    const auto first = harmonic_form(pair[0], angle);
    const auto second = harmonic_form(pair[1], angle);
    if (!first || !second) return std::nullopt;
    const auto [a, b, x] = *first;
    const auto [c, d, y] = *second;
    if (!(a == d && b == g_.neg(c)) && !(a == g_.neg(d) && b == c)) return std::nullopt;
    return PlanarForm{{a, c}, {b, d}, {x, y}};
  }

  Expr dot(const std::array<Expr, 2>& a, const std::array<Expr, 2>& b) {
    return g_.add(g_.mul(a[0], b[0]), g_.mul(a[1], b[1]));
  }

  // Squaring and adding the two equations rids them of the angle `turned`.
  bool solve_pair(std::span<const Expr> residuals, size_t turned, size_t other) {
    const auto form = coordinates_[turned].sine ? planar_form(residuals, coordinates_[turned]) : std::nullopt;
    if (!form) return false;
    const Expr scale = dot(form->cosine, form->cosine);
    Expr squared_rest = dot(form->rest, form->rest);
    if (const Coordinate& angle = coordinates_[other]; angle.sine) {
      const auto inner = planar_form(form->rest, angle);
      if (!inner) return false;
      const Expr mixed = g_.add(g_.mul(dot(inner->cosine, inner->rest), angle.cosine),
                                g_.mul(dot(inner->sine, inner->rest), angle.sine));
      squared_rest = g_.add(g_.add(dot(inner->cosine, inner->cosine), dot(inner->rest, inner->rest)),
                            g_.mul(g_.constant(2), mixed));
    }
    if (!solve_scalar(g_.sub(squared_rest, scale), other)) return false;
    const Expr inverse = g_.neg(g_.div(Graph::kOne, solved_(scale)));
    const Expr sine = g_.mul(solved_(dot(form->sine, form->rest)), inverse);
    set_angle(turned, sine, g_.mul(solved_(dot(form->cosine, form->rest)), inverse));
    return true;
  }

  Context& context_;
  Graph& g_;
  std::span<const VarId> unknowns_;
  Openness open_;
  Rewriter solved_;
  std::vector<Coordinate> coordinates_;
  std::vector<Expr> values_;
  std::vector<Expr> pivots_;
  std::vector<Expr> held_slopes_;
};

}  // namespace

HarmonicRoot solve_harmonic(Graph& g, Expr a, Expr b, Expr c, Expr branch) {
  const Expr radius = sum_of_squares(g, a, b);
  const Expr slope = g.mul(branch, g.make(Op::Sqrt, g.sub(g.mul(g.constant(kJustOverOne), radius), g.mul(c, c))));
  const Expr inverse = g.div(Graph::kOne, radius);
  return {g.mul(g.sub(g.mul(b, c), g.mul(a, slope)), inverse), g.mul(g.add(g.mul(a, c), g.mul(b, slope)), inverse),
          slope};
}

QuadraticRoot solve_quadratic(Graph& g, Expr a, Expr b, Expr c, Expr branch) {
  const Expr discriminant = g.sub(g.mul(g.constant(kJustOverOne), g.mul(b, b)), g.mul(g.mul(g.constant(4), a), c));
  const Expr slope = g.mul(branch, g.make(Op::Sqrt, discriminant));
  const Expr direct = quotient(g, g.sub(slope, b), g.add(a, a));
  // Where slope and b would cancel, and so where a may vanish, the product of the roots gives this one.
  const Expr by_product = g.div(g.mul(g.constant(-2), c), g.add(slope, b));
  return {g.select(g.make(Op::Less, Graph::kZero, g.mul(branch, b)), by_product, direct), slope};
}

std::optional<BlockSolution> solve_in_closed_form(Context& context, std::span<const Expr> residuals,
                                                  std::span<const VarId> unknowns) {
  if (unknowns.size() > 2) return std::nullopt;
  return ClosedFormSolver(context, unknowns).solve(residuals);
}

}  // namespace assur
