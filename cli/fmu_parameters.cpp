// The rule is applied by trial: the compiler itself says what a set of run-time parameters does to a model.
#include "cli/fmu_parameters.h"

#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "cli/reduced_model.h"

namespace assur {
namespace {

using Names = std::vector<std::string>;

// Adds as many candidates to `kept` as `accepts` allows, by halving the groups that it does not.
void admit(Names& kept, std::span<const std::string> candidates, const std::function<bool(const Names&)>& accepts) {
  if (candidates.empty()) return;
  Names trial = kept;
  trial.insert(trial.end(), candidates.begin(), candidates.end());
  try {
    if (accepts(trial)) {
      kept = std::move(trial);
      return;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal
  }
  if (candidates.size() == 1) return;
  admit(kept, candidates.first(candidates.size() / 2), accepts);
  admit(kept, candidates.subspan(candidates.size() / 2), accepts);
}

std::string structure_of(const Report& report) {
  std::string text = fmt::format("{} states;", report.states.size());
  for (const LoopReport& loop : report.loops) {
    text += fmt::format("{} {} {};", loop.kind, loop.closed_form, loop.redundant_constraints);
  }
  return text;
}

// A change that is small, and unlike that of any other parameter.
double nudge(double value, size_t number) {
  return (value == 0 ? 1e-4 : 1e-3 * value) * (1 + std::fmod(std::numbers::phi * static_cast<double>(number), 1));
}

// Whether the same code serves a value a little above or below the slot's own.
bool may_move(ReducedModel& model, VarId slot) {
  const double value = model.flat().graph.value(model.flat().variables[slot].start);
  const auto serves = [&](double other) {
    try {
      const std::optional<Phase> phase = model.reduction().restart(std::array{std::pair(slot, other)});
      return phase && phase->program.get() == &model.program();
    } catch (const Error&) {
      return false;
    }
  };
  const double change = nudge(value, 0);
  const bool moves = serves(value + change) || serves(value - change);
  return serves(value) && moves;
}

class Chooser {
 public:
  Chooser(Sources& sources, const Options& options) : sources_(sources), options_(options) {}

  Names choose() {
    Names named;
    Names others;
    for (const std::string& name : find_candidates()) (is_named(name) ? named : others).push_back(name);
    for (const std::string& glob : options_.tunable) {
      if (std::ranges::any_of(named, [&](const std::string& name) { return matches_glob(glob, name); })) continue;
      throw Error({}, fmt::format("--tunable: '{}' matches no Real parameter that can change without changing the "
                                  "model's structure",
                                  glob));
    }
    const Report report = reduce(named).reduction().report();
    const auto is_alike = [&](const ReducedModel& model) {
      return structure_of(model.reduction().report()) == structure_of(report);
    };
    Names kept = named;
    admit(kept, others, [&](const Names& trial) { return is_alike(reduce(trial)); });
    Names movable = without_special_values(kept);
    if (!report.loops.empty()) {
      admit(movable, std::exchange(movable, {}), [&](const Names& trial) { return is_alike(reduce_nudged(trial)); });
    }
    for (const std::string& name : named) {
      if (std::ranges::count(movable, name) > 0) continue;
      throw Error({}, fmt::format("--tunable: the model's solution holds for the present value of {} only", name));
    }
    return movable;
  }

 private:
  bool is_named(std::string_view name) const {
    return std::ranges::any_of(options_.tunable, [&](const std::string& glob) { return matches_glob(glob, name); });
  }

  ReducedModel& reduce(const Names& slots) {
    Options options = options_;
    options.request.slots = slots;
    return model_.emplace(sources_, options);
  }

  ReducedModel& reduce_nudged(const Names& names) {
    Options options = options_;
    for (const std::string& name : names) {
      const double value = values_.at(name);
      options.request.settings.push_back(
          fmt::format("{}={}", name, value + nudge(value, options.request.settings.size())));
    }
    return model_.emplace(sources_, options);
  }

  FlatModel flatten_with(const Names& slots, const std::function<bool(std::string_view)>& lists_constant = {}) {
    ModelRequest request = options_.request;
    request.slots = slots;
    request.lists_constant = lists_constant;
    PassTimes times;
    return flatten(sources_, request, times);
  }

  // Those that the front end can keep until run time.
  Names find_candidates() {
    const FlatModel listing =
        flatten_with({}, [&](std::string_view name) { return std::ranges::count(name, '.') <= 1 || is_named(name); });
    Names listed;
    for (const Variable& variable : listing.variables) {
      const bool top_level = variable.owner == InstanceId(0) && !variable.is_protected;
      if (variable.variability == Variability::Constant && variable.type == Type::Real && !variable.generated &&
          (top_level || is_named(variable.name))) {
        listed.push_back(variable.name);
      }
    }
    Names kept;
    admit(kept, listed, [&](const Names& trial) {
      flatten_with(trial);
      return true;
    });
    const FlatModel flat = flatten_with(kept);
    Names independent;
    for (const VarId slot : find_slots(flat, kept)) {
      independent.push_back(flat.variables[slot].name);
      values_[independent.back()] = flat.graph.value(flat.variables[slot].start);
    }
    return independent;
  }

  Names without_special_values(const Names& names) {
    ReducedModel& model = reduce(names);
    Names kept;
    for (const VarId slot : find_slots(model.flat(), names)) {
      if (may_move(model, slot)) kept.push_back(model.flat().variables[slot].name);
    }
    return kept;
  }

  Sources& sources_;
  const Options& options_;
  std::optional<ReducedModel> model_;
  tsl::robin_map<std::string, double> values_;
};

}  // namespace

std::vector<std::string> choose_fmu_parameters(Sources& sources, const Options& options) {
  return Chooser(sources, options).choose();
}

std::vector<VarId> find_slots(const FlatModel& model, std::span<const std::string> names) {
  tsl::robin_map<std::string_view, VarId> by_name;
  for (const Equation& equation : model.initial_equations) {
    const VarId v = model.graph.variable_of(equation.left);
    if (v && model.variables[v].variability == Variability::Parameter && model.graph.is_constant(equation.right)) {
      by_name[model.variables[v].name] = v;
    }
  }
  std::vector<VarId> slots;
  for (const std::string& name : names) {
    if (by_name.contains(name)) slots.push_back(by_name.at(name));
  }
  return slots;
}

}  // namespace assur
