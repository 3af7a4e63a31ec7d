// CVODE, ARKODE and IDA as steppers.
#pragma once

#include <memory>

#include "runtime/jacobian.h"
#include "runtime/stepper.h"

namespace assur {

std::unique_ptr<Stepper> make_bdf(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian);
std::unique_ptr<Stepper> make_ida(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian);
// With functional iteration, so without a Jacobian.
std::unique_ptr<Stepper> make_adams(Dynamics& dynamics);
std::unique_ptr<Stepper> make_erk(Dynamics& dynamics);

}  // namespace assur
