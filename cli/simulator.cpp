// A reduced model as machine code, and its runs.
#include "cli/simulator.h"

#include <fmt/format.h>

#include "runtime/kernels.h"
#include "symbolic/jacobian.h"

namespace assur {
namespace {

// The runtime sizes its buffers by the layout alone.
void require_layout_fits(const Program& program) {
  const Layout& layout = program.layout;
  const size_t monitored = monitor_size(layout);
  const size_t updated = layout.relations.count + layout.discrete.count + layout.states() + layout.checks + 1;
  if (program.derivative.results.size() != layout.states() || program.monitor.results.size() != monitored ||
      program.update.results.size() != updated || program.output.results.size() != layout.outputs) {
    throw std::logic_error("a kernel's results do not match the layout");
  }
}

}  // namespace

CheckAction action_of(const Check& check) {
  if (check.action == Check::Action::Terminate) return CheckAction::Terminate;
  return check.action == Check::Action::Warn ? CheckAction::Warn : CheckAction::Fail;
}

std::vector<KernelRequest> kernels_of(const Program& program, const ReducedModel& model) {
  const bool always = model.options().always_optimise;
  const double rows = (model.settings().stop_time - model.start_time()) / model.settings().interval;
  return {{"derivative", &program.derivative, always ? Effort::Optimised : Effort::OptimisedIfSmall},
          {"monitor", &program.monitor, always ? Effort::Optimised : Effort::Quick},
          {"output", &program.output, always || rows >= kEvaluationsOfLongRun ? Effort::Optimised : Effort::Quick},
          {"update", &program.update, Effort::Quick}};
}

Simulator::Simulator(ReducedModel& model) : model_(model) {
  Stopwatch watch;
  jit_.emplace();
  charge("generate code", watch);
  select(model.reduction().first_phase().program);
}

void Simulator::charge(std::string_view pass, Stopwatch& watch) {
  const double seconds = watch.lap();
  model_.times().add(pass, seconds);
  compile_seconds_ += seconds;
}

void Simulator::select(const std::shared_ptr<const Program>& program) {
  Compiled& compiled = programs_[program.get()];
  current_ = &compiled;
  if (!compiled.code) {
    require_layout_fits(*program);
    compiled.program = program;
    compiled.code = std::make_shared<CompiledModel>(CompiledModel{
        .layout = program->layout,
        .tangent = [this, &compiled]() -> const CompiledTangent& { return tangent_of(compiled); },
        .residual = [this, &compiled] { return residual_of(compiled); },
    });
  }
  generate(compiled);
}

// Compiles the kernels that are missing or, in a long run, not yet optimised.
void Simulator::generate(Compiled& compiled) {
  Stopwatch watch;
  CompiledModel& code = *compiled.code;
  const std::array kernels{&code.derivative, &code.monitor, &code.output, &code.update};
  std::vector<KernelRequest> requests = kernels_of(*compiled.program, model_);
  std::vector<CompiledKernel*> places;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const bool hot = long_run_ && (kernels[i] == &code.derivative || kernels[i] == &code.monitor);
    if (hot) requests[i].effort = Effort::Optimised;
    if (kernels[i]->function != nullptr && (!hot || optimised_.contains(kernels[i]))) continue;
    requests[places.size()] = requests[i];
    places.push_back(kernels[i]);
  }
  if (places.empty()) return;
  const auto generated = jit_->compile(model_.flat().graph, std::span(requests).first(places.size()));
  for (size_t i = 0; i < places.size(); ++i) {
    *places[i] = generated[i];
    if (generated[i].effort == Effort::Optimised) optimised_.insert(places[i]);
  }
  charge("generate code", watch);
}

const CompiledTangent& Simulator::tangent_of(Compiled& compiled) {
  if (!compiled.tangent) {
    Stopwatch watch;
    Graph& graph = model_.flat().graph;
    const Kernel kernel = tangent_kernel(graph, *compiled.program);
    Sparsity sparsity = find_sparsity(graph, kernel);
    charge("differentiate for the Jacobian", watch);
    compiled.tangent = {jit_->compile(graph, {"tangent", &kernel,
                                              model_.options().always_optimise ? Effort::Optimised : Effort::Quick}),
                        std::move(sparsity)};
    charge("generate code for the Jacobian", watch);
  }
  return *compiled.tangent;
}

