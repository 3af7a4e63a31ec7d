// The memory of an integrator's trial evaluations.
#include "runtime/dynamics.h"

#include <algorithm>
#include <cmath>

namespace assur {
namespace {

// Below this, rounding alone fails the error test.
constexpr double kTightestTolerance = 1e-14;
// Few models give a nominal to a small quantity, such as a magnetic flux, so a state is measured by its own size. These
// two bound that, for a state that is only the rounding of larger ones.
constexpr double kLeastShareOfNominal = 1e-3;
constexpr double kLeastAbsoluteTolerance = 1e-11;

}  // namespace

Dynamics::Dynamics(Kernels& kernels, const Point& run, TimeSpan span, double tolerance, Statistics& statistics)
    : kernels_(kernels),
      run_(run),
      span_(span),
      tolerance_(std::max(tolerance, kTightestTolerance)),
      statistics_(statistics),
      nominal_(kernels.layout().nominal),
      memory_(run.memory),
      first_guesses_(kernels.layout().guesses.count),
      failure_(run) {
  for (double& nominal : nominal_) nominal = std::isnormal(nominal) ? std::abs(nominal) : 1;
  const double least_share = std::clamp(kLeastAbsoluteTolerance / tolerance_, kLeastShareOfNominal, 1.0);
  for (const double nominal : nominal_) scale_.push_back(least_share * nominal);
}

void Dynamics::take_memory() { std::ranges::copy(run_.memory, memory_.begin()); }

void Dynamics::begin_step() {
  for (size_t i = 0; i < size(); ++i) scale_[i] = std::max(scale_[i], std::min(std::abs(run_.states[i]), nominal_[i]));
  take_guesses();
  std::ranges::copy(slice(memory_, kernels_.layout().guesses), first_guesses_.begin());
  latest_time_ = -kNever;
  failed_ = false;
}

void Dynamics::pass_on_jumps(std::span<double> memory) const {
  for (size_t i = 0; i < first_guesses_.size(); ++i) {
    const size_t place = kernels_.layout().guesses.first + i;
    const double own_change = std::abs(memory_[place] - first_guesses_[i]);
    if (own_change > 100 * std::abs(memory[place] - first_guesses_[i]) && own_change > 0.1 * std::abs(memory[place]))
      memory[place] = memory_[place];
  }
}

void Dynamics::tangent(double time, const double* states, const double* seeds, double* results) {
  kernels_.call(tangent_, time, states, seeds, memory_.data(), results);
}

void Dynamics::load_residual() {
  residual_ = kernels_.model().residual();
  kernels_.admit(residual_);
}

const Sparsity& Dynamics::load_tangent() {
  const CompiledTangent& tangent = kernels_.model().tangent();
  tangent_ = tangent.kernel;
  kernels_.admit(tangent_);
  return tangent.sparsity;
}

void Dynamics::take_guesses() {
  const Range guesses = kernels_.layout().guesses;
  std::copy_n(run_.memory.data() + guesses.first, guesses.count, memory_.data() + guesses.first);
}

void Dynamics::record_failure(double time, const double* states) {
  take_guesses();
  // States that are not finite only echo an earlier failure, which says more.
  if (failed_ && !all_finite({states, size()})) return;
  failed_ = true;
  failure_.time = time;
  std::copy_n(states, size(), failure_.states.begin());
  std::ranges::copy(memory_, failure_.memory.begin());
}

}  // namespace assur
