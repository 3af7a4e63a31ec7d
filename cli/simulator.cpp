// A reduced model as machine code, and its runs.
#include "cli/simulator.h"

#include <fmt/format.h>

#include "symbolic/jacobian.h"

namespace assur {
namespace {

CheckAction action_of(const Check& check) {
  if (check.action == Check::Action::Terminate) return CheckAction::Terminate;
  return check.action == Check::Action::Warn ? CheckAction::Warn : CheckAction::Fail;
}

// The runtime sizes its buffers by the layout alone.
void require_layout_fits(const Program& program) {
  const Layout& layout = program.layout;
  const size_t monitored = layout.margins + layout.checks + 2;
  const size_t updated = layout.relations.count + layout.discrete.count + layout.states() + layout.checks + 1;
  if (program.derivative.results.size() != layout.states() || program.monitor.results.size() != monitored ||
      program.update.results.size() != updated || program.output.results.size() != layout.outputs) {
    throw std::logic_error("a kernel's results do not match the layout");
  }
}

}  // namespace

std::vector<KernelRequest> kernels_of(const Program& program, const ReducedModel& model) {
  // Optimising an operation takes about as long as it saves in this many calls.
  constexpr double kCallsThatRepay = 10'000;
  const double rows = (model.settings().stop_time - model.start_time()) / model.settings().interval;
  return {{"derivative", &program.derivative, Effort::Optimised},
          {"monitor", &program.monitor, Effort::Optimised},
          {"update", &program.update, Effort::Quick},
          {"output", &program.output, rows < kCallsThatRepay ? Effort::Quick : Effort::Optimised}};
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
  if (compiled.code) return;
  require_layout_fits(*program);
  Stopwatch watch;
  const std::vector<CompiledKernel> kernels = jit_->compile(model_.flat().graph, kernels_of(*program, model_));
  compiled.program = program;
  compiled.code = std::make_shared<CompiledModel>(CompiledModel{
      .layout = program->layout,
      .derivative = kernels[0],
      .monitor = kernels[1],
      .update = kernels[2],
      .output = kernels[3],
      .tangent = [this, &compiled]() -> const CompiledTangent& { return tangent_of(compiled); },
      .residual = [this, &compiled] { return residual_of(compiled); },
  });
  charge("generate code", watch);
}

const CompiledTangent& Simulator::tangent_of(Compiled& compiled) {
  if (!compiled.tangent) {
    Stopwatch watch;
    Graph& graph = model_.flat().graph;
    const Kernel kernel = tangent_kernel(graph, *compiled.program);
    Sparsity sparsity = find_sparsity(graph, kernel);
    charge("differentiate for the Jacobian", watch);
    compiled.tangent = {jit_->compile(graph, {"tangent", &kernel, Effort::Quick}), std::move(sparsity)};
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

RunResult Simulator::run(const Settings& settings, const RunListener& listener) {
  Reduction& reduction = model_.reduction();
  const double compiled_before = compile_seconds_;
  Stopwatch watch;
  const auto enter = [&](const Phase& phase) -> CompiledPhase {
    select(phase.program);
    return {listener.instrument ? std::make_shared<CompiledModel>(listener.instrument(code())) : current_->code,
            phase.start};
  };
  Simulation simulation{.first_phase = enter(reduction.first_phase())};
  for (const Check& check : model_.flat().checks) simulation.check_actions.push_back(action_of(check));
  simulation.next_phase = [&](const Point& point) {
    Stopwatch choosing;
    const Phase phase = reduction.next_phase(program(), point);
    if (!programs_.contains(phase.program.get())) charge("reduce for other states", choosing);
    return enter(phase);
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
  if (auto cause = reduction.explain_failure(program(), failure.point)) return *std::move(cause);
  if (failure.kind != Kind::SolverStuck || failure.index >= program().state_names.size()) {
    return {flat.location, failure.what()};
  }
  const std::string& name = program().state_names[failure.index];
  const std::string message = fmt::format("{}; the largest error is in {}, which has reached {:.6g}", failure.what(),
                                          name, failure.point.states.at(failure.index));
  const auto state = std::ranges::find(flat.variables, name, &Variable::name);
  if (state == flat.variables.end() || !state->location) return {flat.location, message};
  return blame(model_.sources(), flat.instances, {state->location, state->owner}, message);
}

}  // namespace assur
