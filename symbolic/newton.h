// Builds the node that finds a block's unknowns by Newton's method, with an exact Jacobian and a warm start.
#pragma once

#include <span>

#include "symbolic/affine.h"
#include "symbolic/closed_form.h"

namespace assur {

// `open` must hold of exactly those parts of the residuals that contain the unknowns.
BlockSolution solve_by_newton(Context& context, std::span<const Expr> residuals, std::span<const VarId> unknowns,
                              Openness& open, bool keeps_branch);

}  // namespace assur
