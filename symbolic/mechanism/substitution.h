// Puts a plan into the system: its expressions for the frames, and its equations of motion.
// The joints' own force equations stay. With the motion known they give the reactions, if anything asks.
#pragma once

#include "symbolic/mechanism/dynamics.h"

namespace assur {

// Replaces the linkage's frames and dependent coordinates in `system` by the plan's expressions.
void write_equations(Context& context, NamedVariables& variables, const DynamicsRequest& request,
                     const SpanningTree& tree, const Posture& posture, const Rows& self_stresses, System& system,
                     Differentiator& time_derivative);

}  // namespace assur
