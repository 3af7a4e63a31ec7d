// The equations of motion, by d'Alembert's principle: one for each independent coordinate, free of reactions.
// The components' own force equations stay. With the motion known they give the reactions, if anything asks.
#pragma once

#include "symbolic/mechanism/kinematics.h"

namespace assur {

// Replaces the linkage's frames and dependent coordinates in `system` by the plan's expressions.
void write_equations(Context& context, NamedVariables& variables, const Plan& plan, const SpanningTree& tree,
                     const Posture& posture, const Rows& self_stresses, System& system,
                     Differentiator& time_derivative);

}  // namespace assur
