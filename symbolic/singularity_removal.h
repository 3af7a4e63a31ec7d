// Brings out constraints that only a combination of linear equations shows (Otter and Elmqvist, 2017). In a floating
// star point, 3 i0 = sum(i) and sum(i) = 0 fix the state i0, yet each alone seems to give one of the currents.
// In: each equation's affine form. Out: the same system, with such a combination in place of one of its equations.
#pragma once

#include "symbolic/affine.h"
#include "symbolic/system.h"

namespace assur {

// Returns the number of equations replaced.
size_t expose_constraints(Context& context, System& system, std::span<const Affine> forms);

}  // namespace assur
