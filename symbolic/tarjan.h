// Block lower triangular (BLT) sorting by Tarjan's strongly connected components (1972).
// In: for each row, the columns that it reads, and a matching. Out: blocks of rows, each after the blocks it needs.
#pragma once

#include "symbolic/matching.h"

namespace assur {

// Rows without a column are left out, and columns without a row count as known.
Adjacency sort_into_blocks(const Adjacency& reads, const Matching& matching);

}  // namespace assur
