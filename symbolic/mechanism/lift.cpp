#include "symbolic/mechanism/lift.h"

#include <algorithm>
#include <map>

#include "core/disjoint_sets.h"
#include "symbolic/affine.h"
#include "symbolic/mechanism/probe.h"

namespace assur {
namespace {

// Sets of frames number them from 1, and the ground is 0.
uint32_t member(uint32_t frame) { return frame == kNoIndex ? 0 : frame + 1; }

bool is_joint(const Element& element, std::initializer_list<JointKind> kinds) {
  return element.kind == Element::Kind::Joint && std::ranges::count(kinds, element.joint.kind) > 0;
}
bool is_constraint(const Element& e) {
  return is_joint(e, {JointKind::Ball, JointKind::Distance, JointKind::PointOnLine});
}

class Lifter {
 public:
  Lifter(Context& context, System& system, StartValues& start)
      : context_(context), graph_(context.graph), system_(system), start_(start), frame_of_(context.size(), kNoIndex) {}

  std::optional<Linkage> run(std::vector<std::string>& notes) {
    if (!find_frames()) return std::nullopt;
    for (const auto& [instance, component] : find_components()) {
      if (auto element = probe(context_, start_, linkage_.frames, component)) elements_.push_back(std::move(*element));
      if (auto mass = probe_mass(context_, start_, linkage_.frames, component)) masses_.push_back(std::move(*mass));
    }
    if (const uint32_t frame = choose_bases(); frame != kNoIndex) {
      notes.push_back("a loop runs through " + connector(frame).name +
                      ", whose component is no plain joint or rigid part");
      return std::nullopt;
    }
    if (std::ranges::none_of(elements_, [](const Element& e) {
          return e.joint.coordinate || is_constraint(e) || e.kind == Element::Kind::Root;
        }))
      return std::nullopt;
    form_bodies();
    collect_loads_and_add_slack();
    remove_kinematics();
    for (const QuaternionRoot& root : linkage_.roots) {
      if (root.is_base) integrate_quaternion(root);
    }
    return std::move(linkage_);
  }

 private:
  const OverconstrainedConnector& connector(uint32_t frame) const { return context_.model.connectors[frame]; }

  bool find_frames() {
    for (const OverconstrainedConnector& candidate : context_.model.connectors) {
      const auto variables = FrameVariables::of(candidate);
      if (!variables) return false;
      for (const auto& list : {variables->potentials(), variables->flows()}) {
        for (const VarId v : list) frame_of_[v] = linkage_.frames.size();
      }
      linkage_.frames.push_back({*variables});
    }
    return !linkage_.frames.empty();
  }

  std::map<InstanceId, Component> find_components() {
    std::map<InstanceId, Component> components;
    for (const OverconstrainedConnector& frame : context_.model.connectors)
      components[frame.owner].instance = frame.owner;
    IncidenceFinder finder(graph_);
    for (uint32_t i = 0; i < system_.equations.size(); ++i) {
      const Equation& equation = system_.equations[i];
      const auto found = components.find(equation.origin.instance);
      const bool connects = equation.kind > EquationKind::Assignment;
      if (!connects && found == components.end()) continue;
      const Expr e = residual(graph_, equation);
      std::vector<VarId> variables = finder.variables_in(e);
      std::erase_if(variables, [&](VarId v) { return context_.role(v) != Role::Continuous; });
      if (connects) {
        if (!variables.empty() && frame_of_[variables[0]] != kNoIndex)
          connections_.push_back({i, e, std::move(variables)});
        continue;
      }
      Component& component = found->second;
      for (const VarId v : variables) {
        const uint32_t frame = frame_of_[v];
        if (frame == kNoIndex || connector(frame).owner != component.instance ||
            std::ranges::count(component.frames, frame) > 0)
          continue;
        component.frames.insert(std::ranges::upper_bound(component.frames, frame), frame);
        component.has_root = component.has_root || connector(frame).root;
      }
      component.equations.push_back({i, e, std::move(variables)});
    }
    for (const ConnectorPair& branch : context_.model.branches) components[connector(branch.a).owner].has_branch = true;
    return components;
  }

