// The explicit Runge-Kutta pair 5(4) of Dormand and Prince, with the dense output, step control and estimate of
// stiffness that Hairer, Norsett and Wanner describe in "Solving Ordinary Differential Equations" I and II.
//
// ARKODE has the same pair, but charges an evaluation for each interpolation, cannot recover from a failed stage and
// does not show its stages, from which stiffness is read. docs/solvers.md compares the two.
#pragma once

#include <array>
#include <vector>

#include "runtime/stepper.h"

namespace assur {

class DormandPrince final : public Stepper {
 public:
  static constexpr size_t kStages = 7;

  explicit DormandPrince(Dynamics& dynamics);

  void restart(double time, std::span<const double> states) override;
  bool step(double limit, double longest) override;
  double time() const override { return time_; }
  void interpolate(double time, std::span<double> states) override;
  size_t worst_state() override;

  double last_step() const { return step_; }
  // The last step times an estimate of the Jacobian's dominant eigenvalue. Stability ends at about 3.3.
  double stiffness() const;

 private:
  double first_step(double longest);
  template <size_t Stage>
  bool evaluate_stage(double time, std::vector<double>& states);
  bool attempt(double end);
  double weighted_error(size_t state) const;
  double squared_error_norm() const;

  Dynamics& dynamics_;
  std::array<std::vector<double>, kStages> rates_;
  std::vector<double> begin_;  // the states at the two ends of the step
  std::vector<double> end_;
  std::vector<double> inner_;  // the states of the latest stage before the last
  double begin_time_ = 0;
  double time_ = 0;
  double step_ = 0;
  double next_step_ = 0;  // survives a restart; 0 before the first step
  double log_last_error_ = 0;
  bool restarted_ = true;
};

}  // namespace assur
