#include "symbolic/affine.h"

#include <algorithm>
#include <map>

namespace assur {
namespace {

// A long sum stays linear in time: a form with one user is moved there, and its sign and order are settled late.
struct Partial {
  Affine form;
  bool negated = false;  // applies to the terms only
  uint32_t users = 0;
};

class FormBuilder {
 public:
  FormBuilder(Graph& graph, Openness& open) : graph_(graph), open_(open) {}

  std::vector<Affine> build(std::span<const Expr> roots) {
    std::vector<Expr> order;
    for (const Expr root : roots) {
      post_order(
          graph_, root, [&](Expr e) { return !is_linear(e) || partials_.contains(e); },
          [&](Expr e) {
            partials_[e];
            order.push_back(e);
            for (const Expr operand : graph_.operands(e)) count_use(operand);
          });
      count_use(root);
    }
    for (const Expr e : order) {
      if (graph_.op(e) == Op::Solve) {
        solve_termwise(e);
        continue;
      }
      Partial partial = combine(e);
      partial.users = partials_.at(e).users;
      if (partial.users > 1) settle(partial);
      partials_[e] = std::move(partial);
    }
    std::vector<Affine> forms;
    for (const Expr root : roots) forms.push_back(take_settled(root));
    return forms;
  }

 private:
  bool is_linear(Expr e) {
    const Op op = graph_.op(e);
    if (is_leaf(op) || !open_(e)) return false;
    if (op == Op::Result) return is_linear(graph_.operand(e, 0));
    const auto closed = [&](size_t i) { return !open_(graph_.operand(e, i)); };
    return op == Op::Neg || op == Op::Add || op == Op::Sub || (op == Op::Mul && (closed(0) || closed(1))) ||
           (op == Op::Div && closed(1)) || ((op == Op::Select || op == Op::Solve) && closed(0));
  }

  void count_use(Expr e) {
    if (auto found = partials_.find(e); found != partials_.end()) ++found.value().users;
  }

  Partial take(Expr e) {
    auto found = partials_.find(e);
    if (found == partials_.end()) return {open_(e) ? Affine{{{e, Graph::kOne}}} : Affine{{}, e}};
    return --found.value().users == 0 ? std::move(found.value()) : found.value();
  }

  Affine take_settled(Expr e) {
    Partial partial = take(e);
    settle(partial);
    return std::move(partial.form);
  }

  void settle(Partial& partial) {
    auto& terms = partial.form.terms;
    if (terms.size() > 1) std::ranges::stable_sort(terms, {}, &Affine::Term::atom);
    size_t kept = 0;
    for (auto [atom, coefficient] : terms) {
      if (partial.negated) coefficient = graph_.neg(coefficient);
      if (kept > 0 && terms[kept - 1].atom == atom) coefficient = graph_.add(terms[--kept].coefficient, coefficient);
      if (coefficient != Graph::kZero) terms[kept++] = {atom, coefficient};
    }
    terms.resize(kept);
    partial.negated = false;
  }

  Partial negate(Partial partial) {
    partial.negated = !partial.negated;
    partial.form.rest = graph_.neg(partial.form.rest);
    return partial;
  }

  Partial sum(Partial a, Partial b) {
    if (a.form.terms.size() < b.form.terms.size()) std::swap(a, b);
    for (const auto& [atom, coefficient] : b.form.terms) {
      a.form.terms.push_back({atom, a.negated == b.negated ? coefficient : graph_.neg(coefficient)});
    }
    a.form.rest = graph_.add(a.form.rest, b.form.rest);
    return a;
  }

  template <class Map>
  Partial transform(Expr e, Map&& map) {
    Affine form = take_settled(e);
    for (Affine::Term& term : form.terms) term.coefficient = map(term.coefficient);
    form.rest = map(form.rest);
    return {std::move(form)};
  }

  Partial choose(Expr condition, const Affine& then, const Affine& otherwise) {
    Affine form{{}, graph_.select(condition, then.rest, otherwise.rest)};
    for (const auto& [atom, coefficient] : then.terms) {
      form.terms.push_back({atom, graph_.select(condition, coefficient, otherwise.coefficient_of(atom))});
    }
    for (const auto& [atom, coefficient] : otherwise.terms) {
      if (then.coefficient_of(atom) != Graph::kZero) continue;
      form.terms.push_back({atom, graph_.select(condition, Graph::kZero, coefficient)});
    }
    return {std::move(form)};
  }