  // The frames whose orientation comes from equations that stay: other roots, and the far ends of other branches.
  std::vector<uint32_t> given_frames() {
    const size_t count = linkage_.frames.size();
    std::vector<uint32_t> element_at(count, kNoIndex);
    for (uint32_t i = 0; i < elements_.size(); ++i) {
      element_at[elements_[i].frame_a] = i;
      if (elements_[i].frame_b != kNoIndex) element_at[elements_[i].frame_b] = i;
    }
    std::vector<std::vector<std::pair<uint32_t, bool>>> neighbours(count);
    const auto link = [&](uint32_t a, uint32_t b, bool stays) {
      neighbours[a].emplace_back(b, stays);
      neighbours[b].emplace_back(a, stays);
    };
    for (const auto [a, b] : context_.model.branches)
      link(a, b, element_at[a] == kNoIndex || element_at[a] != element_at[b]);
    for (const LocalEquation& connection : connections_) {
      const uint32_t frame = frame_of_[connection.variables[0]];
      if (system_.equations[connection.index].kind != EquationKind::Potential) continue;
      if (connection.variables[0] == linkage_.frames[frame].variables.axes[0])
        link(frame, frame_of_[connection.variables[1]], false);
    }
    std::vector<uint32_t> given;
    std::vector<uint32_t> order;
    std::vector<bool> seen(count);
    for (uint32_t frame = 0; frame < count; ++frame) {
      if (!connector(frame).root) continue;
      seen[frame] = true;
      order.push_back(frame);
      if (element_at[frame] == kNoIndex) given.push_back(frame);
    }
    for (size_t next = 0; next < order.size(); ++next) {
      for (const auto& [frame, stays] : neighbours[order[next]]) {
        if (seen[frame]) continue;
        seen[frame] = true;
        order.push_back(frame);
        if (stays) given.push_back(frame);
      }
    }
    return given;
  }

  DisjointSets sets_joined_by(const std::function<bool(const Element&)>& joins) const {
    DisjointSets sets;
    for (const auto [a, b] : context_.model.connections) sets.join(member(a), member(b));
    for (const Element& element : elements_) {
      if (element.kind != Element::Kind::Root && joins(element))
        sets.join(member(element.frame_a), member(element.frame_b));
    }
    return sets;
  }

  // Splits the frames into islands with one base each, and leaves constraints between islands to the general passes.
  // Returns a frame that would be an island's second base.
  uint32_t choose_bases() {
    bases_ = given_frames();
    DisjointSets islands = sets_joined_by([](const Element& e) { return !is_constraint(e); });
    const auto has_base = [&](uint32_t frame) {
      return islands.same(0, member(frame)) ||
             std::ranges::any_of(bases_, [&](uint32_t base) { return islands.same(member(base), member(frame)); });
    };
    for (const uint32_t frame : std::exchange(bases_, {})) {
      if (has_base(frame)) return frame;
      bases_.push_back(frame);
    }
    for (const Element& e : elements_) {
      if (is_joint(e, {JointKind::Ball}) && !(has_base(e.frame_a) && has_base(e.frame_b)))
        islands.join(member(e.frame_a), member(e.frame_b));
    }
    const auto drop_constraints_between_islands = [&](std::initializer_list<JointKind> kinds) {
      std::erase_if(elements_, [&](const Element& e) {
        return is_joint(e, kinds) && !islands.same(member(e.frame_a), member(e.frame_b));
      });
    };
    drop_constraints_between_islands({JointKind::Ball});
    // A ball outside all loops is best left with the quaternion beyond it.
    for (size_t i = elements_.size(); i-- > 0;) {
      if (!is_joint(elements_[i], {JointKind::Ball})) continue;
      DisjointSets others = sets_joined_by([&](const Element& e) { return &e != &elements_[i]; });
      if (!others.same(member(elements_[i].frame_a), member(elements_[i].frame_b)))
        elements_.erase(elements_.begin() + i);
    }
    islands =
        sets_joined_by([](const Element& e) { return !is_joint(e, {JointKind::Distance, JointKind::PointOnLine}); });

    std::vector<Element> roots;
    std::ranges::copy_if(elements_, std::back_inserter(roots),
                         [](const Element& e) { return e.kind == Element::Kind::Root; });
    std::ranges::stable_sort(roots, std::greater(), [&](const Element& root) { return wish_to_be_base(root); });
    for (const Element& root : roots) {
      const bool is_base = !has_base(root.frame_a) && !hang_from_rods(root.frame_a, islands);
      linkage_.roots.push_back({root.frame_a, root.quaternion, is_base});
      if (is_base) bases_.push_back(root.frame_a);
    }
    drop_constraints_between_islands({JointKind::Distance, JointKind::PointOnLine});
    for (uint32_t frame = 0; frame < linkage_.frames.size(); ++frame) {
      if (!has_base(frame)) bases_.push_back(frame);
    }
    return kNoIndex;
  }

