#include "symbolic/singularity_removal.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

namespace assur {
namespace {

struct Row {
  size_t equation;
  std::map<VarId, double> highest;  // the variables that have no derivative
  std::map<VarId, double> lower;
  Expr rest;
};

std::vector<Row> linear_rows(const Context& context, std::span<const Affine> forms) {
  const Graph& graph = context.graph;
  const auto is_plain = [&](const Affine::Term& term) {
    return graph.op(term.atom) == Op::Variable && graph.is_constant(term.coefficient);
  };
  std::vector<std::vector<size_t>> rows_with(context.size());
  std::vector<size_t> count(context.size());
  std::vector<bool> in_play(forms.size());
  for (size_t i = 0; i < forms.size(); ++i) {
    if (!std::ranges::all_of(forms[i].terms, is_plain)) continue;
    for (const Affine::Term& term : forms[i].terms) {
      const VarId v = graph.variable_of(term.atom);
      if (context.derivative(v)) continue;
      in_play[i] = true;
      rows_with[v.index].push_back(i);
      ++count[v.index];
    }
  }
  // A variable that only one row has cannot cancel, so that row takes no part.
  std::vector<size_t> lone;
  for (size_t v = 0; v < count.size(); ++v) {
    if (count[v] == 1) lone.push_back(v);
  }
  for (size_t next = 0; next < lone.size(); ++next) {
    for (const size_t i : rows_with[lone[next]]) {
      if (!in_play[i]) continue;
      in_play[i] = false;
      for (const Affine::Term& term : forms[i].terms) {
        const uint32_t v = graph.payload(term.atom);
        if (count[v] == 2) lone.push_back(v);
        count[v] -= count[v] > 0 ? 1 : 0;
      }
    }
  }

  std::vector<Row> rows;
  for (size_t i = 0; i < forms.size(); ++i) {
    if (!in_play[i]) continue;
    Row& row = rows.emplace_back(Row{.equation = i, .rest = forms[i].rest});
    for (const auto& [atom, coefficient] : forms[i].terms) {
      const VarId v = graph.variable_of(atom);
      (context.derivative(v) ? row.lower : row.highest)[v] = graph.value(coefficient);
    }
  }
  return rows;
}

void subtract(std::map<VarId, double>& from, double multiple, const std::map<VarId, double>& terms) {
  constexpr double kCancelled = 1e-14;
  for (const auto& [v, coefficient] : terms) {
    const double left = from[v] -= multiple * coefficient;
    if (std::abs(left) <= kCancelled * std::abs(multiple * coefficient)) from.erase(v);
  }
}

}  // namespace

size_t expose_constraints(Context& context, System& system, std::span<const Affine> forms) {
  // Such constraints are local. Rows that fill up beyond this are left alone, which keeps the time linear.
  constexpr size_t kLongestRow = 64;
  Graph& graph = context.graph;
  std::vector<Row> rows = linear_rows(context, forms);
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return row.highest.size(); });
  std::vector<VarId> pivots(rows.size());
  tsl::robin_map<VarId, size_t> row_of_pivot;
  size_t replaced = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    Row& row = rows[i];
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> due;
    const auto schedule = [&](const Row& source) {
      for (const auto& entry : source.highest) {
        if (const auto found = row_of_pivot.find(entry.first); found != row_of_pivot.end()) due.push(found->second);
      }
    };
    schedule(row);
    for (size_t steps = 0; !due.empty() && steps + row.highest.size() + row.lower.size() < 2 * kLongestRow;) {
      const size_t k = due.top();
      due.pop();
      if (!row.highest.contains(pivots[k])) continue;
      const double multiple = row.highest.at(pivots[k]) / rows[k].highest.at(pivots[k]);
      subtract(row.highest, multiple, rows[k].highest);
      subtract(row.lower, multiple, rows[k].lower);
      row.rest = graph.sub(row.rest, graph.mul(graph.constant(multiple), rows[k].rest));
      schedule(rows[k]);
      ++steps;
    }
    if (!row.highest.empty()) {
      if (!due.empty() || row.highest.size() + row.lower.size() > kLongestRow) continue;
      pivots[i] =
          std::ranges::max_element(row.highest, {}, [](const auto& term) { return std::abs(term.second); })->first;
      row_of_pivot[pivots[i]] = i;
    } else if (!row.lower.empty()) {
      Equation& equation = system.equations[row.equation];
      equation = {Graph::kZero, graph.neg(row.rest), equation.origin};
      for (const auto& [v, coefficient] : row.lower)
        equation.left = graph.add(equation.left, graph.mul(graph.constant(coefficient), graph.variable(v)));
      ++replaced;
    }
  }
  return replaced;
}

}  // namespace assur
