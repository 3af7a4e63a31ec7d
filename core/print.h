// Expressions as Modelica-like text.
#pragma once

#include <functional>
#include <string>

#include "core/flat_model.h"

namespace assur {

// Shared nodes are written at each use, so the text is cut short with "..." once it passes `limit` characters.
std::string print(const FlatModel& model, Expr e, size_t limit = 2000);

}  // namespace assur
