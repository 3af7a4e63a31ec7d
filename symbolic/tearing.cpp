#include "symbolic/tearing.h"

#include <algorithm>
#include <tuple>

namespace assur {
namespace {

class Tearer {
 public:
  Tearer(const Adjacency& rows, const Adjacency& solvable, const std::vector<int>& merit)
      : rows_(rows), solvable_(solvable), merit_(merit), rows_with_(rows.size()), known_(rows.size()) {
    for (uint32_t row = 0; row < rows.size(); ++row) {
      unknown_count_.push_back(rows[row].size());
      for (const uint32_t column : rows[row]) rows_with_[column].push_back(row);
    }
  }

  Tearing run() {
    Tearing result;
    std::vector<bool> used(rows_.size());
    while (result.torn.size() + result.inner.size() < rows_.size()) {
      result.torn.push_back(best_column());
      for (const Tearing::Step step : propagate(result.torn.back())) {
        result.inner.push_back(step);
        used[step.row] = true;
      }
    }
    for (uint32_t row = 0; row < rows_.size(); ++row) {
      if (!used[row]) result.residuals.push_back(row);
    }
    return result;
  }

 private:
  void set_known(uint32_t column, bool known) {
    known_[column] = known;
    for (const uint32_t row : rows_with_[column]) unknown_count_[row] += known ? -1 : 1;
  }

  // Makes `first` known, and then all that follows from it.
  std::vector<Tearing::Step> propagate(uint32_t first) {
    std::vector<Tearing::Step> steps;
    set_known(first, true);
    for (size_t next = 0; next <= steps.size(); ++next) {
      for (const uint32_t row : rows_with_[next == 0 ? first : steps[next - 1].column]) {
        if (unknown_count_[row] != 1) continue;
        const auto column = std::ranges::find_if(solvable_[row], [&](uint32_t c) { return !known_[c]; });
        if (column == solvable_[row].end()) continue;
        steps.push_back({row, *column});
        set_known(*column, true);
      }
    }
    return steps;
  }

  uint32_t best_column() {
    constexpr size_t kTrials = 40;
    // A column that no row can give must be torn anyway. Otherwise try those that bring most rows near to solution.
    std::vector<bool> obtainable(rows_.size());
    std::vector<double> promise(rows_.size());
    for (uint32_t row = 0; row < rows_.size(); ++row) {
      for (const uint32_t column : solvable_[row]) obtainable[column] = true;
      for (const uint32_t column : rows_[row]) promise[column] += 1.0 / std::max(1, unknown_count_[row] - 1);
    }
    std::vector<uint32_t> candidates;
    for (uint32_t column = 0; column < rows_.size(); ++column) {
      if (!known_[column] && !obtainable[column]) return column;
      if (!known_[column]) candidates.push_back(column);
    }
    std::ranges::stable_sort(candidates, std::greater(), [&](uint32_t c) { return std::pair(merit_[c], promise[c]); });
    candidates.resize(std::min(candidates.size(), kTrials));
    uint32_t best = candidates[0];
    size_t best_gain = 0;
    for (const uint32_t column : candidates) {
      const std::vector<Tearing::Step> steps = propagate(column);
      set_known(column, false);
      for (const Tearing::Step step : steps) set_known(step.column, false);
      if (steps.size() > best_gain) std::tie(best, best_gain) = std::pair(column, steps.size());
    }
    return best;
  }

  const Adjacency& rows_;
  const Adjacency& solvable_;
  const std::vector<int>& merit_;
  Adjacency rows_with_;
  std::vector<int> unknown_count_;
  std::vector<bool> known_;
};

}  // namespace

Tearing tear(const Adjacency& rows, const Adjacency& solvable, const std::vector<int>& merit) {
  return Tearer(rows, solvable, merit).run();
}

}  // namespace assur
