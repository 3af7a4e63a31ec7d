#include "symbolic/solution.h"

#include <algorithm>
#include <cmath>

#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/gaussian_elimination.h"
#include "symbolic/mapped.h"
#include "symbolic/newton.h"
#include "symbolic/tarjan.h"
#include "symbolic/tearing.h"

namespace assur {
namespace {

template <class Value>
std::vector<Value> pick(std::span<const Value> values, std::span<const uint32_t> indices) {
  return mapped(indices, [&](uint32_t i) { return values[i]; });
}

}  // namespace

Specialiser::Specialiser(Graph& graph, const SolveOptions& options)
    : rewrite_(graph, [this, &graph, options](Expr e) {
        const Op op = graph.op(e);
        if (op == Op::Initial) return options.initial ? Graph::kOne : Graph::kZero;
        if (op == Op::Terminal && options.initial) return Graph::kZero;
        if (op != Op::Tracked && op != Op::Homotopy) return Expr();
        const Expr actual = rewrite_(graph.operand(e, 0));
        if (op == Op::Tracked || options.homotopy == Graph::kOne) return actual;
        const Expr simplified = rewrite_(graph.operand(e, 1));
        return graph.add(graph.mul(options.homotopy, actual),
                         graph.mul(graph.sub(Graph::kOne, options.homotopy), simplified));
      }) {}

Solution::Solution(Context& context, const System& system, std::span<const Equation> equations,
                   std::span<const VarId> unknowns, const SolveOptions& options)
    : context_(context),
      graph_(context.graph),
      system_(system),
      closed_forms_(options.closed_forms),
      specialise_(graph_, options),
      block_of_(context.size(), Matching::kNone),
      definitions_(context.size()),
      open_(graph_, [this](Expr e) { return is_unknown(graph_.variable_of(e)); }),
      switched_(graph_, [this](Expr e) {
        const VarId v = graph_.variable_of(e);
        return v && (context_.role(v) == Role::Discrete || context_.role(v) == Role::Previous ||
                     context_.role(v) == Role::Relation);
      }) {
  for (const VarId v : unknowns) block_of_[v] = 0;
  IncidenceFinder finder(graph_);
  Adjacency solvable;
  const auto append_unknowns = [&](std::vector<uint32_t>& row, const std::vector<VarId>& variables) {
    for (const VarId v : variables) {
      if (is_unknown(v)) row.push_back(v.index);
    }
  };
  for (const Equation& equation : equations) {
    const Incidence incidence = finder(equations_.emplace_back(specialise_(equation)));
    append_unknowns(solvable.emplace_back(), incidence.solvable);
    append_unknowns(reads_.emplace_back(solvable.back()), incidence.others);
  }
  Matching matching(solvable);
  if (!matching.match_all().empty() || equations.size() != unknowns.size()) {
    throw describe_imbalance(context, equations_, solvable, unknowns);
  }
  for (std::vector<uint32_t>& rows : sort_into_blocks(reads_, matching)) {
    Block block{std::move(rows)};
    for (const uint32_t row : block.equations) {
      block.unknowns.emplace_back(matching.column_of(row));
      block_of_[block.unknowns.back()] = blocks_.size();
    }
    blocks_.push_back(std::move(block));
  }
}

Expr Solution::operator()(Expr e) { return substitute(specialise_(e)); }

// Solves the block, after those that it needs.
void Solution::require(uint32_t wanted) {
  std::vector<uint32_t> due{wanted};
  const auto claim = [&](uint32_t block) {
    return blocks_[block].method == Method::Unsolved && (blocks_[block].method = Method::Assignment, true);
  };
  claim(wanted);
  for (size_t i = 0; i < due.size(); ++i) {
    for (const uint32_t row : blocks_[due[i]].equations) {
      for (const uint32_t column : reads_[row]) {
        if (claim(block_of_[VarId(column)])) due.push_back(block_of_[VarId(column)]);
      }
    }
  }
  std::ranges::sort(due);
  for (const uint32_t index : due) {
    current_ = index;
    const Block& block = blocks_[index];
    const Equation& first = equations_[block.equations[0]];
    if (block.unknowns.size() == 1 && graph_.variable_of(first.left) == block.unknowns[0] &&
        !open_(substitute(first.right))) {
      define(block.unknowns, {{substitute(first.right)}}, Method::Assignment);
      continue;
    }
    const auto diagonal = mapped(block.equations, [&](uint32_t row) {
      const auto found = system_.safe_pivots.find(equations_[row].left);
      return found == system_.safe_pivots.end() ? Expr() : graph_.variable(found->second);
    });
    solve(mapped(block.equations, [&](uint32_t row) { return residual(graph_, equations_[row]); }), block.unknowns,
          true, diagonal);
  }
  current_ = Matching::kNone;
}

Expr Solution::substitute_variable(VarId v) {
  if (!is_unknown(v)) {
    const auto found = system_.eliminated.find(v);
    return found == system_.eliminated.end() ? graph_.variable(v) : (*this)(found->second);
  }
  if (!definitions_[v] && block_of_[v] != current_) require(block_of_[v]);
  return definitions_[v] ? definitions_[v] : graph_.variable(v);
}

Expr Solution::substitute(Expr root) {
  const auto find = [&](Expr e) {
    if (e.index < closed_.size() && closed_[e]) return closed_[e];
    const auto found = open_parts_.find(e);
    return found == open_parts_.end() ? Expr() : found->second;
  };
  post_order(
      graph_, root, [&](Expr e) { return static_cast<bool>(find(e)); },
      [&](Expr e) {
        const VarId v = graph_.variable_of(e);
        const Expr result = v ? substitute_variable(v) : rebuild(graph_, e, find);
        if (open_(result)) {
          open_parts_[e] = result;
          return;
        }
        if (closed_.size() < graph_.size()) closed_.resize(graph_.size() + graph_.size() / 2);
        closed_[e] = closed_[result] = result;
      });
  return find(root);
}

void Solution::define(std::span<const VarId> unknowns, const BlockSolution& solution, Method method) {
  for (size_t i = 0; i < unknowns.size(); ++i) definitions_[unknowns[i]] = solution.values[i];
  if (!open_parts_.empty()) open_parts_ = {};
  Block& block = blocks_[current_];
  block.method = std::max(block.method, method);
  block.pivots.insert(block.pivots.end(), solution.pivots.begin(), solution.pivots.end());
  block.held_slopes.insert(block.held_slopes.end(), solution.held_slopes.begin(), solution.held_slopes.end());
  if (method >= Method::ClosedForm) block.torn.insert(block.torn.end(), unknowns.begin(), unknowns.end());
}

void Solution::solve(std::vector<Expr> residuals, const std::vector<VarId>& unknowns, bool may_tear,
                     std::span<const Expr> diagonal) {
  for (Expr& e : residuals) e = substitute(e);
  const std::vector<Affine> forms = affine_forms(graph_, residuals, open_);
  const auto is_variable = [&](const Affine::Term& term) { return graph_.op(term.atom) == Op::Variable; };
  if (std::ranges::all_of(forms, [&](const Affine& form) { return std::ranges::all_of(form.terms, is_variable); })) {
    solve_linear_part(forms, unknowns, diagonal);
    return;
  }

  if (unknowns.size() > 1) {
    constexpr double kRounding = 1e-12;
    ExprMap<uint32_t> column_of;
    for (uint32_t j = 0; j < unknowns.size(); ++j) column_of[graph_.variable(unknowns[j])] = j;
    Adjacency rows(forms.size());
    Adjacency solvable(forms.size());
    for (size_t i = 0; i < forms.size(); ++i) {
      ExprSet nonlinear;
      for (const Affine::Term& term : forms[i].terms) {
        if (is_variable(term)) continue;
        post_order(
            graph_, term.atom, [&](Expr e) { return !open_(e) || nonlinear.contains(e); },
            [&](Expr e) {
              nonlinear.insert(e);
              if (column_of.contains(e)) rows[i].push_back(column_of.at(e));
            });
      }
      for (const auto& [atom, coefficient] : forms[i].terms) {
        if (nonlinear.contains(atom)) continue;
        rows[i].push_back(column_of.at(atom));
        if (graph_.is_constant(coefficient) && std::abs(graph_.value(coefficient)) > kRounding)
          solvable[i].push_back(rows[i].back());
      }
    }
    if (solve_parts(residuals, unknowns, rows)) return;
    if (may_tear && solve_torn(residuals, unknowns, forms, rows, solvable)) return;
  }
  const auto closed_form = closed_forms_ ? solve_in_closed_form(context_, residuals, unknowns) : std::nullopt;
  if (closed_form) {
    define(unknowns, *closed_form, Method::ClosedForm);
  } else {
    define(unknowns, solve_by_newton(context_, residuals, unknowns, open_, false), Method::Newton);
  }
}

// Folding can break a block up.
bool Solution::solve_parts(std::span<const Expr> residuals, const std::vector<VarId>& unknowns, const Adjacency& rows) {
  Matching matching(rows);
  if (!matching.match_all().empty()) fail_singular(unknowns);
  const Adjacency parts = sort_into_blocks(rows, matching);
  if (parts.size() == 1) return false;
  for (const std::vector<uint32_t>& part : parts) {
    solve(pick(residuals, part), mapped(part, [&](uint32_t row) { return unknowns[matching.column_of(row)]; }), true);
  }
  return true;
}

bool Solution::solve_torn(std::span<const Expr> residuals, const std::vector<VarId>& unknowns,
                          std::span<const Affine> forms, const Adjacency& rows, const Adjacency& solvable) {
  const auto merit =
      mapped(unknowns, [&](VarId v) { return context_[v].type == Type::Real ? context_[v].start_rank : -1; });
  const Tearing tearing = tear(rows, solvable, merit);
  if (tearing.inner.empty()) return false;

  Rewriter in_torn = open_rewriter(graph_, open_);
  std::vector<Expr> inner;
  for (const auto [row, column] : tearing.inner) {
    const Expr unknown = graph_.variable(unknowns[column]);
    Expr others = forms[row].rest;
    for (const auto& [atom, coefficient] : forms[row].terms) {
      if (atom != unknown) others = graph_.add(others, graph_.mul(coefficient, in_torn(atom)));
    }
    inner.push_back(quotient(graph_, graph_.neg(others), forms[row].coefficient_of(unknown)));
    in_torn.set(unknown, inner.back());
  }
  std::vector<Expr> remaining = pick(residuals, tearing.residuals);
  for (Expr& e : remaining) e = in_torn(e);
  solve(std::move(remaining), pick(std::span(unknowns), tearing.torn), false);
  for (size_t k = 0; k < inner.size(); ++k) {
    define(std::span(&unknowns[tearing.inner[k].column], 1), {{substitute(inner[k])}}, Method::Assignment);
  }
  return true;
}

void Solution::solve_linear_part(std::span<const Affine> forms, const std::vector<VarId>& unknowns,
                                 std::span<const Expr> diagonal) {
  if (unknowns.size() == 1 && forms[0].terms.size() == 1) {
    const Expr coefficient = forms[0].terms[0].coefficient;
    const Expr right = graph_.neg(forms[0].rest);
    // A mode may leave the unknown open, as a mixing temperature is without any flow. It then stays as it was.
    const Expr value = switched_(coefficient)
                           ? open_quotient(graph_, right, coefficient, context_.guess(unknowns[0], false))
                           : quotient(graph_, right, coefficient);
    define(unknowns, {{value}, {coefficient}}, Method::Assignment);
    return;
  }
  const auto leaves = mapped(unknowns, [&](VarId v) { return graph_.variable(v); });
  const LinearSolution solution = solve_sparse(graph_, forms, leaves, switched_, diagonal);
  if (!solution.undetermined.empty()) fail_singular(pick(std::span(unknowns), solution.undetermined));
  define(unknowns, solution, Method::Linear);
  for (const uint32_t column : solution.torn) blocks_[current_].torn.push_back(unknowns[column]);
}

void Solution::fail_singular(std::span<const VarId> undetermined) const {
  const Origin& origin = equations_[blocks_[current_].equations[0]].origin;
  const Diagnostic place = context_.blame(origin, "this is one of those equations");
  context_.fail(context_.origin(undetermined[0]),
                "the equations are singular: with these parameter values they do not determine " +
                    list_in_words(context_.names(undetermined)),
                {{place.location, place.message},
                 {{}, "look for a zero coefficient, a missing ground, or a joint that moves no mass"}});
}

}  // namespace assur
