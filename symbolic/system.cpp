#include "symbolic/system.h"

#include <algorithm>
#include <ranges>

#include "symbolic/incidence.h"
#include "symbolic/mapped.h"

namespace assur {
namespace {

// Rebuilds expressions from the leaves up, so that each operator meets an operand that is already lowered.
class OperatorLowering {
 public:
  OperatorLowering(Context& context, System& system)
      : context_(context), graph_(context.graph), system_(system), derivative_(context.time_differentiator()) {}

  Expr operator()(Expr root, const Origin& origin) {
    if (lowered_.size() <= root.index) lowered_.resize(graph_.size());
    post_order(
        graph_, root, [&](Expr e) { return static_cast<bool>(lowered_[e]); },
        [&](Expr e) {
          lowered_[e] = lower(rebuild(graph_, e, [&](Expr operand) { return lowered_[operand]; }), origin);
        });
    return lowered_[root];
  }

  std::vector<Relation> relations;
  std::vector<Delay> delays;

 private:
  Expr lower(Expr e, const Origin& origin) {
    const Op op = graph_.op(e);
    if (op == Op::Delay) {
      delays.push_back({context_.add("delay" + std::to_string(delays.size() + 1), Role::Delayed), graph_.operand(e, 0),
                        graph_.operand(e, 1), graph_.operands(e).back(), origin});
      context_[delays.back().output].location = origin.location;
      return graph_.variable(delays.back().output);
    }
    if (op != Op::Der && op != Op::Pre && op != Op::Event) return e;
    const Expr operand = graph_.operand(e, 0);
    if (op == Op::Der) return derivative_(operand);
    return op == Op::Pre ? previous(operand) : hold(operand, origin);
  }

  Expr previous(Expr operand) {
    const VarId v = graph_.variable_of(operand);
    if (context_.role(v) == Role::Parameter) return operand;
    const size_t known = context_.size();
    const VarId result = context_.make_previous(v);
    if (context_.size() > known) system_.previous.push_back(result);
    return graph_.variable(result);
  }

  Expr hold(Expr relation, const Origin& origin) {
    const Op op = graph_.op(relation);
    if (op != Op::Less && op != Op::LessEqual && op != Op::Floor) return relation;
    const VarId held = context_.add("relation" + std::to_string(relations.size() + 1), Role::Relation);
    const Expr right = op == Op::Floor ? Graph::kZero : graph_.operand(relation, 1);
    relations.push_back({held, op, graph_.operand(relation, 0), right, origin});
    return graph_.variable(held);
  }

  Context& context_;
  Graph& graph_;
  System& system_;
  Differentiator derivative_;
  Store<Expr, Expr> lowered_;
};

// Removes the assignments of discrete variables that nothing reads, and returns those variables.
tsl::robin_set<VarId> drop_unread(const Context& context, System& system, std::span<const VarId> outputs) {
  Graph& graph = context.graph;
  const auto assigned_by = [&](const Equation& equation) {
    const VarId v = equation.kind == EquationKind::Assignment ? graph.variable_of(equation.left) : VarId();
    return v && context.role(v) == Role::Discrete ? v : VarId();
  };
  tsl::robin_map<VarId, Equation> idle;
  for (const Equation& equation : system.equations) {
    const VarId v = assigned_by(equation);
    // Two assignments to one variable are a fault, which must stay in sight.
    if (v && !idle.try_emplace(v, equation).second) return {};
  }
  if (idle.empty()) return {};

  System readers = system;
  std::erase_if(readers.equations, [&](const Equation& equation) { return static_cast<bool>(assigned_by(equation)); });
  std::vector<Expr> pending = mapped(outputs, [&](VarId v) { return graph.variable(v); });
  readers.for_each_expression([&](Expr e, const Origin&) { pending.push_back(e); });
  std::vector<bool> seen(graph.size());
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (seen[e.index]) continue;
    seen[e.index] = true;
    pending.insert(pending.end(), graph.operands(e).begin(), graph.operands(e).end());
    if (const auto found = idle.find(graph.variable_of(e)); found != idle.end()) {
      pending.push_back(found->second.right);
      idle.erase(found);
    }
  }
  std::erase_if(system.equations, [&](const Equation& equation) { return idle.contains(assigned_by(equation)); });
  const auto variables = std::views::keys(idle);
  return {variables.begin(), variables.end()};
}

bool is_discrete(const Context& context, IncidenceFinder& finder, const Equation& equation) {
  const VarId left = context.graph.variable_of(equation.left);
  if (equation.kind == EquationKind::Assignment) return left && context.role(left) == Role::Discrete;
  const std::vector<VarId> variables = finder(equation).solvable;
  const auto has = [&](Role role) {
    return std::ranges::any_of(variables, [&](VarId v) { return context.role(v) == role; });
  };
  return has(Role::Discrete) && (!has(Role::Continuous) || (left && context[left].type != Type::Real));
}

}  // namespace

