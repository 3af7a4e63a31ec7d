#include "symbolic/alias_elimination.h"

#include <algorithm>
#include <cmath>

#include "symbolic/affine.h"
#include "symbolic/mapped.h"
#include "symbolic/singularity_removal.h"

namespace assur {
namespace {

// factor*variable + offset, or just the offset when there is no variable.
struct Link {
  VarId variable;
  double factor = 1;
  double offset = 0;

  Link through(const Link& inner) const {
    return {inner.variable, factor * inner.factor, factor * inner.offset + offset};
  }
  Link inverse(VarId self) const { return {self, 1 / factor, -offset / factor}; }
};

// A union-find whose groups are closed under differentiation. A group has at most one integral, so the groups form
// plain chains, as variables do.
class AliasGroups {
 public:
  AliasGroups(Context& context, std::span<const VarId> pinned) : context_(context), groups_(context.size()) {
    for (VarId v(0); v.index < groups_.size(); ++v.index) {
      groups_[v] = {.parent = {v},
                    .integral = context.integral(v),
                    .rate = {context.derivative(v)},
                    .wish = context[v].state_select};
    }
    for (const VarId v : pinned) groups_[v].pinned = true;
  }

  Link find(VarId v) {
    std::vector<VarId> path;
    for (; v && groups_[v].parent.variable != v; v = groups_[v].parent.variable) path.push_back(v);
    Link result{v};
    for (size_t i = path.size(); i-- > 0;) result = groups_[path[i]].parent = groups_[path[i]].parent.through(result);
    return result;
  }

  // Uses up the equation if it is an alias.
  bool absorb(const Affine& form) {
    const Graph& graph = context_.graph;
    double rest = graph.value(form.rest);
    std::vector<Link> terms;
    for (const auto& [atom, coefficient] : form.terms) {
      const Link term = Link{{}, graph.value(coefficient)}.through(find(graph.variable_of(atom)));
      rest += term.offset;
      if (!term.variable) continue;
      const auto same = std::ranges::find(terms, term.variable, &Link::variable);
      if (same == terms.end()) {
        terms.push_back(term);
      } else {
        same->factor += term.factor;
        if (std::abs(same->factor) <= kCancelled * std::abs(term.factor)) terms.erase(same);
      }
      if (terms.size() > 3) return false;
    }
    if (terms.empty() || terms.size() > 2) return false;
    if (terms.size() == 1) terms.push_back({{}, 0});
    const Link value{terms[1].variable, -terms[1].factor / terms[0].factor, -rest / terms[0].factor};
    if (!can_join(terms[0].variable, value)) return false;
    join(terms[0].variable, value);
    return true;
  }

  // Chooses who stays, relinks their derivatives, and returns what replaces the others.
  std::vector<std::pair<VarId, Expr>> finish(std::vector<VarId>& unknowns) {
    Graph& graph = context_.graph;
    tsl::robin_map<VarId, std::vector<VarId>> members;
    std::vector<std::pair<VarId, Expr>> replacements;
    std::vector<VarId> heads;
    for (const VarId v : unknowns) {
      const Link link = find(v);
      if (link.variable) members[link.variable].push_back(v);
      if (!link.variable) replacements.emplace_back(v, graph.constant(link.offset));
      if (link.variable == v && !groups_[v].integral) heads.push_back(v);
      groups_[v].was_differentiated = static_cast<bool>(context_.derivative(v));
    }
    for (const VarId v : unknowns) context_.unlink(v);

    for (VarId root : heads) {
      VarId integral;
      for (Link wanted; root;) {
        const VarId keeper = choose_keeper(members.at(root), integral, wanted, unknowns);
        const Link own = integral ? wanted : find(keeper);
        if (integral) context_.link(integral, keeper);
        for (const VarId v : members.at(root)) {
          if (v == keeper) continue;
          const Link alias = find(v).through(own.inverse(keeper));
          inherit(context_[keeper], context_[v], alias);
          const Expr scaled = graph.mul(graph.constant(alias.factor), graph.variable(keeper));
          replacements.emplace_back(v, graph.add(scaled, graph.constant(alias.offset)));
        }
        wanted = Link{{}, own.factor}.through(rate_of(root));
        integral = keeper;
        root = wanted.variable;
      }
    }
    return replacements;
  }