CompiledKernel Simulator::residual_of(Compiled& compiled) {
  if (!compiled.residual) {
    Stopwatch watch;
    Graph& graph = model_.flat().graph;
    const Kernel kernel = residual_kernel(graph, *compiled.program);
    compiled.residual = jit_->compile(graph, {"residual", &kernel, Effort::Optimised});
    charge("generate code for the residual", watch);
  }
  return *compiled.residual;
}

Measurements Simulator::measurements() const {
  return {.compile_seconds = model_.compile_seconds() + compile_seconds_,
          .simulate_seconds = model_.initialise_seconds(),
          .counts = {.states = model_.program().layout.states()},
          .passes = model_.times()};
}

RunResult Simulator::run(const Settings& settings, const RunListener& listener, const Phase* start) {
  Reduction& reduction = model_.reduction();
  const double compiled_before = compile_seconds_;
  Stopwatch watch;
  const auto enter = [&](const Phase& phase) -> CompiledPhase {
    select(phase.program);
    return {listener.instrument ? std::make_shared<CompiledModel>(listener.instrument(code())) : current_->code,
            phase.start};
  };
  Simulation simulation{.first_phase = enter(start != nullptr ? *start : reduction.first_phase())};
  for (const Check& check : model_.flat().checks) simulation.check_actions.push_back(action_of(check));
  simulation.next_phase = [&](const Point& point) {
    Stopwatch choosing;
    const Phase phase = reduction.next_phase(program(), point);
    if (!programs_.contains(phase.program.get())) charge("reduce for other states", choosing);
    return enter(phase);
  };
  simulation.long_run = [&] {
    long_run_ = true;
    generate(*current_);
  };
  Observer observer{.row = listener.row, .progress = listener.progress};
  if (listener.warning) {
    observer.warning = [&](size_t check, const Point& point) {
      listener.warning(reduction.explain_check(program(), point, check));
    };
  }

  RunResult result;
  try {
    result.outcome = simulate(simulation, settings, observer);
  } catch (const RunFailure& failure) {
    throw Error(std::vector{explain(failure)});
  }
  const double seconds = watch.lap() - (compile_seconds_ - compiled_before);
  result.measurements = measurements();
  result.measurements.simulate_seconds += seconds;
  result.measurements.passes.add("integrate", seconds);
  result.measurements.counts = result.outcome.statistics;
  if (result.outcome.ending == Outcome::Ending::Terminated) {
    result.termination = reduction.explain_check(program(), result.outcome.end, result.outcome.check);
  }
  return result;
}

Diagnostic Simulator::explain(const RunFailure& failure) const {
  using Kind = RunFailure::Kind;
  const Reduction& reduction = model_.reduction();
  const FlatModel& flat = model_.flat();
  if (failure.kind == Kind::CheckViolated) return reduction.explain_check(program(), failure.point, failure.index);
  if (failure.kind == Kind::Chattering || failure.kind == Kind::RelationsCycle) {
    const Origin origin = failure.kind == Kind::Chattering ? reduction.origin_of_margin(program(), failure.index)
                                                           : reduction.origin_of_relation(program(), failure.index);
    return blame(model_.sources(), flat.instances, origin,
                 fmt::format("{}: a condition here keeps switching", failure.what()));
  }
  if (failure.kind == Kind::NoSteadyState) {
    std::vector<std::string> rates;
    rates.reserve(failure.imbalances.size());
    for (const auto& [state, rate] : failure.imbalances) {
      rates.push_back(fmt::format("der({}) stays at {:.3g}", program().state_names.at(state), rate));
    }
    if (rates.empty()) return {flat.location, failure.what()};
    const auto& [worst, rate] = failure.imbalances.front();
    return blame_state(worst, fmt::format("{}: {}", failure.what(), list_in_words(rates)));
  }
  if (auto cause = reduction.explain_failure(program(), failure.point)) return *std::move(cause);
  if (failure.kind != Kind::SolverStuck || failure.index >= program().state_names.size()) {
    return {flat.location, failure.what()};
  }
  return blame_state(failure.index,
                     fmt::format("{}; the largest error is in {}, which has reached {:.6g}", failure.what(),
                                 program().state_names[failure.index], failure.point.states.at(failure.index)));
}

Diagnostic Simulator::blame_state(size_t state, std::string message) const {
  const FlatModel& flat = model_.flat();
  const auto found = std::ranges::find(flat.variables, program().state_names[state], &Variable::name);
  if (found == flat.variables.end() || !found->location) return {flat.location, std::move(message)};
  return blame(model_.sources(), flat.instances, {found->location, found->owner}, std::move(message));
}

}  // namespace assur