void System::eliminate(Graph& graph, const std::vector<std::pair<VarId, Expr>>& replacements) {
  Rewriter rewrite(graph);
  for (const auto& [variable, replacement] : replacements) {
    rewrite.set(graph.variable(variable), replacement);
    eliminated[variable] = replacement;
  }
  for_each_expression([&](Expr& e, const Origin&) { e = rewrite(e); });
  std::erase_if(unknowns, [&](VarId v) { return eliminated.contains(v); });
}

void System::resolve(Graph& graph, std::span<Equation> list) const {
  Rewriter rewrite(graph, [&](Expr e) {
    const auto found = eliminated.find(graph.variable_of(e));
    return found == eliminated.end() ? Expr() : rewrite(found->second);
  });
  for (Equation& equation : list) equation = {rewrite(equation.left), rewrite(equation.right), equation.origin};
}

void offer_as_states(Context& context, System& system) {
  for (size_t i = 0, count = system.unknowns.size(); i < count; ++i) {
    const VarId v = system.unknowns[i];
    if (context[v].state_select >= StateSelect::Prefer && !context.derivative(v))
      system.unknowns.push_back(context.make_derivative(v));
  }
}

System lower(Context& context, std::span<const VarId> outputs) {
  const FlatModel& model = context.model;
  Graph& graph = context.graph;
  System system{.equations = model.equations,
                .initial_equations = model.initial_equations,
                .checks = model.checks,
                .initial_checks = model.initial_checks};
  for (const Reinit& reinit : model.reinits) {
    system.resets.push_back({reinit.state, graph.variable(reinit.state), reinit.fires, reinit.value, reinit.origin});
  }
  const tsl::robin_set<VarId> unread = drop_unread(context, system, outputs);
  for (VarId v(0); v.index < model.variables.size(); ++v.index) {
    const Variable& variable = model.variables[v];
    if (unread.contains(v)) continue;
    if (variable.variability == Variability::Constant) system.eliminated[v] = variable.start;
    if (variable.variability == Variability::Parameter) system.parameters.push_back(v);
    if (variable.variability == Variability::Discrete) system.discrete.push_back(v);
    if (!variable.fixed || variable.variability == Variability::Constant) continue;
    const Expr self = graph.variable(v);
    const Expr target = variable.variability == Variability::Discrete ? graph.make(Op::Pre, self) : self;
    system.initial_equations.push_back({target, variable.start, context.origin(v)});
  }

  for (Equation& equation : system.initial_equations) {
    const VarId v = graph.variable_of(equation.left);
    if (!v || context.role(v) != Role::Parameter || !graph.is_constant(equation.right)) continue;
    equation.right = context.setting("value(" + context[v].name + ")", equation.right);
    system.slots[v] = graph.variable_of(equation.right);
  }

  OperatorLowering lowering(context, system);
  system.for_each_expression([&](Expr& e, const Origin& origin) { e = lowering(e, origin); });
  system.relations = std::move(lowering.relations);
  system.delays = std::move(lowering.delays);
  for (VarId v(0); v.index < context.size(); ++v.index) {
    if (context.role(v) == Role::Continuous) system.unknowns.push_back(v);
  }

  IncidenceFinder finder(graph);
  const auto continuous = [&](const Equation& equation) { return !is_discrete(context, finder, equation); };
  const auto discrete = std::stable_partition(system.equations.begin(), system.equations.end(), continuous);
  system.discrete_equations.assign(discrete, system.equations.end());
  system.equations.erase(discrete, system.equations.end());
  return system;
}

}  // namespace assur
