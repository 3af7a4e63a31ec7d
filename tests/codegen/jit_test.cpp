// Generated code, one feature at a time.
#include <algorithm>

#include "codegen/planning.h"
#include "tests/codegen/harness.h"

namespace assur::test {
namespace {

Effort each_effort() { return GENERATE(Effort::Quick, Effort::Optimised); }

// The first power of two, times `start`, that is not below `limit`.
Expr double_until(Graph& graph, uint32_t binder, Expr start, Expr limit) {
  const Expr x = graph.leaf(Op::Bound, binder);
  const std::vector operands{start, graph.make(Op::Less, x, limit), graph.mul(graph.constant(2), x)};
  return graph.result(graph.make(Op::Loop, operands, binder), 0);
}

Expr newton_square_root(Graph& graph, Expr guess, Expr square) {
  const uint32_t binder = graph.new_binder(1);
  const Expr x = graph.leaf(Op::Bound, binder);
  const std::vector operands{guess, Graph::kOne, graph.sub(graph.mul(x, x), square), graph.add(x, x)};
  return graph.result(graph.make(Op::Root, operands, binder), 0);
}

TEST_CASE("every operation means what apply says, on special values too") {
  Graph graph;
  Kernel kernel;
  const std::array x{graph.leaf(Op::State, 0), graph.leaf(Op::State, 1), graph.leaf(Op::State, 2)};
  for (auto code = static_cast<int>(Op::Neg); code <= static_cast<int>(Op::Angle); ++code) {
    const auto op = static_cast<Op>(code);
    kernel.results.push_back(graph.make(op, x[0], op >= Op::Add ? x[1] : Expr(), op >= Op::Select ? x[2] : Expr()));
  }
  kernel.results.push_back(graph.lookup(graph.add_table({10, 20, 30}), x[0]));
  Jit jit;
  const CompiledKernel code = jit.compile(graph, {"test", &kernel, each_effort()});
  const std::array values{0.0, -0.0, 1.0, -1.0, 0.6, -0.8, 2.0, 3.0, 1e300, kInfinity, -kInfinity, kNan};
  for (const double a : values) {
    for (const double b : values) {
      CAPTURE(a, b);
      Arguments arguments{.states = {a, b, 7}};
      require_same(run(code, kernel.results.size(), arguments), evaluate(graph, kernel, arguments), 1e-15);
    }
  }
}

TEST_CASE("a kernel may have no results") {
  Arguments arguments;
  CHECK(run(Graph(), {}, arguments).empty());
}

TEST_CASE("linear systems are solved, plain and transposed") {
  Graph graph;
  std::vector<Expr> matrix(4);
  for (size_t i = 0; i < 4; ++i) matrix[i] = graph.leaf(Op::State, i);
  const std::vector operands{graph.make(Op::Factor, matrix, 0), graph.constant(2), graph.time()};
  Kernel kernel;
  for (const uint32_t transposed : {0, 1}) {
    for (const size_t i : {0, 1})
      kernel.results.push_back(graph.result(graph.make(Op::Solve, operands, transposed), i));
  }
  Arguments arguments{.time = 11, .states = {0, 1, 3, 4}};
  require_same(run(graph, kernel, arguments, each_effort()), {1, 2, 25.0 / 3, 2.0 / 3}, 1e-14);
}

TEST_CASE("a root counts its iterations and keeps its guess only when it is found") {
  Graph graph;
  const Expr root = newton_square_root(graph, graph.leaf(Op::Memory, 0), graph.time());
  const Kernel kernel{{root}, {{0, root}}};
  const Effort effort = each_effort();
  Arguments arguments{.time = 2, .memory = {-1}};
  CHECK(run(graph, kernel, arguments, effort)[0] == Approx(-std::sqrt(2)).epsilon(1e-12));
  CHECK(arguments.iterations >= 3);
  arguments.time = -2;
  CHECK(std::isnan(run(graph, kernel, arguments, effort)[0]));
  CHECK(arguments.memory[0] == Approx(-std::sqrt(2)).epsilon(1e-12));
}

TEST_CASE("guesses are written after all are read") {
  Graph graph;
  const Kernel kernel{{graph.leaf(Op::Memory, 0)}, {{0, graph.leaf(Op::Memory, 1)}, {1, graph.leaf(Op::Memory, 0)}}};
  Arguments arguments{.memory = {3, 4}};
  CHECK(run(graph, kernel, arguments, each_effort())[0] == 3);
  CHECK(arguments.memory == std::vector<double>{4, 3});
}

TEST_CASE("an iteration that only an untaken branch needs does not run") {
  Graph graph;
  const Expr root = newton_square_root(graph, Graph::kOne, graph.time());
  const Expr positive = graph.make(Op::Less, Graph::kZero, graph.time());
  const Kernel kernel{
      {graph.select(positive, root, graph.time()), graph.select(positive, graph.mul(root, graph.time()), Graph::kOne)}};
  const Effort effort = each_effort();
  Arguments arguments{.time = -4};
  require_same(run(graph, kernel, arguments, effort), {-4, 1}, 0);
  CHECK(arguments.iterations == 0);
  arguments.time = 4;
  require_same(run(graph, kernel, arguments, effort), {2, 8}, 1e-12);
  CHECK(arguments.iterations > 0);
}

TEST_CASE("what a loop does not change is computed once") {
  Graph graph;
  const Expr root = newton_square_root(graph, Graph::kOne, graph.time());
  Arguments alone{.time = 900};
  run(graph, {{root}}, alone);
  Arguments looped{.time = 900};
  CHECK(run(graph, {{double_until(graph, graph.new_binder(1), Graph::kOne, root)}}, looped)[0] == 32);
  CHECK(looped.iterations == alone.iterations);
}

TEST_CASE("loops may share a binder, side by side and one inside the other") {
  Graph graph;
  const uint32_t binder = graph.new_binder(1);
  const Expr first = double_until(graph, binder, Graph::kOne, graph.time());
  const Expr second = double_until(graph, binder, graph.constant(3), first);
  const Expr x = graph.leaf(Op::Bound, binder);
  const std::vector outer{Graph::kOne, graph.make(Op::Less, x, graph.constant(20)),
                          graph.add(double_until(graph, binder, x, graph.time()), Graph::kOne)};
  const Kernel kernel{{second, first, graph.result(graph.make(Op::Loop, outer, binder), 0)}};
  Arguments arguments{.time = 10};
  require_same(run(graph, kernel, arguments, each_effort()), {24, 16, 20}, 0);
}

TEST_CASE("a loop without end gives NaN") {
  Graph graph;
  Arguments arguments{.time = 0};
  CHECK(std::isnan(run(graph, {{double_until(graph, graph.new_binder(1), graph.time(), Graph::kOne)}}, arguments)[0]));
}

TEST_CASE("a very deep expression and a very long chain of choices compile") {
  Graph graph;
  Expr deep = graph.time();
  for (int i = 0; i < 50'000; ++i) deep = graph.make(Op::Abs, graph.sub(deep, graph.leaf(Op::State, 0)));
  Expr choice = Graph::kZero;
  for (int i = 2000; i > 0; --i) {
    choice = graph.select(graph.make(Op::Less, graph.time(), graph.constant(50 * i)),
                          graph.make(Op::Log, graph.add(graph.time(), graph.constant(i))), choice);
  }
  Arguments arguments{.time = 60'000, .states = {1}};
  require_same(run(graph, {{deep, choice}}, arguments, Effort::Quick), {10'000, std::log(61'201)}, 1e-15);
}

TEST_CASE("LLVM optimises only a small kernel unasked") {
  Graph graph;
  Expr deep = graph.time();
  for (int i = 0; i < 3000; ++i) deep = graph.make(Op::Abs, graph.sub(deep, graph.leaf(Op::State, 0)));
  const Kernel small{{graph.make(Op::Sin, graph.time()), graph.make(Op::Cos, graph.time())}};
  const Kernel large{{deep}};
  const std::array<KernelRequest, 2> requests{
      {{"small", &small, Effort::OptimisedIfSmall}, {"large", &large, Effort::OptimisedIfSmall}}};
  const auto planned = codegen::plan_kernels(graph, requests, 0, false);
  CHECK(planned[0].effort == Effort::Optimised);
  CHECK(planned[1].effort == Effort::Quick);
}

TEST_CASE("the IR names its kernels and pairs a sine with its cosine") {
  Graph graph;
  const Kernel kernel{{graph.make(Op::Sin, graph.time()), graph.make(Op::Cos, graph.time())}};
  const KernelRequest request{"derivative", &kernel};
  const std::string text = emit_llvm(graph, {&request, 1});
  CHECK(text.find("define void @derivative(double %time") != std::string::npos);
  CHECK(text.find("sincos") != std::string::npos);
}

}  // namespace
}  // namespace assur::test
