// Runs jobs side by side in worker processes, so that a crash or a hang in one job loses no other.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assur {

struct Verdict {
  bool success = false;
  std::string message;
  std::vector<double> numbers;
  size_t job = 0;
  double seconds = 0;

  std::string encode() const;
  // Takes one from the front of `bytes`, if all of it is there.
  static std::optional<Verdict> decode(std::string_view& bytes);
};

struct JobLimits {
  size_t at_once = 0;  // 0 for one on each core
  double seconds = 0;  // for each job; 0 for no limit
};

// A worker is a copy of this process, and does one job after another. `report` is called in this process as jobs end,
// in any order. An Interruption ends it early. The caller must have no other threads.
void run_isolated(size_t count, const JobLimits& limits, const std::function<Verdict(size_t)>& job,
                  const std::function<void(Verdict)>& report);

// Passes verdicts on in the order of their jobs.
class InOrder {
 public:
  InOrder(size_t first_job, std::function<void(const Verdict&)> take) : next_(first_job), take_(std::move(take)) {}

  void add(Verdict verdict) {
    const size_t job = verdict.job;
    waiting_.emplace(job, std::move(verdict));
    for (; waiting_.contains(next_); ++next_) take_(waiting_.extract(next_).mapped());
  }
  // Gives up on the jobs that are missing.
  void flush() {
    for (const auto& [job, verdict] : std::exchange(waiting_, {})) take_(verdict);
  }

 private:
  size_t next_;
  std::function<void(const Verdict&)> take_;
  std::map<size_t, Verdict> waiting_;
};

}  // namespace assur
