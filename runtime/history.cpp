// Interpolation by Neville's scheme, and the choice of samples.
#include "runtime/history.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/time_span.h"

namespace assur {
namespace {

constexpr size_t kDegree = 4;
constexpr size_t kFirstCapacity = 1024;

}  // namespace

History::History(double time, double value, double tolerance) : tolerance_(tolerance), peak_(std::abs(value)) {
  samples_.reserve(kFirstCapacity);
  samples_.push_back({time, value, 0});
}

// The polynomial through `count` samples up to `last`. Equal values give exactly that value.
double History::evaluate(size_t last, size_t count, double time) const {
  const Sample* first = &samples_[last + 1 - count];
  std::array<double, kDegree + 1> values{};
  for (size_t i = 0; i < count; ++i) values[i] = first[i].value;
  for (size_t width = 1; width < count; ++width) {
    for (size_t i = 0; i + width < count; ++i) {
      const double share = (time - first[i + width].time) / (first[i].time - first[i + width].time);
      values[i] = values[i + 1] + (share * (values[i] - values[i + 1]));
    }
  }
  return values[0];
}

// A signal has no nominal, so its largest size so far stands in.
double History::allowed_error(double value) const {
  constexpr double kRounding = 1e-12;
  return std::max(tolerance_, kRounding) * (std::abs(value) + std::clamp(peak_, 1e-3, 1.0));
}

bool History::predicts_from(size_t last, double time, double value) const {
  const size_t count = std::min(samples_[last].predecessors + 1, kDegree);
  return std::abs(evaluate(last, count, time) - value) <= allowed_error(value);
}

bool History::predicts(double time, double value) const {
  const size_t last = samples_.size() - 1;
  return predicts_from(last, time, value) || (samples_[last].predecessors > 0 && predicts_from(last - 1, time, value));
}

void History::extend(double time, double value) {
  if (time <= latest_time()) return;
  peak_ = std::max(peak_, std::abs(value));
  if (samples_.back().predecessors > 0 && predicts_from(samples_.size() - 2, time, value)) samples_.pop_back();
  samples_.push_back({time, value, std::min(samples_.back().predecessors + 1, kDegree)});
}

void History::add_break(double value) {
  peak_ = std::max(peak_, std::abs(value));
  if (next_break_ == 0) next_break_ = samples_.size();
  samples_.push_back({latest_time(), value, 0});
}

double History::latest_spacing() const {
  const size_t last = samples_.size() - 1;
  if (samples_[last].predecessors == 0) return last == 0 ? kNever : 0;
  return samples_[last].time - samples_[last - std::min<size_t>(samples_[last].predecessors, 2)].time;
}

bool History::jumps_to(double value) const {
  return std::abs(value - samples_.back().value) > 0.1 * allowed_error(value);
}

double History::next_break() const { return next_break_ == 0 ? kNever : samples_[next_break_].time; }

void History::pass_break() {
  ++next_break_;
  while (next_break_ < samples_.size() && samples_[next_break_].predecessors > 0) ++next_break_;
  if (next_break_ == samples_.size()) next_break_ = 0;
}

double History::at(double time) const {
  const auto end = samples_.begin() + static_cast<ptrdiff_t>(next_break_ == 0 ? samples_.size() : next_break_);
  const auto later = std::ranges::upper_bound(samples_.begin(), end - 1, time, {}, &Sample::time);
  const auto last = static_cast<size_t>(later - samples_.begin());
  return evaluate(last, std::min(later->predecessors, last) + 1, time);
}

void History::forget_before(double time) {
  // Moving half of the samples at once costs a constant for each.
  const size_t half = samples_.size() / 2;
  if (half < 8 * kDegree || samples_[half].time >= time || (next_break_ != 0 && next_break_ <= half)) return;
  const size_t count = half - kDegree;
  samples_.erase(samples_.begin(), samples_.begin() + static_cast<ptrdiff_t>(count));
  if (next_break_ != 0) next_break_ -= count;
}

}  // namespace assur
