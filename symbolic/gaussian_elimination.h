// Symbolic sparse Gaussian elimination in Markowitz order (1957). In: a square linear system whose entries are
// expressions. Out: its solution. Only constants and a mass matrix's diagonal serve as pivots, since only they cannot
// vanish; what is left after them is solved with pivoting at run time.
#pragma once

#include <span>

#include "symbolic/affine.h"
#include "symbolic/closed_form.h"

namespace assur {

struct LinearSolution : BlockSolution {
  std::vector<uint32_t> torn;          // the unknowns that no constant pivot removed
  std::vector<uint32_t> undetermined;  // if the system is always singular; there are no values then
};

// Each form is a residual whose atoms are among `unknowns`. Where coefficients are `switched`, some modes may leave
// unknowns open, as two locked brakes on one shaft do with their shares of the load. Those are taken as zero.
// `diagonal`, if given, has for some of the forms the unknown that makes a safe pivot.
LinearSolution solve_sparse(Graph& graph, std::span<const Affine> forms, std::span<const Expr> unknowns,
                            Openness& switched, std::span<const Expr> diagonal = {});

// `value` over `divisor`, unless both are zero.
Expr open_quotient(Graph& graph, Expr value, Expr divisor, Expr if_open);

// A measure of a square matrix that falls to zero as it turns singular.
Expr regularity(Graph& graph, std::span<const Expr> matrix, size_t n);

}  // namespace assur
