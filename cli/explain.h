// What assur explain prints: the states, the blocks, the mechanism's graph, and how each loop is solved.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "symbolic/report.h"

namespace assur {

// `matrices` adds the incidence, path and loop matrices.
std::string explain_text(const Report& report, bool matrices);
nlohmann::ordered_json explain_json(const Report& report, bool matrices);

}  // namespace assur
