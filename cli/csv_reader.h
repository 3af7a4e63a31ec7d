// Reads a result from a CSV file: a header, then rows of numbers with the time first.
#pragma once

#include "cli/trajectories.h"

namespace assur {

// Throws Error, with the row, if the file is not such a table.
Trajectories read_csv(const std::string& path);

}  // namespace assur
