// Workers draw job numbers from a counter in shared memory, so none waits for the parent, and send their verdicts down
// a pipe each. A worker that dies is replaced, and the job that it held has failed.
#include "cli/isolated_jobs.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <system_error>

#include "cli/interruption.h"
#include "core/diagnostic.h"
#include "core/stopwatch.h"

namespace assur {
namespace {

constexpr size_t kNoJob = SIZE_MAX;

struct VerdictHeader {
  uint64_t job;
  uint64_t success;
  uint64_t message_size;
  uint64_t number_count;
  double seconds;
};

[[noreturn]] void fail(const char* what) {
  throw Error({}, fmt::format("cannot {}: {}", what, std::generic_category().message(errno)));
}

// A batch system may allow fewer than the machine has.
size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

void set_alarm(double seconds) {
  const double limit = seconds > 0 ? std::clamp(seconds, 1e-3, 1e8) : 0;
  const itimerval alarm{.it_value = {static_cast<time_t>(limit), static_cast<suseconds_t>(std::fmod(limit, 1) * 1e6)}};
  setitimer(ITIMER_REAL, &alarm, nullptr);
}

class Pool {
 public:
  Pool(size_t count, const JobLimits& limits, const std::function<Verdict(size_t)>& job)
      : count_(count),
        seconds_(limits.seconds),
        job_(job),
        workers_(std::min(count, limits.at_once > 0 ? limits.at_once : usable_cores())) {
    void* memory = mmap(nullptr, shared_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail("share memory");
    counters_ = static_cast<std::atomic<size_t>*>(memory);
  }
  ~Pool() {
    for (Worker& worker : workers_) {
      if (worker.id > 0 && kill(worker.id, SIGKILL) == 0) bury(worker);
    }
    munmap(counters_, shared_bytes());
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  void run(const std::function<void(Verdict)>& report) {
    constexpr int kPatience = 100;  // milliseconds, in case a signal comes just before the wait
    std::vector<pollfd> pipes(workers_.size());
    while (!Interruption::happened()) {
      for (size_t i = 0; i < workers_.size(); ++i) {
        if (workers_[i].id == 0 && next_job() < count_) start(i);
        pipes[i] = {workers_[i].pipe, POLLIN, 0};
      }
      if (std::ranges::none_of(workers_, &Worker::id)) return;
      if (poll(pipes.data(), pipes.size(), kPatience) < 0 && errno != EINTR) fail("wait for a process");
      for (size_t i = 0; i < workers_.size(); ++i) {
        if (pipes[i].revents != 0) receive(i, report);
      }
    }
  }

 private:
  struct Worker {
    pid_t id = 0;
    int pipe = -1;
    std::string received;
    size_t last_reported = kNoJob;
    Stopwatch watch;
  };

  size_t shared_bytes() const { return (workers_.size() + 1) * sizeof(std::atomic<size_t>); }
  std::atomic<size_t>& next_job() { return counters_[workers_.size()]; }
  std::atomic<size_t>& job_of(size_t worker) { return counters_[worker]; }

  void start(size_t worker) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail("open a pipe");
    job_of(worker) = kNoJob;
    const pid_t id = fork();
    if (id < 0) fail("start a process");
    if (id == 0) {
      close(ends[0]);
      work(worker, ends[1]);
    }
    close(ends[1]);
    workers_[worker] = {id, ends[0]};
  }

  [[noreturn]] void work(size_t worker, int pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Ctrl-C reaches the whole group, and must not look like a failed job.
    for (const int signal : Interruption::kSignals) static_cast<void>(std::signal(signal, SIG_IGN));
    static_cast<void>(std::signal(SIGALRM, SIG_DFL));
    while ((job_of(worker) = next_job()++) < count_) {
      Stopwatch watch;
      Verdict verdict;
      if (seconds_ > 0) set_alarm(seconds_);
      try {
        verdict = job_(job_of(worker));
      } catch (const std::exception& error) {
        verdict.message = fmt::format("internal error: {}", error.what());
      }
      if (seconds_ > 0) set_alarm(0);
      verdict.job = job_of(worker);
      verdict.seconds = watch.lap();
      const std::string bytes = verdict.encode();
      for (std::string_view left = bytes; !left.empty();) {
        const ssize_t written = write(pipe, left.data(), left.size());
        if (written < 0) _exit(1);
        left.remove_prefix(written);
      }
    }
    _exit(0);
  }

  static int bury(Worker& worker) {
    int status = 0;
    close(std::exchange(worker.pipe, -1));
    waitpid(std::exchange(worker.id, 0), &status, 0);
    return status;
  }

  void receive(size_t index, const std::function<void(Verdict)>& report) {
    Worker& worker = workers_[index];
    const ssize_t size = read(worker.pipe, buffer_.data(), buffer_.size());
    if (size < 0 && errno != EINTR) fail("read from a process");
    if (size > 0) worker.received.append(buffer_.data(), size);
    std::string_view left = worker.received;
    while (std::optional<Verdict> verdict = Verdict::decode(left)) {
      worker.last_reported = verdict->job;
      worker.watch.lap();
      report(*std::move(verdict));
    }
    worker.received.erase(0, worker.received.size() - left.size());
    if (size != 0) return;

    const int status = bury(worker);
    if (job_of(index) >= count_ || job_of(index) == worker.last_reported) return;
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : SIGABRT;
    report({.message = signal == SIGALRM ? fmt::format("no result within the time limit of {:g} s", seconds_)
                                         : fmt::format("crashed: {}", strsignal(signal)),
            .job = job_of(index),
            .seconds = worker.watch.lap()});
  }

  size_t count_;
  double seconds_;
  const std::function<Verdict(size_t)>& job_;
  std::vector<Worker> workers_;
  std::atomic<size_t>* counters_ = nullptr;
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 16);
};

}  // namespace

std::string Verdict::encode() const {
  const VerdictHeader header{job, success ? 1U : 0U, message.size(), numbers.size(), seconds};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += message;
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double));
  return bytes;
}

std::optional<Verdict> Verdict::decode(std::string_view& bytes) {
  VerdictHeader header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const std::string_view rest = bytes.substr(sizeof header);
  if (header.message_size > rest.size() || header.number_count > (rest.size() - header.message_size) / sizeof(double)) {
    return std::nullopt;
  }
  Verdict verdict{header.success != 0, std::string(rest.substr(0, header.message_size)),
                  std::vector<double>(header.number_count), header.job, header.seconds};
  const size_t size = header.number_count * sizeof(double);
  rest.copy(reinterpret_cast<char*>(verdict.numbers.data()), size, header.message_size);
  bytes = rest.substr(header.message_size + size);
  return verdict;
}

void run_isolated(size_t count, const JobLimits& limits, const std::function<Verdict(size_t)>& job,
                  const std::function<void(Verdict)>& report) {
  Pool(count, limits, job).run(report);
}

}  // namespace assur
