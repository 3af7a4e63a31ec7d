// A whole run, with its settings checked first.
#include "runtime/simulate.h"

#include <fmt/core.h>

#include "core/diagnostic.h"
#include "runtime/run.h"
#include "runtime/steady_state.h"
#include "runtime/time_span.h"

namespace assur {
namespace {

void validate(double start_time, const Settings& settings) {
  if (!std::isfinite(settings.stop_time - start_time) || settings.stop_time < start_time) {
    throw Error({}, fmt::format("cannot simulate from time {} to time {}", start_time, settings.stop_time));
  }
  const TimeSpan span{start_time, settings.stop_time};
  const double finest = span.resolution(std::max(std::abs(span.start), std::abs(span.stop)));
  if (span.length() > 0 && !(settings.interval > finest)) {
    throw Error({}, fmt::format("the output interval is {}, but must be more than {:.2g}", settings.interval, finest));
  }
  if (settings.solver == Solver::Fixed && !(settings.step > finest && std::isfinite(settings.step))) {
    throw Error({}, fmt::format("the fixed step is {}, but must be more than {:.2g}", settings.step, finest));
  }
  if (!(settings.tolerance > 0) || !std::isfinite(settings.tolerance)) {
    throw Error({}, fmt::format("the tolerance is {}, but must be a positive number", settings.tolerance));
  }
}

}  // namespace

Outcome simulate(const Simulation& simulation, const Settings& settings, const Observer& observer) {
  validate(simulation.first_phase.start.time, settings);
  Simulation started = simulation;
  if (settings.steady) {
    if (simulation.first_phase.model->layout.delayed.count > 0) {
      throw Error({}, "a start from a steady state is not supported for a model with delay");
    }
    started.first_phase = find_steady_state(simulation);
  }
  Run run(started, settings, observer);
  run.advance_to(settings.stop_time);
  return run.finish();
}

}  // namespace assur
