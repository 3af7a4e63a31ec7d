#include "symbolic/mechanism/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "symbolic/mapped.h"
#include "symbolic/mechanism/isolate.h"
#include "symbolic/newton.h"

namespace assur {
namespace {

constexpr size_t kLongestSolvableCycle = 8;

// Copy it to try a choice out.
class Planner {
 public:
  Planner(Context& context, NamedVariables& variables, const PlanRequest& request, Samples& samples)
      : context_(&context), variables_(&variables), request_(&request), samples_(&samples) {
    for (const Placement& body : request.posture.bodies) graph().add_body(body, graph().bodies.size());
    for (uint32_t j = 0; j < linkage().joints.size(); ++j) {
      Arc arc{linkage().joints[j]};
      arc.joint = j;
      arc.sides = {arc.a.body, arc.b.body};
      arc.present = request.posture.coordinates[j];
      if (request.planar[j] && request.closed_forms) {
        arc.kind = JointKind::Revolute;
        give_coordinate(arc, arc.name);
      }
      add(std::move(arc));
    }
  }

  Plan run() {
    for (uint32_t j = 0; j < linkage().joints.size(); ++j) {
      if (!request_->tree.in_loop[j]) take_as_input(j);
    }
    for (const uint32_t j : request_->inputs) take_as_input(j);
    close_arcs();
    Mobility mobility = request_->mobility;
    while (mobility.freedom() > 0) {
      while (apply_a_rule()) continue;
      take_remaining_freedom(mobility);
    }
    while (true) {
      while (apply_a_rule()) continue;
      const std::vector<Cycle> cycles = graph().short_cycles();
      if (cycles.empty()) break;
      iterate(cycles[0]);
    }
    return std::move(plan_);
  }

 private:
  struct Iteration {
    std::vector<uint32_t> torn;
    std::vector<Expr> conditions;
    double quality = 1;
  };

  ArcGraph& graph() { return plan_.graph; }
  std::vector<Arc>& arcs() { return plan_.graph.arcs; }
  Graph& expressions() const { return context_->graph; }
  const Linkage& linkage() const { return request_->tree.linkage; }
  Rules rules() const { return {expressions(), plan_.graph, *samples_, request_->tree.size, iteration_.torn.empty()}; }
  Sym variable_of(const Arc& arc) const { return {expressions(), expressions().variable(arc.coordinate)}; }
  Placement world_frame(const Attachment& at) { return graph().bodies[at.body] * at.pose.map(*samples_); }

  uint32_t add(Arc arc) {
    if (arc.coordinate) samples_->set(arc);
    arcs().push_back(std::move(arc));
    return arcs().size() - 1;
  }

  void give_coordinate(Arc& arc, const std::string& name) {
    arc.is_virtual = true;
    arc.coordinate = (*variables_)((arc.kind == JointKind::Prismatic ? "slide(" : "turn(") + name + ")");
    arc.present = coordinate_of(arc.kind, world_frame(arc.a).inverse() * world_frame(arc.b), 0);
  }

  void join(uint32_t index) {
    plan_.order.push_back(index);
    graph().add_to_tree(index);
  }

  void take_as_input(uint32_t index) {
    Arc& arc = arcs()[index];
    arc.set_value(variable_of(arc));
    plan_.independent.push_back(index);
    plan_.key += fmt::format("i{} ", index);
    if (graph().clusters.same(arc.a.body, arc.b.body)) context_->fail(arc.origin, arc.name + " cannot move by itself");
    join(index);
  }

  void adopt(const Isolation& isolation) {
    Arc& arc = arcs()[isolation.arc];
    arc.value = isolation.value;
    arc.cosine = isolation.cosine;
    arc.sine = isolation.sine;
    arc.harmonic = isolation.harmonic;
    if (arc.kind != JointKind::Revolute) return;
    Graph& g = expressions();
    const Expr near = arc.is_virtual ? Graph::kZero : context_->guess(arc.coordinate, true);
    arc.value = {g, g.make(Op::Angle, arc.sine.in(g), arc.cosine.in(g), near)};
  }

