#include "symbolic/mechanism/dynamics.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "symbolic/affine.h"

namespace assur {
namespace {

// Every so many links, what a sweep carries becomes variables. An equation then reads only a few links of the sweep,
// however long the chain is.
constexpr uint32_t kLinksBetweenCuts = 6;
// A pivot this small against the diagonal that it came from is rounding.
constexpr double kDefinite = 1e-10;

class MotionWriter {
 public:
  MotionWriter(Context& context, Kinematics& kinematics, const DynamicsRequest& request)
      : context_(context),
        graph_(context.graph),
        kinematics_(kinematics),
        request_(request),
        linkage_(request.linkage),
        arcs_(request.plan.graph.arcs),
        bodies_(request.plan.graph.bodies.size()) {}

  MotionEquations run() {
    for (const Inertia& inertia : linkage_.inertias) {
      Part& body = bodies_[linkage_.frames[inertia.frame].at.body];
      body.rigid += inertia.matrix.seen_from_parent(place_of(inertia.frame));
    }
    for (const Load& load : linkage_.loads) {
      Part& body = bodies_[linkage_.frames[load.frame].at.body];
      body.load = body.load + load_out(place_of(load.frame), {load.torque, load.force});
    }
    for (Part& body : bodies_) body.inertia = body.rigid;
    const std::vector<Link>& links = kinematics_.links();
    for (const Link& link : links) {
      const Part& parent = bodies_[link.parent];
      bodies_[link.body].depth = parent.depth + 1;
      bodies_[link.body].base = parent.depth == 0 ? link.parent : parent.base;
    }
    for (const Link& link : std::views::reverse(links)) fold_inertia(link);
    move_bases();
    for (const Link& link : links) move(link);
    for (const Link& link : std::views::reverse(links)) fold_load(link);
    project();
    for (const Inertia& inertia : linkage_.inertias) give_load(inertia);
    return std::move(result_);
  }

 private:
  using Link = Kinematics::Link;
  using Step = Kinematics::Step;

  struct Movement {
    SymVec spin;
    Spatial acceleration;
  };
  // A body, in the frame of the joint that carries it.
  struct Part {
    uint32_t depth = 0;
    SpatialInertia rigid;
    SpatialInertia inertia;  // with the branches folded into it
    Spatial load;            // likewise
    Movement movement;
    Spatial velocity;  // against its base, and linear in the joints' freedoms; only if it is not folded
    uint32_t base = kGround;
    std::map<size_t, Spatial> momenta;  // for a unit rate of each of those freedoms
    bool holds_unfolded = false;
    bool is_folded = false;
    // Of a folded one:
    Spatial coupling;  // the joint's column of `inertia`, over its diagonal entry
    Sym compliance;    // one over that entry
    Spatial bias;      // the acceleration that speeds alone give
    Spatial carried;   // the acceleration, were the joint's own zero
  };
  struct Freedom {
    Expr rate;
    Sym acceleration;
    Origin origin;
    Sym force;
    Sym force_of_speed;  // for a unit rate
    std::map<size_t, Sym> masses;
    double moved_mass = 0;    // what its own mass would be of the order of, if nothing cancelled
    bool has_effort = false;  // it moves a joint whose flange may add to that mass
  };

  SymPose place_of(uint32_t frame) const {
    const Attachment& at = linkage_.frames[frame].at;
    return kinematics_.offset_of(at.body) * at.pose;
  }
  double at_start(const Sym& s) const { return request_.at_start(s.in(graph_)); }
  void equate(const Sym& left, const Sym& right, const Origin& origin) {
    result_.equations.push_back({left.in(graph_), right.in(graph_), origin});
  }
  Sym name(const Sym& value, const std::string& text, const Origin& origin) {
    const VarId v = context_.add(text, Role::Continuous);
    context_[v].start = value.in(graph_);
    const Sym variable(graph_, graph_.variable(v));
    equate(variable, value, origin);
    return variable;
  }
  void cut(const Link& link, Sym& value) {
    if (value.is_number() || bodies_[link.body].depth % kLinksBetweenCuts != 0) return;
    const Arc& arc = arcs_[link.pass.arc];
    value = name(value, fmt::format("carried({}, {})", arc.name, result_.equations.size()), arc.origin);
  }
  void cut(const Link& link, Spatial& values) {
    for (size_t i = 0; i < 6; ++i) cut(link, values[i]);
  }

  size_t axis_of(const Link& link) const { return arcs_[link.pass.arc].kind == JointKind::Revolute ? 2 : 5; }
  static Sym sign_of(const Link& link) { return link.pass.forward ? 1 : -1; }
  Sym acceleration_of(const Arc& arc) { return kinematics_.rate(kinematics_.rate(arc.value)); }

