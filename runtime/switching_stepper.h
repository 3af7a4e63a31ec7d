// The default solver: Dormand-Prince while accuracy limits the step, and CVODE's BDF while stability would.
#pragma once

#include <memory>

#include "runtime/stepper.h"

namespace assur {

std::unique_ptr<Stepper> make_switching_stepper(Dynamics& dynamics);

}  // namespace assur