  // An arc within a cluster has nothing left to decide: its coordinate is read off.
  void close_arcs() {
    for (uint32_t index = 0; index < arcs().size(); ++index) {
      Arc& arc = arcs()[index];
      const bool waiting = arc.state == Arc::State::Open || arc.state == Arc::State::Asleep;
      if (!waiting || !graph().clusters.same(arc.a.body, arc.b.body)) continue;
      arc.state = Arc::State::Closed;
      if (arc.is_driveable()) {
        Rules exact = rules();
        exact.closes = true;
        adopt(exact.isolate({{index, true}}, 0).value());
        plan_.order.push_back(index);
      }
      if (iteration_.torn.empty()) continue;
      std::vector<Closure<Sym>> rows;
      add_closures(rows, arc.kind, SymPose(), graph().pose_in(arc.a, arc.b), arc.length, request_->tree.size);
      for (const Closure<Sym>& row : rows) iteration_.conditions.push_back(row.residual.in(expressions()));
    }
    std::erase_if(sleepers_, [&](const auto& entry) {
      if (arcs()[entry.first].state == Arc::State::Open) return false;
      if (arcs()[entry.second].state == Arc::State::Asleep) arcs()[entry.second].state = Arc::State::Open;
      return true;
    });
  }

  // The report that the cycle belongs to: that of a loop it is left over from, or else a new one.
  size_t loop_of(Cycle cycle) {
    const auto within = [&](const std::set<uint32_t>& members) {
      return std::ranges::all_of(cycle, [&](Pass pass) { return members.contains(pass.arc); });
    };
    if (const auto found = std::ranges::find_if(members_, within); found != members_.end())
      return found - members_.begin();
    const auto from_base = [&](Pass pass) { return std::pair(depth_of(graph().near(pass)), graph().near(pass).body); };
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, from_base));
    LoopReport& loop =
        plan_.loops.emplace_back(LoopReport{.kind = rules().spell(cycle), .closed_form = iteration_.torn.empty()});
    std::set<uint32_t>& members = members_.emplace_back();
    const auto list = [&](Pass pass) {
      std::vector<uint32_t> joints = arcs()[pass.arc].other_joints;
      joints.insert(joints.begin(), arcs()[pass.arc].joint);
      for (const uint32_t j : joints) {
        if (j == kNoIndex || linkage().joints[j].kind == JointKind::Free) continue;
        if (std::ranges::count(loop.joints, linkage().joints[j].name) == 0)
          loop.joints.push_back(linkage().joints[j].name);
      }
    };
    for (size_t i = 0; i < cycle.size(); ++i) {
      members.insert(cycle[i].arc);
      const Pass before = cycle[(i + cycle.size() - 1) % cycle.size()];
      std::ranges::for_each(graph().path(graph().far(before).body, graph().near(cycle[i]).body), list);
      list(cycle[i]);
    }
    return members_.size() - 1;
  }

  uint32_t depth_of(const Attachment& at) {
    const uint32_t body = graph().clusters.find(at.body);
    return body < request_->tree.depth.size() ? request_->tree.depth[body] : UINT32_MAX / 2;
  }

  void watch(const Sym& pivot, std::string failure, const Origin& origin) {
    if (!pivot.is_number()) plan_.watches.push_back({pivot.in(expressions()), origin, std::move(failure)});
  }
  void watch(const Sym& pivot, size_t loop, const Origin& origin) {
    watch(pivot,
          "the loop through " + list_in_words(plan_.loops[loop].joints) + " cannot close: the mechanism locks up",
          origin);
  }

  bool apply_a_rule() {
    if (!request_->closed_forms) return false;
    // What is left of the last loop comes first, which spares most searches for cycles.
    std::erase_if(recent_, [&](Pass pass) { return arcs()[pass.arc].state != Arc::State::Open; });
    if (is_simple(recent_) && isolate_in(Cycle(recent_))) return true;
    std::vector<Cycle> cycles = graph().short_cycles();
    std::erase_if(cycles, [](const Cycle& cycle) { return cycle.size() > kLongestSolvableCycle; });
    return std::ranges::any_of(cycles, [&](const Cycle& cycle) { return isolate_in(cycle); }) ||
           std::ranges::any_of(cycles, [&](const Cycle& cycle) { return add_turn(cycle); }) || add_a_swing();
  }

  bool is_simple(const Cycle& cycle) {
    std::set<uint32_t> clusters;
    for (size_t i = 0; i < cycle.size(); ++i) {
      if (!graph().clusters.same(graph().far(cycle[i]).body, graph().near(cycle[(i + 1) % cycle.size()]).body))
        return false;
      clusters.insert(graph().clusters.find(graph().far(cycle[i]).body));
    }
    return !cycle.empty() && clusters.size() == cycle.size();
  }

