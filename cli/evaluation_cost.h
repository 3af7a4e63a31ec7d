// The mean cost of one evaluation of the right-hand side along a run.
#pragma once

#include "cli/simulator.h"

namespace assur {

// Makes a run of its own. Zero for a model without states.
double seconds_per_evaluation(Simulator& simulator, Settings settings);

}  // namespace assur
