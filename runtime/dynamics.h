// A model between two events, as an integrator sees it: an ordinary differential equation and a tolerance.
//
// An integrator tries points that the solution never visits, so it works on a copy of the run's memory. The guesses
// in that copy return to those of the run after each step, and whenever a trial fails or goes back in time.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runtime/kernels.h"
#include "runtime/time_span.h"

namespace assur {

class Dynamics {
 public:
  // `run` is the point that advances in order of time. It must outlive this, like the other references.
  Dynamics(Kernels& kernels, const Point& run, TimeSpan span, double tolerance, Statistics& statistics);

  size_t size() const { return nominal_.size(); }
  const TimeSpan& span() const { return span_; }
  Statistics& statistics() { return statistics_; }
  double nominal(size_t state) const { return nominal_[state]; }
  double tolerance() const { return tolerance_; }
  // The error that one step may leave in a state of this magnitude.
  double allowed_error(size_t state, double magnitude) const { return tolerance_ * (magnitude + scale_[state]); }

  // Takes all of the run's memory, after an event.
  void take_memory();
  // Takes the run's guesses and forgets failures, before a step.
  void begin_step();

  // After a step that stands: hands the run each guess that has jumped to another root. The step may end just short of
  // where the old root vanishes, and the run would then slide along that edge for ever.
  void pass_on_jumps(std::span<double> memory) const;

  // These two return whether their results are finite.
  bool derivative(double time, const double* states, double* rates) {
    return evaluate(kernels_.model().derivative, time, states, nullptr, rates);
  }
  bool residual(double time, const double* states, const double* rates, double* residuals) {
    return evaluate(residual_, time, states, rates, residuals);
  }
  void tangent(double time, const double* states, const double* seeds, double* results);

  // Each has its kernel compiled, and so may throw. Call it before the kernel's first use.
  void load_residual();
  const Sparsity& load_tangent();

  // The last evaluation of this step that was not finite, if any.
  const Point* failure() const { return failed_ ? &failure_ : nullptr; }
  void forget_failure() { failed_ = false; }

 private:
  bool evaluate(const CompiledKernel& kernel, double time, const double* states, const double* seeds, double* results) {
    if (time < latest_time_) take_guesses();
    latest_time_ = time;
    ++statistics_.rhs_evaluations;
    kernels_.call(kernel, time, states, seeds, memory_.data(), results);
    if (all_finite({results, size()})) return true;
    record_failure(time, states);
    return false;
  }
  void take_guesses();
  void record_failure(double time, const double* states);

  Kernels& kernels_;
  const Point& run_;
  TimeSpan span_;
  double tolerance_;
  Statistics& statistics_;
  std::vector<double> nominal_;
  std::vector<double> scale_;  // the largest magnitude so far, up to the nominal
  std::vector<double> memory_;
  std::vector<double> first_guesses_;  // of this step
  CompiledKernel residual_;
  CompiledKernel tangent_;
  double latest_time_ = -kNever;
  Point failure_;
  bool failed_ = false;
};

}  // namespace assur
