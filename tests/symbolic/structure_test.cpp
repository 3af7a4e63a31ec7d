#include <algorithm>
#include <numeric>
#include <random>

#include "core/evaluator.h"
#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/gaussian_elimination.h"
#include "symbolic/tarjan.h"
#include "symbolic/tearing.h"
#include "tests/catch.h"

namespace assur {
namespace {

Adjacency random_rows(std::mt19937& random, uint32_t n, bool with_diagonal) {
  Adjacency rows(n);
  for (uint32_t i = 0; i < n; ++i) {
    for (uint32_t j = 0; j < n; ++j) {
      if (random() % 4 == 0 || (with_diagonal && i == j)) rows[i].push_back(j);
    }
  }
  std::ranges::shuffle(rows, random);
  return rows;
}

size_t largest_matching_by_brute_force(const Adjacency& rows, uint32_t without_column = Matching::kNone) {
  std::vector<uint32_t> columns(rows.size());
  std::iota(columns.begin(), columns.end(), 0);
  size_t best = 0;
  do {
    size_t size = 0;
    for (size_t i = 0; i < rows.size(); ++i)
      size += columns[i] == without_column ? 0 : std::ranges::count(rows[i], columns[i]);
    best = std::max(best, size);
  } while (std::next_permutation(columns.begin(), columns.end()));
  return best;
}

TEST_CASE("the matching is maximum, and the surplus unknowns are those that some maximum matching omits") {
  std::mt19937 random(1);
  const std::vector<uint32_t> columns{0, 1, 2, 3, 4};
  for (int round = 0; round < 100; ++round) {
    const Adjacency rows = random_rows(random, 5, false);
    const size_t largest = largest_matching_by_brute_force(rows);
    CHECK(rows.size() - Matching(rows).match_all().size() == largest);
    const Imbalance imbalance = dulmage_mendelsohn(rows, columns);
    for (const uint32_t column : columns) {
      CHECK((std::ranges::count(imbalance.surplus_columns, column) == 1) ==
            (largest_matching_by_brute_force(rows, column) == largest));
    }
  }
}

TEST_CASE("blocks are the mutually dependent rows, each after what it needs") {
  constexpr uint32_t kSize = 7;
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    const Adjacency rows = random_rows(random, kSize, true);
    Matching matching(rows);
    REQUIRE(matching.match_all().empty());
    std::array<std::array<bool, kSize>, kSize> needs{};
    for (uint32_t i = 0; i < kSize; ++i) {
      for (const uint32_t column : rows[i]) needs[i][matching.row_of(column)] = true;
    }
    for (uint32_t k = 0; k < kSize; ++k) {
      for (uint32_t i = 0; i < kSize * kSize; ++i)
        needs[i / kSize][i % kSize] |= needs[i / kSize][k] && needs[k][i % kSize];
    }
    std::array<size_t, kSize> block_of{};
    const Adjacency blocks = sort_into_blocks(rows, matching);
    for (size_t b = 0; b < blocks.size(); ++b) {
      for (const uint32_t row : blocks[b]) block_of[row] = b;
    }
    bool agrees = true;
    for (uint32_t i = 0; i < kSize; ++i) {
      for (uint32_t j = 0; j < kSize; ++j) {
        agrees = agrees && (block_of[i] == block_of[j]) == (needs[i][j] && needs[j][i]) &&
                 (!needs[i][j] || block_of[j] <= block_of[i]);
      }
    }
    CHECK(agrees);
  }
}

TEST_CASE("after tearing, each inner row has one new unknown") {
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    const Adjacency rows = random_rows(random, 9, true);
    const Tearing tearing = tear(rows, rows, std::vector<int>(rows.size()));
    std::vector<uint32_t> known = tearing.torn;
    for (const auto [row, column] : tearing.inner) {
      known.push_back(column);
      CHECK(std::ranges::all_of(rows[row], [&](uint32_t c) { return std::ranges::count(known, c) == 1; }));
    }
    CHECK(known.size() == rows.size());
    CHECK(tearing.residuals.size() == tearing.torn.size());
  }
}

TEST_CASE("sparse elimination solves systems whose varying entries are zero at the point") {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> uniform(0.5, 1);
  for (int round = 0; round < 50; ++round) {
    constexpr uint32_t kSize = 8;
    Graph g;
    std::vector<Expr> unknowns;
    unknowns.reserve(kSize);
    for (uint32_t j = 0; j < kSize; ++j) unknowns.push_back(g.variable(VarId(j)));
    // The solution is x[j] = j + 1. State 0 is 0 and state 1 is 1.
    std::vector<Affine> forms(kSize);
    for (uint32_t i = 0; i < kSize; ++i) {
      for (uint32_t j = 0; j < kSize; ++j) {
        if (i != j && random() % 3 != 0) continue;
        const double size = uniform(random) * (i == j ? kSize : 1);
        const uint32_t kind = i == j ? 1 + random() % 2 : random() % 3;
        forms[i].terms.push_back(
            {unknowns[j], g.mul(g.constant(size), kind == 2 ? Graph::kOne : g.leaf(Op::State, kind))});
        if (kind != 0) forms[i].rest = g.sub(forms[i].rest, g.constant(size * (j + 1)));
      }
    }
    Openness switched(g, std::vector<Expr>());
    const LinearSolution solution = solve_sparse(g, forms, unknowns, switched);
    Evaluator evaluate(g, [&](Expr leaf) { return g.payload(leaf); });
    for (uint32_t j = 0; j < kSize; ++j) CHECK(evaluate(solution.values[j]) == Approx(j + 1).epsilon(1e-9));
  }
}

}  // namespace
}  // namespace assur