 private:
  static constexpr double kCancelled = 1e-13;

  struct Group {
    Link parent;
    VarId integral;                           // any member of the group whose derivative this one is
    Link rate;                                // the root's derivative
    StateSelect wish = StateSelect::Default;  // the strongest of its members
    bool pinned = false;
    bool holds_pinned = false;
    bool was_differentiated = false;
  };

  Link rate_of(VarId root) {
    const Link rate = groups_[root].rate;
    return rate.variable ? rate.through(find(rate.variable)) : Link{};
  }

  bool is_pinned(VarId root) const { return groups_[root].pinned || groups_[root].holds_pinned; }
  bool is_anchored(VarId root) const { return is_pinned(root) || groups_[root].integral; }

  bool leads_to(VarId from, VarId to) {
    while (from && from != to) from = rate_of(from).variable;
    return static_cast<bool>(from);
  }

  // A derivative is a state only together with its integral. A pressure that is preferred as a state must therefore not
  // become the derivative of a mass that is not.
  bool would_lose_preference(VarId root, VarId derivative) {
    const VarId integral = groups_[derivative].integral;
    if (!integral || groups_[root].wish != StateSelect::Prefer) return false;
    const VarId above = find(integral).variable;
    return above && !is_pinned(above) && groups_[above].wish < StateSelect::Prefer;
  }

  // Below the two groups, each derivative has only the one integral, so nothing there can object.
  bool can_join(VarId root, const Link& value) {
    if (!std::isfinite(value.factor) || !std::isfinite(value.offset)) return false;
    if (!value.variable) return !is_anchored(root);
    if (would_lose_preference(root, value.variable) || would_lose_preference(value.variable, root)) return false;
    return !(is_anchored(root) && is_anchored(value.variable)) && !leads_to(root, value.variable) &&
           !leads_to(value.variable, root);
  }

  void join(VarId root, Link value) {
    while (root) {
      const Link rate = rate_of(root);
      Group& group = groups_[root];
      group.parent = value;
      Link wanted{{}, 0};
      if (value.variable) {
        Group& other = groups_[value.variable];
        other.holds_pinned = other.holds_pinned || is_pinned(root);
        other.wish = std::max(other.wish, group.wish);
        if (!other.integral) other.integral = group.integral;
        if (!other.rate.variable) {
          other.rate = Link{{}, 1 / value.factor}.through(rate);
          return;
        }
        wanted = Link{{}, value.factor}.through(rate_of(value.variable));
      }
      root = rate.variable;
      value = rate.inverse({}).through(wanted);
    }
  }

  // Below an integral, only a member that is exactly its derivative can stay.
  VarId choose_keeper(const std::vector<VarId>& members, VarId integral, const Link& wanted,
                      std::vector<VarId>& unknowns) {
    const auto merit = [&](VarId v) {
      const Variable& variable = context_[v];
      return std::tuple(groups_[v].pinned, !variable.generated, std::max(variable.state_select, StateSelect::Default),
                        groups_[v].was_differentiated, variable.fixed, -std::ranges::count(variable.name, '.'));
    };
    VarId best;
    for (const VarId v : members) {
      const Link link = find(v);
      const bool fits =
          !integral || (std::abs(link.factor / wanted.factor - 1) < kCancelled && link.offset == wanted.offset);
      if (fits && (!best || merit(v) > merit(best))) best = v;
    }
    if (best) return best;
    unknowns.push_back(context_.make_derivative(integral));
    return unknowns.back();
  }

