// What a person sees of a run: its progress, and a summary of its result.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/stopwatch.h"

namespace assur {

using TextRows = std::vector<std::vector<std::string>>;

// To six digits.
std::string format_number(double value);
// "3.21 ms", to three digits.
std::string format_seconds(double seconds);
// "1 state", "2 states".
std::string count_of(size_t count, std::string_view noun);
// The first column is aligned left and the others right.
std::string format_table(std::span<const std::vector<std::string>> rows);

// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(double start, double stop, bool wanted, const char* noun = "time");
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double time);
  void clear();

 private:
  double start_;
  double stop_;
  bool enabled_;
  const char* noun_;
  double shown_at_ = 0;
  bool shown_ = false;
  double elapsed_ = 0;
  Stopwatch watch_;
};

// The first few signals' final value, range and shape, in constant memory.
class Summary {
 public:
  Summary(std::span<const std::string> names, double start, double stop);

  void add(double time, std::span<const double> values);
  std::string text() const;

 private:
  static constexpr size_t kMostSignals = 24;
  static constexpr size_t kPlotWidth = 40;
  struct Signal {
    double last = 0;
    double least = 0;
    double greatest = 0;
    std::array<double, kPlotWidth> sums{};
  };

  std::string plot(const Signal& signal) const;

  std::span<const std::string> names_;
  double start_;
  double stop_;
  size_t rows_ = 0;
  std::array<size_t, kPlotWidth> counts_{};
  std::vector<Signal> signals_;
};

}  // namespace assur
