// A model taken through the front end and the symbolic passes, as the command line asks.
#include "cli/reduced_model.h"

#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <cmath>

#include "cli/tables/inputs.h"
#include "runtime/kinsol.h"

namespace assur {

ReducedModel::ReducedModel(Sources& sources, const Options& options)
    : ReducedModel(sources, options, Selection::of_globs(options.variables)) {}

ReducedModel::ReducedModel(Sources& sources, const Options& options, Selection selection, const ModelEdit& edit)
    : sources_(sources), options_(options) {
  Stopwatch watch;
  ModelRequest request = options.request;
  if (!selection.is_default()) {
    request.lists_constant = [&](std::string_view name) {
      selection.note_parameter(name);
      return selection.includes(name) || (options.request.lists_constant && options.request.lists_constant(name));
    };
  }
  flat_ = flatten(sources, request, times_);
  std::optional<InputFeed> feed;
  if (options.inputs) {
    feed.emplace(*options.inputs, options.interpolation, flat_);
    if (!flat_.experiment.stop_time && feed->last_time() > start_time()) flat_.experiment.stop_time = feed->last_time();
  }
  settings_ = choose_settings(options);
  if (feed) feed->warn_of_holding(flat_, start_time(), settings_.stop_time);
  outputs_ = selection.apply(flat_);
  if (edit) edit(flat_, outputs_);
  reduction_.emplace(
      sources, flat_,
      ReductionOptions{
          .loops = options.loops, .outputs = outputs_, .start_time = start_time(), .solver = solve_with_kinsol});
  if (feed) feed->require_smoothness(flat_, program());
  for (const auto& [pass, seconds] : reduction_->times().entries) {
    times_.add(pass, seconds);
    if (pass == "initialise") initialise_seconds_ = seconds;
  }
  compile_seconds_ = watch.lap() - initialise_seconds_;
}

std::vector<Variable> ReducedModel::output_variables() const {
  tsl::robin_map<std::string_view, const Variable*> variable_of;
  for (const Variable& variable : flat_.variables) variable_of[variable.name] = &variable;
  std::vector<Variable> variables;
  for (const std::string& name : program().output_names) {
    const auto found = variable_of.find(name);
    variables.push_back(found == variable_of.end() ? Variable{name} : *found->second);
  }
  return variables;
}

void ReducedModel::limit_result(double numbers) const {
  const double rows = (settings_.stop_time - start_time()) / settings_.interval;
  const size_t columns = program().output_names.size() + 1;
  if (rows * static_cast<double>(columns) <= numbers) return;
  throw Error({},
              fmt::format("the result would have {:.3g} rows of {} numbers, which passes the limit of {:g} in all",
                          rows, columns, numbers),
              {{{}, "a longer --interval gives fewer rows, and --vars picks fewer columns"}});
}

std::vector<Diagnostic> ReducedModel::warnings() const {
  std::vector<Diagnostic> all = flat_.warnings;
  all.insert(all.end(), reduction_->warnings().begin(), reduction_->warnings().end());
  return all;
}

Settings ReducedModel::choose_settings(const Options& options) const {
  constexpr double kDefaultIntervals = 500;
  constexpr double kMostRows = 1e10;
  const Experiment& experiment = flat_.experiment;
  Settings settings{.solver = options.solver, .event_rows = !options.no_event_rows, .steady = options.steady};
  settings.stop_time = options.stop_time.value_or(experiment.stop_time.value_or(start_time() + 1));
  settings.step = options.step.value_or(0);
  const double length = settings.stop_time - start_time();
  settings.interval =
      options.interval.value_or(experiment.interval.value_or(length > 0 ? length / kDefaultIntervals : 1));
  if (!options.interval && length > 0 && settings.interval > 0) {
    settings.interval /= std::max(1.0, std::ceil(options.fewest_intervals * settings.interval / length - 1e-9));
  }
  settings.tolerance = options.tolerance.value_or(experiment.tolerance.value_or(settings.tolerance));

  // The fault lies with an option if one was given, and otherwise with the annotation.
  const auto require = [&](bool holds, bool from_option, const std::string& message) {
    if (holds) return;
    if (from_option) throw UsageError(message);
    throw Error(flat_.location, message + ", in the experiment annotation");
  };
  require(length >= 0 && std::isfinite(length), options.stop_time.has_value(),
          fmt::format("the stop time {} is not at or after the start time {}", settings.stop_time, start_time()));
  require(settings.interval > 0, false, fmt::format("the interval {} is not positive", settings.interval));
  require(length / settings.interval <= kMostRows, options.interval || options.stop_time,
          fmt::format("an interval of {} up to time {} gives {:.1e} rows, which is too many", settings.interval,
                      settings.stop_time, length / settings.interval));
  require(settings.tolerance > 0 && settings.tolerance < 1, false,
          fmt::format("the tolerance {} is not between 0 and 1", settings.tolerance));
  return settings;
}

void require_few_states(const ReducedModel& model) {
  constexpr size_t kMostStates = 2000;
  const size_t states = model.program().layout.states();
  if (states <= kMostStates) return;
  throw Error(model.flat().location, fmt::format("{} has {} states, and a linear form may have at most {}",
                                                 model.flat().name, states, kMostStates));
}

}  // namespace assur
