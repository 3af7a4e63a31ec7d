// The time of a run: how finely it can be told apart, and its output grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace assur {

constexpr double kNever = std::numeric_limits<double>::infinity();

struct TimeSpan {
  double start = 0;
  double stop = 0;

  double length() const { return stop - start; }
  // A co-simulation may go on past the stop time.
  double left(double time) const { return time < stop ? stop - time : length(); }
  // Times closer than this count as one instant. The floor keeps searches near time zero short.
  double resolution(double time) const {
    return 64 * std::numeric_limits<double>::epsilon() * std::max(std::abs(time), 1e-6 * length());
  }
};

// start + k * interval, then the stop time, then never.
class OutputGrid {
 public:
  OutputGrid(TimeSpan span, double interval) : span_(span), first_(span.start), spacing_(interval), next_(span.start) {
    count_in_decimal_units();
  }

  double next() const { return next_; }

  void advance() {
    if (next_ >= span_.stop) {
      next_ = kNever;
      return;
    }
    next_ = (first_ + (static_cast<double>(++index_) * spacing_)) / units_;
    if (next_ > span_.stop - span_.resolution(span_.stop)) next_ = span_.stop;
  }

 private:
  // Whole numbers add without rounding, so that the third point of a grid of 0.1 is 0.3, not 0.30000000000000004.
  void count_in_decimal_units() {
    constexpr double kExactLimit = 1e15;
    const double largest = std::max(std::abs(span_.start), std::abs(span_.stop));
    for (double units = 1; units <= kExactLimit && units * largest < kExactLimit; units *= 10) {
      const double first = std::round(first_ * units);
      const double spacing = std::round(spacing_ * units);
      if (first / units == first_ && spacing / units == spacing_) {
        first_ = first;
        spacing_ = spacing;
        units_ = units;
        return;
      }
    }
  }

  TimeSpan span_;
  double first_;
  double spacing_;
  double units_ = 1;
  uint64_t index_ = 0;
  double next_;
};

}  // namespace assur