  bool isolate_in(const Cycle& cycle) {
    std::set<uint32_t> members;
    for (const Pass pass : cycle) members.insert(pass.arc);
    if (unsolvable_.contains(members)) return false;
    std::optional<Isolation> best;
    const auto expense = [&](const Isolation& isolation) {
      const Arc& arc = arcs()[isolation.arc];
      return std::tuple(isolation.cost, std::min(depth_of(arc.a), depth_of(arc.b)), arc.is_virtual, isolation.arc);
    };
    for (size_t position = 0; position < cycle.size(); ++position) {
      const std::optional<Isolation> isolation = rules().isolate(cycle, position);
      if (isolation && (!best || expense(*isolation) < expense(*best))) best = isolation;
    }
    if (!best) {
      unsolvable_.insert(std::move(members));
      return false;
    }
    if (best->harmonic && iteration_.torn.empty()) follow_parallel_link(cycle, *best);
    const size_t loop = loop_of(cycle);
    const Arc& arc = arcs()[best->arc];
    plan_.loops[loop].steps.push_back(
        fmt::format("{} from {}{}", arc.name, best->rule,
                    best->branch == 0 ? "" : (best->branch > 0 ? ", branch +" : ", branch -")));
    plan_.key += fmt::format("s{}/{}/{}/{} ", best->arc, cycle.size(), best->variant, best->branch);
    iteration_.quality = std::min(iteration_.quality, best->quality);
    watch(best->pivot, loop, arc.origin);
    adopt(*best);
    join(best->arc);
    close_arcs();
    recent_ = cycle;
    return true;
  }

  // In a parallelogram the root is another joint's angle, which also holds where the two assemblies meet.
  void follow_parallel_link(const Cycle& cycle, Isolation& isolation) {
    for (size_t i = 0; i < cycle.size(); ++i) {
      for (const Pass known :
           graph().path(graph().far(cycle[i]).body, graph().near(cycle[(i + 1) % cycle.size()]).body)) {
        if (rules().follow(known.arc, isolation)) return;
      }
    }
  }

  bool add_turn(const Cycle& cycle) {
    std::vector<Sym> pivots;
    std::string references;
    std::optional<Arc> turn = rules().find_turn(cycle, references, pivots);
    if (!turn) return false;
    const size_t loop = loop_of(cycle);
    turn->sides = {graph().real_body[turn->a.body], graph().real_body[turn->b.body]};
    const std::string name = linkage().bodies[turn->sides[depth_of(turn->a) > depth_of(turn->b) ? 0 : 1]].name;
    turn->name = "the turn of " + name + " between its balls";
    turn->origin = arcs()[cycle[0].arc].origin;
    turn->other_joints = mapped(cycle, [&](Pass pass) { return arcs()[pass.arc].joint; });
    give_coordinate(*turn, fmt::format("{}, {}", name, arcs().size() - linkage().joints.size() + 1));
    for (const Sym& pivot : pivots) watch(pivot, loop, turn->origin);
    plan_.key += fmt::format("t{}/{} ", cycle[0].arc, references);
    const uint32_t index = add(std::move(*turn));
    for (const Pass pass : cycle) {
      arcs()[pass.arc].state = Arc::State::Asleep;
      sleepers_.emplace_back(index, pass.arc);
    }
    return true;
  }

  bool add_a_swing() {
    std::vector<Pass> rods;
    for (uint32_t index = 0; index < arcs().size(); ++index) {
      if (arcs()[index].kind == JointKind::Distance && arcs()[index].state == Arc::State::Open)
        rods.insert(rods.end(), {{index, true}, {index, false}});
    }
    DisjointSets& clusters = graph().clusters;
    for (const Pass first : rods) {
      for (const Pass second : rods) {
        const bool parallel = first.arc < second.arc &&
                              clusters.same(graph().near(first).body, graph().near(second).body) &&
                              clusters.same(graph().far(first).body, graph().far(second).body);
        if (parallel && add_swing(first, second)) return true;
      }
    }
    return false;
  }

