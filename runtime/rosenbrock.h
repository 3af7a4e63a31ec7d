// The stepper for real time: it never rejects a step, and the work in each is bounded.
#pragma once

#include <memory>

#include "runtime/stepper.h"

namespace assur {

// Each step goes to its limit, which is usually `step` ahead.
std::unique_ptr<Stepper> make_rosenbrock(Dynamics& dynamics, double step);

}  // namespace assur
