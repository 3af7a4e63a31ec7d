#include "symbolic/dummy_derivatives.h"

#include <tsl/robin_set.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "symbolic/affine.h"
#include "symbolic/tarjan.h"

namespace assur {
namespace {

constexpr double kRounding = 1e-11;

struct Entry {
  double value = 0;
  double magnitude = 0;  // of the terms that were summed to give it
  bool constant = true;  // it can never vanish
};
using Row = std::map<VarId, Entry>;

// Gaussian elimination, row by row. Each row's pivot is the derivative whose variable least deserves to be a state,
// which gives the best set of states overall, as a greedy choice does in any matroid.
class Elimination {
 public:
  Elimination(const Context& context, const Differentiations& differentiations)
      : context_(context), differentiations_(differentiations) {}

  // The pivot, if the row is independent of those before.
  VarId add(Row row) {
    reduce(row);
    std::erase_if(
        row, [](const auto& entry) { return !(std::abs(entry.second.value) > kRounding * entry.second.magnitude); });
    const VarId pivot = choose_pivot(row);
    if (!pivot) return pivot;
    position_[pivot] = rows_.size();
    rows_.emplace_back(pivot, std::move(row));
    return pivot;
  }

 private:
  void reduce(Row& row) const {
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> due;
    const auto schedule = [&](VarId column) {
      if (const auto found = position_.find(column); found != position_.end()) due.push(found->second);
    };
    for (const auto& entry : row) schedule(entry.first);
    for (; !due.empty(); due.pop()) {
      const auto& [pivot, earlier] = rows_[due.top()];
      const Entry own = row.extract(pivot).mapped();
      const double multiplier = own.value / earlier.at(pivot).value;
      for (const auto& [column, entry] : earlier) {
        if (column == pivot) continue;
        if (!row.contains(column)) schedule(column);
        Entry& target = row[column];
        target.value -= multiplier * entry.value;
        target.magnitude += std::abs(own.magnitude / earlier.at(pivot).value * entry.value);
        target.constant = target.constant && own.constant && entry.constant && earlier.at(pivot).constant;
      }
    }
  }

  // A pivot that varies must be a fair share of its row. Only `always` and `never` overrule that.
  VarId choose_pivot(const Row& row) const {
    constexpr double kFairShare = 0.1;
    constexpr double kNegligible = 1e-9;
    const auto size_of = [&](VarId column) { return std::abs(row.at(column).value) * context_[column].nominal; };
    const auto select = [&](VarId column) { return context_[context_.integral(column)].state_select; };
    double largest = 0;
    double largest_rival = 0;
    for (const auto& [column, entry] : row) {
      largest = std::max(largest, size_of(column));
      if (select(column) != StateSelect::Always) largest_rival = std::max(largest_rival, size_of(column));
    }
    const auto fitness = [&](VarId column) {
      const bool constant = row.at(column).constant;
      const bool usable = constant || size_of(column) >= kNegligible * largest;
      const bool sound = constant || select(column) == StateSelect::Never || select(column) == StateSelect::Always ||
                         size_of(column) >= kFairShare * largest_rival;
      return std::tuple(usable, sound, -state_merit(context_, differentiations_, context_.integral(column)), constant,
                        constant ? 0 : size_of(column), column);
    };
    VarId best;
    for (const auto& [column, entry] : row) {
      if (!best || fitness(column) > fitness(best)) best = column;
    }
    return best;
  }

