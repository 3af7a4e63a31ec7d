// Tearing, after Cellier and Kofman (2006), with each choice tried out before it is made.
// In: a block's incidence. Out: few unknowns to iterate on, from which the others follow one at a time.
#pragma once

#include "symbolic/matching.h"

namespace assur {

struct Tearing {
  struct Step {
    uint32_t row;
    uint32_t column;
  };

  std::vector<uint32_t> torn;  // columns
  std::vector<Step> inner;     // in their order of solution
  std::vector<uint32_t> residuals;
};

// `solvable` lists the columns that each row can be solved for safely. `merit` breaks ties between columns to tear.
Tearing tear(const Adjacency& rows, const Adjacency& solvable, const std::vector<int>& merit);

}  // namespace assur
