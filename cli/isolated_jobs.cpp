// Each job is a forked child that carries its own alarm and leaves its message in a pipe.
#include "cli/isolated_jobs.h"

#include <fmt/format.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>
#include <optional>
#include <system_error>
#include <thread>

#include "core/diagnostic.h"
#include "core/stopwatch.h"

namespace assur {
namespace {

// A pipe always holds this much, so a child never waits for its parent.
constexpr size_t kLongestMessage = PIPE_BUF;

[[noreturn]] void fail(const char* what) {
  throw Error({}, fmt::format("cannot {}: {}", what, std::generic_category().message(errno)));
}

[[noreturn]] void be_child(const std::function<Verdict()>& job, double seconds, int pipe) {
  const double limit = std::clamp(seconds, 1e-3, 1e8);
  const itimerval alarm{.it_value = {static_cast<time_t>(limit), static_cast<suseconds_t>(std::fmod(limit, 1) * 1e6)}};
  static_cast<void>(std::signal(SIGALRM, SIG_DFL));
  setitimer(ITIMER_REAL, &alarm, nullptr);
  Verdict verdict;
  try {
    verdict = job();
  } catch (const std::exception& error) {
    verdict.message = fmt::format("internal error: {}", error.what());
  }
  const bool written = write(pipe, verdict.message.data(), std::min(verdict.message.size(), kLongestMessage)) >= 0;
  _exit(verdict.success && written ? 0 : 1);
}

class Children {
 public:
  explicit Children(double seconds) : seconds_(seconds) {}
  ~Children() {
    for (const auto& entry : running_) kill(entry.first, SIGKILL);
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  size_t size() const { return running_.size(); }

  void start(size_t number, const std::function<Verdict()>& job) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail("open a pipe");
    const pid_t child = fork();
    if (child < 0) fail("start a process");
    if (child == 0) be_child(job, seconds_, ends[1]);
    close(ends[1]);
    running_[child] = {number, ends[0], {}};
  }

  std::pair<size_t, Verdict> wait_for_one() {
    int status = 0;
    pid_t id = 0;
    while (!running_.contains(id)) {
      id = wait(&status);
      if (id < 0 && errno != EINTR) fail("wait for a process");
    }
    Child child = running_.extract(id).mapped();
    Verdict verdict{status == 0, std::string(kLongestMessage, '\0'), child.watch.lap()};
    verdict.message.resize(std::max<ssize_t>(0, read(child.pipe, verdict.message.data(), kLongestMessage)));
    close(child.pipe);
    if (WIFSIGNALED(status)) {
      verdict.message = WTERMSIG(status) == SIGALRM ? fmt::format("no result within the time limit of {:g} s", seconds_)
                                                    : fmt::format("crashed: {}", strsignal(WTERMSIG(status)));
    }
    return {child.number, verdict};
  }

 private:
  struct Child {
    size_t number = 0;
    int pipe = -1;
    Stopwatch watch;
  };

  double seconds_;
  std::map<pid_t, Child> running_;
};

}  // namespace

void run_isolated(size_t count, const JobLimits& limits, const std::function<Verdict(size_t)>& job,
                  const std::function<void(size_t, const Verdict&)>& report) {
  const size_t at_once = limits.at_once > 0 ? limits.at_once : std::max(1U, std::thread::hardware_concurrency());
  Children children(limits.seconds);
  std::vector<std::optional<Verdict>> verdicts(count);
  size_t started = 0;
  for (size_t reported = 0; reported < count;) {
    for (; started < count && children.size() < at_once; ++started) {
      children.start(started, [&] { return job(started); });
    }
    const auto [number, verdict] = children.wait_for_one();
    verdicts[number] = verdict;
    for (; reported < count && verdicts[reported]; ++reported) report(reported, *verdicts[reported]);
  }
}

}  // namespace assur
