// The stepper for real time: it does the same work in every step, and never rejects one.
#pragma once

#include <memory>

#include "runtime/stepper.h"

namespace assur {

// Each step goes to its limit.
std::unique_ptr<Stepper> make_rosenbrock(Dynamics& dynamics);

}  // namespace assur
