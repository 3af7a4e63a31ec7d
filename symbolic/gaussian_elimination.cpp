#include "symbolic/gaussian_elimination.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <ranges>
#include <set>

#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/tarjan.h"

namespace assur {
namespace {

class SparseSystem {
 public:
  SparseSystem(Graph& graph, std::span<const Affine> forms, std::span<const Expr> unknowns, Openness& switched,
               std::span<const Expr> diagonal)
      : graph_(graph),
        switched_(switched),
        rows_(forms.size()),
        columns_(unknowns.size()),
        on_diagonal_(unknowns.size()) {
    ExprMap<uint32_t> column_of;
    for (uint32_t j = 0; j < unknowns.size(); ++j) column_of[unknowns[j]] = j;
    for (uint32_t i = 0; i < forms.size(); ++i) {
      rows_[i].rest = forms[i].rest;
      if (!diagonal.empty() && column_of.contains(diagonal[i])) {
        rows_[i].diagonal = column_of.at(diagonal[i]);
        on_diagonal_[rows_[i].diagonal] = true;
      }
      for (const auto& [atom, coefficient] : forms[i].terms) set(i, column_of.at(atom), coefficient);
    }
    for (uint32_t i = 0; i < forms.size(); ++i) {
      for (const auto& entry : rows_[i].entries) propose(i, entry.first);
    }
    solution_.values.resize(unknowns.size());
  }

  LinearSolution solve() {
    while (!candidates_.empty()) {
      const Candidate candidate = candidates_.top();
      candidates_.pop();
      if (!can_pivot(candidate.row, candidate.column)) continue;
      if (rate(candidate.row, candidate.column) > candidate) {
        propose(candidate.row, candidate.column);
      } else {
        eliminate(candidate.row, candidate.column);
      }
    }
    if (!solve_remainder()) return std::move(solution_);
    for (const auto& [row, column] : std::views::reverse(pivots_)) {
      if (on_diagonal_[column]) solution_.torn.push_back(column);
      solution_.values[column] = divide(right_side(row), rows_[row].entries.at(column));
    }
    return std::move(solution_);
  }

 private:
  struct Row {
    std::map<uint32_t, Expr> entries;
    Expr rest;
    double largest_constant = 0;
    bool varies = false;
    bool used = false;
    uint32_t diagonal = Matching::kNone;
  };
  struct Candidate {
    bool on_diagonal;  // these wait until the loads that add to the masses are in
    bool weak;
    size_t fill;
    double smallness;
    uint32_t row;
    uint32_t column;
    auto operator<=>(const Candidate&) const = default;
  };

  void set(uint32_t i, uint32_t j, Expr value) {
    Row& row = rows_[i];
    if (value == Graph::kZero) {
      row.entries.erase(j);
      columns_[j].erase(i);
      return;
    }
    row.entries[j] = value;
    columns_[j].insert(i);
    row.varies = row.varies || !graph_.is_constant(value);
    if (graph_.is_constant(value)) row.largest_constant = std::max(row.largest_constant, std::abs(graph_.value(value)));
  }

  // Entries that vary are taken to be of order one.
  double share(uint32_t i, uint32_t j) const {
    const Row& row = rows_[i];
    return std::abs(graph_.value(row.entries.at(j))) / std::max(row.largest_constant, row.varies ? 1.0 : 0.0);
  }

  bool can_pivot(uint32_t i, uint32_t j) const {
    constexpr double kRounding = 1e-12;
    const Row& row = rows_[i];
    if (row.used || !row.entries.contains(j)) return false;
    if (row.diagonal != Matching::kNone || on_diagonal_[j]) return row.diagonal == j;
    return graph_.is_constant(row.entries.at(j)) && share(i, j) > kRounding;
  }

  Candidate rate(uint32_t i, uint32_t j) const {
    constexpr double kWeak = 1e-4;
    const size_t fill = (rows_[i].entries.size() - 1) * (columns_[j].size() - 1);
    if (on_diagonal_[j]) return {true, false, fill, 0, i, j};
    return {false, fill > 0 && share(i, j) < kWeak, fill, -share(i, j), i, j};
  }

  void propose(uint32_t i, uint32_t j) {
    if (can_pivot(i, j)) candidates_.push(rate(i, j));
  }

  Expr subtract(Expr a, Expr b) {
    constexpr double kCancelled = 4e-15;
    const Expr difference = graph_.sub(a, b);
    const bool cancelled = graph_.is_constant(a) && graph_.is_constant(b) &&
                           std::abs(graph_.value(difference)) < kCancelled * std::abs(graph_.value(a));
    return cancelled ? Graph::kZero : difference;
  }

  Expr divide(Expr value, Expr pivot) {
    return graph_.is_constant(pivot) ? quotient(graph_, value, pivot)
                                     : graph_.mul(value, graph_.div(Graph::kOne, pivot));
  }

