// Nonlinear equations that need no iteration: a cos q + b sin q = c, quadratics, and planar closure equations.
// Of two roots, a `branch` of 1 or -1 picks the one where the equation's slope has that sign. That sign can only
// change at a singularity, so a mechanism keeps its assembly.
#pragma once

#include <optional>
#include <span>

#include "symbolic/context.h"

namespace assur {

struct HarmonicRoot {
  Expr sine;
  Expr cosine;
  Expr slope;  // of a cos q + b sin q
};
HarmonicRoot solve_harmonic(Graph& graph, Expr a, Expr b, Expr c, Expr branch);

struct QuadraticRoot {
  Expr value;
  Expr slope;
};
// a q^2 + b q + c = 0
QuadraticRoot solve_quadratic(Graph& graph, Expr a, Expr b, Expr c, Expr branch);

struct BlockSolution {
  std::vector<Expr> values;
  std::vector<Expr> pivots;       // the block is singular where one vanishes
  std::vector<Expr> held_slopes;  // those pivots whose sign a branch holds, so that they pass a zero unseen
};

// Takes one equation, or two in which a unit vector is turned and scaled. The root is the one nearest the guesses.
std::optional<BlockSolution> solve_in_closed_form(Context& context, std::span<const Expr> residuals,
                                                  std::span<const VarId> unknowns);

}  // namespace assur
