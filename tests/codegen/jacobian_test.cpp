// The residual and tangent kernels, the Jacobian's pattern and its colouring.
#include "symbolic/jacobian.h"

#include <random>
#include <set>

#include "tests/codegen/harness.h"

namespace assur::test {
namespace {

std::vector<uint32_t> rows_of(const Sparsity& sparsity, size_t column) {
  return {sparsity.rows.begin() + sparsity.column_starts[column],
          sparsity.rows.begin() + sparsity.column_starts[column + 1]};
}

TEST_CASE("the residual and the tangent of a pendulum") {
  Graph graph;
  Program program;
  program.derivative.results = {graph.leaf(Op::State, 1), graph.neg(graph.make(Op::Sin, graph.leaf(Op::State, 0)))};
  Arguments arguments{.states = {0.5, 2}, .seeds = {3, 5}};
  require_same(run(graph, residual_kernel(graph, program), arguments), {1, 5 + std::sin(0.5)}, 1e-15);
  require_same(run(graph, tangent_kernel(graph, program), arguments), {5, -3 * std::cos(0.5)}, 1e-15);
}

TEST_CASE("a state that only decides a choice is not in the pattern") {
  Graph graph;
  Program program;
  const Expr x = graph.leaf(Op::State, 0);
  const Expr y = graph.leaf(Op::State, 1);
  program.derivative.results = {graph.select(graph.make(Op::Less, y, Graph::kOne), x, graph.time()), Graph::kOne};
  const Sparsity sparsity = find_sparsity(graph, tangent_kernel(graph, program));
  CHECK(sparsity.rows == std::vector<uint32_t>{0, 1});
  CHECK(sparsity.colours == 1);
}

TEST_CASE("a long rod takes three colours, and one for each cell once a state sums them") {
  constexpr size_t kCells = 50'000;
  Graph graph;
  Program program;
  const auto cell = [&](size_t i) { return i < kCells ? graph.leaf(Op::State, i) : Graph::kZero; };
  Expr total = Graph::kZero;
  for (size_t i = 0; i < kCells; ++i) {
    program.derivative.results.push_back(graph.sub(graph.sub(cell(i - 1), cell(i)), graph.sub(cell(i), cell(i + 1))));
    total = graph.add(total, cell(i));
  }
  const Sparsity rod = find_sparsity(graph, tangent_kernel(graph, program));
  CHECK(rod.colours == 3);
  CHECK(rod.rows.size() == 3 * kCells - 2);
  CHECK(rows_of(rod, 7) == std::vector<uint32_t>{6, 7, 8});

  program.derivative.results.push_back(total);
  CHECK(find_sparsity(graph, tangent_kernel(graph, program)).colours >= kCells);
}

TEST_CASE("random patterns are found, and no two columns of a colour share a row") {
  constexpr uint32_t kStates = 40;
  std::mt19937 random(GENERATE(range(0U, 10U)));
  Graph graph;
  std::vector<std::pair<Expr, std::set<uint32_t>>> pool;
  pool.reserve(3 * kStates);
  for (uint32_t i = 0; i < kStates; ++i) pool.push_back({graph.leaf(Op::State, i), {i}});
  while (pool.size() < 3 * kStates) {
    auto [a, columns] = pool[random() % pool.size()];
    const auto& [b, more] = pool[random() % pool.size()];
    columns.insert(more.begin(), more.end());
    pool.emplace_back(graph.mul(graph.make(Op::Exp, a), graph.make(Op::Sin, b)), columns);
  }
  Program program;
  std::vector<std::vector<uint32_t>> wanted(kStates);
  for (uint32_t row = 0; row < kStates; ++row) {
    auto [result, columns] = pool[random() % pool.size()];
    program.derivative.results.push_back(result);
    columns.insert(row);
    for (const uint32_t column : columns) wanted[column].push_back(row);
  }
  const Sparsity sparsity = find_sparsity(graph, tangent_kernel(graph, program));
  std::set<std::pair<uint32_t, uint32_t>> taken;
  for (size_t column = 0; column < kStates; ++column) {
    REQUIRE(rows_of(sparsity, column) == wanted[column]);
    REQUIRE(sparsity.colour_of_column[column] < sparsity.colours);
    for (const uint32_t row : wanted[column]) REQUIRE(taken.emplace(row, sparsity.colour_of_column[column]).second);
  }
}

}  // namespace
}  // namespace assur::test
