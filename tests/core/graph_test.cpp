#include "core/graph.h"

#include <cmath>
#include <numbers>
#include <random>

#include "core/derivative.h"
#include "core/evaluator.h"
#include "tests/catch.h"

namespace assur {
namespace {

constexpr size_t kInputs = 3;
using Inputs = std::array<double, kInputs>;

double evaluate(const Graph& graph, Expr e, const Inputs& x) {
  return Evaluator(graph, [&](Expr leaf) { return x[graph.payload(leaf)]; })(e);
}

void check_against_differences(Graph& graph, Expr e, const Inputs& x) {
  constexpr double kStep = 1e-6;
  for (size_t i = 0; i < kInputs; ++i) {
    Inputs above = x;
    Inputs below = x;
    above[i] += kStep;
    below[i] -= kStep;
    const double expected = (evaluate(graph, e, above) - evaluate(graph, e, below)) / (2 * kStep);
    CHECK(evaluate(graph, partial(graph, e, graph.leaf(Op::State, i)), x) ==
          Approx(expected).epsilon(1e-5).margin(1e-6));
  }
}

// Random expressions, each with the value that its operations give when nothing is simplified.
std::vector<std::pair<Expr, double>> random_expressions(Graph& graph, std::mt19937& random, const Inputs& x) {
  constexpr std::array kOps = {Op::Add, Op::Sub, Op::Mul, Op::Add, Op::Sub,  Op::Mul,  Op::Div, Op::Neg,  Op::Sin,
                               Op::Cos, Op::Exp, Op::Pow, Op::Tan, Op::Sqrt, Op::Tanh, Op::Log, Op::Asin, Op::Atan};
  std::vector<std::pair<Expr, double>> pool;
  pool.reserve(kInputs);
  for (size_t i = 0; i < kInputs; ++i) pool.emplace_back(graph.leaf(Op::State, i), x[i]);
  for (const double c : {1.0, -1.0, 2.0, 0.5, -3.0}) pool.emplace_back(graph.constant(c), c);
  while (pool.size() < 40) {
    const Op op = kOps[random() % kOps.size()];
    const auto [a, first] = pool[random() % pool.size()];
    const auto [b, second] = pool[random() % pool.size()];
    const double value = apply(op, first, second);
    const bool near_edge =
        (op == Op::Asin && std::abs(first) > 0.9) || (op == Op::Pow && first < 0 && !graph.is_constant(b));
    if (std::abs(value) < 20 && std::abs(value) > 0.05 && !near_edge)
      pool.emplace_back(graph.make(op, a, op >= Op::Add ? b : Expr()), value);
  }
  return pool;
}

TEST_CASE("simplification keeps values, and derivatives match finite differences") {
  std::mt19937 random(1);
  const Inputs x{0.37, -0.81, 1.43};
  for (int round = 0; round < 30; ++round) {
    Graph graph;
    for (const auto& [e, value] : random_expressions(graph, random, x)) {
      CHECK(evaluate(graph, e, x) == Approx(value).epsilon(1e-10));
      check_against_differences(graph, e, x);
    }
  }
}

TEST_CASE("equal values share a node however their signs are written") {
  Graph g;
  const Expr a = g.leaf(Op::State, 0);
  const Expr b = g.leaf(Op::State, 1);
  CHECK(g.mul(g.neg(a), b) == g.neg(g.mul(b, a)));
  CHECK(g.sub(a, b) == g.neg(g.sub(b, a)));
  CHECK(g.sub(g.add(a, b), a) == b);
  CHECK(g.make(Op::Cos, g.neg(a)) == g.make(Op::Cos, a));
}

TEST_CASE("the sign of a zero does not choose between pi and -pi") {
  Graph g;
  const Expr angle = g.make(Op::Atan2, g.sub(g.leaf(Op::State, 1), g.leaf(Op::State, 0)), g.constant(-1));
  CHECK(evaluate(g, angle, {2, 2, 0}) == std::numbers::pi);
}

TEST_CASE("linear systems are solved and differentiated with a zero on the diagonal") {
  std::mt19937 random(2);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const Inputs x{0.4, 0.9, -0.6};
  for (size_t n = 2; n <= 7; ++n) {
    Graph g;
    std::vector<Expr> matrix;
    std::vector<Expr> right;
    const auto entry = [&] {
      return g.add(g.constant(uniform(random)),
                   g.mul(g.constant(uniform(random)), g.leaf(Op::State, random() % kInputs)));
    };
    matrix.reserve(n * n);
    right.reserve(n);
    for (size_t i = 0; i < n * n; ++i) matrix.push_back(i == 0 ? Graph::kZero : entry());
    for (size_t i = 0; i < n; ++i) right.push_back(entry());
    const std::vector<Expr> solution = solve_linear(g, matrix, right);
    for (size_t i = 0; i < n; ++i) {
      double sum = 0;
      for (size_t j = 0; j < n; ++j) sum += evaluate(g, matrix[i * n + j], x) * evaluate(g, solution[j], x);
      CHECK(sum == Approx(evaluate(g, right[i], x)).margin(1e-11));
    }
    check_against_differences(g, solution[0], x);
  }
}

TEST_CASE("a root and a loop give a square root and its derivative") {
  Graph g;
  const Expr input = g.leaf(Op::State, 0);
  const uint32_t unknown = g.new_binder(1);
  const Expr y = g.leaf(Op::Bound, unknown);
  const Expr root =
      g.make(Op::Root, std::array{g.constant(50), Graph::kOne, g.sub(g.mul(y, y), input), g.add(y, y)}, unknown);
  const uint32_t carried = g.new_binder(1);
  const Expr z = g.leaf(Op::Bound, carried);
  const Expr too_large = g.make(Op::Less, g.constant(1e-14), g.sub(g.mul(z, z), input));
  const Expr loop =
      g.make(Op::Loop, std::array{input, too_large, g.mul(g.constant(0.5), g.add(z, g.div(input, z)))}, carried);
  for (const Expr list : {root, loop}) {
    CHECK(evaluate(g, g.result(list, 0), {9, 0, 0}) == Approx(3).epsilon(1e-13));
    CHECK(evaluate(g, partial(g, g.result(list, 0), input), {9, 0, 0}) == Approx(1.0 / 6).epsilon(1e-10));
  }
  CHECK(std::isnan(evaluate(g, g.result(root, 0), {-1, 0, 0})));
}

TEST_CASE("a failure is traced to its source, and not into a branch that was not taken") {
  Graph g;
  const Expr a = g.leaf(Op::State, 0);
  const Expr logarithm = g.make(Op::Log, a);
  const Expr e = g.add(Graph::kOne, g.select(g.make(Op::Less, Graph::kZero, a), g.make(Op::Sqrt, a), logarithm));
  CHECK(Evaluator(g, [](Expr) { return -1.0; }).source_of_failure(e) == logarithm);
}

}  // namespace
}  // namespace assur
