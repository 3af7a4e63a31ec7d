// Every row is kept until there is no more room. Then neighbouring stretches of rows merge, again and again.
#include "cli/page/curves.h"

#include <algorithm>
#include <array>

namespace assur {
namespace {

constexpr size_t kPeakNumbers = 4;
constexpr size_t kFewestStretches = 16;
// A stretch with its peaks takes five times the room of a row.
constexpr size_t kFirstFactor = 10;

void include(double* peak, double time, double value) {
  if (value < peak[1]) std::ranges::copy(std::array{time, value}, peak);
  if (value > peak[3]) std::ranges::copy(std::array{time, value}, peak + 2);
}

}  // namespace

CurveRecorder::CurveRecorder(size_t signals, size_t numbers)
    : curves_{.signals = std::vector<Curves::Signal>(signals)},
      capacity_(std::max(numbers / (signals + 1) / kFirstFactor, kFewestStretches) * kFirstFactor),
      last_(signals) {}

void CurveRecorder::add(double time, std::span<const double> values) {
  last_time_ = time;
  std::copy_n(values.begin(), last_.size(), last_.begin());
  if (rows_++ % stride_ != 0) {
    for (size_t i = 0; i < last_.size(); ++i)
      include(&*(curves_.signals[i].peaks.end() - kPeakNumbers), time, last_[i]);
    return;
  }
  if (curves_.times.size() == capacity_) {
    merge_stretches(stride_ == 1 ? kFirstFactor : 2);
    capacity_ = 2 * curves_.times.size();
  }
  begin_stretch();
}

void CurveRecorder::begin_stretch() {
  curves_.times.push_back(last_time_);
  for (size_t i = 0; i < last_.size(); ++i) {
    Curves::Signal& signal = curves_.signals[i];
    signal.values.push_back(last_[i]);
    if (stride_ > 1) signal.peaks.insert(signal.peaks.end(), {last_time_, last_[i], last_time_, last_[i]});
  }
}

void CurveRecorder::merge_stretches(size_t factor) {
  std::vector<double>& times = curves_.times;
  for (Curves::Signal& signal : curves_.signals) {
    Curves::Signal merged;
    for (size_t i = 0; i < times.size(); ++i) {
      const double value = signal.values[i];
      if (i % factor == 0) {
        merged.values.push_back(value);
        merged.peaks.insert(merged.peaks.end(), {times[i], value, times[i], value});
      }
      double* peak = &*(merged.peaks.end() - kPeakNumbers);
      include(peak, times[i], value);
      for (size_t at = kPeakNumbers * i; stride_ > 1 && at < kPeakNumbers * (i + 1); at += 2) {
        include(peak, signal.peaks[at], signal.peaks[at + 1]);
      }
    }
    signal = std::move(merged);
  }
  for (size_t i = 0; i < times.size() / factor; ++i) times[i] = times[i * factor];
  times.resize(times.size() / factor);
  stride_ *= factor;
}

Curves CurveRecorder::finish() {
  if (rows_ > 0 && (rows_ - 1) % stride_ != 0) begin_stretch();
  return std::move(curves_);
}

}  // namespace assur
