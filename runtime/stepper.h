// What the driver asks of every integrator: one step at a time, and the states anywhere within the last step.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "runtime/dynamics.h"

namespace assur {

class Stepper {
 public:
  Stepper() = default;
  virtual ~Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  // Starts anew, as after an event. Evaluates nothing, since another event may follow before the next step.
  virtual void restart(double time, std::span<const double> states) = 0;
  // Takes one step of about `longest` at most. It ends at or before `limit`, which must be more than the resolution
  // of time ahead. Returns false when the integrator gives up; only a restart may follow that.
  virtual bool step(double limit, double longest) = 0;
  // Where the last step ended.
  virtual double time() const = 0;
  virtual void interpolate(double time, std::span<double> states) = 0;
  // The state with the largest weighted error in the last attempt.
  virtual size_t worst_state() = 0;
};

// Lets time pass with the states held: for a model without any, and for a stretch too short to integrate.
class HoldingStepper final : public Stepper {
 public:
  explicit HoldingStepper(size_t states) : states_(states) {}

  void restart(double time, std::span<const double> states) override {
    time_ = time;
    std::ranges::copy(states, states_.begin());
  }
  bool step(double limit, double longest) override {
    time_ = std::min(limit, time_ + longest);
    return true;
  }
  double time() const override { return time_; }
  void interpolate(double /*time*/, std::span<double> states) override { std::ranges::copy(states_, states.begin()); }
  size_t worst_state() override { return 0; }

 private:
  double time_ = 0;
  std::vector<double> states_;
};

}  // namespace assur