  // A body on several rods joins the island that holds them. On fewer it tumbles, and is better off as a base.
  bool hang_from_rods(uint32_t frame, DisjointSets& islands) {
    constexpr int kFewestRods = 3;
    std::vector<uint32_t> bases{kNoIndex};
    bases.insert(bases.end(), bases_.begin(), bases_.end());
    for (const uint32_t base : bases) {
      const auto holds = [&](const Element& e) {
        return is_joint(e, {JointKind::Distance}) &&
               std::minmax({islands.find(member(e.frame_a)), islands.find(member(e.frame_b))}) ==
                   std::minmax({islands.find(member(base)), islands.find(member(frame))});
      };
      if (std::ranges::count_if(elements_, holds) < kFewestRods) continue;
      const Instance& body = context_.model.instances[connector(frame).owner];
      elements_.push_back(
          {.frame_a = base,
           .frame_b = frame,
           .joint = {.kind = JointKind::Free, .name = body.name, .origin = {body.location, body.parent}}});
      return islands.join(member(base), member(frame));
    }
    return false;
  }

  // The body that the user gave states or initial conditions.
  int wish_to_be_base(const Element& root) const {
    int wish = 0;
    for (const Variable& variable : context_.model.variables) {
      if (variable.owner == connector(root.frame_a).owner)
        wish += (variable.fixed ? 1 : 0) + (variable.state_select == StateSelect::Always ? 10 : 0);
    }
    return wish;
  }

  void form_bodies() {
    struct Offset {
      uint32_t to;
      SymPose pose;
    };
    std::vector<std::vector<Offset>> offsets(linkage_.frames.size() + 1);
    DisjointSets rigid;
    const auto fasten = [&](uint32_t a, uint32_t b, const SymPose& pose) {
      if (!rigid.join(member(a), member(b))) return false;
      offsets[member(a)].push_back({b, pose});
      offsets[member(b)].push_back({a, pose.inverse()});
      return true;
    };
    for (const auto [a, b] : context_.model.connections) fasten(a, b, {});
    for (const Element& element : elements_) {
      if (element.kind == Element::Kind::Anchor && !fasten(kNoIndex, element.frame_a, element.joint.a.pose)) {
        context_.fail(element.joint.origin, element.joint.name + " is connected straight to another fixed frame");
      }
    }
    std::vector<const Element*> joints;
    for (const Element& element : elements_) {
      if (element.kind != Element::Kind::Joint) continue;
      if (element.joint.kind != JointKind::Weld || !fasten(element.frame_a, element.frame_b, element.joint.a.pose))
        joints.push_back(&element);
    }

    std::vector<bool> placed(offsets.size());
    for (uint32_t first = 0; first < offsets.size(); ++first) {
      if (placed[first]) continue;
      placed[first] = true;
      const uint32_t body = linkage_.bodies.size();
      linkage_.bodies.push_back(
          {first == 0 ? "ground" : context_.model.instances[connector(first - 1).owner].name, first - 1});
      std::vector<Offset> due{{first - 1, {}}};
      while (!due.empty()) {
        const Offset here = due.back();
        due.pop_back();
        if (here.to != kNoIndex) linkage_.frames[here.to].at = {body, here.pose};
        for (const Offset& next : offsets[member(here.to)]) {
          if (!placed[member(next.to)]) due.push_back({next.to, here.pose * next.pose});
          placed[member(next.to)] = true;
        }
      }
    }
    for (const uint32_t frame : bases_) linkage_.bodies[linkage_.frames[frame].at.body].base = frame;
    for (const Element* element : joints) {
      Joint& joint = linkage_.joints.emplace_back(element->joint);
      const Attachment a = element->frame_a == kNoIndex ? Attachment() : linkage_.frames[element->frame_a].at;
      const Attachment& b = linkage_.frames[element->frame_b].at;
      joint.a = {a.body, a.pose * joint.a.pose};
      joint.b = {b.body, b.pose * joint.b.pose};
    }
    name_bodies(joints);
  }

