// The symbolic stage: from flat equations to a program and the consistent point that it starts from.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/flat_model.h"
#include "core/nonlinear.h"
#include "core/program.h"
#include "core/stopwatch.h"
#include "symbolic/report.h"

namespace assur {

struct Portable;

enum class LoopMode : uint8_t { Analytic, Numeric };

struct ReductionOptions {
  LoopMode loops = LoopMode::Analytic;
  std::vector<VarId> outputs;  // none means the first states
  double start_time = 0;
  NonlinearSolver solver;  // for initialisation
};

// A stretch of a run with one choice of states. Phases with the same choice share their program.
struct Phase {
  std::shared_ptr<const Program> program;
  Point start;
};

// Adds to the model's graph and variables; the model and the sources must outlive it. Faults are thrown as Error.
class Reduction {
 public:
  Reduction(const Sources& sources, FlatModel& model, ReductionOptions options);
  ~Reduction();
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;

  const Phase& first_phase() const;
  // The first phase of another run, as these values of run-time parameters give it. Others keep their last values.
  // Nothing, if the new geometry is special in another way, so that the model must be reduced afresh.
  std::optional<Phase> restart(std::span<const std::pair<VarId, double>> slots);
  // Chooses states anew where the health of `program` has run out.
  Phase next_phase(const Program& program, const Point& point);

  // With every choice of states that has been met. `slots` are as for `restart`.
  Portable portable(std::span<const VarId> slots);

  // Why one of the program's kernels is not finite at `point`, if that is so.
  std::optional<Diagnostic> explain_failure(const Program& program, const Point& point) const;
  // The message of FlatModel::checks[check], which is violated at `point`.
  Diagnostic explain_check(const Program& program, const Point& point, size_t check) const;
  // Where the relation behind a margin, or behind a held relation, was written.
  Origin origin_of_margin(const Program& program, size_t margin) const;
  Origin origin_of_relation(const Program& program, size_t relation) const;

  Report report() const;
  // The first phase's blocks in their order of solution, as text.
  std::string sorted_equations() const;
  SortedSystem sorted_system() const;
  const std::vector<Diagnostic>& warnings() const;
  // The entry "initialise" belongs to the simulation's time, the others to the compiler's.
  const PassTimes& times() const;

 private:
  struct Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace assur
