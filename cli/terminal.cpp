// What a person sees of a run.
#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "cli/files.h"

namespace assur {
namespace {

size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

// Which of `count` equal parts of a range holds the value.
size_t part_of(double value, double from, double to, size_t count) {
  const double fraction = (value - from) / (to - from);
  return fraction > 0 ? std::min(static_cast<size_t>(std::min(fraction, 1.0) * static_cast<double>(count)), count - 1)
                      : 0;
}

}  // namespace

std::string format_number(double value) { return fmt::format("{:.6g}", value + 0.0); }

std::string format_seconds(double seconds) {
  if (seconds >= 999.5) return fmt::format("{:.0f} s", seconds);
  for (const char* unit : {"s", "ms", "µs"}) {
    if (seconds >= 0.9995) return fmt::format("{:.3g} {}", seconds, unit);
    seconds *= 1000;
  }
  return fmt::format("{:.3g} ns", seconds);
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_table(std::span<const std::vector<std::string>> rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      text += i == 0 ? row[i] + padding : "  " + padding + row[i];
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

ProgressBar::ProgressBar(double start, double stop, bool wanted, const char* noun)
    : start_(start), stop_(stop), enabled_(wanted && isatty(STDERR_FILENO) != 0), noun_(noun) {}

void ProgressBar::show(double time) {
  constexpr double kPatience = 0.25;  // seconds
  constexpr double kRefresh = 0.04;
  constexpr size_t kWidth = 30;
  elapsed_ += watch_.lap();
  if (!enabled_ || elapsed_ < kPatience || time <= start_ || elapsed_ < shown_at_ + kRefresh) return;
  shown_at_ = elapsed_;
  const double done = (time - start_) / (stop_ - start_);
  const std::string bar(part_of(time, start_, stop_, kWidth + 1), '#');
  tell(fmt::format("\r[{:<{}}] {:3.0f}%  {} {:.{}g}, {:.0f} s left\x1b[K", bar, kWidth, std::floor(100 * done), noun_,
                   time, time == std::floor(time) ? 9 : 4, std::ceil(elapsed_ * (1 - done) / done)));
  shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false)) tell("\r\x1b[K");
}

Summary::Summary(std::span<const std::string> names, double start, double stop)
    : names_(names), start_(start), stop_(stop), signals_(std::min(names.size(), kMostSignals)) {}

void Summary::add(double time, std::span<const double> values) {
  const size_t column = part_of(time, start_, stop_, kPlotWidth);
  ++counts_.at(column);
  for (size_t i = 0; i < signals_.size(); ++i) {
    Signal& signal = signals_[i];
    signal.last = values[i];
    signal.least = rows_ == 0 ? values[i] : std::min(signal.least, values[i]);
    signal.greatest = rows_ == 0 ? values[i] : std::max(signal.greatest, values[i]);
    signal.sums.at(column) += values[i];
  }
  ++rows_;
}

std::string Summary::plot(const Signal& signal) const {
  constexpr std::array kLevels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (size_t i = 0; i < kPlotWidth; ++i) {
    if (counts_.at(i) == 0) continue;
    const double mean = signal.sums.at(i) / static_cast<double>(counts_.at(i));
    line +=
        kLevels.at(signal.least == signal.greatest ? 0 : part_of(mean, signal.least, signal.greatest, kLevels.size()));
  }
  return line;
}

std::string Summary::text() const {
  if (signals_.empty() || rows_ == 0) return "";
  std::vector<std::vector<std::string>> rows{{"variable", "final", "minimum", "maximum"}};
  for (size_t i = 0; i < signals_.size(); ++i) {
    const Signal& signal = signals_[i];
    rows.push_back({names_[i], format_number(signal.last), format_number(signal.least), format_number(signal.greatest),
                    plot(signal)});
  }
  if (names_.size() == signals_.size()) return format_table(rows);
  return format_table(rows) + fmt::format("and {} more\n", names_.size() - signals_.size());
}

}  // namespace assur