  // A known matrix is solved once for each atom, and once for the rest.
  void solve_termwise(Expr solve) {
    const size_t n = graph_.dimension(solve);
    std::map<Expr, std::vector<Expr>> rights;
    for (size_t i = 0; i < n; ++i) {
      const Affine form = take_settled(graph_.operand(solve, 1 + i));
      rights.try_emplace(Expr(), n, Graph::kZero).first->second[i] = form.rest;
      for (const auto& [atom, coefficient] : form.terms)
        rights.try_emplace(atom, n, Graph::kZero).first->second[i] = coefficient;
    }
    std::vector<Affine> forms(n);
    for (const auto& [atom, right] : rights) {
      const std::vector<Expr> x = back_substitute(graph_, graph_.operand(solve, 0), right, graph_.payload(solve) != 0);
      for (size_t i = 0; i < n; ++i) {
        if (atom) forms[i].terms.push_back({atom, x[i]});
        if (!atom) forms[i].rest = x[i];
      }
    }
    solutions_[solve] = std::move(forms);
  }

  Partial combine(Expr e) {
    const Op op = graph_.op(e);
    Expr a = graph_.operand(e, 0);
    if (op == Op::Neg) return negate(take(a));
    if (op == Op::Result) return {solutions_.at(a)[graph_.payload(e)]};
    Expr b = graph_.operand(e, 1);
    if (op == Op::Add || op == Op::Sub) {
      Partial first = take(a);
      return sum(std::move(first), op == Op::Add ? take(b) : negate(take(b)));
    }
    if (op == Op::Select) {
      const Affine then = take_settled(b);
      return choose(a, then, take_settled(graph_.operand(e, 2)));
    }
    if (open_(b)) std::swap(a, b);
    return transform(a, [&](Expr part) { return graph_.make(op, part, b); });
  }

  Graph& graph_;
  Openness& open_;
  ExprMap<Partial> partials_;
  ExprMap<std::vector<Affine>> solutions_;
};

}  // namespace

Openness::Openness(const Graph& graph, const std::vector<Expr>& unknowns)
    : graph_(graph), is_unknown_([](Expr) { return false; }) {
  for (const Expr unknown : unknowns) open_[unknown] = true;
}

bool Openness::operator()(Expr root) {
  if (const auto found = open_.find(root); found != open_.end()) return found->second;
  post_order(
      graph_, root, [&](Expr e) { return open_.contains(e); },
      [&](Expr e) {
        const bool open =
            is_unknown_(e) || std::ranges::any_of(graph_.operands(e), [&](Expr o) { return open_.at(o); });
        open_[e] = open;
      });
  return open_.at(root);
}

Expr Affine::coefficient_of(Expr atom) const {
  const auto found = std::ranges::lower_bound(terms, atom, {}, &Term::atom);
  return found != terms.end() && found->atom == atom ? found->coefficient : Graph::kZero;
}

std::vector<Affine> affine_forms(Graph& graph, std::span<const Expr> expressions, Openness& open) {
  return FormBuilder(graph, open).build(expressions);
}

Affine affine_form(Graph& graph, Expr e, Openness& open) { return affine_forms(graph, std::span(&e, 1), open)[0]; }

Rewriter open_rewriter(Graph& graph, Openness& open) {
  return Rewriter(graph, [&open](Expr e) { return open(e) ? Expr() : e; });
}

Differentiator open_partial(Graph& graph, Openness& open, Expr unknown) {
  Differentiator differentiator(graph, [unknown](Expr leaf) { return leaf == unknown ? Graph::kOne : Graph::kZero; });
  differentiator.restrict_to(std::ref(open));
  return differentiator;
}

Expr quotient(Graph& graph, Expr value, Expr divisor) {
  const bool by_constant = graph.is_constant(divisor) && !graph.is_constant(value);
  return by_constant ? graph.mul(value, graph.div(Graph::kOne, divisor)) : graph.div(value, divisor);
}

}  // namespace assur
