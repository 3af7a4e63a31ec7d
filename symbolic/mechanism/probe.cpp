#include "symbolic/mechanism/probe.h"

#include <algorithm>

#include "symbolic/affine.h"

namespace assur {
namespace {

constexpr double kAgreement = 1e-10;

template <class Value>
std::vector<Value> joined(std::vector<Value> a, const std::vector<Value>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// One random experiment. What it is not told, it draws.
class Trial {
 public:
  Trial(Context& context, StartValues& start, Dice& dice)
      : graph_(context.graph), evaluate_(graph_, [this, &context, &start, &dice](Expr e) {
          const VarId v = graph_.variable_of(e);
          if (v && context.role(v) == Role::Parameter) return start(v);
          return v ? values_.try_emplace(v, dice()).first->second : dice();
        }) {}

  void set(VarId v, double value) { values_[v] = value; }
  void place(const FrameVariables& frame, const Placement& pose, const Vec& spin) {
    const std::vector<double> values = potentials_of(pose, spin);
    const std::vector<VarId> variables = frame.potentials();
    for (size_t i = 0; i < values.size(); ++i) set(variables[i], values[i]);
  }
  double operator()(Expr e) { return evaluate_(e); }
  double operator()(const Sym& s) { return evaluate_(s.in(graph_)); }

 private:
  Graph& graph_;
  tsl::robin_map<VarId, double> values_;
  Evaluator evaluate_;
};

class Prober {
 public:
  Prober(Context& context, StartValues& start, std::span<const Frame> frames, const Component& component)
      : context_(context), graph_(context.graph), start_(start), frames_(frames), component_(component) {
    for (const LocalEquation& equation : component.equations)
      variables_ = joined(std::move(variables_), equation.variables);
    std::ranges::sort(variables_);
    variables_.erase(std::unique(variables_.begin(), variables_.end()), variables_.end());
    internal_ = variables_;
    for (const uint32_t frame : component.frames) {
      const std::vector<VarId> own = joined(at(frame).potentials(), at(frame).flows());
      std::erase_if(internal_, [&](VarId v) { return std::ranges::count(own, v) > 0; });
    }
  }

  std::optional<Element> run() {
    const std::vector<uint32_t>& frames = component_.frames;
    if (frames.size() == 1 && component_.has_root) {
      auto anchor = as_anchor(frames[0]);
      return anchor ? anchor : as_root(frames[0]);
    }
    if (frames.size() != 2 || component_.has_root) return std::nullopt;
    if (!component_.has_branch) {
      auto constraint = as_constraint(frames[0], frames[1]);
      return constraint ? constraint : as_constraint(frames[1], frames[0]);
    }
    for (const VarId coordinate : joined({VarId()}, coordinates())) {
      if (auto joint = as_joint(frames[0], frames[1], coordinate)) return joint;
      if (auto joint = as_joint(frames[1], frames[0], coordinate)) return joint;
    }
    return std::nullopt;
  }

  std::optional<Mass> as_mass();

 private:
  const FrameVariables& at(uint32_t frame) const { return frames_[frame].variables; }
  Sym sym(Expr e) const { return {graph_, e}; }
  double at_start(const Sym& s) { return start_(s.in(graph_)); }
  Propagation propagation() const { return {graph_, component_.equations}; }

  std::vector<VarId> coordinates() const {
    std::vector<VarId> result = internal_;
    std::erase_if(result, [&](VarId v) { return !context_.derivative(v) || context_.integral(v); });
    return result;
  }

  // True if nothing but parameters and the `allowed` variables can change `e`.
  bool depends_only_on(Expr e, std::span<const VarId> allowed) {
    return !Openness(graph_, [&](Expr node) {
      const VarId v = graph_.variable_of(node);
      if (!v) return is_leaf(graph_.op(node)) && !graph_.is_constant(node) && graph_.op(node) != Op::Bound;
      return context_.role(v) != Role::Parameter && std::ranges::count(allowed, v) == 0;
    })(e);
  }

  bool gives(const Propagation& known, std::span<const VarId> wanted, std::span<const VarId> from) {
    return known.knows(wanted) &&
           std::ranges::all_of(wanted, [&](VarId v) { return depends_only_on(known.value(v), from); });
  }

  // Puts frames at poses, at rest.
  Rewriter placing(std::initializer_list<std::pair<uint32_t, SymPose>> poses) {
    Rewriter rewrite(graph_);
    for (const auto& [frame, pose] : poses) {
      const std::vector<Sym> values = potentials_of(pose, {});
      const std::vector<VarId> variables = at(frame).potentials();
      for (size_t i = 0; i < values.size(); ++i) rewrite.set(graph_.variable(variables[i]), values[i].in(graph_));
    }
    return rewrite;
  }

  auto solved_by(const Propagation& known) {
    return [this, &known](const Sym& s) { return sym(known.substitute(s.in(graph_))); };
  }
  auto rewritten_by(Rewriter& rewrite) {
    return [this, &rewrite](const Sym& s) { return sym(rewrite(s.in(graph_))); };
  }

  Element element(Element::Kind kind, uint32_t a, uint32_t b, std::vector<uint32_t> equations) const {
    const Instance& instance = context_.model.instances[component_.instance];
    return {.kind = kind,
            .frame_a = a,
            .frame_b = b,
            .joint = {.name = instance.name, .origin = {instance.location, instance.parent}, .frame = a},
            .kinematic_equations = std::move(equations)};
  }

  std::optional<Element> as_anchor(uint32_t frame) {
    Propagation known = propagation();
    known.run();
    const FrameVariables& f = at(frame);
    if (!gives(known, f.potentials(), {})) return std::nullopt;
    if (std::ranges::any_of(f.spin, [&](VarId v) { return known.value(v) != Graph::kZero; })) return std::nullopt;
    Element anchor = element(Element::Kind::Anchor, frame, kNoIndex, known.sources(f.potentials()));
    anchor.joint.a.pose = f.pose(graph_).map(solved_by(known)).tidy();
    return anchor;
  }

  std::optional<Element> as_root(uint32_t frame) {
    const FrameVariables& f = at(frame);
    std::vector<VarId> quaternion;
    for (const LocalEquation& equation : component_.equations) {
      const auto is_coordinate = [&](VarId v) {
        return std::ranges::count(internal_, v) > 0 && context_.derivative(v) && !context_.integral(v);
      };
      if (equation.variables.size() == 4 && std::ranges::all_of(equation.variables, is_coordinate))
        quaternion = equation.variables;
    }
    if (quaternion.empty()) return std::nullopt;
    std::ranges::sort(quaternion);
    Propagation known = propagation();
    known.give(quaternion);
    for (const VarId v : quaternion) known.give(context_.derivative(v));
    known.run();
    const std::vector<VarId> all = f.potentials();
    const std::span orientation = std::span(all).subspan(3);
    const std::vector<LocalEquation> conditions = known.conditions();
    if (!known.knows(orientation) || conditions.size() != 1) return std::nullopt;

    Trial trial(context_, start_, dice_);
    const Vec part = 0.5 * dice_.vector();
    const double scalar = std::sqrt(1 - dot(part, part));
    for (size_t i = 0; i < 4; ++i) trial.set(quaternion[i], i < 3 ? part[i] : scalar);
    const Placement actual = f.pose(graph_).map(solved_by(known)).map(trial);
    if (!(squared_misalignment(actual, rotation_of(part, scalar)) < kAgreement * kAgreement)) return std::nullopt;
    Element root =
        element(Element::Kind::Root, frame, kNoIndex, joined(known.sources(orientation), {conditions[0].index}));
    std::ranges::copy(quaternion, root.quaternion.begin());
    return root;
  }

  std::optional<Element> as_joint(uint32_t a, uint32_t b, VarId coordinate) {
    std::vector<VarId> inputs = at(a).potentials();
    if (coordinate) inputs.insert(inputs.end(), {coordinate, context_.derivative(coordinate)});
    Propagation known = propagation();
    known.give(inputs);
    known.run();
    if (!gives(known, at(b).potentials(), inputs)) return std::nullopt;
    const SymPose pose = at(b).pose(graph_).map(solved_by(known));
    const SymVec spin = vector_of(graph_, at(b).spin).map(solved_by(known));

    Element result = element(Element::Kind::Joint, a, b, known.sources(at(b).potentials()));
    Joint& joint = result.joint;
    joint.coordinate = coordinate;
    Rewriter at_zero = placing({{a, SymPose()}});
    if (coordinate) {
      at_zero.set(graph_.variable(coordinate), Graph::kZero);
      at_zero.set(graph_.variable(context_.derivative(coordinate)), Graph::kOne);
    }
    const SymPose offset = pose.map(rewritten_by(at_zero)).tidy();
    // The motion of frame b for a unit rate, in its own coordinates.
    const SymVec turn = spin.map(rewritten_by(at_zero));
    SymVec slide;
    if (coordinate) {
      const auto rate = [&](const Sym& s) {
        return sym(at_zero(partial(graph_, s.in(graph_), graph_.variable(coordinate))));
      };
      slide = offset.direction_in(pose.origin.map(rate));
      joint.kind = at_start(dot(turn, turn)) > 0 ? JointKind::Revolute : JointKind::Prismatic;
      const SymVec axis = joint.kind == JointKind::Revolute ? turn : slide;
      joint.b.pose =
          SymPose::along(axis, furthest_axis(axis.map([&](const Sym& s) { return at_start(s); })), cross(turn, slide));
    }
    joint.a.pose = offset * joint.b.pose;

    Trial trial(context_, start_, dice_);
    const double length = at_start(norm(offset.origin)) + (joint.kind == JointKind::Prismatic ? 1 : 0);
    const Placement parent = Placement::shift(length * dice_.vector()) * dice_.rotation();
    const Vec parent_spin = dice_.vector();
    trial.place(at(a), parent, parent_spin);
    const double q = coordinate ? trial(graph_.variable(coordinate)) : 0;
    const double rate = coordinate ? trial(graph_.variable(context_.derivative(coordinate))) : 0;
    const Placement motion = joint.kind == JointKind::Revolute ? Placement::turn_about_z(std::cos(q), std::sin(q))
                                                               : Placement::shift({0, 0, q});
    const Placement child = parent * joint.a.pose.map(trial) * motion * joint.b.pose.map(trial).inverse();
    const Vec child_spin = child.direction_in(parent.direction_out(parent_spin)) + rate * turn.map(trial);
    const Placement actual = pose.map(trial);
    const bool moves_so = norm(actual.origin - child.origin) <= kAgreement * length &&
                          norm(spin.map(trial) - child_spin) < kAgreement &&
                          squared_misalignment(actual, child) < kAgreement * kAgreement;
    if (!moves_so) return std::nullopt;
    const bool transmits = transmits_load(result, inputs, b, a, {parent, child, slide, turn}, trial) ||
                           transmits_load(result, inputs, a, b, {parent, child, slide, turn}, trial);
    return transmits ? std::optional(std::move(result)) : std::nullopt;
  }

  struct Stance {
    Placement a;
    Placement b;
    SymVec slide;
    SymVec turn;
  };

  // Whether the loads at the two frames balance, and if there is a coordinate, what drives it.
  bool transmits_load(Element& result, std::span<const VarId> inputs, uint32_t from, uint32_t to, const Stance& stance,
                      Trial& trial) {
    const std::vector<VarId> given = at(from).flows();
    Propagation known = propagation();
    known.give(inputs);
    known.give(given);
    known.run();
    if (!known.knows(at(to).flows())) return false;
    const auto load_at = [&](uint32_t frame) {
      return Load{frame, vector_of(graph_, at(frame).force).map(solved_by(known)),
                  vector_of(graph_, at(frame).torque).map(solved_by(known))};
    };
    const Load a = load_at(result.frame_a);
    const Load b = load_at(result.frame_b);
    const Vec force = stance.b.direction_out(b.force.map(trial));
    const Vec arm = stance.b.origin - stance.a.origin;
    const Vec net_force = force + stance.a.direction_out(a.force.map(trial));
    const Vec net_torque =
        stance.a.direction_out(a.torque.map(trial)) + stance.b.direction_out(b.torque.map(trial)) + cross(arm, force);
    if (!(norm(net_force) < kAgreement && norm(net_torque) < kAgreement * (1 + norm(arm)))) return false;
    if (!result.joint.coordinate) return true;

    const std::vector<VarId> flows = joined(given, at(to).flows());
    const std::vector<uint32_t> balance = known.sources(at(to).flows());
    Openness open(graph_, [&](Expr e) { return std::ranges::count(flows, graph_.variable_of(e)) > 0; });
    const Expr effort = (dot(b.force, stance.slide) + dot(b.torque, stance.turn)).in(graph_);
    for (const LocalEquation& equation : component_.equations) {
      if (!open(equation.residual) || std::ranges::count(balance, equation.index) > 0) continue;
      const Affine form = affine_form(graph_, equation.residual, open);
      Expr loaded = Graph::kZero;
      for (const auto& [atom, coefficient] : form.terms)
        loaded = graph_.add(loaded, known.substitute(graph_.mul(coefficient, atom)));
      const double ratio = trial(loaded) / trial(effort);
      if (!(std::abs(std::abs(ratio) - 1) < 1e3 * kAgreement)) continue;
      result.joint.effort = ratio > 0 ? graph_.neg(form.rest) : form.rest;
      return true;
    }
    return false;
  }

  std::optional<Element> as_constraint(uint32_t a, uint32_t b) {
    const std::vector<VarId> poses = joined(at(a).potentials(), at(b).potentials());
    Propagation known = propagation();
    known.give(poses);
    known.run();
    std::vector<Expr> conditions;
    Element result = element(Element::Kind::Joint, a, b, {});
    for (const LocalEquation& equation : known.conditions()) {
      conditions.push_back(known.substitute(equation.residual));
      result.kinematic_equations.push_back(equation.index);
      if (!depends_only_on(conditions.back(), poses)) return std::nullopt;
    }
    if (conditions.empty() || conditions.size() > 3) return std::nullopt;
    const auto with_b_at = [&](Expr condition, const SymVec& place) {
      return sym(placing({{a, SymPose()}, {b, SymPose::shift(place)}})(condition));
    };
    const auto gradient = [&](Expr condition) {
      return Vector<size_t>{0, 1, 2}.map(
          [&](size_t i) { return with_b_at(partial(graph_, condition, graph_.variable(at(b).position[i])), {}); });
    };

    Joint& joint = result.joint;
    if (conditions.size() == 1) {
      // The condition is linear in the distance or in its square.
      const Sym at_zero = with_b_at(conditions[0], {});
      const Sym level = at_zero / (at_zero - with_b_at(conditions[0], SymVec::unit(0)));
      joint.kind = JointKind::Distance;
      for (const Sym& length : {sqrt(level), level}) {
        joint.length = length;
        if (holds_and_reacts(result, known, conditions)) return result;
      }
      return std::nullopt;
    }
    const SymVec normal = cross(gradient(conditions[0]), gradient(conditions[1]));
    if (conditions.size() == 3) {
      joint.kind = JointKind::Ball;
      if (!(std::abs(at_start(dot(normal, gradient(conditions[2])))) > 0)) return std::nullopt;
    } else {
      joint.kind = JointKind::PointOnLine;
      const SymVec axis = normalised(normal);
      joint.a.pose = joint.b.pose =
          SymPose::along(axis, furthest_axis(axis.map([&](const Sym& s) { return at_start(s); })));
    }
    return holds_and_reacts(result, known, conditions) ? std::optional(std::move(result)) : std::nullopt;
  }

  // Takes as many variables for reactions as there are conditions, each time the one that leads furthest.
  std::vector<VarId> choose_reactions(Propagation& known, size_t count) {
    for (const VarId v : variables_) {
      if (context_.integral(v) || context_[v].owner != component_.instance) known.give(v);
    }
    known.run();
    std::vector<VarId> reactions;
    while (reactions.size() < count) {
      std::pair<size_t, VarId> best;
      for (const VarId v : variables_) {
        if (known.knows(v)) continue;
        Propagation attempt = known;
        attempt.give(v);
        best = std::max(best, std::pair(attempt.run(), v));
      }
      if (!best.second || best.first == 0) break;
      reactions.push_back(best.second);
      known.give(best.second);
      known.run();
    }
    return reactions;
  }

  // Whether the conditions hold where the joint says, and the reactions there do no work.
  bool holds_and_reacts(Element& result, Propagation known, std::span<const Expr> conditions) {
    const Joint& joint = result.joint;
    Trial trial(context_, start_, dice_);
    const double length = joint.kind == JointKind::Distance ? at_start(joint.length) : 1;
    const Placement a = Placement::shift(length * dice_.vector()) * dice_.rotation();
    Vec line = normalised(dice_.vector());
    if (joint.kind == JointKind::PointOnLine) line = a.direction_out(joint.a.pose.map(trial).axes[2]);
    const Vec reach = (joint.kind == JointKind::Ball ? 0 : length) * line;
    const Placement b = Placement::shift(a.origin + reach) * dice_.rotation();
    trial.place(at(result.frame_a), a, dice_.vector());
    trial.place(at(result.frame_b), b, dice_.vector());
    for (const Expr condition : conditions) {
      const auto slope = [&](VarId v) { return trial(partial(graph_, condition, graph_.variable(v))); };
      const auto& [x, y, z] = at(result.frame_b).position;
      if (!(std::abs(trial(condition)) < kAgreement * length * norm(Vec{slope(x), slope(y), slope(z)}))) return false;
    }

    const std::vector<VarId> reactions = choose_reactions(known, conditions.size());
    if (reactions.size() != conditions.size() || !known.knows(at(result.frame_a).flows()) ||
        !known.knows(at(result.frame_b).flows()))
      return false;
    Rewriter unloaded(graph_);
    for (const VarId v : reactions) unloaded.set(graph_.variable(v), Graph::kZero);
    result.loads.clear();
    std::vector<Vec> forces;
    for (const auto& [frame, pose] : {std::pair(result.frame_a, a), std::pair(result.frame_b, b)}) {
      const SymVec force = vector_of(graph_, at(frame).force).map(solved_by(known));
      const SymVec torque = vector_of(graph_, at(frame).torque).map(solved_by(known));
      const Load& rest =
          result.loads.emplace_back(Load{frame, force.map(rewritten_by(unloaded)), torque.map(rewritten_by(unloaded))});
      if (!(norm(torque.map(trial) - rest.torque.map(trial)) < kAgreement)) return false;
      forces.push_back(pose.direction_out(force.map(trial) - rest.force.map(trial)));
    }
    const double stray = joint.kind == JointKind::Distance
                             ? norm(cross(forces[0], line))
                             : (joint.kind == JointKind::PointOnLine ? std::abs(dot(forces[0], line)) : 0);
    const double noise = kAgreement * (norm(forces[0]) + norm(result.loads[0].force.map(trial)));
    return norm(forces[0]) > 0 && stray + norm(forces[0] + forces[1]) < noise;
  }

  Context& context_;
  Graph& graph_;
  StartValues& start_;
  std::span<const Frame> frames_;
  const Component& component_;
  Dice dice_;
  std::vector<VarId> variables_;
  std::vector<VarId> internal_;
};

std::optional<Mass> Prober::as_mass() {
  if (component_.frames.size() != 1) return std::nullopt;
  const uint32_t frame = component_.frames[0];
  const FrameVariables& f = at(frame);
  const uint32_t first = graph_.new_binder(9);
  const auto placeholders = [&](size_t k) {
    return Vector<size_t>{0, 1, 2}.map([&](size_t i) { return sym(graph_.leaf(Op::Bound, first + 3 * k + i)); });
  };
  const SymVec velocity = placeholders(0);
  const Spatial acceleration{placeholders(1), placeholders(2)};  // the linear part in the world's axes
  const SymVec spin = vector_of(graph_, f.spin);
  ExprMap<Expr> rates;
  Rewriter at_rest(graph_);
  for (size_t i = 0; i < 3; ++i) {
    rates[graph_.variable(f.position[i])] = velocity[i].in(graph_);
    rates[velocity[i].in(graph_)] = acceleration.linear[i].in(graph_);
    rates[spin[i].in(graph_)] = acceleration.angular[i].in(graph_);
    for (const Sym& s : {velocity[i], spin[i], acceleration.linear[i], acceleration.angular[i]})
      at_rest.set(s.in(graph_), Graph::kZero);
  }
  Propagation known = propagation();
  known.give(f.potentials());
  for (size_t before = 0, count = 0; (count = known.run()) > before; before = count) {
    for (const VarId v : variables_) {
      const VarId integral = context_.integral(v);
      if (known.knows(integral) && rates.contains(known.value(integral)))
        known.give(v, rates.at(known.value(integral)));
    }
  }
  if (!gives(known, f.flows(), f.potentials())) return std::nullopt;

  const Spatial load = Spatial{vector_of(graph_, f.torque), vector_of(graph_, f.force)}.map(solved_by(known));
  const Instance& instance = context_.model.instances[component_.instance];
  Inertia inertia{
      .frame = frame, .weight = load.map(rewritten_by(at_rest)), .origin = {instance.location, instance.parent}};
  Rewriter at_origin = placing({{frame, SymPose()}});
  for (size_t j = 0; j < 6; ++j) {
    for (size_t i = 0; i <= j; ++i) {
      const Expr slope = partial(graph_, at_origin(load[i].in(graph_)), acceleration[j].in(graph_));
      inertia.matrix(i, j) = sym(at_rest(slope));
    }
  }

  Trial trial(context_, start_, dice_);
  trial.place(f, Placement::shift(dice_.vector()) * dice_.rotation(), dice_.vector());
  const Spatial local{acceleration.angular, f.pose(graph_).direction_in(acceleration.linear)};
  const Spatial of_motion = inertia.matrix * local + inertia.matrix.load_of_spin(spin);
  for (const auto part : {&Spatial::angular, &Spatial::linear}) {
    const Vec ideal = (of_motion.*part).map(trial);
    const Vec weight = (inertia.weight.*part).map(trial);
    if (!(norm((load.*part).map(trial) - weight - ideal) <= kAgreement * (norm(ideal) + 1e-3 * norm(weight))))
      return std::nullopt;
  }
  return Mass{inertia, known.sources(f.flows())};
}

}  // namespace

std::optional<Element> probe(Context& context, StartValues& start, std::span<const Frame> frames,
                             const Component& component) {
  return Prober(context, start, frames, component).run();
}

std::optional<Mass> probe_mass(Context& context, StartValues& start, std::span<const Frame> frames,
                               const Component& component) {
  return Prober(context, start, frames, component).as_mass();
}

}  // namespace assur
