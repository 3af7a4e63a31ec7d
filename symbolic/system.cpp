#include "symbolic/system.h"

#include <algorithm>

#include "symbolic/incidence.h"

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

Expr System::resolve(Graph& graph, Expr root) const {
  Rewriter rewrite(graph, [&](Expr e) {
    const auto found = eliminated.find(graph.variable_of(e));
    return found == eliminated.end() ? Expr() : rewrite(found->second);
  });
  return rewrite(root);
}

System lower(Context& context) {
  const FlatModel& model = context.model;
  Graph& graph = context.graph;
  System system{.equations = model.equations,
                .initial_equations = model.initial_equations,
                .checks = model.checks,
                .initial_checks = model.initial_checks};
  for (const Reinit& reinit : model.reinits) {
    system.resets.push_back({reinit.state, graph.variable(reinit.state), reinit.fires, reinit.value, reinit.origin});
  }
  for (VarId v(0); v.index < model.variables.size(); ++v.index) {
    const Variable& variable = model.variables[v];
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
