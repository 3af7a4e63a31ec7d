// Decides which rows a run writes: one at each point of the grid, and two at each event.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/kernels.h"
#include "runtime/time_span.h"

namespace assur {

class Recorder {
 public:
  Recorder(size_t outputs, TimeSpan span, double interval, const Observer& observer, Statistics& statistics)
      : grid_(span, interval), observer_(observer), statistics_(statistics), values_(outputs), kept_(outputs) {}

  double next_grid_time() const { return grid_.next(); }
  bool has_row_at(double time) const { return last_time_ == time; }

  // Computes the values for the rows that follow, and says whether they are finite.
  bool evaluate(Kernels& kernels, double time, std::span<const double> states, std::vector<double>& memory) {
    if (values_.empty()) return true;
    kernels.call(kernels.model().output, time, states.data(), nullptr, memory.data(), values_.data());
    return all_finite(values_);
  }

  void write(double time) {
    last_time_ = time;
    ++statistics_.rows;
    if (observer_.row) observer_.row(time, values_);
  }

  void write_grid_up_to(double time) {
    for (; grid_.next() <= time; grid_.advance()) write(grid_.next());
  }

  void keep_values() { std::ranges::copy(values_, kept_.begin()); }
  bool values_changed() const { return values_ != kept_; }

 private:
  OutputGrid grid_;
  const Observer& observer_;
  Statistics& statistics_;
  std::vector<double> values_;
  std::vector<double> kept_;
  double last_time_ = -kNever;
};

}  // namespace assur
