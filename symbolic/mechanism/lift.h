// Lifts the geometry of a mechanism out of its equations, before alias elimination would erase a ball joint.
// In: a system with frames. Out: the linkage, and the system without the equations of its kinematics.
// Components that are not recognised stay as they are, and load the linkage at their frames.
#pragma once

#include <optional>

#include "symbolic/mechanism/linkage.h"
#include "symbolic/start_values.h"

namespace assur {

// Nothing, with the system untouched, if there are no joints or if `notes` says why they must stay.
std::optional<Linkage> lift(Context& context, System& system, StartValues& start, std::vector<std::string>& notes);

}  // namespace assur
