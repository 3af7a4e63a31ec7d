// Runs jobs side by side, each in a process of its own, so that a crash or a hang in one loses no other.
#pragma once

#include <functional>
#include <string>

namespace assur {

struct Verdict {
  bool success = false;
  std::string message;  // short; a long one is cut
  double seconds = 0;
};

struct JobLimits {
  size_t at_once = 0;  // 0 for one on each core
  double seconds = 0;
};

// `report` is called in this process, in the order of the jobs. The caller must have no other threads.
void run_isolated(size_t count, const JobLimits& limits, const std::function<Verdict(size_t)>& job,
                  const std::function<void(size_t, const Verdict&)>& report);

}  // namespace assur
