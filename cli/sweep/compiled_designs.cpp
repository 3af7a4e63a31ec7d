// A varied parameter is a run-time slot where it can be. One that decides the model's structure cannot, nor can values
// that break the geometry which the code rests on; such a design gets a variant of its own, which later ones may share.
#include "cli/sweep/compiled_designs.h"

#include <fmt/core.h>

#include "cli/files.h"
#include "cli/tables/numbers.h"
#include "cli/trajectories.h"

namespace assur {
namespace {

constexpr size_t kMostVariants = 16;

bool suits(const Variable& slot, double value) {
  return value >= slot.min && value <= slot.max && (slot.type == Type::Real || value == std::floor(value));
}

}  // namespace

CompiledDesigns::CompiledDesigns(Sources& sources, const Options& options, const Designs& designs, Range range)
    : tables_(sources), options_(options), designs_(designs) {
  // Some designs may be impossible, and the ends of a grid most likely.
  constexpr std::array kShares{0.0, 0.5, 1.0, 0.25, 0.75, 0.375, 0.625, 0.125, 0.875};
  const auto design_at = [](Range within, double share) {
    return within.first + static_cast<size_t>(share * static_cast<double>(within.count - 1));
  };
  std::vector<size_t> candidates;
  for (const Range within : {range.count > 0 ? range : Range{0, 1}, Range{0, designs.size()}}) {
    for (const double share : kShares) {
      if (std::ranges::count(candidates, design_at(within, share)) == 0) candidates.push_back(design_at(within, share));
    }
  }
  const size_t count = designs.names().size();
  bool found = std::ranges::any_of(candidates, [&](size_t design) { return compile_with_slots(designs[design]); });
  if (!found) {
    slotted_.assign(count, false);
    found = std::ranges::any_of(candidates, [&](size_t design) { return add_variant(designs[design]) != nullptr; });
  }
  if (!found) {
    // The model's own values stand in. As slots, the names are checked all the same.
    slotted_.assign(count, true);
    if (add_variant({}) == nullptr) {
      const ReducedModel for_its_error(sources, options_for(designs[0], {}));
      throw std::logic_error("a design compiles only the second time");
    }
  }
  sources = first().sources;
}

bool CompiledDesigns::compile_with_slots(const std::vector<std::string>& design) {
  slotted_.clear();
  for (size_t i = 0; i < design.size(); ++i) slotted_.push_back(designs_.is_numeric(i));
  if (add_variant(design) != nullptr) return true;
  const std::vector<bool> numeric = slotted_;
  for (size_t i = 0; i < slotted_.size(); ++i) slotted_[i] = slotted_[i] && can_be_slot(design, i);
  return slotted_ != numeric && add_variant(design) != nullptr;
}

bool CompiledDesigns::can_be_slot(const std::vector<std::string>& design, size_t parameter) const {
  std::vector<bool> only(design.size());
  only[parameter] = true;
  Sources sources;
  PassTimes times;
  try {
    flatten(sources, options_for(design, only).request, times);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Options CompiledDesigns::options_for(const std::vector<std::string>& design, const std::vector<bool>& slotted) const {
  constexpr size_t kRunsWorthOptimising = 8;
  Options options = options_;
  for (size_t i = 0; i < design.size(); ++i) options.request.settings.push_back(designs_.names()[i] + "=" + design[i]);
  for (size_t i = 0; i < slotted.size(); ++i) {
    if (slotted[i]) options.request.slots.push_back(designs_.names()[i]);
  }
  options.always_optimise |= !options.request.slots.empty() && designs_.size() >= kRunsWorthOptimising;
  return options;
}

void CompiledDesigns::compile(Variant& variant, const std::vector<bool>& slotted) {
  ++compilations_;
  // Where the outputs are the states, another design might choose other ones.
  const bool by_name = !variants_.empty() && first().model->outputs().empty();
  ReducedModel& model = variant.model.emplace(
      variant.sources, options_for(variant.design, slotted),
      by_name ? Selection::of_names(first().model->program().output_names) : Selection::of_globs(options_.variables));
  variant.simulator.emplace(model);
  variant.outputs = Trajectories{model.program().output_names}.columns_of(
      (variants_.empty() ? model : *first().model).program().output_names);
  variant.slots.resize(designs_.names().size());
  const auto& variables = model.flat().variables;
  for (size_t i = 0; i < slotted.size(); ++i) {
    if (!slotted[i]) continue;
    const auto found = std::ranges::find(variables, designs_.names()[i], &Variable::name);
    if (found == variables.end()) throw Error({}, designs_.names()[i] + " is no single number");
    variant.slots[i] = VarId(found - variables.begin());
  }
}

Variant* CompiledDesigns::add_variant(std::vector<std::string> design) {
  auto variant = std::make_unique<Variant>(tables_, std::move(design));
  try {
    compile(*variant, slotted_);
  } catch (const Error&) {
    return nullptr;
  }
  if (variants_.size() == kMostVariants) variants_.erase(variants_.begin() + 1);
  return variants_.emplace_back(std::move(variant)).get();
}

std::optional<Phase> CompiledDesigns::start_of(Variant& variant, const std::vector<std::string>& design) const {
  if (design == variant.design) return variant.model->reduction().first_phase();
  std::vector<std::pair<VarId, double>> values;
  for (size_t i = 0; i < design.size(); ++i) {
    if (const VarId slot = variant.slots[i]) {
      const std::optional<double> value = plain_number(design[i]);
      if (!value || !suits(variant.model->flat().variables[slot], *value)) return std::nullopt;
      values.emplace_back(slot, *value);
    } else if (design[i] != variant.design[i]) {
      return std::nullopt;
    }
  }
  try {
    return variant.model->reduction().restart(values);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> CompiledDesigns::with_design(size_t index,
                                                        const std::function<void(Variant&, const Phase&)>& run) {
  const std::vector<std::string> design = designs_[index];
  const auto attempt = [&](Variant& variant, const std::function<Phase()>& start) -> std::optional<std::string> {
    try {
      run(variant, start());
      return std::nullopt;
    } catch (const Error& error) {
      return in_one_line(variant.sources, error.diagnostics().front());
    } catch (const UsageError& error) {
      return error.what();
    }
  };

  Variant* shared = nullptr;
  std::optional<Phase> start;
  for (auto variant = variants_.rbegin(); variant != variants_.rend() && !start; ++variant) {
    shared = variant->get();
    start = start_of(*shared, design);
  }
  const bool has_slots = std::ranges::count(slotted_, true) > 0;
  if (!start && has_slots) {
    shared = add_variant(design);
    if (shared != nullptr) start = shared->model->reduction().first_phase();
  }
  if (start && !attempt(*shared, [&] { return *start; })) return std::nullopt;

  Variant own{tables_, design};
  return attempt(own, [&] {
    compile(own, {});
    return own.model->reduction().first_phase();
  });
}

}  // namespace assur
