// The words for each kind of RunFailure.
#pragma once

#include "runtime/simulate.h"

namespace assur {

RunFailure make_failure(RunFailure::Kind kind, Point point, size_t index = 0);

}  // namespace assur
