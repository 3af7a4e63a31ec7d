// Seeded random kernels, with choices, linear systems and nested iterations, against the evaluator.
#include <random>

#include "tests/codegen/harness.h"

namespace assur::test {
namespace {

constexpr size_t kInputs = 4;

// Every expression is of order one and well conditioned, so that rounding differences stay small.
class RandomExpressions {
 public:
  RandomExpressions(Graph& graph, unsigned seed) : graph_(graph), random_(seed) {
    pool_.push_back(graph.time());
    for (size_t i = 0; i < kInputs; ++i) {
      for (const Op op : {Op::State, Op::Seed, Op::Memory}) pool_.push_back(graph.leaf(op, i));
    }
  }

  void grow(size_t count, int depth) {
    for (size_t i = 0; i < count; ++i) pool_.push_back(make(depth));
  }
  Expr pick() { return pool_[below(2) == 0 ? below(pool_.size()) : pool_.size() - 1 - below(6)]; }
  double number() { return std::uniform_real_distribution(-1.0, 1.0)(random_); }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Expr mix(Expr a, Expr b) { return graph_.mul(graph_.constant(0.5), graph_.add(a, b)); }
  Expr unary(Op op) { return graph_.make(op, pick()); }

  // Few enough that choices often share one.
  Expr condition() {
    const Expr compared = below(2) == 0 ? pool_[below(3)] : pick();
    return graph_.make(Op::Less, compared, graph_.constant(0.1234567));
  }

  // Grows expressions that nothing else can use.
  Expr private_expression(int depth) {
    const size_t size = pool_.size();
    grow(below(20) == 0 ? 150 : 1 + below(6), depth);
    Expr result = pool_.back();
    for (size_t i = size; i < pool_.size(); ++i) result = mix(result, pool_[i]);
    pool_.resize(size);
    return result;
  }

  Expr make(int depth) {
    const Expr a = pick();
    const Expr b = pick();
    switch (below(depth > 0 ? 30 : 26)) {
      case 0:
      case 1:
        return graph_.make(Op::Sin, a);
      case 2:
      case 3:
        return graph_.make(Op::Cos, a);
      case 4:
        return graph_.div(a, graph_.add(graph_.constant(2), graph_.mul(b, b)));
      case 5:
        return graph_.make(below(2) == 0 ? Op::Min : Op::Max, a, b);
      case 6:
      case 7:
        return graph_.select(condition(), a, b);
      case 8:
        return graph_.constant(number());
      case 9:
        return solve();
      case 26:
      case 27: {
        const Expr then = private_expression(depth - 1);
        const Expr otherwise = private_expression(depth - 1);
        return graph_.select(condition(), then, otherwise);
      }
      case 28:
        return loop(depth - 1);
      case 29:
        return root();
      default:
        return mix(below(2) == 0 ? graph_.mul(a, b) : graph_.neg(a), pick());
    }
  }

  Expr solve() {
    const Expr four = graph_.constant(4);
    const std::vector matrix{unary(Op::Tanh), four, graph_.add(four, unary(Op::Tanh)), unary(Op::Tanh)};
    const std::vector operands{graph_.make(Op::Factor, matrix, 0), pick(), pick()};
    const Expr solve = graph_.make(Op::Solve, operands, below(2));
    return graph_.result(solve, below(2));
  }

  Expr loop(int depth) {
    const uint32_t binder = graph_.new_binder(3);
    const Expr count = graph_.leaf(Op::Bound, binder);
    std::vector operands{Graph::kZero, pick(), pick(),
                         graph_.make(Op::Less, count, graph_.constant(static_cast<double>(below(4)))),
                         graph_.add(count, Graph::kOne)};
    const size_t size = pool_.size();
    pool_.push_back(graph_.leaf(Op::Bound, binder + 1));
    pool_.push_back(graph_.leaf(Op::Bound, binder + 2));
    operands.push_back(pool_.back());
    operands.push_back(private_expression(depth));
    pool_.resize(size);
    const Expr loop = graph_.make(Op::Loop, operands, binder);
    return mix(graph_.result(loop, 1), graph_.result(loop, 2));
  }

