#include "symbolic/mechanism/substitution.h"

#include <fmt/format.h>

#include <algorithm>

namespace assur {
namespace {

// Each row of 4 Q Q' is a multiple of Q; the one with the largest diagonal entry has the least rounding.
std::array<Sym, 4> quaternion_of(Graph& graph, const SymPose& pose) {
  const auto& [x, y, z] = pose.axes;
  const std::array<std::array<Sym, 4>, 4> rows{{{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                                                {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                                                {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                                                {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}}};
  std::array<Sym, 4> result;
  for (size_t i = 0; i < 4; ++i) {
    const Expr large = Sym::make(Op::LessEqual, 0.9, rows[i][i]).in(graph);
    for (size_t k = 0; k < 4; ++k) {
      const Expr value = (rows[i][k] / (2 * sqrt(rows[i][i]))).in(graph);
      result[k] = {graph, i == 0 ? value : graph.select(large, value, result[k].in(graph))};
    }
  }
  return result;
}

class EquationWriter {
 public:
  EquationWriter(Context& context, NamedVariables& variables, const Plan& plan, const SpanningTree& tree,
                 System& system, Differentiator& time_derivative)
      : context_(context),
        graph_(context.graph),
        variables_(variables),
        plan_(plan),
        tree_(tree),
        linkage_(tree.linkage),
        system_(system),
        kinematics_(context, linkage_, plan, time_derivative),
        present_(system.unknowns.begin(), system.unknowns.end()),
        slack_(linkage_.bodies.size()) {
    for (const Frame& frame : linkage_.frames) frames_.push_back(kinematics_.of(frame.at));
  }

  void write(const DynamicsRequest& request, const Posture& posture, const Rows& self_stresses) {
    MotionEquations motion = derive_dynamics(context_, kinematics_, request);
    equations_ = std::move(motion.equations);
    for (const uint32_t index : plan_.independent) add_slack(plan_.graph.arcs[index]);
    for (uint32_t body = 0; body < linkage_.bodies.size(); ++body) {
      if (linkage_.bodies[body].base != kNoIndex && linkage_.bodies[body].slack[0]) add_slack_to_base(body);
    }
    for (const Numbers& stress : self_stresses) rule_out(posture, stress);
    replace_variables();

    system_.resolve(graph_, equations_);
    for (const Equation& equation : equations_) {
      if (equation.left == Graph::kZero && equation.right == Graph::kZero) {
        context_.fail(equation.origin,
                      "this joint moves no mass, so nothing determines its motion: give it a body, or drive it");
      }
      roots_.insert(roots_.end(), {equation.left, equation.right});
      system_.equations.push_back(equation);
    }
    for (const auto& [row, acceleration] : motion.safe_pivots) system_.safe_pivots[equations_[row].left] = acceleration;
    system_.watches = plan_.watches;
    for (Watch& watch : system_.watches) {
      if (plan_.is_wary) watch.rate = kinematics_.rate({graph_, watch.pivot}).in(graph_);
    }
    for (const Expr e : reachable(graph_, roots_)) {
      for (VarId v = graph_.variable_of(e); v && context_.role(v) == Role::Continuous; v = context_.integral(v)) {
        if (present_.insert(v).second) system_.unknowns.push_back(v);
      }
    }
  }

 private:
  Sym sym(VarId v) const { return {graph_, graph_.variable(v)}; }

  // Each equation of motion repeats what the force equations say. An unknown load along its coordinate, which must
  // come out as zero, keeps the count right.
  void add_slack(const Arc& arc) {
    const Sym amount = sym(variables_("slack(" + context_[arc.coordinate].name + ")"));
    const bool pushes = arc.kind == JointKind::Prismatic || arc.tangent;
    for (const bool at_a : {true, false}) {
      const uint32_t body = arc.sides[at_a ? 0 : 1];
      if (body == kGround) continue;
      const uint32_t frame = linkage_.bodies[body].frame;
      const Attachment& end = arc.tangent ? *arc.tangent : arc.end(at_a);
      const SymPose axis = end.body == body ? linkage_.frames[frame].at.pose.inverse() * end.pose
                                            : frames_[frame].pose.inverse() * kinematics_.of(end).pose;
      const SymVec along = (at_a ? amount : -amount) * axis.axes[2];
      Load& slack = slack_[body];
      if (pushes) slack.force = slack.force + along;
      slack.torque = slack.torque + (pushes ? cross(axis.origin, along) : along);
    }
  }

  void add_slack_to_base(uint32_t base) {
    for (size_t i = 0; i < 6; ++i) {
      Sym& slack = i < 3 ? slack_[base].force[i] : slack_[base].torque[i - 3];
      slack = slack + sym(variables_(fmt::format("slack({}, {})", linkage_.bodies[base].name, i + 1)));
    }
  }

  // Rigid bodies leave a self-stress open. It is set to zero, through a variable that shows what depends on it.
  void rule_out(const Posture& posture, const Numbers& stress) {
    Sym amount;
    size_t row = 0;
    const Joint* leader = nullptr;
    for (const uint32_t cut : tree_.cuts) {
      const Joint& joint = linkage_.joints[cut];
      const Frame& frame = linkage_.frames[joint.frame];
      const SymVec force = vector_of(graph_, frame.variables.force);
      const SymPose centre = frame.at.pose.inverse() * joint.a.pose;
      const SymVec torque = vector_of(graph_, frame.variables.torque) - cross(centre.origin, force);
      const Placement axes = tree_.frame(posture, cut, true);
      const auto in_frame = [&](const Vec& world) {
        return centre.direction_out(axes.direction_in(world).map([](double x) { return Sym(std::round(x)); }));
      };
      for (const Closure<double>& closure : tree_.closures(posture, cut)) {
        const double weight = stress[row++];
        if (weight == 0) continue;
        if (weight == 1 || leader == nullptr) leader = &joint;
        SymVec line = in_frame(tree_.size * closure.wrench.force);
        if (joint.kind == JointKind::Distance) {
          line = (1 / joint.length) * frames_[joint.frame].pose.direction_in(kinematics_.of(joint.b).pose.origin -
                                                                             frames_[joint.frame].pose.origin);
        }
        amount = amount + weight * (dot(line, force) + dot(in_frame(closure.wrench.torque), torque) / tree_.size);
      }
    }
    const Expr open = context_.setting("self-stress", Graph::kZero);
    system_.indeterminate.push_back({open, leader->name});
    equations_.push_back({amount.in(graph_), open, leader->origin});
  }

  void replace(VarId v, Sym value) {
    do {
      replacements_.emplace_back(v, value.in(graph_));
      roots_.push_back(replacements_.back().second);
      v = context_.derivative(v);
      if (present_.contains(v)) value = kinematics_.rate(value);
    } while (present_.contains(v));
  }

  void replace_variables() {
    for (uint32_t i = 0; i < linkage_.frames.size(); ++i) {
      if (linkage_.bodies[linkage_.frames[i].at.body].base == i) continue;
      const std::vector<VarId> variables = linkage_.frames[i].variables.potentials();
      const std::vector<Sym> values = potentials_of(frames_[i].pose, frames_[i].spin);
      for (size_t k = 0; k < values.size(); ++k) replace(variables[k], values[k]);
    }
    for (const QuaternionRoot& root : linkage_.roots) {
      if (root.is_base) continue;
      const std::array<Sym, 4> values = quaternion_of(graph_, frames_[root.frame].pose);
      for (size_t k = 0; k < 4; ++k) replace(root.quaternion[k], values[k]);
    }
    for (const uint32_t index : plan_.order) {
      const Arc& arc = plan_.graph.arcs[index];
      if (arc.value.in(graph_) == graph_.variable(arc.coordinate)) continue;
      // Following an angle over many turns needs its rate.
      const VarId rate = context_.make_derivative(arc.coordinate);
      replace(arc.coordinate, arc.value);
      if (!present_.contains(rate)) replace(rate, kinematics_.rate(arc.value));
    }
    for (uint32_t body = 0; body < slack_.size(); ++body) {
      const std::array<VarId, 6>& slack = linkage_.bodies[body].slack;
      for (size_t i = 0; slack[0] && i < 6; ++i)
        replace(slack[i], i < 3 ? slack_[body].force[i] : slack_[body].torque[i - 3]);
    }
    system_.eliminate(graph_, replacements_);
  }

  Context& context_;
  Graph& graph_;
  NamedVariables& variables_;
  const Plan& plan_;
  const SpanningTree& tree_;
  const Linkage& linkage_;
  System& system_;
  Kinematics kinematics_;
  tsl::robin_set<VarId> present_;
  std::vector<Motion> frames_;
  std::vector<Load> slack_;  // by body
  std::vector<Equation> equations_;
  std::vector<std::pair<VarId, Expr>> replacements_;
  std::vector<Expr> roots_;  // all that was added to the system
};

}  // namespace

void write_equations(Context& context, NamedVariables& variables, const DynamicsRequest& request,
                     const SpanningTree& tree, const Posture& posture, const Rows& self_stresses, System& system,
                     Differentiator& time_derivative) {
  EquationWriter(context, variables, request.plan, tree, system, time_derivative)
      .write(request, posture, self_stresses);
}

}  // namespace assur