  void fold_inertia(const Link& link) {
    Part& body = bodies_[link.body];
    const size_t axis = axis_of(link);
    const uint32_t joint = link.pass.arc;
    const auto is_definite = [&] {
      const double trace = at_start(body.inertia(axis - 2, axis - 2)) + at_start(body.inertia(axis - 1, axis - 1));
      return at_start(body.inertia(axis, axis)) > kDefinite * std::abs(trace);
    };
    body.is_folded = !body.holds_unfolded && joint < request_.hinged.size() && request_.hinged[joint] && is_definite();
    if (!body.is_folded) {
      bodies_[link.parent].holds_unfolded = true;
      return;
    }
    const Spatial column = body.inertia.column(axis);
    body.compliance = 1 / column[axis];
    body.coupling = body.compliance * column;
    body.coupling[axis] = 1;
    for (size_t i = 0; i < 6; ++i) {
      for (size_t j = i; j < 6; ++j)
        body.inertia(i, j) = i == axis || j == axis ? 0 : body.inertia(i, j) - body.coupling[i] * column[j];
    }
    if (link.parent == kGround) return;
    SpatialInertia handed = body.inertia;
    for (const Step& step : std::views::reverse(link.steps)) handed = handed.seen_from_parent(step.pose);
    for (Sym& entry : handed.entries()) cut(link, entry);
    bodies_[link.parent].inertia += handed;
  }

  // A base moves as its own equations say, with six freedoms that need no rates.
  void move_bases() {
    for (uint32_t index = 0; index < linkage_.bodies.size(); ++index) {
      const Body& base = linkage_.bodies[index];
      if (base.base == kNoIndex || !base.slack[0]) continue;
      const FrameVariables& frame = linkage_.frames[base.base].variables;
      const Origin origin = context_.origin(frame.position[0]);
      const SymPose pose = frame.pose(graph_);
      Part& body = bodies_[index];
      body.movement.spin = vector_of(graph_, frame.spin);
      Spatial& acceleration = body.movement.acceleration;
      acceleration = {kinematics_.rate(body.movement.spin),
                      pose.direction_in(kinematics_.rate(kinematics_.rate(pose.origin)))};
      for (size_t i = 0; i < 6; ++i) {
        if (i >= 3)
          acceleration[i] = name(acceleration[i], fmt::format("acceleration({}, {})", base.name, i - 2), origin);
        freedoms_.push_back({Graph::kZero, acceleration[i], origin});
      }
      body.base = index;
      bases_.push_back(index);
    }
  }

  // Without the step's own acceleration.
  Movement advance(const Movement& parent, const Step& step) {
    const SymVec& arm = step.pose.origin;
    const SymVec carried_spin = step.pose.direction_in(parent.spin);
    const SymVec inward = cross(parent.spin, cross(parent.spin, arm) + Sym(2) * kinematics_.rate(arm));
    const Spatial carried = motion_in(step.pose, parent.acceleration + Spatial{.linear = inward});
    return {carried_spin + step.spin, carried + Spatial{cross(carried_spin, step.spin)}};
  }

  void move(const Link& link) {
    Part& body = bodies_[link.body];
    const Part& parent = bodies_[link.parent];
    if (body.is_folded) {
      Movement from_rest{parent.movement.spin};
      Spatial carried = parent.movement.acceleration;
      for (const Step& step : link.steps) {
        from_rest = advance(from_rest, step);
        carried = motion_in(step.pose, carried);
      }
      body.bias = from_rest.acceleration;
      body.carried = carried + body.bias;
      body.movement = {from_rest.spin, body.carried};
      Sym& along = body.movement.acceleration[axis_of(link)];
      along = along + sign_of(link) * acceleration_of(arcs_[link.pass.arc]);
      for (size_t i = 0; i < 3; ++i) cut(link, body.movement.spin[i]);
      cut(link, body.movement.acceleration);
      return;
    }
    body.movement = parent.movement;
    body.velocity = parent.velocity;
    for (const Step& step : link.steps) {
      const SymVec slide = kinematics_.rate(step.pose.origin);
      body.velocity = motion_in(step.pose, body.velocity) + Spatial{step.spin, step.pose.direction_in(slide)};
      body.movement = advance(body.movement, step);
      body.movement.acceleration =
          body.movement.acceleration +
          Spatial{kinematics_.rate(step.spin), step.pose.direction_in(kinematics_.rate(slide))};
    }
  }

  void fold_load(const Link& link) {
    Part& body = bodies_[link.body];
    if (!body.is_folded) return;
    const Arc& arc = arcs_[link.pass.arc];
    const Spatial load = body.load + body.rigid.load_of_spin(body.movement.spin);
    const Sym effort = sign_of(link) * Sym(graph_, arc.effort);
    const Sym unbalanced = load[axis_of(link)] + effort;
    equate(acceleration_of(arc), -sign_of(link) * (body.compliance * unbalanced + dot(body.coupling, body.carried)),
           arc.origin);
    if (link.parent == kGround) return;
    Spatial handed = load + body.inertia * body.bias + (-unbalanced) * body.coupling;
    handed[axis_of(link)] = -effort;
    for (const Step& step : std::views::reverse(link.steps)) handed = load_out(step.pose, handed);
    cut(link, handed);
    bodies_[link.parent].load = bodies_[link.parent].load + handed;
  }

