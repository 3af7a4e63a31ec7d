// Expressions as sums of coefficients times atoms, without expanding anything that is already known.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/derivative.h"

namespace assur {

// Whether expressions contain any of a fixed set of nodes. An expression that does is open, any other closed.
class Openness {
 public:
  Openness(const Graph& graph, std::function<bool(Expr)> is_unknown)
      : graph_(graph), is_unknown_(std::move(is_unknown)) {}
  Openness(const Graph& graph, const std::vector<Expr>& unknowns);

  bool operator()(Expr e);

 private:
  const Graph& graph_;
  std::function<bool(Expr)> is_unknown_;
  ExprMap<bool> open_;
};

// The coefficients and the rest are closed. An atom is open, and is an unknown or not linear in what it contains.
struct Affine {
  struct Term {
    Expr atom;
    Expr coefficient;
  };

  std::vector<Term> terms;  // ordered by atom, each atom once
  Expr rest = Graph::kZero;

  Expr coefficient_of(Expr atom) const;
};

std::vector<Affine> affine_forms(Graph& graph, std::span<const Expr> expressions, Openness& open);
Affine affine_form(Graph& graph, Expr e, Openness& open);

// A rewriter and a partial derivative that leave closed expressions unvisited.
Rewriter open_rewriter(Graph& graph, Openness& open);
Differentiator open_partial(Graph& graph, Openness& open, Expr unknown);

// `value` over `divisor`, by a multiplication where the divisor is constant.
Expr quotient(Graph& graph, Expr value, Expr divisor);

}  // namespace assur
