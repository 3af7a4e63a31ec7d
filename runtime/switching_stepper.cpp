// Each method judges the other from its own step times the Jacobian's spectral radius. All rules count steps and
// never read a clock, so a run gives the same result every time.
#include "runtime/switching_stepper.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/dormand_prince.h"
#include "runtime/jacobian.h"
#include "runtime/sundials_steppers.h"

namespace assur {
namespace {

// An explicit step is held back by stability above this. The limit is 3.3 on the real axis, and less beside the
// imaginary one.
constexpr double kExplicitStiffness = 2;
constexpr int kFirstPatience = 15;
constexpr double kCrawl = 4;
constexpr uint64_t kWatchedSteps = 16;
// BDF would not repay its start over fewer explicit steps.
constexpr double kFewestStepsSaved = 100;

// Below this, the explicit method is the cheaper one even at its limit of stability.
constexpr double kImplicitStiffness = 0.5;
constexpr int kImplicitWindow = 100;

// Compiling the tangent takes as long as tens of thousands of evaluations, so a small system starts with differences.
constexpr size_t kMostStatesForDifferences = 32;
constexpr uint64_t kMostDifferenceEvaluations = 20000;

class SwitchingStepper final : public Stepper {
 public:
  explicit SwitchingStepper(Dynamics& dynamics) : dynamics_(dynamics), explicit_(dynamics), states_(dynamics.size()) {}

  void restart(double time, std::span<const double> states) override {
    active_->restart(time, states);
    std::ranges::copy(states, states_.begin());
    has_states_ = true;
    steps_since_restart_ = 0;
  }

  bool step(double limit, double longest) override {
    if (!has_states_) active_->interpolate(time(), states_);
    has_states_ = false;
    if (wants_change_) change_method();
    if (active_ == &explicit_) {
      if (explicit_.step(limit, longest)) return judge_explicit_step(longest);
      // A transient can be too fast for any explicit step that the clock resolves.
      if (dynamics_.failure() != nullptr) return false;
      change_method();
    }
    if (differences_ && spent_on_differences() > kMostDifferenceEvaluations) {
      const double now = time();
      create_implicit(Jacobian::Method::Tangent);
      implicit_->restart(now, states_);
    }
    const double begin = time();
    return implicit_->step(limit, longest) && judge_implicit_step(time() - begin);
  }

  double time() const override { return active_->time(); }
  void interpolate(double time, std::span<double> states) override { active_->interpolate(time, states); }
  size_t worst_state() override { return active_->worst_state(); }

 private:
  bool judge_explicit_step(double longest) {
    // Without a suspicion a sample will do, except after an event: an unstable step raises one, and is cut short by it.
    ++steps_since_restart_;
    if (steps_since_restart_ > kWatchedSteps && evidence_ == 0 && steps_since_restart_ % 4 != 0) return true;
    if (explicit_.stiffness() > kExplicitStiffness) {
      ++evidence_;
    } else if (evidence_ > 0 && explicit_.last_step() < 0.99 * longest) {
      --evidence_;
    }
    const double steps_left = dynamics_.span().left(time()) / explicit_.last_step();
    // A switched circuit is stiff in some modes only, so trials that did not pay say nothing of far shorter steps.
    const bool crawls = kCrawl * explicit_.last_step() < last_implicit_step_;
    wants_change_ = evidence_ >= (crawls ? kFirstPatience : patience_) && steps_left > kFewestStepsSaved;
    return true;
  }

  bool judge_implicit_step(double step) {
    window_time_ += step;
    if (++implicit_steps_ % kImplicitWindow != 0) return true;
    const double mean_step = std::exchange(window_time_, 0) / kImplicitWindow;
    last_implicit_step_ = mean_step;
    // A step cut short by a transient proves nothing if no explicit step could be resolved at all.
    wants_change_ = mean_step * jacobian_->spectral_radius() < kImplicitStiffness &&
                    mean_step > 1e3 * dynamics_.span().resolution(time());
    // Wait longer before repeating a trial that did not pay.
    if (wants_change_) {
      patience_ = implicit_steps_ <= 2 * kImplicitWindow ? std::min(4 * patience_, 1 << 24) : kFirstPatience;
    }
    return true;
  }

  void change_method() {
    const double now = time();
    if (!implicit_) {
      const bool small = dynamics_.size() <= kMostStatesForDifferences;
      create_implicit(small ? Jacobian::Method::Differences : Jacobian::Method::Tangent);
    } else {
      active_ = active_ == &explicit_ ? implicit_.get() : &explicit_;
    }
    active_->restart(now, states_);
    ++dynamics_.statistics().solver_changes;
    wants_change_ = false;
    evidence_ = 0;
    implicit_steps_ = 0;
    window_time_ = 0;
  }

  void create_implicit(Jacobian::Method method) {
    differences_ = method == Jacobian::Method::Differences;
    jacobian_ = std::make_shared<Jacobian>(dynamics_, method);
    implicit_ = make_bdf(dynamics_, jacobian_);
    active_ = implicit_.get();
  }

  uint64_t spent_on_differences() { return dynamics_.statistics().jacobian_evaluations * (dynamics_.size() + 1); }

  Dynamics& dynamics_;
  DormandPrince explicit_;
  std::shared_ptr<Jacobian> jacobian_;
  std::unique_ptr<Stepper> implicit_;
  Stepper* active_ = &explicit_;
  std::vector<double> states_;  // at the start of the step
  bool has_states_ = false;
  bool differences_ = false;
  bool wants_change_ = false;
  uint64_t steps_since_restart_ = 0;
  int evidence_ = 0;
  int patience_ = kFirstPatience;
  int64_t implicit_steps_ = 0;
  double window_time_ = 0;
  double last_implicit_step_ = 0;  // the mean of a window
};

}  // namespace

std::unique_ptr<Stepper> make_switching_stepper(Dynamics& dynamics) {
  return std::make_unique<SwitchingStepper>(dynamics);
}

}  // namespace assur
