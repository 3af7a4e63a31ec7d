#include "symbolic/matching.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace assur {

void Matching::assign(uint32_t row, uint32_t column) {
  if (row >= column_of_.size()) column_of_.resize(rows_.size(), kNone);
  if (column >= row_of_.size()) row_of_.resize(2 * size_t{column} + 1, kNone);
  column_of_[row] = column;
  row_of_[column] = row;
}

bool Matching::augment(uint32_t row, const std::function<bool(uint32_t)>& usable) {
  struct Step {
    uint32_t row;
    uint32_t next = 0;
  };
  visited_.resize(rows_.size());
  visited_[row] = ++search_;
  reached_.clear();
  std::vector<Step> path{{row}};
  while (!path.empty()) {
    Step& step = path.back();
    const std::vector<uint32_t>& columns = rows_[step.row];
    if (step.next == 0) {
      const auto free =
          std::ranges::find_if(columns, [&](uint32_t c) { return row_of(c) == kNone && (!usable || usable(c)); });
      if (free != columns.end()) {
        for (uint32_t column = *free; !path.empty(); path.pop_back()) {
          assign(path.back().row, std::exchange(column, column_of(path.back().row)));
        }
        return true;
      }
    }
    if (step.next == columns.size()) {
      path.pop_back();
      continue;
    }
    const uint32_t column = columns[step.next++];
    if ((usable && !usable(column)) || std::exchange(visited_[row_of(column)], search_) == search_) continue;
    reached_.push_back(column);
    path.push_back({row_of(column)});
  }
  return false;
}

std::vector<uint32_t> Matching::match_all() {
  // Short rows first: they have the least choice, which keeps the paths short.
  std::vector<uint32_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t row) { return rows_[row].size(); });
  std::vector<uint32_t> left_over;
  for (const uint32_t row : order) {
    if (column_of(row) == kNone && !augment(row)) left_over.push_back(row);
  }
  return left_over;
}

}  // namespace assur
