// State selection by dummy derivatives (Mattsson and Soederlind, 1993), with the rank taken from numbers.
// In: a system after Pantelides, and a point. Out: the states. All other variables are then algebraic.
#pragma once

#include <vector>

#include "core/evaluator.h"
#include "symbolic/pantelides.h"

namespace assur {

// How much the model wants `v` to be a state; more is better.
int state_merit(const Context& context, const Differentiations& differentiations, VarId v);

std::vector<VarId> select_states(Context& context, const System& system, const Differentiations& differentiations,
                                 Evaluator& at_point);

}  // namespace assur
