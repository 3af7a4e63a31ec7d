// Probing, and event location by the secant method with the safeguards of Dekker and Brent.
#include "runtime/monitor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace assur {
namespace {

// However fast the pace near a singular point, probes stay this far apart, relative to the whole run.
constexpr double kLeastReach = 1e-9;

}  // namespace

Monitor::Monitor(Kernels& kernels, Checks& checks, Point& point, TimeSpan span)
    : kernels_(kernels),
      layout_(kernels.layout()),
      checks_(checks),
      point_(point),
      span_(span),
      states_(point.states),
      guesses_(layout_.guesses.count),
      slack_(layout_.margins) {
  here_.values.resize(monitor_size(layout_));
  ahead_ = beyond_ = latest_ = earlier_ = here_;
  idle_ = layout_.margins + layout_.checks + guesses_.size() + layout_.delayed.count == 0 && !layout_.watches_health &&
          !layout_.has_pace;
}

void Monitor::read(Reading& reading, const double* states) {
  if (idle_) return;
  kernels_.call(kernels_.model().monitor, reading.time, states, nullptr, point_.memory.data(), reading.values.data());
}

// The update and monitor kernels round differently, so a margin can be negative although its relation is up to date.
// It then counts as crossed only at twice that depth, which soon takes it out of the noise.
void Monitor::refresh() {
  here_.time = point_.time;
  read(here_, point_.states.data());
  if (Delays* delays = kernels_.delays()) delays->record_event(here_.time, delays_of(here_));
  has_slack_ = false;
  for (size_t i = 0; i < slack_.size(); ++i) {
    slack_[i] = here_.values[i] < 0 ? -2 * here_.values[i] : 0;
    has_slack_ |= slack_[i] > 0;
  }
  // An event leaves margins at zero. A reading just after it shows which way they go.
  caution_ = slack_.empty() ? kNever : 16 * span_.resolution(point_.time);
  just_refreshed_ = true;
}

void Monitor::probe(Stepper& stepper, double time) {
  std::ranges::copy(slice(point_.memory, layout_.guesses), guesses_.begin());
  ahead_.time = time;
  stepper.interpolate(time, states_);
  read(ahead_, states_.data());
}

void Monitor::accept() {
  point_.time = ahead_.time;
  point_.states.swap(states_);
  std::swap(here_, ahead_);
  if (Delays* delays = kernels_.delays()) delays->record(here_.time, delays_of(here_));
  look_for_dips();
  if (followed_margin_) peak_ = std::max({peak_, margin(ahead_, *followed_margin_), margin(here_, *followed_margin_)});
  if (!has_slack_) return;
  for (size_t i = 0; i < slack_.size(); ++i) {
    if (here_.values[i] > 0) slack_[i] = 0;
  }
}

// A parabola that dips below zero is there at twice the time at which its tangent is. Only every other probe is
// placed so, or a margin that merely tends to zero would hold up the run.
void Monitor::look_for_dips() {
  const double stride = here_.time - ahead_.time;
  const bool was_cautious = !std::exchange(just_refreshed_, false) && stride > 0.9 * caution_;
  caution_ = kNever;
  if (was_cautious) return;
  for (size_t i = 0; i < slack_.size(); ++i) {
    const double fall = ahead_.values[i] - here_.values[i];
    if (fall > 0 && 2 * stride * margin(here_, i) < caution_ * fall) caution_ = 2 * stride * margin(here_, i) / fall;
  }
}

void Monitor::retract() { std::ranges::copy(guesses_, slice(point_.memory, layout_.guesses).begin()); }

double Monitor::take_peak(size_t index) {
  const double peak = std::exchange(peak_, 0);
  return std::exchange(followed_margin_, index) == index ? peak : kNever;
}

void Monitor::act_on_checks() {
  checks_.act(checks_of(here_), point_);
  if (!all_finite(delays_of(here_))) throw make_failure(RunFailure::Kind::NotFinite, point_);
}

double Monitor::reach_of(const Reading& reading) const {
  if (!layout_.has_pace || !std::isfinite(pace_of(reading))) return kNever;
  return std::max({1 / std::abs(pace_of(reading)), kLeastReach * span_.length(), span_.resolution(reading.time)});
}

bool Monitor::outran_pace() const {
  if (!layout_.has_pace) return false;
  const double stride = ahead_.time - here_.time;
  // A pace that is lost on the way may mean an iteration that started too far from its root.
  if (std::isnan(pace_of(ahead_)) && !std::isnan(pace_of(here_))) return stride > kLeastReach * span_.length();
  return stride > reach_of(ahead_);
}

// The earliest zero that the last two probes suggest for a margin that is known to cross.
double Monitor::estimate_crossing() const {
  double earliest = kNever;
  for (size_t i = 0; i < slack_.size(); ++i) {
    if (!(margin(beyond_, i) < 0)) continue;
    const double slope = (margin(latest_, i) - margin(earlier_, i)) / (latest_.time - earlier_.time);
    if (slope < 0) earliest = std::min(earliest, latest_.time - (margin(latest_, i) / slope));
  }
  return earliest;
}

void Monitor::locate(Stepper& stepper, double blur) {
  beyond_ = latest_ = ahead_;
  earlier_ = here_;
  double last_move = kNever;
  double move_before = kNever;
  bool probing_beyond = true;
  while (true) {
    const double resolution = blur * span_.resolution(beyond_.time);
    if (beyond_.time - here_.time <= resolution) break;
    if (probing_beyond) retract();

    double time = estimate_crossing();
    const bool inside = time > here_.time - resolution && time < beyond_.time + resolution;
    // Aim a little past the crossing, and keep clear of both ends, so that the bracket closes from both sides.
    time = std::clamp(time + (resolution / 4), here_.time + (resolution / 2), beyond_.time - (resolution / 2));
    if (!inside || std::abs(time - latest_.time) > move_before / 2) time = std::midpoint(here_.time, beyond_.time);
    move_before = std::exchange(last_move, std::abs(time - latest_.time));

    probe(stepper, time);
    std::swap(earlier_, latest_);
    latest_ = ahead_;
    probing_beyond = blocked();
    if (probing_beyond) {
      beyond_ = ahead_;
    } else {
      accept();
    }
  }
  if (probing_beyond) return;
  // The reading there is still good, and the guesses are those of an instant before.
  std::ranges::copy(slice(point_.memory, layout_.guesses), guesses_.begin());
  ahead_ = beyond_;
  stepper.interpolate(ahead_.time, states_);
}

}  // namespace assur
