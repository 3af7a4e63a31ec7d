// Finds the choices of states that runs could meet, for an export that must hold them all.
#pragma once

#include "symbolic/reduction.h"

namespace assur {

// Moves the states and the time at random, whatever the forces say, and has the reduction choose anew wherever health
// runs out. Returns false if it stopped because the choices had grown too many or too large.
bool search_choices_of_states(const Graph& graph, Reduction& reduction, double stop_time);

}  // namespace assur
