// Which parameters an FMU exposes.
#pragma once

#include "cli/options.h"

namespace assur {

// The top-level Real parameters that change neither the structure nor a geometric relation that a closed form rests
// on, and those that --tunable names. Throws Error if one of the latter cannot be exposed.
std::vector<std::string> choose_fmu_parameters(Sources& sources, const Options& options);

// In the order of the names. A name is left out if its value is not its own but follows from another's.
std::vector<VarId> find_slots(const FlatModel& model, std::span<const std::string> names);

}  // namespace assur
