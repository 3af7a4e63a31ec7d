// Moves a run's point forward in order of time, and finds where an event or a failed check stops it.
//
// A probe evaluates the monitor kernel ahead of the point. It must be accepted, which moves the point there, or
// retracted, which restores the guesses, before the next probe.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/checks.h"
#include "runtime/kernels.h"
#include "runtime/stepper.h"

namespace assur {

class Monitor {
 public:
  Monitor(Kernels& kernels, Checks& checks, Point& point, TimeSpan span);

  // Reads the point itself, after something else has changed it.
  void refresh();

  void probe(Stepper& stepper, double time);
  void accept();
  void retract();

  // About the probe.
  double probe_time() const { return ahead_.time; }
  std::span<const double> probe_states() const { return states_; }
  std::optional<size_t> crossed_margin() const {
    for (size_t i = 0; i < slack_.size(); ++i) {
      if (margin(ahead_, i) < 0) return i;
    }
    return std::nullopt;
  }
  bool blocked() const { return crossed_margin() || checks_.would_end(checks_of(ahead_)); }
  bool outran_pace() const;
  bool outran_delays() {
    return kernels_.delays() != nullptr && !kernels_.delays()->can_stride_to(ahead_.time, delays_of(ahead_));
  }
  // Given a blocked probe, moves the point to just before the first obstacle and leaves a probe just past it.
  void locate(Stepper& stepper, double blur);

  // About the point.
  void act_on_checks();
  double health() const { return layout_.watches_health ? here_.values[layout_.margins + layout_.checks] : 1; }
  bool healthy() const { return !(health() < 0); }
  double margin(size_t index) const { return margin(here_, index); }
  // The largest value of a margin since the last call, or infinity if that call was about another.
  double take_peak(size_t index);
  // How far ahead the guesses can be trusted.
  double reach() const { return reach_of(here_); }
  // How far ahead to probe next, lest a margin dip below zero and come back unseen.
  double caution() const { return caution_; }

 private:
  struct Reading {
    double time = 0;
    std::vector<double> values;
  };

  void read(Reading& reading, const double* states);
  double margin(const Reading& reading, size_t index) const { return reading.values[index] + slack_[index]; }
  std::span<const double> checks_of(const Reading& reading) const {
    return {reading.values.data() + layout_.margins, layout_.checks};
  }
  double pace_of(const Reading& reading) const { return reading.values[first_delay_reading(layout_) - 1]; }
  std::span<const double> delays_of(const Reading& reading) const {
    return std::span(reading.values).subspan(first_delay_reading(layout_));
  }
  double reach_of(const Reading& reading) const;
  void look_for_dips();
  double estimate_crossing() const;

  Kernels& kernels_;
  const Layout& layout_;
  Checks& checks_;
  Point& point_;
  TimeSpan span_;
  bool idle_;
  Reading here_;
  Reading ahead_;
  Reading beyond_;  // while locating: the earliest blocked probe
  Reading latest_;  // while locating: the last two probes
  Reading earlier_;
  std::vector<double> states_;
  std::vector<double> guesses_;  // of the point
  std::vector<double> slack_;
  bool has_slack_ = false;
  std::optional<size_t> followed_margin_;
  double peak_ = 0;
  double caution_ = kNever;
  bool just_refreshed_ = false;
};

}  // namespace assur
