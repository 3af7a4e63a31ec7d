// Holds a result to a reference within a tube, as the Modelica Association's regression tests do.
#pragma once

#include "cli/trajectories.h"

namespace assur {

// The signals of the reference that leave their tube, each at its worst, in units of the tube's half-height.
// The tube is what a rectangle sweeps along the reference. It reaches `tolerance` times the reference's duration to
// each side, and `tolerance` times the signal's scale up and down. Signals that the result lacks are passed over.
std::vector<Difference> leave_tube(const Trajectories& reference, const Trajectories& result, double tolerance);

}  // namespace assur
