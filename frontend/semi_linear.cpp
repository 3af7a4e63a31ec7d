// y = semiLinear(x, a, s) and y = semiLinear(x, s, b) leave s open at x = 0. The first becomes
// s = if x >= 0 then a else b, and the second y = semiLinear(x, a, b). Both are found through aliases and their signs.
#include "frontend/semi_linear.h"

#include <map>

#include "core/disjoint_sets.h"
#include "frontend/small_vector.h"

namespace assur::frontend {
namespace {

// Which variables the equations make equal, opposite or zero. A key is twice a variable, plus one for its negation.
class Aliases {
 public:
  explicit Aliases(const FlatModel& model) : graph_(model.graph) {
    sets_.join(kZeroKey, kZeroKey ^ 1U);
    constexpr int kRounds = 3;  // a zero that one round finds shortens the sums of the next
    for (int round = 0; round < kRounds; ++round) {
      for (const Equation& equation : model.equations) {
        Terms terms;
        if (!add_terms(equation.left, false, terms) || !add_terms(equation.right, true, terms)) continue;
        terms.resize(2, kZeroKey);
        sets_.join(terms[0], terms[1] ^ 1U);
        sets_.join(terms[0] ^ 1U, terms[1]);
      }
    }
  }

  std::optional<uint32_t> find(Expr e, bool negated = false) {
    if (graph_.op(e) == Op::Neg) return find(graph_.operand(e, 0), !negated);
    const VarId id = graph_.variable_of(e);
    if (!id && e != Graph::kZero) return {};
    return sets_.find((id ? 2 * (id.index + 1) : kZeroKey) + (negated ? 1 : 0));
  }
  bool is_zero(Expr e) { return find(e) == sets_.find(kZeroKey); }

 private:
  using Terms = SmallVector<uint32_t, 2>;
  static constexpr uint32_t kZeroKey = 0;

  // False unless all is a short sum of variables, of which at most two are not zero.
  bool add_terms(Expr e, bool negated, Terms& terms, int depth = 0) {
    constexpr int kDeepest = 6;
    const Op op = graph_.op(e);
    if (depth < kDeepest && (op == Op::Neg || op == Op::Add || op == Op::Sub)) {
      return add_terms(graph_.operand(e, 0), negated != (op == Op::Neg), terms, depth + 1) &&
             (op == Op::Neg || add_terms(graph_.operand(e, 1), negated != (op == Op::Sub), terms, depth + 1));
    }
    const std::optional<uint32_t> key = find(e, negated);
    if (key && !is_zero(e)) terms.push_back(*key);
    return key && terms.size() <= 2;
  }

  const Graph& graph_;
  DisjointSets sets_;
};

// One equation y = semiLinear(...), turned so that all of its group have the same sign of x.
struct Link {
  Equation* equation = nullptr;
  SemiLinear call;
  bool turned = false;

  Expr from() const { return turned ? call.falling : call.rising; }
  Expr to() const { return turned ? call.rising : call.falling; }
};

// The links follow each other: each ends in the slope that the next starts with.
void rewrite_chain(Graph& graph, std::span<const Link> chain) {
  const Link& last = chain.back();
  const Expr first_slope = chain.front().from();
  const Expr upstream = last.turned ? graph.select(last.call.positive, last.to(), first_slope)
                                    : graph.select(last.call.positive, first_slope, last.to());
  for (const Link& link : chain.first(chain.size() - 1)) {
    link.equation->left = link.to();
    link.equation->right = upstream;
  }
  last.equation->right = graph.mul(last.call.x, upstream);
}

void rewrite_group(Graph& graph, Aliases& aliases, const std::vector<Link>& links) {
  std::map<uint32_t, const Link*> starting_at;
  std::map<uint32_t, const Link*> ending_at;
  for (const Link& link : links) {
    const std::optional<uint32_t> from = aliases.find(link.from());
    const std::optional<uint32_t> to = aliases.find(link.to());
    if (from && !starting_at.emplace(*from, &link).second) return;
    if (to && !ending_at.emplace(*to, &link).second) return;
  }
  const auto at = [&](const std::map<uint32_t, const Link*>& ends, Expr slope) {
    const std::optional<uint32_t> key = aliases.find(slope);
    return key && ends.contains(*key) ? ends.at(*key) : nullptr;
  };
  for (const Link& head : links) {
    if (at(ending_at, head.from()) != nullptr) continue;
    std::vector<Link> chain;
    for (const Link* link = &head; link != nullptr; link = at(starting_at, link->to())) chain.push_back(*link);
    if (chain.size() > 1) rewrite_chain(graph, chain);
  }
}

}  // namespace

void rewrite_semi_linear(FlatModel& model, const ExprMap<SemiLinear>& calls) {
  if (calls.empty()) return;
  Aliases aliases(model);
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Link>> groups;  // by x and y
  for (Equation& equation : model.equations) {
    const auto found = calls.find(equation.right);
    if (found == calls.end() || equation.kind != EquationKind::Plain) continue;
    const SemiLinear& call = found->second;
    if (!aliases.find(call.x) || !aliases.find(equation.left)) continue;
    if (aliases.is_zero(call.x) && aliases.is_zero(equation.left)) {
      equation.left = call.rising;
      equation.right = call.falling;
      continue;
    }
    // -y = semiLinear(-x, a, b) is y = semiLinear(x, b, a).
    const bool turned = aliases.find(call.x, true) < aliases.find(call.x);
    groups[{*aliases.find(call.x, turned), *aliases.find(equation.left, turned)}].push_back({&equation, call, turned});
  }
  for (const auto& [key, links] : groups) rewrite_group(model.graph, aliases, links);
}

}  // namespace assur::frontend
