// Wall-clock time of the passes, for --stats.
#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assur {

class Stopwatch {
 public:
  // Seconds since construction or the last lap.
  double lap() {
    const auto before = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Seconds by name, in the order of first use.
struct PassTimes {
  std::vector<std::pair<std::string, double>> entries;

  void add(std::string_view pass, double seconds) {
    const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == pass; });
    if (found == entries.end()) {
      entries.emplace_back(pass, seconds);
    } else {
      found->second += seconds;
    }
  }
};

}  // namespace assur