  // Two rods that meet in a point act as a revolute joint and a ball.
  bool add_swing(Pass first, Pass second) {
    std::vector<Sym> pivots;
    std::string reference;
    const std::optional<Swing> swing = rules().find_swing(first, second, reference, pivots);
    if (!swing) return false;
    Arc ball = arcs()[first.arc];
    ball.name += " and " + arcs()[second.arc].name;
    ball.kind = JointKind::Ball;
    ball.b = graph().far(first);
    ball.sides = {graph().real_body[swing->hinge.body], ball.b.body};
    ball.other_joints = {second.arc};
    const Placement hinge = world_frame(swing->hinge);
    const Vec point = hinge.direction_in(world_frame(ball.b).origin - hinge.origin);
    const double radius = std::hypot(point.x, point.y);
    const uint32_t arm =
        graph().add_body(hinge * Placement::turn_about_z(point.x / radius, point.y / radius), ball.sides[0]);
    ball.a = {arm, SymPose::shift(swing->point)};
    Arc revolute = ball;
    revolute.kind = JointKind::Revolute;
    revolute.name = "the swing of " + ball.name;
    revolute.a = swing->hinge;
    revolute.b = {arm};
    revolute.tangent = {arm, SymPose::along(SymVec::unit(1), 0, swing->point)};
    give_coordinate(revolute, ball.name);
    for (const Sym& pivot : pivots) watch(pivot, "the rods " + ball.name + " cannot meet", ball.origin);
    plan_.key += fmt::format("w{}/{}/{} ", first.arc, second.arc, reference);
    arcs()[first.arc].state = arcs()[second.arc].state = Arc::State::Closed;
    add(std::move(revolute));
    add(std::move(ball));
    return true;
  }

  // The first of the simple joints that then stand for a ball or a free joint.
  uint32_t split(uint32_t index) {
    const Arc whole = arcs()[index];
    arcs()[index].state = Arc::State::Closed;
    const uint32_t first = arcs().size();
    if (whole.kind == JointKind::Ball) {
      split_ball(whole);
    } else {
      split_free(whole);
    }
    for (std::set<uint32_t>& members : members_) {
      for (uint32_t added = first; members.contains(index) && added < arcs().size(); ++added) members.insert(added);
    }
    return first;
  }

  // Three slides and a ball.
  void split_free(const Arc& whole) {
    Placement reached = world_frame(whole.a);
    const Vec shift = reached.direction_in(world_frame(whole.b).origin - reached.origin);
    Arc arc = whole;
    for (size_t i = 0; i < 3; ++i) {
      reached = reached * Placement::shift(shift[i] * Vec::unit(i));
      const SymPose axis = SymPose::along(SymVec::unit(i), (i + 1) % 3);
      Arc slide = whole;
      slide.kind = JointKind::Prismatic;
      slide.a = {arc.a.body, arc.a.pose * axis};
      slide.b = {graph().add_body(reached, whole.sides[0]), axis};
      arc.a = {slide.b.body};
      give_coordinate(slide, fmt::format("{}, {}", whole.name, "xyz"[i]));
      add(std::move(slide));
    }
    arc.kind = JointKind::Ball;
    add(std::move(arc));
  }

  // Three turns about z, x and y from the present orientation, which is then as far from their singularity as can be.
  void split_ball(const Arc& ball) {
    const Placement a = world_frame(ball.a);
    const auto as_symbols = [](const Placement& pose) { return pose.map([](double x) { return Sym(x); }); };
    const SymPose next_axis{{SymVec::unit(1), SymVec::unit(2), SymVec::unit(0)}};
    Placement turned = world_frame(ball.b).inverse() * a;
    turned.origin = {};
    plan_.key += fmt::format("b{}/{}/{}/{} ", ball.joint, turned.axes[0].x, turned.axes[0].y, turned.axes[1].z);
    Attachment from = ball.a;
    SymPose cycled;
    middle_turns_.push_back(arcs().size() + 1);
    for (int k = 0; k < 3; ++k) {
      Arc arc = ball;
      arc.kind = JointKind::Revolute;
      arc.a = from;
      arc.b = k < 2 ? Attachment{graph().add_body(a, ball.sides[0]), cycled}
                    : Attachment{ball.b.body, ball.b.pose * as_symbols(turned) * cycled};
      cycled = cycled * next_axis;
      from = {arc.b.body, cycled};
      give_coordinate(arc, fmt::format("{}, {}", ball.name, "zxy"[k]));
      add(std::move(arc));
    }
  }