  void eliminate(uint32_t pivot_row, uint32_t pivot_column) {
    Row& pivot = rows_[pivot_row];
    pivot.used = true;
    pivots_.emplace_back(pivot_row, pivot_column);
    for (const auto& entry : pivot.entries) columns_[entry.first].erase(pivot_row);
    for (const uint32_t i : std::exchange(columns_[pivot_column], {})) {
      Row& row = rows_[i];
      const Expr entry = row.entries.extract(pivot_column).mapped();
      const auto over_pivot = [&](Expr e) { return divide(e, pivot.entries.at(pivot_column)); };
      const Expr multiplier = over_pivot(entry);
      row.rest = graph_.sub(row.rest, graph_.mul(multiplier, pivot.rest));
      for (const auto& [j, value] : pivot.entries) {
        if (j == pivot_column) continue;
        const auto old = row.entries.find(j);
        // In this order of factors, a symmetric matrix stays so node for node.
        const bool mirrored = on_diagonal_[pivot_column] && value < entry;
        const Expr product = mirrored ? graph_.mul(over_pivot(value), entry) : graph_.mul(multiplier, value);
        set(i, j, subtract(old == row.entries.end() ? Graph::kZero : old->second, product));
        propose(i, j);
      }
    }
  }

  // With every unknown that has a value moved over.
  Expr right_side(uint32_t i) {
    Expr sum = rows_[i].rest;
    for (const auto& [j, value] : rows_[i].entries) {
      if (solution_.values[j]) sum = graph_.add(sum, graph_.mul(value, solution_.values[j]));
    }
    return graph_.neg(sum);
  }

  bool solve_remainder() {
    std::vector<uint32_t> remaining;
    Adjacency pattern;
    for (uint32_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].used) continue;
      remaining.push_back(i);
      const auto columns = std::views::keys(rows_[i].entries);
      pattern.emplace_back(columns.begin(), columns.end());
    }
    std::vector<bool> pivoted(columns_.size());
    for (const auto& pivot : pivots_) pivoted[pivot.second] = true;
    for (uint32_t j = 0; j < columns_.size(); ++j) {
      if (!pivoted[j]) solution_.torn.push_back(j);
    }
    Matching matching(pattern);
    if (!matching.match_all().empty()) {
      solution_.undetermined = dulmage_mendelsohn(pattern, solution_.torn).surplus_columns;
      return false;
    }
    for (std::vector<uint32_t>& block : sort_into_blocks(pattern, matching)) {
      std::vector<uint32_t> rows;
      std::vector<uint32_t> columns;
      for (const uint32_t k : block) {
        rows.push_back(remaining[k]);
        columns.push_back(matching.column_of(k));
      }
      solve_dense(rows, columns);
    }
    return true;
  }

  std::vector<Expr> solve_square(std::span<const Expr> matrix, std::span<const Expr> right) {
    const bool may_be_open = std::ranges::any_of(matrix, std::ref(switched_));
    if (right.size() == 1)
      return {may_be_open ? open_quotient(graph_, right[0], matrix[0], Graph::kZero)
                          : quotient(graph_, right[0], matrix[0])};
    return may_be_open ? back_substitute(graph_, graph_.make(Op::Factor, matrix, 1), right, false)
                       : solve_linear(graph_, matrix, right);
  }

  void solve_dense(std::span<const uint32_t> rows, std::span<const uint32_t> columns) {
    std::vector<Expr> matrix;
    std::vector<Expr> right;
    for (const uint32_t i : rows) {
      right.push_back(right_side(i));
      for (const uint32_t j : columns)
        matrix.push_back(rows_[i].entries.contains(j) ? rows_[i].entries.at(j) : Graph::kZero);
    }
    const std::vector<Expr> x = solve_square(matrix, right);
    for (size_t k = 0; k < columns.size(); ++k) solution_.values[columns[k]] = x[k];
    solution_.pivots.push_back(regularity(graph_, matrix, rows.size()));
  }

  Graph& graph_;
  Openness& switched_;
  std::vector<Row> rows_;
  std::vector<std::set<uint32_t>> columns_;
  std::vector<bool> on_diagonal_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
  std::vector<std::pair<uint32_t, uint32_t>> pivots_;
  LinearSolution solution_;
};

}  // namespace

LinearSolution solve_sparse(Graph& graph, std::span<const Affine> forms, std::span<const Expr> unknowns,
                            Openness& switched, std::span<const Expr> diagonal) {
  return SparseSystem(graph, forms, unknowns, switched, diagonal).solve();
}

Expr open_quotient(Graph& graph, Expr value, Expr divisor, Expr if_open) {
  const Expr is_open =
      graph.make(Op::And, graph.make(Op::Equal, value, Graph::kZero), graph.make(Op::Equal, divisor, Graph::kZero));
  return graph.select(is_open, if_open, graph.div(value, divisor));
}

Expr regularity(Graph& graph, std::span<const Expr> matrix, size_t n) {
  if (n == 1) return matrix[0];
  // The inverse, applied to a vector that no symmetry singles out, grows without bound.
  std::vector<Expr> probe(n);
  for (size_t i = 0; i < n; ++i) probe[i] = graph.constant(std::sin(static_cast<double>(i + 1)));
  Expr size = Graph::kZero;
  for (const Expr x : solve_linear(graph, matrix, probe)) size = graph.add(size, graph.make(Op::Abs, x));
  return graph.div(Graph::kOne, size);
}

}  // namespace assur