  // A body is named after its part with mass or another part, where it has one, and otherwise after a joint's frame.
  void name_bodies(const std::vector<const Element*>& joints) {
    const auto& instances = context_.model.instances;
    tsl::robin_set<InstanceId> holds_joint;
    for (const Element* element : joints) {
      if (element->joint.kind == JointKind::Free) continue;
      for (InstanceId owner = connector(element->frame_a).owner; owner; owner = instances[owner].parent)
        holds_joint.insert(owner);
    }
    tsl::robin_set<InstanceId> holds_mass;
    for (const Mass& mass : masses_) {
      for (InstanceId owner = connector(mass.inertia.frame).owner; owner; owner = instances[owner].parent)
        holds_mass.insert(owner);
    }
    std::vector<std::tuple<bool, bool, ptrdiff_t>> best(linkage_.bodies.size(), {true, true, PTRDIFF_MAX});
    for (uint32_t frame = 0; frame < linkage_.frames.size(); ++frame) {
      const uint32_t body = linkage_.frames[frame].at.body;
      const InstanceId owner = connector(frame).owner;
      const bool spans_bodies = holds_joint.contains(owner) || instances[owner].name.empty();
      const std::string& name = spans_bodies ? connector(frame).name : instances[owner].name;
      const std::tuple rank(spans_bodies, spans_bodies || !holds_mass.contains(owner), std::ranges::count(name, '.'));
      if (body == kGround || rank >= best[body]) continue;
      best[body] = rank;
      linkage_.bodies[body].name = name;
    }
  }

