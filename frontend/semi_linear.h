// The rules that keep equations with semiLinear solvable when nothing flows: Modelica 3.6, section 3.7.4.
#pragma once

#include "core/flat_model.h"
#include "core/walk.h"

namespace assur::frontend {

// semiLinear(x, rising, falling)
struct SemiLinear {
  Expr x;
  Expr rising;
  Expr falling;
  Expr positive;  // x >= 0
};

// `calls` holds the arguments behind each value of semiLinear.
void rewrite_semi_linear(FlatModel& model, const ExprMap<SemiLinear>& calls);

}  // namespace assur::frontend
