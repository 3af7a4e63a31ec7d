// Finds the point of rest nearest to a model's start, with time frozen, and prefers a stable one.
#pragma once

#include "runtime/simulate.h"

namespace assur {

// Returns the simulation's latest phase, starting at that point. Throws RunFailure.
CompiledPhase find_steady_state(const Simulation& simulation);

}  // namespace assur
