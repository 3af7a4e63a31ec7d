// Initialisation by its kernel, and the choice among the states that were compiled ahead.
#include "fmu/packed_model.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/failure.h"
#include "runtime/jacobian.h"

namespace assur::fmu {

PackedModel::PackedModel(Description description, const CompiledKernel* table)
    : description_(std::move(description)), table_(table) {
  for (size_t i = 0; i < description_.choices.size(); ++i) {
    tangents_.push_back({kernel(i, Job::Tangent), description_.choices[i].sparsity});
    models_.push_back(std::make_shared<CompiledModel>(CompiledModel{
        .layout = description_.choices[i].layout,
        .derivative = kernel(i, Job::Derivative),
        .monitor = kernel(i, Job::Monitor),
        .update = kernel(i, Job::Update),
        .output = kernel(i, Job::Output),
        .tangent = [this, i]() -> const CompiledTangent& { return tangents_[i]; },
        .residual = [this, i] { return kernel(i, Job::Residual); },
    }));
  }
}

std::vector<double> PackedModel::call(const CompiledKernel& kernel, Point at, size_t results) {
  std::vector<double> values(results);
  work_.resize(std::max(work_.size(), kernel.work_size));
  kernel.function(at.time, at.states.data(), nullptr, at.memory.data(), values.data(), work_.data());
  return values;
}

// As in Initialisation::settle_relations, the relations change together at first, and then one at a time.
CompiledPhase PackedModel::start(double time, std::vector<double> given) {
  constexpr size_t kTogether = 12;
  const size_t count = given.size();
  for (size_t round = 0; round < kTogether + (20 * count); ++round) {
    const std::vector<double> found = call(table_[0], {time, given}, count + description_.carried_nominal.size() + 1);
    bool settled = true;
    for (size_t i = 0; i < count && (settled || round < kTogether); ++i) {
      if (std::isnan(found[i]) || found[i] == given[i]) continue;
      given[i] = found[i];
      settled = false;
    }
    if (!settled) continue;
    if (found.back() == 0) throw std::runtime_error("an initial condition or assertion fails with these values");
    constexpr double kBonus = 10;  // for the states that the export started with
    return choose(time, {found.begin() + static_cast<ptrdiff_t>(count), found.end() - 1}, kBonus);
  }
  throw std::runtime_error("no choice of the model's conditions is consistent at the start");
}

CompiledPhase PackedModel::next_phase(const Point& point) { return choose(point.time, leave(choice_, point), 1); }

Point PackedModel::enter(size_t choice, double time, std::vector<double> carried) {
  // A value that the last states did not give can only serve as a guess.
  std::ranges::replace_if(carried, [](double value) { return std::isnan(value); }, 0);
  const Layout& layout = description_.choices[choice].layout;
  const std::vector<double> values =
      call(kernel(choice, Job::Enter), {time, std::move(carried)}, layout.states() + layout.memory_size);
  const auto split = values.begin() + static_cast<ptrdiff_t>(layout.states());
  return {time, {values.begin(), split}, {split, values.end()}};
}

std::vector<double> PackedModel::leave(size_t choice, const Point& point) {
  return call(kernel(choice, Job::Leave), point, description_.carried_nominal.size());
}

// Over the states of all choices, as far as both sides know them.
double PackedModel::distance(std::span<const double> a, std::span<const double> b) const {
  double largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double nominal = description_.carried_nominal[i];
    if (nominal > 0) largest = std::fmax(largest, std::abs(a[i] - b[i]) / (nominal + (1e-3 * std::abs(a[i]))));
  }
  return largest;
}

// How far the other states move with a small move of these. It is infinite where the choice is singular, or where it
// does not describe the same instant.
double PackedModel::amplification(size_t choice, Point point, std::span<const double> carried) {
  constexpr double kMove = 1e-7;
  const Layout& layout = description_.choices[choice].layout;
  const std::vector<double> here = leave(choice, point);
  const bool moves = layout.states() == 0 || all_finite(call(kernel(choice, Job::Derivative), point, layout.states()));
  if (!moves || distance(here, carried) > 1e-6) return kNever;
  for (size_t i = 0; i < layout.states(); ++i) {
    if (std::ranges::count(carried, point.states[i]) == 0) return kNever;
    if (!layout.is_velocity[i]) point.states[i] += kMove * layout.nominal[i] * (1 + (patternless(i) / 3));
  }
  return distance(here, leave(choice, point)) / kMove;
}

CompiledPhase PackedModel::choose(double time, const std::vector<double>& carried, double bonus_of_first) {
  double least = kNever;
  Point best{time};
  for (size_t i = 0; i < models_.size(); ++i) {
    Point point = enter(i, time, carried);
    const double cost = amplification(i, point, carried) / (i == 0 ? bonus_of_first : 1);
    if (!(cost < least)) continue;
    least = cost;
    best = std::move(point);
    choice_ = i;
  }
  if (least < kNever) return {code(), std::move(best)};
  throw make_failure(models_.size() > 1 ? RunFailure::Kind::NoHealthyStates : RunFailure::Kind::NotFinite, best);
}

}  // namespace assur::fmu
