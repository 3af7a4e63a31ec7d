// A reduced model as machine code, and its runs, with what the runtime reports put in the model's own terms.
#pragma once

#include <map>
#include <set>

#include "cli/reduced_model.h"
#include "codegen/jit.h"

namespace assur {

// What --stats writes.
struct Measurements {
  double compile_seconds = 0;
  double simulate_seconds = 0;
  Statistics counts;
  PassTimes passes;
};

// Each may be empty.
struct RunListener {
  std::function<void(double time, std::span<const double> outputs)> row;
  std::function<void(const Diagnostic&)> warning;
  std::function<bool(double time)> progress;                      // false cancels the run
  std::function<CompiledModel(const CompiledModel&)> instrument;  // gives what to run in place of a phase's code
};

struct RunResult {
  Outcome outcome;
  std::optional<Diagnostic> termination;  // the message of the terminate that ended the run
  Measurements measurements;
};

CheckAction action_of(const Check& check);

// The kernels that every run needs.
std::vector<KernelRequest> kernels_of(const Program& program, const ReducedModel& model);

class Simulator {
 public:
  // Compiles the first phase. Other phases, the tangent and the residual are compiled when a run first asks.
  explicit Simulator(ReducedModel& model);

  // From the model's first phase, unless another start is given. Throws Error.
  RunResult run(const Settings& settings, const RunListener& listener, const Phase* start = nullptr);

  // Of everything so far, without a run's share.
  Measurements measurements() const;
  Jit& jit() { return *jit_; }
  // Of the phase in which the latest run is, or ended.
  const Program& program() const { return *current_->program; }
  const CompiledModel& code() const { return *current_->code; }

 private:
  struct Compiled {
    std::shared_ptr<const Program> program;
    std::shared_ptr<CompiledModel> code;
    std::optional<CompiledTangent> tangent;
    std::optional<CompiledKernel> residual;
  };

  void select(const std::shared_ptr<const Program>& program);
  void generate(Compiled& compiled);
  const CompiledTangent& tangent_of(Compiled& compiled);
  CompiledKernel residual_of(Compiled& compiled);
  void charge(std::string_view pass, Stopwatch& watch);
  Diagnostic explain(const RunFailure& failure) const;
  Diagnostic blame_state(size_t state, std::string message) const;

  ReducedModel& model_;
  std::optional<Jit> jit_;
  std::map<const Program*, Compiled> programs_;
  Compiled* current_ = nullptr;
  std::set<const CompiledKernel*> optimised_;
  bool long_run_ = false;
  double compile_seconds_ = 0;
};

}  // namespace assur
