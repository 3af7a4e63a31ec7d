// The runtime: from machine code and a consistent start to rows of results. docs/solvers.md describes the methods.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/kernel.h"

namespace assur {

struct CompiledTangent {
  CompiledKernel kernel;
  Sparsity sparsity;  // the diagonal need not be in it
};

// A model with one choice of states. Runs only read it, so threads can share one if its callbacks allow that.
struct CompiledModel {
  Layout layout;
  CompiledKernel derivative;  // not called without states
  CompiledKernel monitor;     // not called without margins, checks, health, pace or guesses
  CompiledKernel update;
  CompiledKernel output;
  // Called only when a solver needs the kernel, and again in each run and phase that does. The tangent must live as
  // long as the model.
  std::function<const CompiledTangent&()> tangent;
  std::function<CompiledKernel()> residual;
};

// A stretch of a run with one choice of states, and the consistent point where it starts.
struct CompiledPhase {
  std::shared_ptr<const CompiledModel> model;
  Point start;
};

// Auto starts with an explicit method and changes to Bdf while the model is stiff.
enum class Solver : uint8_t { Auto, Bdf, Adams, Erk, Ida, Fixed };

// As --solver spells it: auto, bdf, adams, erk, ida or fixed.
constexpr std::string_view solver_name(Solver solver) {
  constexpr std::string_view kNames[] = {"auto", "bdf", "adams", "erk", "ida", "fixed"};
  return kNames[static_cast<size_t>(solver)];
}

struct Settings {
  double stop_time = 1;     // not before the start
  double interval = 0.002;  // of the output grid; positive
  double tolerance = 1e-6;  // relative; times a state's nominal, it is also the absolute tolerance
  Solver solver = Solver::Auto;
  bool event_rows = true;
  bool steady = false;  // start at rest, at the point of balance nearest to the start
  double step = 0;      // of Solver::Fixed
};

enum class CheckAction : uint8_t { Fail, Warn, Terminate };

// About as many calls as it takes for optimised code to repay its compile time.
inline constexpr uint64_t kEvaluationsOfLongRun = 200'000;

// What a run starts from. Points, checks, margins and relations that it reports belong to the latest phase.
struct Simulation {
  CompiledPhase first_phase;
  std::vector<CheckAction> check_actions;  // one for each of Layout::checks
  // Called where health has run out. The new phase has as many states, checks and outputs as the old one.
  std::function<CompiledPhase(const Point& point)> next_phase;
  // May be empty. Called once, between two steps, when the run has made kEvaluationsOfLongRun evaluations. It may put
  // other functions into the model's kernels, which the run reads anew at each call.
  std::function<void()> long_run;
};

// How a run talks to its caller. Each may be empty, and what one throws passes through simulate().
struct Observer {
  std::function<void(double time, std::span<const double> outputs)> row;  // all finite, in order of time
  // A check whose action is Warn has become violated.
  std::function<void(size_t check, const Point& point)> warning;
  // Called about 20 times a second of wall-clock time, never in a shorter run. Returning false cancels the run.
  std::function<bool(double time)> progress;
};

struct Statistics {
  size_t states = 0;
  uint64_t steps = 0;
  uint64_t rejected_steps = 0;
  uint64_t rhs_evaluations = 0;  // of the derivative or the residual
  uint64_t jacobian_evaluations = 0;
  uint64_t events = 0;
  uint64_t loop_iterations = 0;  // in all kernels
  uint64_t state_changes = 0;    // calls of next_phase
  uint64_t solver_changes = 0;   // by Solver::Auto
  uint64_t rows = 0;
  double longest_step_seconds = 0;  // of Solver::Fixed: processor time, with the step's events and rows
};

struct Outcome {
  enum class Ending : uint8_t { Completed, Terminated, Cancelled };

  Ending ending = Ending::Completed;
  size_t check = 0;  // that ended the run, if Terminated
  Point end;
  Statistics statistics;
};

// A run that cannot go on. The rows before it have been delivered.
class RunFailure : public std::exception {
 public:
  enum class Kind : uint8_t {
    NotFinite,       // one of the kernels is not finite at `point`
    CheckViolated,   // `index` is the check
    Chattering,      // events follow each other without end; `index` is the margin behind most of them
    RelationsCycle,  // the relations of an event have no consistent values; `index` is one that keeps changing
    EventsCycle,     // discrete values, states or time events keep changing at one instant
    SolverStuck,     // the integrator cannot meet the tolerance; `index` is the state with the largest error
    NoSteadyState,   // `imbalances` are the rates that remain at `point`, the largest first
    NoHealthyStates  // new choices of states do not get the run any further
  };

  struct Imbalance {
    size_t state;
    double rate;
  };

  RunFailure(Kind kind, Point point, size_t index, std::string message)
      : kind(kind), point(std::move(point)), index(index), message_(std::move(message)) {}

  // A clause such as "the solver cannot meet the tolerance at time 1.5", with no name from the model in it.
  const char* what() const noexcept override { return message_.c_str(); }

  Kind kind;
  Point point;
  size_t index;
  std::vector<Imbalance> imbalances;

 private:
  std::string message_;
};

// Runs from the time of the first phase's start. Throws RunFailure.
Outcome simulate(const Simulation& simulation, const Settings& settings, const Observer& observer);

}  // namespace assur
