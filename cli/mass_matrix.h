// The mass, damping and stiffness matrices of a model whose states are positions and their velocities.
#pragma once

#include "cli/linearization.h"
#include "cli/options.h"

namespace assur {

// Reduces the model again, with trial forces in it.
SecondOrderForm find_second_order_form(Sources& sources, const Options& options, const Linearization& linear);

}  // namespace assur
