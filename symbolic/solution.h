// Sorts a square system into blocks, and solves each when something first needs it. What comes out is in terms of
// the known variables alone, so that constants fold and equal work is shared across equations.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "symbolic/affine.h"
#include "symbolic/closed_form.h"
#include "symbolic/incidence.h"
#include "symbolic/matching.h"
#include "symbolic/system.h"

namespace assur {

struct SolveOptions {
  bool closed_forms = true;
  bool initial = false;
  Expr homotopy = Graph::kOne;  // from 0 for the simplified model to 1 for the actual one
};

// Removes Initial, Homotopy and Tracked.
class Specialiser {
 public:
  Specialiser(Graph& graph, const SolveOptions& options);
  Specialiser(const Specialiser&) = delete;
  Specialiser& operator=(const Specialiser&) = delete;

  Expr operator()(Expr e) { return rewrite_(e); }
  Equation operator()(const Equation& e) { return {rewrite_(e.left), rewrite_(e.right), e.origin, e.kind}; }

 private:
  Rewriter rewrite_;
};

class Solution {
 public:
  enum class Method : uint8_t { Unsolved, Assignment, Linear, ClosedForm, Newton };
  struct Block {
    std::vector<uint32_t> equations;
    std::vector<VarId> unknowns;
    Method method = Method::Unsolved;  // the hardest that a part of it needed
    std::vector<VarId> torn;
    std::vector<Expr> pivots;
    std::vector<Expr> held_slopes;
  };

  // `system` says what has been eliminated, and must outlive this.
  Solution(Context& context, const System& system, std::span<const Equation> equations, std::span<const VarId> unknowns,
           const SolveOptions& options);

  Expr operator()(Expr e);
  Expr operator()(VarId v) { return (*this)(graph_.variable(v)); }

  bool is_unknown(VarId v) const { return v.index < block_of_.size() && block_of_[v] != Matching::kNone; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const Equation& equation(uint32_t index) const { return equations_[index]; }
  const std::vector<uint32_t>& reads(uint32_t equation) const { return reads_[equation]; }

 private:
  void require(uint32_t block);
  Expr substitute(Expr e);
  Expr substitute_variable(VarId v);
  void define(std::span<const VarId> unknowns, const BlockSolution& solution, Method method);
  void solve(std::vector<Expr> residuals, const std::vector<VarId>& unknowns, bool may_tear,
             std::span<const Expr> diagonal = {});
  bool solve_parts(std::span<const Expr> residuals, const std::vector<VarId>& unknowns, const Adjacency& rows);
  bool solve_torn(std::span<const Expr> residuals, const std::vector<VarId>& unknowns, std::span<const Affine> forms,
                  const Adjacency& rows, const Adjacency& solvable);
  void solve_linear_part(std::span<const Affine> forms, const std::vector<VarId>& unknowns,
                         std::span<const Expr> diagonal);
  [[noreturn]] void fail_singular(std::span<const VarId> undetermined) const;

  Context& context_;
  Graph& graph_;
  const System& system_;
  bool closed_forms_;
  Specialiser specialise_;
  std::vector<Equation> equations_;
  Adjacency reads_;  // by equation: the unknowns in it
  std::vector<Block> blocks_;
  Store<VarId, uint32_t> block_of_;
  Store<VarId, Expr> definitions_;
  uint32_t current_ = Matching::kNone;
  Store<Expr, Expr> closed_;  // finished substitutions
  ExprMap<Expr> open_parts_;  // those that still contain the current block's unknowns
  Openness open_;
  Openness switched_;
};

}  // namespace assur
