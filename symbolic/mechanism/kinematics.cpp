#include "symbolic/mechanism/kinematics.h"

#include <algorithm>

namespace assur {
namespace {

bool is_zero(const SymVec& v) {
  return std::ranges::all_of(std::array{v.x, v.y, v.z}, [](const Sym& s) { return s.is_number() && s.number() == 0; });
}

}  // namespace

Kinematics::Kinematics(Context& context, const Linkage& linkage, const Plan& plan, Differentiator& time_derivative)
    : graph_(context.graph), derivative_(time_derivative), bodies_(plan.graph.bodies.size()) {
  for (const uint32_t index : plan.order) offer_rates_of(plan.graph.arcs[index]);
  std::vector<uint32_t> order{kGround};
  bodies_[kGround].emplace();
  for (uint32_t body = 0; body < linkage.bodies.size(); ++body) {
    if (linkage.bodies[body].base == kNoIndex) continue;
    const Frame& base = linkage.frames[linkage.bodies[body].base];
    const SymPose pose = base.variables.pose(graph_);
    // Through the axes' own derivatives, so that a constraint on the base keeps its index in plain sight.
    const SymVec spin = spin_of(pose);
    bodies_[body] = {{pose, spin, pose.direction_out(spin)}, base.at.pose.inverse()};
    offer(bodies_[body]->motion.world_spin, pose.direction_out(rate(spin)));
    order.push_back(body);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    const uint32_t body = order[next];
    for (const uint32_t arc : plan.graph.tree_arcs[body]) {
      const Pass pass{arc, plan.graph.arcs[arc].a.body == body};
      const uint32_t child = plan.graph.far(pass).body;
      if (bodies_[child]) continue;
      traverse(body, plan.graph, pass);
      order.push_back(child);
    }
  }
}

void Kinematics::offer(const Sym& s, const Sym& rate) {
  if (!s.is_number()) derivative_.offer(s.in(graph_), rate.in(graph_));
}

void Kinematics::offer(const SymVec& v, const SymVec& rate) {
  for (size_t i = 0; i < 3; ++i) offer(v[i], rate[i]);
}

// Differentiating the equation is far cheaper than differentiating its solution.
void Kinematics::offer_rates_of(const Arc& arc) {
  if (!arc.harmonic) return;
  const auto& [a, b, c, slope] = *arc.harmonic;
  const Sym speed = (rate(c) - rate(a) * arc.cosine - rate(b) * arc.sine) / slope;
  offer(arc.value, speed);
  offer(arc.cosine, -arc.sine * speed);
  offer(arc.sine, arc.cosine * speed);
  offer(slope, rate(b) * arc.cosine - rate(a) * arc.sine - c * speed);
}

SymVec Kinematics::spin_of(const SymPose& pose) {
  const auto& [x, y, z] = pose.axes;
  return {-dot(y, rate(z)), dot(x, rate(z)), dot(y, rate(x))};
}

SymVec Kinematics::in_world(const Motion& frame, const SymVec& local, int derivatives) {
  const SymVec world = frame.pose.direction_out(local);
  if (derivatives > 0 && !is_zero(local) && !is_zero(frame.spin)) {
    offer(world, cross(frame.world_spin, world) + in_world(frame, rate(local), derivatives - 1));
  }
  return world;
}

Motion Kinematics::advance(const Motion& parent, const SymPose& step, const SymVec& step_spin) {
  Motion child{parent.pose * step, step.direction_in(parent.spin) + step_spin, parent.world_spin};
  child.pose.origin = parent.pose.origin + in_world(parent, step.origin, 2);
  if (!is_zero(step_spin)) {
    child.world_spin = child.pose.direction_out(child.spin);
    offer(child.world_spin, child.pose.direction_out(rate(child.spin)));
  }
  for (size_t i = 0; i < 3; ++i) in_world(child, SymVec::unit(i), 1);
  return child;
}

void Kinematics::traverse(uint32_t parent, const ArcGraph& arcs, Pass pass) {
  const Arc& arc = arcs.arcs[pass.arc];
  const Sym speed = arc.kind == JointKind::Revolute ? rate(arc.value) : 0;
  Link& link = links_.emplace_back(Link{arcs.far(pass).body, parent, pass});
  link.steps = {{offset_of(parent) * arcs.near(pass).pose, spin_of(arcs.near(pass).pose)},
                {pass.forward ? arc.motion() : arc.motion().inverse(), {0, 0, pass.forward ? speed : -speed}}};
  const SymPose& far = arcs.far(pass).pose;
  const SymVec far_spin = spin_of(far);
  Carrier carrier{bodies_[parent]->motion};
  if (is_zero(far_spin) && is_zero(rate(far.origin))) {
    carrier.offset = far.inverse();
  } else {
    // The frame of a turn can move within its body.
    link.steps.push_back({SymPose{far.axes}.inverse(), -far.direction_out(far_spin)});
    link.steps.push_back({SymPose::shift(-far.origin)});
  }
  for (const Step& step : link.steps) carrier.motion = advance(carrier.motion, step.pose, step.spin);
  bodies_[link.body] = carrier;
}

Motion Kinematics::of(const Attachment& frame) {
  const Carrier& body = *bodies_[frame.body];
  return advance(body.motion, body.offset * frame.pose, spin_of(frame.pose));
}

}  // namespace assur
