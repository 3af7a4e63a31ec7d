// The kernels here compute what Initialisation and StateSpace::point_from evaluate.
#include "symbolic/portable.h"

#include <cmath>

#include "symbolic/initialisation.h"
#include "symbolic/state_space.h"

namespace assur {
namespace {

// Gives each variable a State leaf, in the order of first use.
class Numbering {
 public:
  Expr leaf(Graph& graph, VarId v) {
    const auto [entry, is_new] = place_.try_emplace(v, variables_.size());
    if (is_new) variables_.push_back(v);
    return graph.leaf(Op::State, entry->second);
  }
  const std::vector<VarId>& variables() const { return variables_; }

 private:
  tsl::robin_map<VarId, size_t> place_;
  std::vector<VarId> variables_;
};

Kernel entering(Context& context, const StateSpace& space, Numbering& carried) {
  Graph& graph = context.graph;
  std::function<Expr(VarId)> value_of;
  const auto rule = [&](Expr e) { return graph.variable_of(e) ? value_of(graph.variable_of(e)) : Expr(); };
  value_of = [&](VarId v) {
    if (!v) return Graph::kZero;
    const Role role = context.role(v);
    if (role == Role::Setting) return Rewriter(graph, rule)(context[v].start);
    return carried.leaf(graph, role == Role::Guess || role == Role::Previous ? context.subject(v) : v);
  };
  Kernel kernel;
  for (const auto* variables : {&space.states(), &space.memory()}) {
    for (const VarId v : *variables) kernel.results.push_back(value_of(v));
  }
  return kernel;
}

Kernel leaving(Graph& graph, StateSpace& space, const Numbering& carried) {
  Rewriter to_arrays(graph, [&](Expr e) {
    if (graph.op(e) == Op::Terminal) return Graph::kZero;
    if (!graph.variable_of(e)) return Expr();
    const Expr place = space.place_of(graph.variable_of(e));
    return place ? place : graph.constant(std::nan(""));
  });
  Kernel kernel;
  for (const VarId v : carried.variables()) kernel.results.push_back(to_arrays(space.solved(v)));
  return kernel;
}

Expr initial_conditions_hold(Graph& graph, const System& system, const Initialisation& initial) {
  Expr all = Graph::kOne;
  for (const Equation& equation : initial.redundant()) {
    const Expr size = graph.add(graph.make(Op::Abs, equation.left), graph.constant(1e-3));
    const Expr gap = graph.make(Op::Abs, residual(graph, equation));
    all = graph.make(Op::And, all, graph.make(Op::LessEqual, gap, graph.mul(graph.constant(2e-6), size)));
  }
  for (const Check& check : system.initial_checks) {
    if (check.action == Check::Action::Fail) all = graph.make(Op::And, all, check.holds);
  }
  return all;
}

void add_initial(Context& context, const System& system, Initialisation& initial, std::span<const VarId> slots,
                 const Numbering& carried, Portable& portable) {
  Graph& graph = context.graph;
  Numbering given;
  for (const VarId v : slots) given.leaf(graph, system.slots.at(v));
  Rewriter to_given(graph, [&](Expr e) {
    const VarId v = graph.variable_of(e);
    if (!v) return Expr();
    // This one belongs to another choice of a mechanism's coordinates.
    return context.role(v) == Role::Continuous ? graph.constant(std::nan("")) : given.leaf(graph, v);
  });
  const auto solved = [&](Expr e) { return to_given(initial.solved(e)); };

  tsl::robin_map<VarId, Expr> updated;
  for (const Relation& relation : system.relations) {
    const Expr right = relation.op == Op::Floor ? Expr() : relation.right;
    updated[relation.held] = solved(graph.make(relation.op, relation.left, right));
  }
  std::vector<Expr> found;
  for (const VarId v : carried.variables()) found.push_back(solved(graph.variable(v)));
  found.push_back(solved(initial_conditions_hold(graph, system, initial)));

  for (const VarId v : given.variables()) {
    portable.initial.results.push_back(updated.contains(v) ? updated.at(v) : given.leaf(graph, v));
    // Generated code has no line search and no homotopy, so its Newton iterations start from the root found here.
    const double root = context.role(v) == Role::Guess ? initial.evaluate(graph.variable(context.subject(v))) : NAN;
    portable.given.push_back(std::isfinite(root) ? root : initial.evaluate(graph.variable(v)));
  }
  portable.initial.results.insert(portable.initial.results.end(), found.begin(), found.end());
}

}  // namespace

Portable make_portable(Context& context, const System& system, Initialisation& initial,
                       std::span<StateSpace* const> spaces, std::span<const VarId> slots) {
  Portable portable;
  Numbering carried;
  for (const StateSpace* space : spaces) {
    portable.choices.push_back({space->program(), entering(context, *space, carried)});
  }
  portable.nominal.resize(carried.variables().size());
  for (size_t i = 0; i < spaces.size(); ++i) {
    portable.choices[i].leave = leaving(context.graph, *spaces[i], carried);
    for (const VarId v : spaces[i]->states()) {
      portable.nominal[context.graph.payload(carried.leaf(context.graph, v))] = std::abs(context[v].nominal);
    }
  }
  add_initial(context, system, initial, slots, carried, portable);
  return portable;
}

}  // namespace assur