  void project() {
    std::vector<bool> folded(arcs_.size());
    for (const Link& link : kinematics_.links()) folded[link.pass.arc] = bodies_[link.body].is_folded;
    for (const uint32_t index : request_.plan.independent) {
      const Arc& arc = arcs_[index];
      if (!folded[index])
        freedoms_.push_back({kinematics_.rate(arc.value).in(graph_), acceleration_of(arc), arc.origin});
    }
    for (size_t i = 0; i < freedoms_.size(); ++i) {
      if (i >= 6 * bases_.size()) freedom_of_[freedoms_[i].rate] = i;
      accelerations_.insert(freedoms_[i].acceleration.in(graph_));
    }

    std::vector<uint32_t> moving;
    std::vector<Expr> velocities;
    for (uint32_t index = 1; index < bodies_.size(); ++index) {
      if (bodies_[index].is_folded) continue;
      moving.push_back(index);
      for (size_t i = 0; i < 6; ++i) velocities.push_back(bodies_[index].velocity[i].in(graph_));
    }
    std::vector<Expr> efforts;
    for (uint32_t index = 0; index < arcs_.size(); ++index) {
      if (!arcs_[index].effort || folded[index]) continue;
      efforts.push_back(arcs_[index].effort);
      velocities.push_back(kinematics_.rate(arcs_[index].value).in(graph_));
    }
    Openness open(graph_, [&](Expr e) { return freedom_of_.contains(e); });
    const std::vector<Affine> forms = affine_forms(graph_, velocities, open);
    for (size_t k = 0; k < moving.size(); ++k) add_work(bodies_[moving[k]], std::span(forms).subspan(6 * k, 6));
    for (size_t k = 0; k < efforts.size(); ++k) {
      const size_t row = 6 * moving.size() + k;
      for (auto [rate, share] : forms[row].terms) {
        if (forms[row].terms.size() == 1) share = at_rest(rate)(velocities[row]);
        Freedom& freedom = freedoms_[freedom_of_.at(rate)];
        freedom.force = freedom.force + Sym(graph_, efforts[k]) * Sym(graph_, share);
        freedom.has_effort |= !(std::abs(request_.at_start(share)) < kDefinite) && !request_.is_zero(efforts[k]);
      }
    }
    add_work_on_bases();
    write_freedoms();
  }

  // Takes all accelerations as zero and, if one is given, this rate as one.
  Rewriter& at_rest(Expr unit_rate = {}) {
    const auto rule = [this, unit_rate](Expr e) {
      return e == unit_rate ? Graph::kOne : (accelerations_.contains(e) ? Graph::kZero : Expr());
    };
    return rewriters_.try_emplace(unit_rate, graph_, rule).first->second;
  }

  void add_mass(size_t i, size_t j, const Sym& mass) {
    freedoms_[j].masses[i] = freedoms_[i].masses[j] = freedoms_[i].masses[j] + mass;
  }

  double order_of_mass(const SpatialInertia& inertia, const Spatial& share) const {
    const auto squared = [&](const SymVec& v) {
      const Vec numbers = v.map([&](const Sym& s) { return at_start(s); });
      return dot(numbers, numbers);
    };
    const double mass = at_start(inertia(3, 3));
    const double moment = at_start(inertia(0, 0)) + at_start(inertia(1, 1)) + at_start(inertia(2, 2));
    return (moment + 1e-4 * mass * request_.size * request_.size) * squared(share.angular) +
           mass * squared(share.linear);
  }

  void add_work(Part& body, std::span<const Affine> velocity) {
    std::map<size_t, Spatial> shares;
    for (size_t i = 0; i < 6; ++i) {
      for (const auto& [rate, share] : velocity[i].terms) shares[freedom_of_.at(rate)][i] = {graph_, share};
    }
    // Under one freedom, a unit rate gives both the shares and the loads of speed, from the same terms.
    const Expr rate = shares.size() == 1 && body.base == kGround ? freedoms_[shares.begin()->first].rate : Expr();
    const auto rested = [&, &rewrite = at_rest(rate)](const Sym& s) { return Sym(graph_, rewrite(s.in(graph_))); };
    if (rate) shares.begin()->second = body.velocity.map(rested);
    const Spatial bias = body.movement.acceleration.map(rested);
    const Spatial of_spin = body.rigid.load_of_spin(body.movement.spin.map(rested));
    if (!rate) body.load = body.load + of_spin + body.inertia * bias;
    for (auto row = shares.begin(); row != shares.end(); ++row) {
      const auto& [i, share] = *row;
      const Spatial& momentum = body.momenta[i] = body.inertia * share;
      Freedom& freedom = freedoms_[i];
      freedom.force = freedom.force + dot(share, body.load);
      freedom.moved_mass += order_of_mass(body.inertia, share);
      // A gyroscopic torque does no work.
      if (rate)
        freedom.force_of_speed = freedom.force_of_speed + dot(momentum, bias) + dot(share.linear, of_spin.linear);
      for (auto column = row; column != shares.end(); ++column)
        add_mass(i, column->first, dot(momentum, column->second));
    }
  }

