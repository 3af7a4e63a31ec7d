// Recording the inputs of delays, and passing their breaks on.
#include "runtime/delays.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace assur {
namespace {

// A delay shorter than this share of the run no longer shortens the steps: its input is extrapolated.
constexpr double kLeastStep = 1e-5;

struct Reading {
  double input;
  double delay;
  double longest;
};

Reading reading_of(std::span<const double> readings, size_t line) {
  const double* values = &readings[Delays::kReadings * line];
  return {values[0], values[1], values[2]};
}

}  // namespace

Delays::Delays(const Layout& layout, const Point& start, TimeSpan span, double tolerance)
    : span_(span), times_vary_(layout.delay_times_vary) {
  for (size_t place = layout.delayed.first; place < layout.delayed.end(); ++place) {
    lines_.push_back({History(start.time, start.memory[place], tolerance)});
  }
}

void Delays::look_back(double time, double* values, std::span<const double> readings) const {
  for (size_t i = 0; i < lines_.size(); ++i) {
    const Line& line = lines_[i];
    const double delay = readings.empty() ? line.delay : reading_of(readings, i).delay;
    // Rounding must not lead back across a break that has come out.
    values[i] = line.history.at(std::max(time - delay, line.arrived));
  }
}

void Delays::add_break(Line& line, double value) const {
  line.history.add_break(value);
  line.at_event = false;
  if (times_vary_) line.history.pass_break();
}

bool Delays::can_stride_to(double time, std::span<const double> readings) {
  bool known = true;
  for (size_t i = 0; i < lines_.size(); ++i) {
    Line& line = lines_[i];
    History& history = line.history;
    const double input = reading_of(readings, i).input;
    if (!std::isfinite(input) || history.predicts(time, input)) continue;
    known = false;
    // Most events leave an input smooth. One that bends it shows in a prediction that fails far sooner than before.
    if (line.at_event && time - history.latest_time() < history.latest_spacing() / 16) {
      add_break(line, history.latest_value());
    }
  }
  return known;
}

void Delays::record(double time, std::span<const double> readings) {
  for (size_t i = 0; i < lines_.size(); ++i) {
    Line& line = lines_[i];
    const Reading reading = reading_of(readings, i);
    // Just past a crossing, before its event, an input need not exist.
    if (!std::isfinite(reading.input)) continue;
    // The readings that look for dips, just after an event, are too close to show a bend.
    line.at_event = line.at_event && time - line.history.latest_time() <= 32 * span_.resolution(time);
    if (!line.at_event) line.history.extend(time, reading.input);
    line.history.forget_before(time - reading.longest);
    line.delay = reading.delay;
  }
}

void Delays::record_event(double time, std::span<const double> readings) {
  for (size_t i = 0; i < lines_.size(); ++i) {
    Line& line = lines_[i];
    const Reading reading = reading_of(readings, i);
    line.delay = reading.delay;
    line.at_event = true;
    if (!line.history.jumps_to(reading.input)) continue;
    line.history.extend(time, line.history.latest_value());
    add_break(line, reading.input);
  }
}

double Delays::longest_step() const {
  double shortest = kNever;
  for (const Line& line : lines_) shortest = std::min(shortest, line.delay);
  return std::max(shortest, kLeastStep * span_.length());
}

double Delays::next_arrival() const {
  double earliest = kNever;
  for (const Line& line : lines_) earliest = std::min(earliest, line.history.next_break() + line.delay);
  return earliest;
}

void Delays::arrive(double time) {
  for (Line& line : lines_) {
    while (line.history.next_break() + line.delay <= time + span_.resolution(time)) {
      line.arrived = line.history.next_break();
      line.history.pass_break();
    }
  }
}

}  // namespace assur
