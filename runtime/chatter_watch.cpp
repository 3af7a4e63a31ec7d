// The rules for chattering and Zeno behaviour.
#include "runtime/chatter_watch.h"

#include <algorithm>
#include <utility>

namespace assur {

ChatterWatch::ChatterWatch(const Layout& layout, const Monitor& monitor, const Point& point, TimeSpan span)
    : monitor_(monitor),
      point_(point),
      span_(span),
      time_of_change_(layout.memory_size, -kNever),
      series_(layout.margins),
      events_of_margin_(layout.margins) {}

void ChatterWatch::note_event(size_t margin, double peak, const EventResult& event) {
  watch_burst(margin, peak, event);
  if (event.states_jumped) watch_series(margin);
  if (pile_ && !repeats_since(series_[pile_->margin].start, event)) pile_.reset();
  watch_rate(margin);
  for (const size_t place : event.changes) time_of_change_[place] = point_.time;
}

bool ChatterWatch::repeats_since(double time, const EventResult& event) const {
  return std::ranges::all_of(event.changes, [&](size_t place) { return time_of_change_[place] >= time; });
}

// A burst is a run of events that only rounding keeps apart, either in time or in the value of their margin.
void ChatterWatch::watch_burst(size_t margin, double peak, const EventResult& event) {
  constexpr int kMostRepetitions = 1000;
  const double gap = point_.time - std::exchange(last_event_time_, point_.time);
  const bool close = gap < 1e4 * span_.resolution(point_.time) || (peak < 1e-10 && gap < 1e-4 * span_.length());
  if (!close) burst_start_ = point_.time;
  repetitions_ = close && repeats_since(burst_start_, event) ? repetitions_ + 1 : 0;
  if (repetitions_ > kMostRepetitions) throw make_failure(RunFailure::Kind::Chattering, point_, margin);
}

void ChatterWatch::watch_series(size_t margin) {
  Series& series = series_[margin];
  const double gap = point_.time - std::exchange(series.last, point_.time);
  const double ratio = gap / std::exchange(series.last_gap, gap);
  // The last gaps of a series are blurred by rounding.
  const bool piled = gap < 1e-3 * series.first_gap;
  if (!(ratio > 0.01 && ratio < (piled ? 3 : 1))) {
    series.start = point_.time;
    series.first_gap = gap;
  } else if (piled) {
    pile_ = {margin, monitor_.margin(margin), point_.time + (100 * gap)};
  }
  last_jump_time_ = point_.time;
  cautious_step_ = ratio < 0.999 ? gap / 50 : kNever;
}

// The next jump is overdue. If the margin has run away, rounding has lost that jump: the ball falls through the floor.
void ChatterWatch::judge_pile() {
  const Pile pile = *std::exchange(pile_, std::nullopt);
  if (!(monitor_.margin(pile.margin) > 100 * pile.depth)) return;
  Point limit = point_;
  limit.time = series_[pile.margin].last;
  throw make_failure(RunFailure::Kind::Chattering, std::move(limit), pile.margin);
}

void ChatterWatch::watch_rate(size_t margin) {
  constexpr int kWindow = 100000;
  constexpr double kMostEventsLeft = 1e9;
  if (window_events_ == 0) window_start_ = point_.time;
  ++events_of_margin_[margin];
  if (++window_events_ < kWindow) return;
  if (kWindow * (span_.stop - point_.time) > kMostEventsLeft * (point_.time - window_start_)) {
    const auto busiest = std::ranges::max_element(events_of_margin_) - events_of_margin_.begin();
    throw make_failure(RunFailure::Kind::Chattering, point_, static_cast<size_t>(busiest));
  }
  window_events_ = 0;
  std::ranges::fill(events_of_margin_, 0);
}

}  // namespace assur
