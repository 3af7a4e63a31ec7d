// Comparing results.
#include "cli/trajectories.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>

namespace assur {

std::vector<size_t> Trajectories::columns_of(std::span<const std::string> wanted) const {
  tsl::robin_map<std::string_view, size_t> column_of;
  for (size_t i = 0; i < names.size(); ++i) column_of[names[i]] = i;
  std::vector<size_t> columns;
  for (const std::string& name : wanted) {
    const auto found = column_of.find(name);
    columns.push_back(found == column_of.end() ? names.size() : found->second);
  }
  return columns;
}

std::vector<Difference> differences(const Trajectories& a, const Trajectories& b, double least_range) {
  const std::vector<size_t> columns = b.columns_of(a.names);
  std::vector<Difference> found;
  for (size_t column = 0; column < a.names.size(); ++column) {
    Difference& worst = found.emplace_back(Difference{.name = a.names[column]});
    if (columns[column] == b.names.size() || a.times.empty()) continue;
    double least = a.at(0, column);
    double greatest = least;
    for (size_t row = 0; row < a.times.size(); ++row) {
      const double value = a.at(row, column);
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      if (row >= b.times.size() || b.times[row] != a.times[row]) continue;
      if (const double gap = std::abs(value - b.at(row, columns[column])); gap > worst.relative) {
        worst.relative = gap;
        worst.time = a.times[row];
      }
    }
    worst.relative /= std::max({greatest - least, 1e-3 * std::max(-least, greatest), least_range});
  }
  return found;
}

}  // namespace assur