  const Context& context_;
  const Differentiations& differentiations_;
  std::vector<std::pair<VarId, Row>> rows_;
  tsl::robin_map<VarId, size_t> position_;
};

// Where the numbers have no rank to offer, as at a singular start, structure decides.
std::vector<VarId> choose_by_structure(const Context& context, const Differentiations& differentiations,
                                       const Adjacency& rows) {
  tsl::robin_map<uint32_t, std::vector<uint32_t>> rows_with;
  std::vector<VarId> columns;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (const uint32_t column : rows[row]) {
      if (rows_with[column].empty()) columns.emplace_back(column);
      rows_with[column].push_back(row);
    }
  }
  std::ranges::stable_sort(columns, {},
                           [&](VarId v) { return state_merit(context, differentiations, context.integral(v)); });
  Adjacency transposed;
  for (const VarId column : columns) transposed.push_back(rows_with[column.index]);
  Matching matching(transposed);
  std::vector<VarId> dummies;
  for (uint32_t i = 0; i < columns.size(); ++i) {
    if (matching.augment(i)) dummies.push_back(columns[i]);
  }
  return dummies;
}

// One dummy among `candidates` for each of the equations, which are linear in them.
std::vector<VarId> choose_dummies(Context& context, const System& system, const Differentiations& differentiations,
                                  std::span<const uint32_t> equations, std::span<const VarId> candidates,
                                  Evaluator& at_point) {
  Graph& graph = context.graph;
  std::vector<Expr> leaves;
  std::vector<Expr> residuals;
  for (const VarId v : candidates) leaves.push_back(graph.variable(v));
  for (const uint32_t i : equations) residuals.push_back(residual(graph, system.equations[i]));
  Openness open(graph, leaves);
  const std::vector<Affine> forms = affine_forms(graph, residuals, open);

  std::vector<Row> rows(forms.size());
  Adjacency pattern(forms.size());
  for (size_t i = 0; i < forms.size(); ++i) {
    const auto enter = [&](Expr leaf, Expr slope) {
      const double value = at_point(slope);
      Entry& entry = rows[i][graph.variable_of(leaf)];
      entry = {entry.value + value, entry.magnitude + std::abs(value), entry.constant && graph.is_constant(slope)};
      pattern[i].push_back(graph.payload(leaf));
    };
    for (const auto& [atom, coefficient] : forms[i].terms) {
      if (graph.op(atom) == Op::Variable) {
        enter(atom, coefficient);
        continue;
      }
      for (const Expr inner : reachable(graph, std::span(&atom, 1))) {
        if (graph.op(inner) == Op::Variable && open(inner))
          enter(inner, graph.mul(coefficient, partial(graph, atom, inner)));
      }
    }
  }

  // In the order of solution, rows stay short.
  Matching matching(pattern);
  const std::vector<uint32_t> left_over = matching.match_all();
  if (!left_over.empty()) {
    context.fail(system.equations[equations[left_over[0]]].origin,
                 "the constraints are singular here: this one follows from the others or contradicts them");
  }
  Elimination elimination(context, differentiations);
  std::vector<VarId> dummies;
  for (const std::vector<uint32_t>& block : sort_into_blocks(pattern, matching)) {
    for (const uint32_t i : block) {
      dummies.push_back(elimination.add(std::move(rows[i])));
      if (!dummies.back()) return choose_by_structure(context, differentiations, pattern);
    }
  }
  return dummies;
}

}  // namespace

int state_merit(const Context& context, const Differentiations& differentiations, VarId v) {
  const auto& by_user = differentiations.differentiated_by_user;
  int merit = 0;
  // A velocity can only be a state together with its position.
  for (VarId member = v; member; member = context.integral(member)) {
    const Variable& variable = context[member];
    if (variable.state_select == StateSelect::Never) return 0;
    const bool natural = member.index < by_user.size() && by_user[member.index];
    const bool wanted = variable.state_select >= StateSelect::Prefer;
    const int tier = natural || wanted ? 1 + static_cast<int>(variable.state_select) : 1;
    merit = std::max(merit, 2 * tier + (variable.fixed ? 1 : 0));
  }
  return merit;
}

std::vector<VarId> select_states(Context& context, const System& system, const Differentiations& differentiations,
                                 Evaluator& at_point) {
  const tsl::robin_set<VarId> present(system.unknowns.begin(), system.unknowns.end());
  const auto is_derivative = [&](VarId v) { return present.contains(context.integral(v)); };
  std::vector<VarId> candidates;
  for (const VarId v : system.unknowns) {
    if (is_derivative(v) && !present.contains(context.derivative(v))) candidates.push_back(v);
  }
  std::vector<uint32_t> equations;
  for (uint32_t i = 0; i < system.equations.size(); ++i) {
    if (!differentiations.is_constraint(i)) equations.push_back(i);
  }

  tsl::robin_set<VarId> dummies;
  while (true) {
    std::erase_if(equations, [&](uint32_t i) { return differentiations.integral[i] == Matching::kNone; });
    if (equations.empty()) break;
    candidates = choose_dummies(context, system, differentiations, equations, candidates, at_point);
    dummies.insert(candidates.begin(), candidates.end());
    for (uint32_t& i : equations) i = differentiations.integral[i];
    for (VarId& v : candidates) v = context.integral(v);
    std::erase_if(candidates, [&](VarId v) { return !is_derivative(v); });
  }

  std::vector<VarId> states;
  for (const VarId v : system.unknowns) {
    if (present.contains(context.derivative(v)) && !dummies.contains(context.derivative(v))) states.push_back(v);
  }
  return states;
}

}  // namespace assur
