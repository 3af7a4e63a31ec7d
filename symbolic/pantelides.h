// Pantelides' algorithm (1988). In: a balanced system of any index. Out: the same with constraints differentiated
// until the highest derivatives can be solved for. Each original equation stays, beside its derivatives.
#pragma once

#include <vector>

#include "symbolic/matching.h"
#include "symbolic/system.h"

namespace assur {

// By equation; Matching::kNone where there is none.
struct Differentiations {
  std::vector<uint32_t> derivative;
  std::vector<uint32_t> integral;
  std::vector<bool> differentiated_by_user;  // by variable

  bool is_constraint(size_t equation) const { return derivative[equation] != Matching::kNone; }
};

Differentiations pantelides(Context& context, System& system, Differentiator& time_derivative);

}  // namespace assur