  // A freedom that no joint of the model's own has as its coordinate: a spin, or a ball's rotation.
  void take_remaining_freedom(Mobility& mobility) {
    struct Choice {
      double share = 0;
      uint32_t arc = kNoIndex;
      Wrench<double> wrench;
    } best;
    for (uint32_t index = 0; index < arcs().size(); ++index) {
      const Arc& arc = arcs()[index];
      if (arc.state != Arc::State::Open || arc.kind > JointKind::Free) continue;
      const Placement frame =
          world_frame(arc.tangent ? *arc.tangent : (arc.kind == JointKind::Prismatic ? arc.b : arc.a));
      std::vector<Wrench<double>> gauges{
          gauge(arc.tangent ? JointKind::Prismatic : arc.kind, frame, request_->tree.size)};
      for (size_t i = 0; !arc.is_driveable() && i < 3; ++i) {
        gauges.push_back({.torque = frame.axes[i]});
        if (arc.kind == JointKind::Free)
          gauges.push_back({world_frame(arc.b).origin, (1 / request_->tree.size) * frame.axes[i]});
      }
      // Splitting a joint is the last resort.
      const double appeal = std::pow(freedoms_of(arc.kind), -2.0);
      for (const Wrench<double>& wrench : gauges) {
        const double share = appeal * mobility.share(arc.sides[0], arc.sides[1], wrench);
        if (share > best.share) best = {share, index, wrench};
      }
    }
    if (best.share < 1e-8) {
      context_->fail(linkage().joints[request_->tree.cuts[0]].origin,
                     "the mechanism stands in a singular position, from which it can move in more than one way");
    }
    if (!arcs()[best.arc].is_driveable()) {
      split(best.arc);
      return;
    }
    mobility.fix(arcs()[best.arc].sides[0], arcs()[best.arc].sides[1], best.wrench);
    take_as_input(best.arc);
    close_arcs();
    if (std::ranges::count(middle_turns_, best.arc) > 0) {
      watch(arcs()[best.arc].cosine, "a ball joint has no orientation", arcs()[best.arc].origin);
    }
  }

  // Tries each joint of the cycle as the first to iterate on.
  void iterate(const Cycle& cycle) {
    std::optional<Planner> best;
    const auto merit = [](const Planner& p) {
      return std::pair(-static_cast<int>(p.iteration_.torn.size()), p.iteration_.quality);
    };
    for (const uint32_t first : tearable(cycle)) {
      Planner trial = *this;
      trial.tear_until_determined(cycle, first);
      if (!best || merit(trial) > std::pair(merit(*best).first, 2 * merit(*best).second)) best = std::move(trial);
      if (!request_->closed_forms) break;
    }
    const size_t first_arc = plan_.order.size();
    const size_t first_watch = plan_.watches.size();
    *this = std::move(*best);
    solve_torn(first_arc, first_watch);
  }

  std::vector<uint32_t> tearable(const Cycle& cycle) {
    std::vector<uint32_t> result;
    for (const Pass pass : cycle) {
      if (arcs()[pass.arc].kind <= JointKind::Free) result.push_back(pass.arc);
    }
    std::ranges::stable_sort(result, {}, [&](uint32_t index) {
      const Arc& arc = arcs()[index];
      return std::pair(freedoms_of(arc.kind), std::min(depth_of(arc.a), depth_of(arc.b)));
    });
    return result;
  }

  void tear_until_determined(Cycle cycle, uint32_t index) {
    iteration_ = {};
    while (true) {
      plan_.loops[iterated_loop_ = loop_of(cycle)].closed_form = false;
      if (!arcs()[index].is_driveable()) index = split(index);
      arcs()[index].set_value(variable_of(arcs()[index]));
      iteration_.torn.push_back(index);
      plan_.key += fmt::format("n{} ", index);
      join(index);
      close_arcs();
      do {
        if (is_determined()) return;
      } while (apply_a_rule());
      const std::vector<Cycle> cycles = graph().short_cycles();
      if (cycles.empty()) {
        context_->fail(arcs()[index].origin, "the loop through " + list_in_words(plan_.loops[iterated_loop_].joints) +
                                                 " stands in a singular position");
      }
      cycle = cycles[0];
      index = tearable(cycle)[0];
    }
  }