  // 3 x = sin(x + a) + b
  Expr root() {
    const uint32_t binder = graph_.new_binder(1);
    const Expr x = graph_.leaf(Op::Bound, binder);
    const Expr angle = graph_.add(x, pick());
    const Expr three = graph_.constant(3);
    const std::vector operands{pick(), Graph::kOne,
                               graph_.sub(graph_.mul(three, x), graph_.add(graph_.make(Op::Sin, angle), pick())),
                               graph_.sub(three, graph_.make(Op::Cos, angle))};
    return graph_.result(graph_.make(Op::Root, operands, binder), 0);
  }

  Graph& graph_;
  std::mt19937 random_;
  std::vector<Expr> pool_;
};

TEST_CASE("random kernels agree with the evaluator") {
  const unsigned seed = GENERATE(range(0U, 24U));
  CAPTURE(seed);
  Graph graph;
  RandomExpressions expressions(graph, seed);
  expressions.grow(seed % 3 == 0 ? 300 : 60, 2);
  Kernel kernel;
  for (int i = 0; i < 20; ++i) kernel.results.push_back(expressions.pick());

  Jit jit;
  const std::array<KernelRequest, 2> requests{{{"quick", &kernel, Effort::Quick}, {"hot", &kernel, Effort::Optimised}}};
  for (const CompiledKernel& code : jit.compile(graph, requests)) {
    for (int trial = 0; trial < 6; ++trial) {
      Arguments arguments{.time = expressions.number()};
      for (auto* values : {&arguments.states, &arguments.seeds, &arguments.memory}) {
        for (size_t i = 0; i < kInputs; ++i) values->push_back(expressions.number());
      }
      require_same(run(code, kernel.results.size(), arguments), evaluate(graph, kernel, arguments), 1e-9);
    }
  }
}

TEST_CASE("many like assignments are rolled into loops, and still agree with the evaluator") {
  const unsigned seed = GENERATE(range(0U, 4U));
  CAPTURE(seed);
  constexpr size_t kCells = 1500;
  Graph graph;
  RandomExpressions expressions(graph, seed);
  expressions.grow(80, 2);
  std::mt19937 random(seed);
  const auto cell = [&](size_t i) { return graph.leaf(Op::State, i % kCells); };
  // Even seeds make a ring of equal cells, and odd ones a network of unequal cells.
  std::vector<Expr> flows;
  for (size_t i = 0; i < kCells; ++i) {
    const Expr difference = graph.sub(cell(i), cell(seed % 2 == 0 ? i + 1 : random()));
    flows.push_back(
        graph.mul(graph.constant(seed % 2 == 0 ? 0.3 : expressions.number()), graph.make(Op::Tanh, difference)));
  }
  Kernel kernel;
  for (size_t i = 0; i < kCells; ++i) {
    const Expr source = i % 4 == 0 ? expressions.pick() : graph.time();
    const Expr net = graph.sub(flows[i], flows[(i + 1) % kCells]);
    kernel.results.push_back(graph.select(graph.make(Op::Less, cell(i), source), net, graph.mul(source, flows[i])));
    kernel.results.push_back(cell(i));
    kernel.keeps.push_back({i, graph.leaf(Op::Memory, (i + 1) % kCells)});
  }
  kernel.keeps.resize(60);
  Arguments arguments{.time = expressions.number()};
  for (auto* values : {&arguments.states, &arguments.seeds, &arguments.memory}) {
    for (size_t i = 0; i < kCells; ++i) values->push_back(expressions.number());
  }
  const std::vector<double> wanted = evaluate(graph, kernel, arguments);
  const double kept = arguments.memory[31];
  require_same(run(graph, kernel, arguments, seed < 2 ? Effort::Optimised : Effort::Quick), wanted, 1e-9);
  CHECK(arguments.memory[30] == kept);
  const KernelRequest request{"rod", &kernel};
  CHECK(emit_llvm(graph, {&request, 1}).find("batch:") != std::string::npos);
}

}  // namespace
}  // namespace assur::test
