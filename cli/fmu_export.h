// assur compile -o FILE.fmu
#pragma once

#include "cli/options.h"

namespace assur {

// Throws Error.
void export_fmu(Sources& sources, const Options& options);

}  // namespace assur