  void inherit(Variable& keeper, const Variable& other, const Link& alias) {
    Graph& graph = context_.graph;
    const auto authority = [](const Variable& v) { return std::pair(v.fixed, v.start_rank); };
    if (authority(other) > authority(keeper)) {
      keeper.start = graph.div(graph.sub(other.start, graph.constant(alias.offset)), graph.constant(alias.factor));
      keeper.start_rank = other.start_rank;
      keeper.fixed = other.fixed;
    }
    if (keeper.nominal == 1 && other.nominal != 1 && !other.generated)
      keeper.nominal = other.nominal / std::abs(alias.factor);
    if (!other.generated) keeper.state_select = std::max(keeper.state_select, other.state_select);
    const auto [low, high] =
        std::minmax({(other.min - alias.offset) / alias.factor, (other.max - alias.offset) / alias.factor});
    keeper.min = std::max(keeper.min, low);
    keeper.max = std::min(keeper.max, high);
  }

  Context& context_;
  Store<VarId, Group> groups_;
};

class AliasElimination {
 public:
  AliasElimination(Context& context, System& system, std::span<const VarId> pinned)
      : context_(context),
        graph_(context.graph),
        system_(system),
        pinned_(pinned),
        analysed_(system.equations.size()),
        forms_(system.equations.size()) {}

  // Returns whether anything changed.
  bool run_once() {
    constexpr int kSweeps = 8;  // an equation can become an alias once others have
    update_forms();
    const auto plain = [&](const Affine::Term& term) {
      return is_continuous(term.atom) && graph_.is_constant(term.coefficient);
    };
    std::vector<size_t> linear;
    for (size_t i = 0; i < forms_.size(); ++i) {
      if (graph_.is_constant(forms_[i].rest) && std::ranges::all_of(forms_[i].terms, plain)) linear.push_back(i);
    }
    AliasGroups groups(context_, pinned_);
    std::vector<bool> absorbed(forms_.size());
    const auto absorb = [&](size_t i) -> bool { return absorbed[i] = groups.absorb(forms_[i]); };
    for (int sweep = 0; sweep < kSweeps && std::erase_if(linear, absorb) > 0; ++sweep) std::ranges::reverse(linear);
    if (std::ranges::count(absorbed, true) == 0) return expose_constraints(context_, system_, forms_) > 0;
    const auto drop_absorbed = [&](auto& list) {
      std::erase_if(list, [&](const auto& entry) -> bool { return absorbed[&entry - list.data()]; });
    };
    drop_absorbed(system_.equations);
    drop_absorbed(analysed_);
    drop_absorbed(forms_);
    system_.eliminate(graph_, groups.finish(system_.unknowns));
    return true;
  }

 private:
  bool is_continuous(Expr e) const {
    return graph_.op(e) == Op::Variable && context_.role(graph_.variable_of(e)) == Role::Continuous;
  }

  // Most equations are the same from one round to the next.
  void update_forms() {
    std::vector<size_t> changed;
    for (size_t i = 0; i < forms_.size(); ++i) {
      const std::pair sides(system_.equations[i].left, system_.equations[i].right);
      if (std::exchange(analysed_[i], sides) != sides) changed.push_back(i);
    }
    Openness open(graph_, [this](Expr e) { return is_continuous(e); });
    std::vector<Affine> forms =
        affine_forms(graph_, mapped(changed, [&](size_t i) { return residual(graph_, system_.equations[i]); }), open);
    for (size_t k = 0; k < changed.size(); ++k) forms_[changed[k]] = std::move(forms[k]);
  }

  Context& context_;
  Graph& graph_;
  System& system_;
  std::span<const VarId> pinned_;
  std::vector<std::pair<Expr, Expr>> analysed_;  // by equation: the sides that its form is of
  std::vector<Affine> forms_;
};

}  // namespace

size_t eliminate_aliases(Context& context, System& system, std::span<const VarId> pinned) {
  // Constants fold products away, which uncovers more aliases. What a last round would still find is harmless.
  constexpr int kRounds = 8;
  const size_t before = system.equations.size();
  AliasElimination elimination(context, system, pinned);
  for (int round = 0; round < kRounds && elimination.run_once(); ++round) continue;
  return before - system.equations.size();
}

}  // namespace assur
