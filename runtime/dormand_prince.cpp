// The coefficients and step control of the Dormand-Prince pair.
#include "runtime/dormand_prince.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace assur {
namespace {

using Weights = std::array<double, DormandPrince::kStages>;

constexpr Weights kNodes = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
// The last row is also the solution's, so the last stage of one step is the first of the next.
constexpr std::array<Weights, DormandPrince::kStages> kTableau = {{
    {},
    {1. / 5},
    {3. / 40, 9. / 40},
    {44. / 45, -56. / 15, 32. / 9},
    {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
    {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
}};
constexpr Weights kErrorWeights = {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40};
// What the quartic interpolant adds to the cubic of Hermite.
constexpr Weights kQuarticWeights = {-12715105075. / 11282082432,  0,
                                     87487479700. / 32700410799,   -10690763975. / 1880347072,
                                     701980252875. / 199316789632, -1453857185. / 822651844,
                                     69997945. / 29380423};

constexpr double kSafety = 0.9;
constexpr double kLeastFactor = 0.2;
constexpr double kGreatestFactor = 10;
// A proportional-integral controller keeps the step steady at the limit of stability.
constexpr double kErrorExponent = 0.17;
constexpr double kLastErrorExponent = 0.04;
constexpr double kLeastLogError = -9;

double square(double x) { return x * x; }

// The weighted sum of one state's rates in the first stages. Stage 1 has weight zero beyond the tableau's fifth row.
template <size_t Count>
double combine(const Weights& weights, const std::array<std::vector<double>, DormandPrince::kStages>& rates,
               size_t state) {
  double sum = weights[0] * rates[0][state];
#pragma GCC unroll 8
  for (size_t stage = Count < 6 ? 1 : 2; stage < Count; ++stage) sum += weights[stage] * rates[stage][state];
  return sum;
}

}  // namespace

DormandPrince::DormandPrince(Dynamics& dynamics)
    : dynamics_(dynamics), begin_(dynamics.size()), end_(dynamics.size()), inner_(dynamics.size()) {
  rates_.fill(begin_);
}

void DormandPrince::restart(double time, std::span<const double> states) {
  time_ = time;
  std::ranges::copy(states, end_.begin());
  log_last_error_ = 0;
  restarted_ = true;
}

bool DormandPrince::step(double limit, double longest) {
  if (restarted_ && !dynamics_.derivative(time_, end_.data(), rates_.back().data())) return false;
  restarted_ = false;
  begin_time_ = time_;
  begin_.swap(end_);
  rates_.front().swap(rates_.back());

  const double shortest = dynamics_.span().resolution(time_);
  if (next_step_ == 0) next_step_ = first_step(std::min(longest, limit - time_));
  double growth_limit = kGreatestFactor;
  while (true) {
    const double wanted = std::max(std::min(next_step_, longest), shortest);
    // Stretch a little rather than leave a sliver.
    const double end = time_ + (1.01 * wanted) >= limit ? limit : time_ + wanted;
    step_ = end - time_;
    const double squared_error = attempt(end) ? squared_error_norm() : kNever;
    const double log_error = 0.5 * std::log(squared_error);
    if (squared_error <= 1) {
      const double factor = kSafety * std::exp((kLastErrorExponent * log_last_error_) - (kErrorExponent * log_error));
      // A step that the limit cut short says little about the next one.
      next_step_ = std::min(step_ * factor, std::max(step_ * growth_limit, end == limit ? next_step_ : 0));
      log_last_error_ = std::max(log_error, kLeastLogError);
      time_ = end;
      return true;
    }
    ++dynamics_.statistics().rejected_steps;
    if (wanted <= shortest) return false;
    next_step_ = step_ * std::fmax(kLeastFactor, kSafety * std::exp(-0.2 * log_error));
    growth_limit = 1;
  }
}

// The step over which the first two derivatives would make an error of a hundredth of what is allowed.
double DormandPrince::first_step(double longest) {
  const size_t size = begin_.size();
  const auto norm = [&](auto value_of) {
    double sum = 0;
    for (size_t i = 0; i < size; ++i) sum += square(value_of(i) / dynamics_.allowed_error(i, std::abs(begin_[i])));
    return std::sqrt(sum / static_cast<double>(size));
  };
  const double speed = norm([&](size_t i) { return rates_[0][i]; });
  const double magnitude = norm([&](size_t i) { return std::abs(begin_[i]) + dynamics_.nominal(i); });
  const double probe = std::min(0.01 * magnitude / speed, 0.01 * longest);
  for (size_t i = 0; i < size; ++i) inner_[i] = begin_[i] + (probe * rates_[0][i]);
  if (!dynamics_.derivative(time_ + probe, inner_.data(), rates_[1].data())) return probe;
  const double curvature = norm([&](size_t i) { return rates_[1][i] - rates_[0][i]; }) / probe;
  return std::fmin(100 * probe, std::pow(0.01 / std::max(speed, curvature), 0.2));
}

template <size_t Stage>
bool DormandPrince::evaluate_stage(double time, std::vector<double>& states) {
  const double step = step_;
  for (size_t i = 0; i < states.size(); ++i)
    states[i] = begin_[i] + (step * combine<Stage>(kTableau[Stage], rates_, i));
  return dynamics_.derivative(time, states.data(), rates_[Stage].data());
}

bool DormandPrince::attempt(double end) {
  const auto at = [&](size_t stage) { return time_ + (kNodes[stage] * step_); };
  return evaluate_stage<1>(at(1), inner_) && evaluate_stage<2>(at(2), inner_) && evaluate_stage<3>(at(3), inner_) &&
         evaluate_stage<4>(at(4), inner_) && evaluate_stage<5>(end, inner_) && evaluate_stage<6>(end, end_);
}

inline double DormandPrince::weighted_error(size_t state) const {
  const double magnitude = std::max(std::abs(begin_[state]), std::abs(end_[state]));
  return step_ * combine<kStages>(kErrorWeights, rates_, state) / dynamics_.allowed_error(state, magnitude);
}

double DormandPrince::squared_error_norm() const {
  // A state that has overflowed would allow any error.
  if (!all_finite(end_)) return kNever;
  double sum = 0;
  for (size_t i = 0; i < end_.size(); ++i) sum += square(weighted_error(i));
  return sum / static_cast<double>(end_.size());
}

void DormandPrince::interpolate(double time, std::span<double> states) {
  if (time == time_) {
    std::ranges::copy(end_, states.begin());
    return;
  }
  const double done = (time - begin_time_) / step_;
  const double left = 1 - done;
  Weights weights{};
  for (size_t stage = 0; stage < kStages; ++stage) {
    weights[stage] =
        step_ * square(done) * ((kTableau.back()[stage] * (1 + (2 * left))) + (square(left) * kQuarticWeights[stage]));
  }
  weights.front() += step_ * done * square(left);
  weights.back() -= step_ * square(done) * left;
  for (size_t i = 0; i < states.size(); ++i) states[i] = begin_[i] + combine<kStages>(weights, rates_, i);
}

size_t DormandPrince::worst_state() {
  return std::ranges::max(std::views::iota(size_t{0}, end_.size()), {},
                          [&](size_t state) { return std::abs(weighted_error(state)); });
}

// The last two stages share their time, so their difference is a step of the power method.
double DormandPrince::stiffness() const {
  double rates_apart = 0;
  double states_apart = 0;
  for (size_t i = 0; i < end_.size(); ++i) {
    const double weight = 1 / dynamics_.allowed_error(i, std::abs(end_[i]));
    rates_apart += square(weight * (rates_[6][i] - rates_[5][i]));
    states_apart += square(weight * (end_[i] - inner_[i]));
  }
  return states_apart > 0 ? step_ * std::sqrt(rates_apart / states_apart) : 0;
}

}  // namespace assur
