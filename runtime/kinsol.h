// The NonlinearSolver for initialisation: KINSOL's Newton iteration with a line search and the exact Jacobian.
#pragma once

#include <span>

#include "core/nonlinear.h"

namespace assur {

// Moves `x` to a root near it, to rounding level. Where it finds none, it returns false and leaves the best point
// that it saw in `x`.
bool solve_with_kinsol(const NonlinearSystem& system, std::span<double> x);

}  // namespace assur
