// The page of assur linearize.
#pragma once

#include "cli/linearization.h"
#include "cli/page/page.h"

namespace assur {

// Adds the poles and, as the page's signals, the gain and the phase from each input to each output.
void add_linear_form(Page& page, const Linearization& linear);

}  // namespace assur