  // All that hangs from a base moves with it as one composite body (Walker and Orin, 1982).
  void add_work_on_bases() {
    for (const Link& link : std::views::reverse(kinematics_.links())) {
      Part& body = bodies_[link.body];
      if (body.is_folded || body.base == kGround) continue;
      SymPose pose;
      for (const Step& step : link.steps) pose = pose * step.pose;
      Part& parent = bodies_[link.parent];
      parent.inertia += body.inertia.seen_from_parent(pose);
      parent.load = parent.load + load_out(pose, body.load);
      for (const auto& [i, momentum] : body.momenta) parent.momenta[i] = parent.momenta[i] + load_out(pose, momentum);
    }
    for (size_t row = 0; row < 6 * bases_.size(); ++row) {
      const Part& base = bodies_[bases_[row / 6]];
      const size_t i = row % 6;
      freedoms_[row].force = base.load[i];
      for (size_t j = i; j < 6; ++j) add_mass(row, row - i + j, base.inertia(i, j));
      for (const auto& [column, momentum] : base.momenta) add_mass(row, column, momentum[i]);
    }
  }

  void write_freedoms() {
    // Cholesky's method on the numbers at the start, which passes over a freedom that moves no mass of its own.
    std::vector<std::map<size_t, double>> numbers(freedoms_.size());
    for (size_t i = 0; i < freedoms_.size(); ++i) {
      for (const auto& [j, mass] : freedoms_[i].masses) numbers[i][j] = at_start(mass);
    }
    for (size_t i = freedoms_.size(); i-- > 0;) {
      Freedom& freedom = freedoms_[i];
      const Sym rate(graph_, freedom.rate);
      Sym sum = freedom.force + rate * rate * freedom.force_of_speed;
      for (const auto& [j, mass] : freedom.masses) sum = sum + mass * freedoms_[j].acceleration;
      equate(sum, 0, freedom.origin);
      const double pivot = numbers[i][i];
      const double least = kDefinite * std::max(freedom.moved_mass, std::abs(at_start(freedom.masses[i])));
      if (pivot < least && freedom.moved_mass > 0 && !freedom.has_effort) {
        context_.fail(freedom.origin,
                      "this joint lets a part spin idly: no loop fixes that spin, and no inertia resists it. Give the "
                      "part a moment of inertia about that axis, or put a universal joint in the place of a ball");
      }
      if (!(pivot > least)) continue;
      result_.safe_pivots.emplace_back(result_.equations.size() - 1,
                                       graph_.variable_of(freedom.acceleration.in(graph_)));
      numbers[i].erase(numbers[i].find(i), numbers[i].end());
      for (const auto& [j, left] : numbers[i]) {
        for (const auto& [k, right] : numbers[i]) numbers[j][k] -= left * right / pivot;
      }
    }
  }

  void give_load(const Inertia& inertia) {
    const Frame& frame = linkage_.frames[inertia.frame];
    const Movement movement = advance(bodies_[frame.at.body].movement, {place_of(inertia.frame)});
    const Spatial load =
        inertia.weight + inertia.matrix * movement.acceleration + inertia.matrix.load_of_spin(movement.spin);
    const Spatial flows{vector_of(graph_, frame.variables.torque), vector_of(graph_, frame.variables.force)};
    for (size_t i = 0; i < 6; ++i) equate(flows[i], load[i], inertia.origin);
  }

  Context& context_;
  Graph& graph_;
  Kinematics& kinematics_;
  const DynamicsRequest& request_;
  const Linkage& linkage_;
  const std::vector<Arc>& arcs_;
  std::vector<Part> bodies_;
  std::vector<uint32_t> bases_;  // that move; their freedoms come first
  std::vector<Freedom> freedoms_;
  ExprMap<size_t> freedom_of_;  // by rate
  ExprSet accelerations_;
  std::map<Expr, Rewriter> rewriters_;
  MotionEquations result_;
};

}  // namespace

MotionEquations derive_dynamics(Context& context, Kinematics& kinematics, const DynamicsRequest& request) {
  return MotionWriter(context, kinematics, request).run();
}

}  // namespace assur
