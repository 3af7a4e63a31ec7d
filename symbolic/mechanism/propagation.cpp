#include "symbolic/mechanism/propagation.h"

#include <algorithm>

#include "symbolic/affine.h"

namespace assur {

void Propagation::give(std::span<const VarId> variables) {
  for (const VarId v : variables) give(v);
}

bool Propagation::knows(std::span<const VarId> variables) const {
  return std::ranges::all_of(variables, [&](VarId v) { return knows(v); });
}

Expr Propagation::substitute(Expr e) const {
  return Rewriter(*graph_, [&](Expr node) {
    const VarId v = graph_->variable_of(node);
    return v && knows(v) ? value(v) : Expr();
  })(e);
}

size_t Propagation::run() {
  for (bool progress = true; std::exchange(progress, false);) {
    for (size_t i = 0; i < equations_.size(); ++i) {
      const LocalEquation& equation = equations_[i];
      const auto is_unknown = [&](VarId v) { return !knows(v); };
      if (used_[i] || std::ranges::count_if(equation.variables, is_unknown) != 1) continue;
      const VarId v = *std::ranges::find_if(equation.variables, is_unknown);
      Openness open(*graph_, {graph_->variable(v)});
      const Affine form = affine_form(*graph_, equation.residual, open);
      if (form.terms.size() != 1 || !is_leaf(graph_->op(form.terms[0].atom)) ||
          !graph_->is_constant(form.terms[0].coefficient))
        continue;
      const Expr solved = quotient(*graph_, graph_->neg(substitute(form.rest)), form.terms[0].coefficient);
      known_[v] = {solved, equation.index};
      used_[i] = progress = true;
    }
  }
  return known_.size();
}

std::vector<uint32_t> Propagation::sources(std::span<const VarId> variables) const {
  std::vector<uint32_t> indices;
  for (const VarId v : variables) indices.push_back(known_.at(v).source);
  return indices;
}

std::vector<LocalEquation> Propagation::conditions() const {
  std::vector<LocalEquation> result;
  for (size_t i = 0; i < equations_.size(); ++i) {
    if (!used_[i] && knows(equations_[i].variables)) result.push_back(equations_[i]);
  }
  return result;
}

}  // namespace assur
