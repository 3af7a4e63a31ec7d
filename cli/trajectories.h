// A result held in memory, and the ways of comparing two.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace assur {

struct Trajectories {
  std::vector<std::string> names;
  std::vector<double> times;
  std::vector<double> values;  // row by row

  void add(double time, std::span<const double> row) {
    times.push_back(time);
    values.insert(values.end(), row.begin(), row.end());
  }
  double at(size_t row, size_t column) const { return values[row * names.size() + column]; }
  // For each of these names, the column that has it, or names.size().
  std::vector<size_t> columns_of(std::span<const std::string> wanted) const;
};

struct Difference {
  double relative = 0;  // to the signal's range
  std::string name;
  double time = 0;
};

// For each signal of `a`, its largest difference from `b` over the rows that both have at the same time.
// A range counts as at least `least_range`, and as at least a thousandth of the signal's size.
std::vector<Difference> differences(const Trajectories& a, const Trajectories& b, double least_range);

}  // namespace assur
