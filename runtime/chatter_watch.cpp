// The rules for chattering and Zeno behaviour.
#include "runtime/chatter_watch.h"

#include <algorithm>
#include <utility>

namespace assur {
namespace {

constexpr double kBurstGap = 1e4;  // in resolutions of time
constexpr int kMostRepetitions = 1000;
constexpr int kMostRepeatedJumps = 2;

constexpr int kWindowSize = 100000;
constexpr double kMostEventsLeft = 1e9;

}  // namespace

ChatterWatch::ChatterWatch(const Layout& layout, TimeSpan span)
    : span_(span), last_burst_to_change_(layout.memory_size), events_of_margin_(layout.margins) {}

void ChatterWatch::note_event(const Point& point, size_t margin, const EventResult& event) {
  note_time(point);
  last_event_time_ = point.time;
  burst_end_ = point.time + (kBurstGap * span_.resolution(point.time));
  bool repeats = true;
  for (const size_t place : event.changes) repeats &= std::exchange(last_burst_to_change_[place], burst_) == burst_;
  if (!repeats) {
    repetitions_ = 0;
    repeated_jumps_ = 0;
  } else if (++repetitions_ > kMostRepetitions) {
    throw make_failure(RunFailure::Kind::Chattering, point, margin);
  } else if (event.states_jumped) {
    ++repeated_jumps_;
    jumping_margin_ = margin;
  }
  if (event.states_jumped) note_jump(point.time);
  watch_rate(point, margin);
}

void ChatterWatch::note_jump(double time) {
  const double gap = time - std::exchange(last_jump_time_, time);
  cautious_step_ = gap < 0.999 * std::exchange(last_jump_gap_, gap) ? gap / 50 : kNever;
}

// Jumps that repeat up to the end of a burst stopped only because rounding lost the next one: the ball that would
// fall through the floor.
void ChatterWatch::end_burst(const Point& point) {
  if (repeated_jumps_ > kMostRepeatedJumps) {
    Point accumulation = point;
    accumulation.time = last_event_time_;
    throw make_failure(RunFailure::Kind::Chattering, std::move(accumulation), jumping_margin_);
  }
  ++burst_;
  burst_end_ = kNever;
  repetitions_ = 0;
  repeated_jumps_ = 0;
}

void ChatterWatch::watch_rate(const Point& point, size_t margin) {
  if (window_events_ == 0) window_start_ = point.time;
  ++events_of_margin_[margin];
  if (++window_events_ < kWindowSize) return;
  if (kWindowSize * (span_.stop - point.time) > kMostEventsLeft * (point.time - window_start_)) {
    const auto busiest = std::ranges::max_element(events_of_margin_) - events_of_margin_.begin();
    throw make_failure(RunFailure::Kind::Chattering, point, static_cast<size_t>(busiest));
  }
  window_events_ = 0;
  std::ranges::fill(events_of_margin_, 0);
}

}  // namespace assur
