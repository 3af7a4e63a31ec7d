// A point is in the tube if the reference passes through the rectangle around it. The reference is a connected line, so
// that is a question of its least and greatest value in a window of time, which two monotone queues follow.
#include "cli/tube.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>

namespace assur {
namespace {

// The range, unless the signal is nearly constant or nearly zero. The floor is that of the Modelica Association's
// CSV Compare.
double scale_of(std::span<const double> values) {
  constexpr double kLeastScale = 1e-3;
  const auto [least, greatest] = std::ranges::minmax(values);
  return std::max({greatest - least, 1e-2 * std::max(-least, greatest), kLeastScale});
}

// The best value of a polyline in a window that only moves forward.
template <class Better>
class WindowExtreme {
 public:
  WindowExtreme(std::span<const double> times, std::span<const double> values) : times_(times), values_(values) {}

  double operator()(double from, double to) {
    for (; end_ < times_.size() && times_[end_] <= to; ++end_) {
      while (!candidates_.empty() && !Better()(values_[candidates_.back()], values_[end_])) candidates_.pop_back();
      candidates_.push_back(end_);
    }
    while (begin_ < times_.size() && times_[begin_] < from) ++begin_;
    while (!candidates_.empty() && candidates_.front() < begin_) candidates_.pop_front();
    const double at_edges = std::min(value_before(begin_, from), value_before(end_, to), Better());
    return candidates_.empty() ? at_edges : std::min(at_edges, values_[candidates_.front()], Better());
  }

 private:
  double value_before(size_t next, double time) const {
    if (next == 0) return values_.front();
    if (next == times_.size()) return values_.back();
    return std::lerp(values_[next - 1], values_[next], (time - times_[next - 1]) / (times_[next] - times_[next - 1]));
  }

  std::span<const double> times_;
  std::span<const double> values_;
  std::deque<size_t> candidates_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace

std::vector<Difference> leave_tube(const Trajectories& reference, const Trajectories& result, double tolerance) {
  const double half_width = tolerance * (reference.times.back() - reference.times.front());
  const std::vector<size_t> columns = result.columns_of(reference.names);
  std::vector<Difference> outside;
  std::vector<double> wanted(reference.times.size());
  for (size_t signal = 0; signal < columns.size(); ++signal) {
    if (columns[signal] == result.names.size()) continue;
    for (size_t row = 0; row < wanted.size(); ++row) wanted[row] = reference.at(row, signal);
    const double half_height = tolerance * scale_of(wanted);
    WindowExtreme<std::less<>> least(reference.times, wanted);
    WindowExtreme<std::greater<>> greatest(reference.times, wanted);
    Difference worst{.name = reference.names[signal]};
    for (size_t row = 0; row < result.times.size(); ++row) {
      const double from = result.times[row] - half_width;
      const double to = result.times[row] + half_width;
      if (to < reference.times.front() || from > reference.times.back()) continue;
      const double value = result.at(row, columns[signal]);
      const double distance = std::max(least(from, to) - value, value - greatest(from, to)) / half_height;
      if (distance > worst.relative) worst = {distance, worst.name, result.times[row]};
    }
    if (worst.relative > 1) outside.push_back(worst);
  }
  return outside;
}

}  // namespace assur
