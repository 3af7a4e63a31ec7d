// Recognises state events that would never let a run end, or that pile up at one instant. docs/solvers.md gives the
// rules. An event repeats if it changes nothing that has not changed lately. A model that ends a series of events
// itself, like a ball that comes to rest, does so by one that is no repetition.
#pragma once

#include <optional>
#include <vector>

#include "runtime/event_iteration.h"
#include "runtime/monitor.h"
#include "runtime/time_span.h"

namespace assur {

// Throws RunFailure.
class ChatterWatch {
 public:
  ChatterWatch(const Layout& layout, const Monitor& monitor, const Point& point, TimeSpan span);

  // `peak` is the largest value of the margin since the last event, if that was its event too.
  void note_event(size_t margin, double peak, const EventResult& event);
  // Call as time passes between events.
  void note_time() {
    if (pile_ && point_.time > pile_->deadline) judge_pile();
  }
  // While jumps come ever closer, as a ball's bounces do, the error of a long step would swallow the next one.
  // In a burst of events, a long step of low order may have made them up by setting out in the wrong direction.
  double longest_step() const {
    const double after_jump = std::max(cautious_step_, 4 * (point_.time - last_jump_time_));
    return repetitions_ > 0 ? std::min(after_jump, 4 * (point_.time - last_event_time_)) : after_jump;
  }

  // How many times less finely to locate events. The noise in a margin can raise a burst as the margin passes zero, and
  // the run must get through that before the burst counts as chattering.
  double blur() const { return std::clamp(repetitions_ - 16, 1, 256); }

 private:
  // The latest jumps of the states at one margin, each after a shorter time than the one before.
  struct Series {
    double start = -kNever;
    double first_gap = 0;
    double last = -kNever;
    double last_gap = kNever;
  };
  // A series whose gaps have all but vanished.
  struct Pile {
    size_t margin;
    double depth;  // the margin just after the last jump
    double deadline;
  };

  bool repeats_since(double time, const EventResult& event) const;
  void watch_burst(size_t margin, double peak, const EventResult& event);
  void watch_series(size_t margin);
  void judge_pile();
  void watch_rate(size_t margin);

  const Monitor& monitor_;
  const Point& point_;
  TimeSpan span_;
  std::vector<double> time_of_change_;  // by place in memory

  double last_event_time_ = -kNever;
  double burst_start_ = 0;
  int repetitions_ = 0;

  std::vector<Series> series_;  // by margin
  std::optional<Pile> pile_;
  double last_jump_time_ = -kNever;
  double cautious_step_ = kNever;

  double window_start_ = 0;
  int window_events_ = 0;
  std::vector<int> events_of_margin_;  // in the window
};

}  // namespace assur
