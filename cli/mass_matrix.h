// The mass, damping and stiffness matrices of a model with positions and their velocities among its states.
#pragma once

#include "cli/linearization.h"
#include "cli/options.h"

namespace assur {

// Reduces the model again, with trial forces in it.
std::optional<SecondOrderForm> find_second_order_form(Sources& sources, const Options& options,
                                                      const Linearization& linear);

}  // namespace assur
