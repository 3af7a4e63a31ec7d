// Recognises state events that would never let a run end, or that pile up at one instant.
//
// A burst is a series of events that rounding can barely tell apart. An event repeats if it changes nothing that the
// burst has not changed before. A model that ends a burst itself, like a ball that comes to rest, does so by an event
// that is no repetition.
#pragma once

#include <vector>

#include "runtime/event_iteration.h"
#include "runtime/time_span.h"

namespace assur {

// Throws RunFailure.
class ChatterWatch {
 public:
  ChatterWatch(const Layout& layout, TimeSpan span);

  void note_event(const Point& point, size_t margin, const EventResult& event);
  // Call as time passes between events.
  void note_time(const Point& point) {
    if (point.time > burst_end_) end_burst(point);
  }
  // While jumps come ever closer, as a ball's bounces do, the error of a long step would swallow the next one.
  double longest_step(double time) const { return std::max(cautious_step_, 4 * (time - last_jump_time_)); }

 private:
  void end_burst(const Point& point);
  void note_jump(double time);
  void watch_rate(const Point& point, size_t margin);

  TimeSpan span_;
  double burst_end_ = kNever;
  double last_event_time_ = 0;
  uint64_t burst_ = 1;
  std::vector<uint64_t> last_burst_to_change_;  // by place in memory
  int repetitions_ = 0;
  int repeated_jumps_ = 0;
  size_t jumping_margin_ = 0;

  double last_jump_time_ = -kNever;
  double last_jump_gap_ = kNever;
  double cautious_step_ = kNever;

  double window_start_ = 0;
  int window_events_ = 0;
  std::vector<int> events_of_margin_;  // in the window
};

}  // namespace assur
