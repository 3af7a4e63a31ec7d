// Each signal's minimum, maximum, and time-weighted mean and RMS over a window, in constant memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "cli/options.h"

namespace assur {

// The integrals are trapezoids between rows, cut at the window's edges. Two rows at one time are a jump.
class WindowStatistics {
 public:
  WindowStatistics(size_t signals, double from, double to) : from_(from), to_(to), signals_(signals) {}

  void add(double time, std::span<const double> values) {
    const double before = started_ ? last_time_ : time;
    const double start = std::max(before, from_);
    const double end = std::min(time, to_);
    // Of a jump on an edge, only the inner side counts.
    const bool counts = from_ == to_ ? start == end : start < end || (start == end && start > from_ && end < to_);
    for (size_t i = 0; i < signals_.size(); ++i) {
      Signal& signal = signals_[i];
      const double last = std::exchange(signal.last, values[i]);
      if (!counts) continue;
      const auto at = [&](double t) {
        return t == time ? values[i] : std::lerp(last, values[i], (t - before) / (time - before));
      };
      const double a = at(start);
      const double b = at(end);
      signal.least = std::min({signal.least, a, b});
      signal.greatest = std::max({signal.greatest, a, b});
      signal.integral += (a + b) / 2 * (end - start);
      signal.squares += (a * a + b * b) / 2 * (end - start);
    }
    if (counts) covered_ += end - start;
    last_time_ = time;
    started_ = true;
  }

  // NaN if the run ended before the window.
  double operator()(size_t index, Measure measure) const {
    const Signal& signal = signals_[index];
    if (signal.least > signal.greatest) return std::nan("");
    if (measure == Measure::Min) return signal.least;
    if (measure == Measure::Max) return signal.greatest;
    if (measure == Measure::Mean) return covered_ > 0 ? signal.integral / covered_ : signal.least;
    return covered_ > 0 ? std::sqrt(signal.squares / covered_) : std::abs(signal.least);
  }

 private:
  struct Signal {
    double last = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    double integral = 0;
    double squares = 0;
  };

  double from_;
  double to_;
  bool started_ = false;
  double last_time_ = 0;
  double covered_ = 0;
  std::vector<Signal> signals_;
};

}  // namespace assur
