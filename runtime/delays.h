// The delay operators of one run: it records their inputs as time passes, and gives their values at any time in a step.
// A jump or a bend of an input comes out as a time event if the delay times are fixed. Otherwise it is left to the
// integrator's error control.
#pragma once

#include <span>
#include <vector>

#include "core/kernel.h"
#include "runtime/history.h"
#include "runtime/time_span.h"

namespace assur {

// `readings` are the results that the monitor kernel gives for the delays.
class Delays {
 public:
  static constexpr size_t kReadings = 3;  // for each delay

  Delays(const Layout& layout, const Point& start, TimeSpan span, double tolerance);

  bool empty() const { return lines_.empty(); }
  // Computes the delayed values, with the delay times last recorded unless `readings` gives them.
  void look_back(double time, double* values, std::span<const double> readings = {}) const;

  // Whether the inputs between the latest record and this time are known well enough without a reading in between.
  bool can_stride_to(double time, std::span<const double> readings);
  void record(double time, std::span<const double> readings);
  // After an event at the time of the latest record.
  void record_event(double time, std::span<const double> readings);

  // A longer step would need inputs from within itself.
  double longest_step() const;
  double next_arrival() const;
  void arrive(double time);

 private:
  struct Line {
    History history;
    double delay = 0;
    double arrived = -kNever;  // the time of the latest break that has come out
    bool at_event = false;
  };

  void add_break(Line& line, double value) const;

  std::vector<Line> lines_;
  TimeSpan span_;
  bool times_vary_;
};

}  // namespace assur
