#include "symbolic/events.h"

#include <algorithm>
#include <limits>

#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/tarjan.h"

namespace assur {
namespace {

// Each discrete variable from its own equation. Those before it in the order of solution enter by their new values,
// and any in a cycle with it by their held ones, which the event iteration then settles.
Rewriter solve_discrete(Context& context, const System& system) {
  Graph& graph = context.graph;
  Specialiser specialise(graph, {});
  IncidenceFinder finder(graph);
  Adjacency solvable;
  Adjacency reads;
  std::vector<Equation> equations;
  for (const Equation& equation : system.discrete_equations) {
    const Incidence incidence = finder(equations.emplace_back(specialise(equation)));
    solvable.emplace_back();
    for (const VarId v : incidence.solvable) {
      if (context.role(v) == Role::Discrete) solvable.back().push_back(v.index);
    }
    reads.push_back(solvable.back());
    for (const VarId v : incidence.others) reads.back().push_back(v.index);
  }
  Matching matching(solvable);
  if (!matching.match_all().empty() || equations.size() != system.discrete.size()) {
    throw describe_imbalance(context, equations, solvable, system.discrete);
  }

  Rewriter next(graph);
  for (const std::vector<uint32_t>& block : sort_into_blocks(reads, matching)) {
    for (const uint32_t row : block) {
      const Equation& equation = equations[row];
      const Expr unknown = graph.variable(VarId(matching.column_of(row)));
      Expr value = equation.right;
      if (equation.left != unknown) {
        Openness open(graph, {unknown});
        const Affine form = affine_form(graph, residual(graph, equation), open);
        if (form.terms.size() != 1 || form.terms[0].atom != unknown) {
          context.fail(equation.origin, "this equation cannot be solved for the discrete variable " +
                                            context[graph.variable_of(unknown)].name);
        }
        value = graph.div(graph.neg(form.rest), form.terms[0].coefficient);
      }
      next.set(unknown, next(value));
    }
  }
  return next;
}

class RelationWatcher {
 public:
  RelationWatcher(Graph& graph, Openness& moves, EventExpressions& out) : g_(graph), out_(out), moves_(moves) {
    out_.next_time = infinity();
  }

  void add(const Relation& relation, Expr left, Expr right) {
    const bool floor = relation.op == Op::Floor;
    const Expr held = g_.variable(relation.held);
    const Expr gap = g_.sub(left, right);
    const Affine form = affine_form(g_, gap, moves_);
    if (form.terms.size() == 1 && form.terms[0].atom == g_.time() && g_.is_constant(form.terms[0].coefficient) &&
        (!floor || g_.value(form.terms[0].coefficient) > 0)) {
      out_.relations.push_back(floor ? schedule_floor(gap, form, held) : schedule_comparison(form));
      return;
    }
    Expr value = g_.make(relation.op, left, floor ? Expr() : right);
    if (!form.terms.empty()) {
      const Expr margin = floor ? g_.make(Op::Min, g_.sub(gap, held), g_.sub(g_.add(held, Graph::kOne), gap))
                                : g_.select(held, g_.neg(gap), gap);
      // Hysteresis at the level of rounding: noise raises no event, and every kernel agrees on one that is raised.
      constexpr double kHysteresis = 2e-14;
      const Expr size = g_.add(g_.make(Op::Abs, left), Graph::kOne);
      out_.margins.push_back(g_.add(margin, g_.mul(g_.constant(kHysteresis), size)));
      out_.margin_origins.push_back(relation.origin);
      value = g_.add(value, g_.mul(g_.constant(0.5), g_.make(Op::LessEqual, Graph::kZero, out_.margins.back())));
    }
    const Expr has_value = g_.make(Op::And, g_.make(Op::Equal, left, left), g_.make(Op::Equal, right, right));
    out_.relations.push_back(g_.select(has_value, value, g_.constant(std::numeric_limits<double>::quiet_NaN())));
  }

 private:
  Expr infinity() { return g_.constant(std::numeric_limits<double>::infinity()); }
  Expr time_when(const Affine& form, Expr level) { return g_.div(g_.sub(level, form.rest), form.terms[0].coefficient); }
  Expr reached(Expr moment) { return g_.make(Op::LessEqual, moment, g_.time()); }
  void schedule(Expr moment) {
    out_.next_time =
        g_.make(Op::Min, out_.next_time, g_.select(g_.make(Op::Less, g_.time(), moment), moment, infinity()));
  }

  // At its own event a relation takes the value that it has just after.
  Expr schedule_comparison(const Affine& form) {
    const Expr moment = time_when(form, Graph::kZero);
    schedule(moment);
    return g_.value(form.terms[0].coefficient) < 0 ? reached(moment) : g_.make(Op::Not, reached(moment));
  }

  Expr schedule_floor(Expr argument, const Affine& form, Expr held) {
    schedule(time_when(form, g_.add(held, Graph::kOne)));
    // Rounding may leave the argument just short of the step at the very moment scheduled for it.
    const Expr below = g_.make(Op::Floor, argument);
    return g_.add(below, reached(time_when(form, g_.add(below, Graph::kOne))));
  }

  Graph& g_;
  EventExpressions& out_;
  Openness& moves_;
};

std::vector<Expr> reset_states(Context& context, const System& system, Solution& solution, Rewriter& next,
                               std::span<const VarId> states) {
  Graph& graph = context.graph;
  std::vector<Expr> values;
  ExprMap<size_t> position;
  for (const VarId v : states) {
    position[graph.variable(v)] = values.size();
    values.push_back(graph.variable(v));
  }
  Openness open(graph, [&](Expr e) { return position.contains(e) || graph.op(e) == Op::Time; });
  for (const StateReset& reset : system.resets) {
    const Affine target = affine_form(graph, solution(reset.target), open);
    if (target.terms.size() != 1 || !position.contains(target.terms[0].atom)) {
      context.fail(reset.origin, "reinit needs a state, and " + context[reset.written].name +
                                     " cannot be one: other equations determine it");
    }
    Expr& value = values[position.at(target.terms[0].atom)];
    const Expr wanted = graph.div(graph.sub(solution(next(reset.value)), target.rest), target.terms[0].coefficient);
    value = graph.select(solution(next(reset.fires)), wanted, value);
  }
  return values;
}

}  // namespace

EventExpressions solve_events(Context& context, const System& system, Solution& solution, std::span<const VarId> states,
                              std::span<const VarId> held) {
  EventExpressions events;
  std::vector<Expr> moving{context.graph.time()};
  for (const VarId v : states) moving.push_back(context.graph.variable(v));
  for (const Delay& delay : system.delays) moving.push_back(context.graph.variable(delay.output));
  Openness moves(context.graph, moving);
  Openness varies(context.graph, [&](Expr e) {
    const VarId v = context.graph.variable_of(e);
    return v ? context.role(v) != Role::Parameter : e == context.graph.time();
  });
  for (const Delay& delay : system.delays) {
    for (const Expr e : {delay.input, delay.duration, delay.longest}) events.delays.push_back(solution(e));
    events.delay_times_vary = events.delay_times_vary || varies(solution(delay.duration));
  }
  RelationWatcher watcher(context.graph, moves, events);
  for (const Relation& relation : system.relations)
    watcher.add(relation, solution(relation.left), solution(relation.right));
  Rewriter next = solve_discrete(context, system);
  for (const VarId v : held) events.discrete.push_back(solution(next(context.graph.variable(v))));
  events.states = reset_states(context, system, solution, next, states);
  return events;
}

}  // namespace assur
