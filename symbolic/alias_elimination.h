// Alias elimination: equations of the form x = k*y + c or x = c vanish, and with them all but one variable of each
// group. Derivatives follow their variables, and v = der(x) makes v the derivative of x.
// The variable that stays takes over the group's best start value, nominal and stateSelect.
#pragma once

#include <span>

#include "symbolic/system.h"

namespace assur {

// Each `pinned` variable stays, and gains no integral. Returns the number of equations removed.
size_t eliminate_aliases(Context& context, System& system, std::span<const VarId> pinned);

}  // namespace assur
