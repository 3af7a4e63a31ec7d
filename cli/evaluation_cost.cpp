// A call is too short to time by itself. So this records an even sample of the calls that a run makes, each with the
// guesses that it really started from, and times their replay.
#include "cli/evaluation_cost.h"

#include <algorithm>

namespace assur {
namespace {

struct Call {
  KernelFunction function = nullptr;
  Point point;
};

class Recorder {
 public:
  Recorder() { active = this; }
  ~Recorder() { active = nullptr; }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  CompiledModel instrument(const CompiledModel& code) {
    code_ = &code;
    work_size_ = std::max(work_size_, code.derivative.work_size);
    CompiledModel recorded = code;
    recorded.derivative.function = record;
    return recorded;
  }

  double replay() const {
    constexpr size_t kFewestRounds = 5;
    constexpr double kLeastSeconds = 0.02;
    if (calls_.empty()) return 0;
    std::vector<double> results(calls_.front().point.states.size());
    std::vector<double> work(work_size_);
    std::vector<double> rounds;
    std::vector<Call> calls;
    for (double total = 0; rounds.size() < kFewestRounds || total < kLeastSeconds; total += rounds.back()) {
      calls = calls_;
      Stopwatch watch;
      for (auto& [function, point] : calls) {
        function(point.time, point.states.data(), nullptr, point.memory.data(), results.data(), work.data());
      }
      rounds.push_back(watch.lap());
    }
    std::ranges::sort(rounds);
    return rounds[rounds.size() / 2] / static_cast<double>(calls.size());
  }

 private:
  static void record(double time, const double* states, const double* seeds, double* memory, double* results,
                     double* work) {
    active->sample(time, states, memory);
    active->code_->derivative.function(time, states, seeds, memory, results, work);
  }

  void sample(double time, const double* states, const double* memory) {
    if (seen_++ % stride_ != 0) return;
    const Layout& layout = code_->layout;
    calls_.push_back({code_->derivative.function,
                      {time, {states, states + layout.states()}, {memory, memory + layout.memory_size}}});
    constexpr size_t kCachedDoubles = 32'768;
    if (calls_.size() < std::clamp<size_t>(kCachedDoubles / (layout.states() + layout.memory_size), 16, 1024)) return;
    // Every other call goes. An odd stride cannot fall in step with the stages of an explicit method for long.
    for (size_t i = 1; 2 * i < calls_.size(); ++i) calls_[i] = std::move(calls_[2 * i]);
    calls_.resize((calls_.size() + 1) / 2);
    stride_ = 2 * stride_ + 1;
  }

  static inline thread_local Recorder* active = nullptr;  // a kernel has no argument to carry it

  const CompiledModel* code_ = nullptr;
  size_t work_size_ = 1;
  size_t seen_ = 0;
  size_t stride_ = 1;
  std::vector<Call> calls_;
};

}  // namespace

double seconds_per_evaluation(Simulator& simulator, Settings settings) {
  if (settings.solver == Solver::Ida) settings.solver = Solver::Bdf;  // the same steps, on the right-hand side
  Recorder recorder;
  simulator.run(settings, {.instrument = [&](const CompiledModel& code) { return recorder.instrument(code); }});
  return recorder.replay();
}

}  // namespace assur
