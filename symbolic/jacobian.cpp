// The Jacobian of the state derivatives, by directional derivatives along groups of columns that share no row
// (Curtis, Powell and Reid 1974). Its pattern is the seeds that each result of the tangent reaches.
#include "symbolic/jacobian.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/derivative.h"

namespace assur {
namespace {

using Columns = std::vector<uint32_t>;

// The seeds below each result. A node with one user only passes its seeds on, so sets are formed at shared
// nodes alone, and each is freed after its last use. A sum of n terms then costs n, not n squared.
class SeedFinder {
 public:
  SeedFinder(const Graph& graph, std::span<const Expr> results)
      : graph_(graph), users_(graph.size()), seeded_(graph.size()), seen_in_(results.size()) {
    const std::vector<Expr> nodes = reachable(graph, results);
    for (const Expr e : nodes) {
      bool seeded = graph.op(e) == Op::Seed;
      for (const Expr operand : graph.operands(e)) {
        ++users_[operand];
        seeded = seeded || seeded_[operand.index];
      }
      seeded_[e.index] = seeded;
    }
    for (const Expr result : results) ++users_[result];
    for (const Expr e : nodes) {
      if (seeded_[e.index] && users_[e] > 1 && graph.op(e) != Op::Seed) {
        Columns columns = gather(graph.operands(e));
        shared_[e] = std::move(columns);
      }
    }
  }

  Columns gather(std::span<const Expr> roots) {
    ++round_;
    Columns columns;
    const auto note = [&](uint32_t column) {
      if (std::exchange(seen_in_[column], round_) != round_) columns.push_back(column);
    };
    stack_.assign(roots.begin(), roots.end());
    while (!stack_.empty()) {
      const Expr e = stack_.back();
      stack_.pop_back();
      if (!seeded_[e.index]) continue;
      if (graph_.op(e) == Op::Seed) {
        note(graph_.payload(e));
      } else if (const auto found = shared_.find(e); found != shared_.end()) {
        std::ranges::for_each(found->second, note);
        if (--users_[e] == 0) shared_.erase(found);
      } else {
        std::ranges::copy(graph_.operands(e), std::back_inserter(stack_));
      }
    }
    return columns;
  }

 private:
  const Graph& graph_;
  Store<Expr, uint32_t> users_;
  std::vector<bool> seeded_;
  std::vector<uint32_t> seen_in_;
  uint32_t round_ = 0;
  ExprMap<Columns> shared_;
  std::vector<Expr> stack_;
};

// Gives each column the lowest colour that none of its rows has yet.
void colour_columns(Sparsity& sparsity) {
  const size_t n = sparsity.column_starts.size() - 1;
  // A row has all the colours below `solid`, and those listed. So a full row costs nothing to look at.
  struct RowColours {
    uint32_t solid = 0;
    Columns others;
  };
  std::vector<RowColours> colours_of_row(n);
  std::vector<size_t> barred_for(n + 1, n);
  for (size_t column = 0; column < n; ++column) {
    const std::span rows(sparsity.rows.data() + sparsity.column_starts[column],
                         sparsity.rows.data() + sparsity.column_starts[column + 1]);
    uint32_t colour = 0;
    for (const uint32_t row : rows) {
      colour = std::max(colour, colours_of_row[row].solid);
      for (const uint32_t other : colours_of_row[row].others) barred_for[other] = column;
    }
    while (barred_for[colour] == column) ++colour;
    for (const uint32_t row : rows) {
      RowColours& has = colours_of_row[row];
      if (colour == has.solid) {
        ++has.solid;
      } else {
        has.others.push_back(colour);
      }
    }
    sparsity.colour_of_column.push_back(colour);
    sparsity.colours = std::max(sparsity.colours, colour + 1);
  }
}

}  // namespace

Kernel residual_kernel(Graph& graph, const Program& program) {
  Kernel residual = program.derivative;
  for (size_t i = 0; i < residual.results.size(); ++i) {
    residual.results[i] = graph.sub(graph.leaf(Op::Seed, i), residual.results[i]);
  }
  return residual;
}

Kernel tangent_kernel(Graph& graph, const Program& program) {
  Differentiator along_seeds(graph, [&](Expr leaf) {
    return graph.op(leaf) == Op::State ? graph.leaf(Op::Seed, graph.payload(leaf)) : Graph::kZero;
  });
  // It keeps the guesses too, so that only the first colour has to iterate.
  Kernel tangent = program.derivative;
  for (Expr& result : tangent.results) result = along_seeds(result);
  return tangent;
}

Sparsity find_sparsity(const Graph& graph, const Kernel& tangent) {
  const size_t n = tangent.results.size();
  SeedFinder finder(graph, tangent.results);
  std::vector<Columns> columns_of_row(n);
  Sparsity sparsity;
  sparsity.column_starts.resize(n + 1);
  for (uint32_t row = 0; row < n; ++row) {
    Columns& columns = columns_of_row[row] = finder.gather({&tangent.results[row], 1});
    if (std::ranges::find(columns, row) == columns.end()) columns.push_back(row);
    for (const uint32_t column : columns) ++sparsity.column_starts[column + 1];
  }
  std::partial_sum(sparsity.column_starts.begin(), sparsity.column_starts.end(), sparsity.column_starts.begin());
  sparsity.rows.resize(sparsity.column_starts.back());
  Columns next = sparsity.column_starts;
  for (uint32_t row = 0; row < n; ++row) {
    for (const uint32_t column : columns_of_row[row]) sparsity.rows[next[column]++] = row;
  }
  colour_columns(sparsity);
  return sparsity;
}

}  // namespace assur