  // A frame that only passes a load on is in two flow sums, with opposite signs.
  void collect_loads_and_add_slack() {
    std::vector<double> intake(linkage_.frames.size());
    tsl::robin_map<VarId, uint32_t> flow_sum;
    Openness open(graph_, [&](Expr e) { return graph_.op(e) == Op::Variable; });
    for (const LocalEquation& connection : connections_) {
      if (system_.equations[connection.index].kind != EquationKind::Flow) continue;
      for (const auto& [atom, coefficient] : affine_form(graph_, connection.residual, open).terms) {
        const VarId v = graph_.variable_of(atom);
        flow_sum[v] = connection.index;
        if (v == linkage_.frames[frame_of_[v]].variables.force[0]) intake[frame_of_[v]] += graph_.value(coefficient);
      }
    }
    for (const Element& element : elements_) {
      if (element.kind != Element::Kind::Joint || element.joint.kind == JointKind::Free) continue;
      intake[element.frame_a] -= 1;
      intake[element.frame_b] -= 1;
      linkage_.loads.insert(linkage_.loads.end(), element.loads.begin(), element.loads.end());
    }
    std::vector<bool> jointed(linkage_.bodies.size());
    for (const Joint& joint : linkage_.joints) jointed[joint.a.body] = jointed[joint.b.body] = true;
    jointed[kGround] = false;
    std::erase_if(masses_, [&](const Mass& mass) { return !jointed[linkage_.frames[mass.inertia.frame].at.body]; });
    for (const auto& [inertia, equations] : masses_) {
      intake[inertia.frame] -= 1;
      linkage_.inertias.push_back(inertia);
      linkage_.loads.push_back({inertia.frame, inertia.weight.linear, inertia.weight.angular});
    }
    for (uint32_t frame = 0; frame < intake.size(); ++frame) {
      const FrameVariables& variables = linkage_.frames[frame].variables;
      if (intake[frame] == 0) continue;
      linkage_.loads.push_back({frame, Sym(intake[frame]) * vector_of(graph_, variables.force),
                                Sym(intake[frame]) * vector_of(graph_, variables.torque)});
    }

    for (uint32_t index = 1; index < linkage_.bodies.size(); ++index) {
      Body& body = linkage_.bodies[index];
      const std::vector<VarId> flows = linkage_.frames[body.frame].variables.flows();
      for (size_t i = 0; jointed[index] && i < flows.size(); ++i) {
        body.slack[i] = context_.add("slack(" + context_[flows[i]].name + ")", Role::Continuous, flows[i]);
        system_.unknowns.push_back(body.slack[i]);
        Expr& right = system_.equations[flow_sum.at(flows[i])].right;
        right = graph_.add(right, graph_.variable(body.slack[i]));
      }
    }
  }

  void remove_kinematics() {
    for (const LocalEquation& connection : connections_) {
      if (system_.equations[connection.index].kind != EquationKind::Flow)
        system_.equations[connection.index].left = Expr();
    }
    for (const Element& element : elements_) {
      for (const uint32_t index : element.kinematic_equations) system_.equations[index].left = Expr();
    }
    for (const Mass& mass : masses_) {
      for (const uint32_t index : mass.equations) system_.equations[index].left = Expr();
    }
    std::erase_if(system_.equations, [](const Equation& equation) { return !equation.left; });
  }

  // All four components are integrated and the axes are normalised, so the states never have to be chosen anew.
  void integrate_quaternion(const QuaternionRoot& root) {
    const FrameVariables& frame = linkage_.frames[root.frame].variables;
    const Origin origin = context_.origin(root.quaternion[0]);
    const auto equate = [&](VarId v, const Sym& value) {
      system_.equations.push_back({graph_.variable(v), value.in(graph_), origin});
    };
    const SymVec part = vector_of(graph_, {root.quaternion[0], root.quaternion[1], root.quaternion[2]});
    const Sym scalar(graph_, graph_.variable(root.quaternion[3]));
    const Sym squared_length = dot(part, part) + scalar * scalar;
    const SymVec spin = vector_of(graph_, frame.spin);
    const SymPose pose = rotation_of(part, scalar, 2 / squared_length);
    const SymVec rate = Sym(0.5) * (scalar * spin + cross(part, spin));
    for (size_t i = 0; i < 9; ++i) equate(frame.axes[i], pose.axes[i / 3][i % 3]);
    for (size_t i = 0; i < 4; ++i)
      equate(context_.derivative(root.quaternion[i]), i < 3 ? rate[i] : -0.5 * dot(part, spin));
    system_.initial_equations.push_back({squared_length.in(graph_), Graph::kOne, origin});
  }

  Context& context_;
  Graph& graph_;
  System& system_;
  StartValues& start_;
  Store<VarId, uint32_t> frame_of_;
  std::vector<LocalEquation> connections_;  // of frames
  std::vector<Element> elements_;
  std::vector<Mass> masses_;
  std::vector<uint32_t> bases_;
  Linkage linkage_;
};

}  // namespace

std::optional<Linkage> lift(Context& context, System& system, StartValues& start, std::vector<std::string>& notes) {
  return Lifter(context, system, start).run(notes);
}

}  // namespace assur