  // Whether the conditions met so far fix the torn coordinates. If so, only those that do are kept.
  bool is_determined() {
    const size_t n = iteration_.torn.size();
    if (iteration_.conditions.size() < n) return false;
    Graph& g = expressions();
    Rows jacobian(iteration_.conditions.size());
    for (const uint32_t index : iteration_.torn) {
      const Expr unknown = g.variable(arcs()[index].coordinate);
      Openness open(g, {unknown});
      Differentiator derivative = open_partial(g, open, unknown);
      const double unit = arcs()[index].kind == JointKind::Prismatic ? request_->tree.size : 1;
      for (size_t i = 0; i < jacobian.size(); ++i)
        jacobian[i].push_back(unit * (*samples_)({g, derivative(iteration_.conditions[i])}));
    }
    std::vector<size_t> rows = RowSpace(jacobian, n).independent;
    if (rows.size() < n) return false;
    std::ranges::sort(rows);
    iteration_.conditions = mapped(rows, [&](size_t i) { return iteration_.conditions[i]; });
    plan_.key += fmt::format("r{} ", fmt::join(rows, ","));
    return true;
  }

  // Puts Newton's result in the place of the torn coordinates, in all that was built from them.
  void solve_torn(size_t first_arc, size_t first_watch) {
    Graph& g = expressions();
    std::vector<VarId> unknowns;
    std::vector<Expr> leaves;
    std::vector<std::string> names;
    for (const uint32_t index : iteration_.torn) {
      const Arc& arc = arcs()[index];
      unknowns.push_back(arc.coordinate);
      leaves.push_back(g.variable(arc.coordinate));
      names.push_back((*context_)[arc.coordinate].name);
      (*context_)[arc.coordinate].nominal = arc.kind == JointKind::Prismatic ? request_->tree.size : 1;
    }
    Openness open(g, leaves);
    const BlockSolution solution = solve_by_newton(*context_, iteration_.conditions, unknowns, open, true);
    Rewriter rewrite = open_rewriter(g, open);
    for (size_t i = 0; i < leaves.size(); ++i) rewrite.set(leaves[i], solution.values[i]);
    const auto solved = [&](const Sym& s) { return Sym(g, rewrite(s.in(g))); };
    for (const uint32_t index : std::span(plan_.order).subspan(first_arc)) {
      Arc& arc = arcs()[index];
      for (Sym* s : {&arc.value, &arc.cosine, &arc.sine}) *s = solved(*s);
      if (const auto h = arc.harmonic) arc.harmonic = {solved(h->a), solved(h->b), solved(h->c), solved(h->slope)};
    }
    for (Arc& arc : std::span(arcs()).subspan(linkage().joints.size())) {
      for (Attachment* end : {&arc.a, &arc.b}) end->pose = end->pose.map(solved);
    }
    for (Watch& earlier : std::span(plan_.watches).subspan(first_watch)) earlier.pivot = rewrite(earlier.pivot);
    watch({g, solution.pivots[0]}, iterated_loop_, arcs()[iteration_.torn[0]].origin);

    const std::string reason =
        request_->closed_forms ? "No joint here has the loop's others in two runs that each keep a point, an axis or a "
                                 "plane. Axes that meet "
                                 "or are parallel, a ball for a joint, or another joint as the state would give that"
                               : "Numeric loops were asked for";
    for (LoopReport& loop : plan_.loops) {
      if (loop.closed_form || !loop.reason.empty()) continue;
      loop.reason = reason;
      loop.steps.insert(loop.steps.begin(), list_in_words(names) + " by Newton's method");
    }
    plan_.iterated += unknowns.size();
    iteration_ = {};
    unsolvable_.clear();
  }

  Context* context_;
  NamedVariables* variables_;
  const PlanRequest* request_;
  Samples* samples_;
  Plan plan_;
  Iteration iteration_;
  size_t iterated_loop_ = 0;
  Cycle recent_;
  std::vector<std::set<uint32_t>> members_;  // the arcs of each reported loop
  std::set<std::set<uint32_t>> unsolvable_;
  std::vector<std::pair<uint32_t, uint32_t>> sleepers_;  // a turn, and an arc that it stands in for
  std::vector<uint32_t> middle_turns_;
};

}  // namespace

VarId NamedVariables::operator()(const std::string& name) {
  VarId& v = variables_[name];
  if (!v) v = context_.add(name, Role::Continuous);
  return v;
}

Plan make_plan(Context& context, NamedVariables& variables, const PlanRequest& request) {
  Samples samples(context, request.parameters, request.tree.size);
  return Planner(context, variables, request, samples).run();
}

}  // namespace assur
