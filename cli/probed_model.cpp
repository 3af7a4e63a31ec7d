// A model with probes in it, and its exact sensitivities at one point of a run.
#include "cli/probed_model.h"

#include <fmt/format.h>

#include <cmath>

#include "cli/simulator.h"
#include "core/derivative.h"

namespace assur {
namespace {

std::vector<Coordinate> pair_states(const Graph& graph, const Kernel& derivative) {
  const size_t n = derivative.results.size();
  std::vector<Coordinate> coordinates;
  std::vector<bool> paired(n);
  for (size_t position = 0; position < n; ++position) {
    const Expr rate = derivative.results[position];
    if (graph.op(rate) != Op::State) continue;
    const size_t velocity = graph.payload(rate);
    if (velocity == position || paired[position] || paired[velocity]) continue;
    paired[position] = paired[velocity] = true;
    coordinates.push_back({position, velocity});
  }
  return coordinates;
}

// The values, and then their derivatives along the seeds: one for each state, then one for each probe.
Kernel with_tangents(Graph& graph, std::vector<Expr> values, size_t states, std::span<const Expr> probes) {
  ExprMap<size_t> seed_of;
  for (size_t i = 0; i < states; ++i) seed_of[graph.leaf(Op::State, i)] = i;
  for (size_t i = 0; i < probes.size(); ++i) {
    if (graph.op(probes[i]) != Op::Memory) throw std::logic_error("a probe did not reach the kernels");
    seed_of[probes[i]] = states + i;
  }
  Differentiator along_seeds(graph, [&](Expr leaf) {
    const auto found = seed_of.find(leaf);
    return found == seed_of.end() ? Graph::kZero : graph.leaf(Op::Seed, found->second);
  });
  for (size_t i = 0, count = values.size(); i < count; ++i) values.push_back(along_seeds(values[i]));
  return {std::move(values)};
}

Options until_the_point(Options options) {
  if (options.at) options.stop_time = options.at;
  return options;
}

}  // namespace

Expr Probes::add(FlatModel& model, const Origin& origin) {
  variables_.push_back(model.variables.add({.name = fmt::format("probe {}", variables_.size() + 1),
                                            .variability = Variability::Discrete,
                                            .fixed = true,
                                            .generated = true,
                                            .owner = InstanceId(0),
                                            .location = origin.location}));
  const Expr probe = model.graph.variable(variables_.back());
  model.equations.push_back(
      {probe, model.graph.make(Op::Pre, probe), {origin.location, InstanceId(0)}, EquationKind::Assignment});
  return probe;
}

ProbedModel::ProbedModel(Sources& sources, const Options& options, const ProbeEdit& edit)
    : options_(options),
      model_(sources, until_the_point(options), Selection::of_globs(options.variables),
             [&](FlatModel& model, std::vector<VarId>& outputs) {
               edit(model, outputs, probes_);
               outputs.insert(outputs.end(), probes_.variables().begin(), probes_.variables().end());
             }) {}

Sensitivities ProbedModel::differentiate() {
  const size_t n = model_.program().layout.states();
  require_few_states(model_);
  // Even a run of no length settles the events at the start.
  Simulator simulator(model_);
  Settings settings = model_.settings();
  settings.stop_time = options_.at.value_or(model_.start_time());
  RunResult run = simulator.run(settings, {});
  if (run.termination) {
    run.termination->message =
        fmt::format("the run ends before time {}: {}", settings.stop_time, run.termination->message);
    run.termination->severity = Severity::Error;
    throw Error(std::vector{*run.termination});
  }
  const Program& program = simulator.program();
  Graph& graph = model_.flat().graph;
  Sensitivities found{.point = std::move(run.outcome.end),
                      .states = program.state_names,
                      .outputs = program.output_names,
                      .nominal = program.layout.nominal,
                      .coordinates = pair_states(graph, program.derivative)};
  const size_t probes = probes_.variables().size();
  found.outputs.resize(found.outputs.size() - probes);
  std::vector<Expr> values = program.derivative.results;
  values.insert(values.end(), program.output.results.begin(), program.output.results.end() - probes);
  const Kernel kernel = with_tangents(graph, values, n, std::span(program.output.results).last(probes));
  const CompiledKernel code = simulator.jit().compile(graph, {"sensitivity", &kernel, Effort::Quick});

  std::vector<double> seeds(n + probes);
  std::vector<double> results(kernel.results.size());
  std::vector<double> work(code.work_size);
  const auto evaluate = [&] {
    code.function(found.point.time, found.point.states.data(), seeds.data(), found.point.memory.data(), results.data(),
                  work.data());
  };
  evaluate();
  found.rates.assign(results.begin(), results.begin() + n);
  found.output_values.assign(results.begin() + n, results.begin() + values.size());
  found.of_rates.resize(n);
  found.of_outputs.resize(found.outputs.size());
  for (double& seed : seeds) {
    seed = 1;
    evaluate();
    seed = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const double slope = results[values.size() + i];
      if (!std::isfinite(slope)) {
        throw Error(model_.flat().location,
                    fmt::format("{} has no finite slope at time {}, so the model has no linear form there",
                                i < n ? "der(" + found.states[i] + ")" : found.outputs[i - n], found.point.time));
      }
      (i < n ? found.of_rates[i] : found.of_outputs[i - n]).push_back(slope + 0.0);
    }
  }
  return found;
}

}  // namespace assur
