#include "symbolic/mechanism/mechanism.h"

#include <fmt/format.h>

#include <algorithm>

#include "symbolic/affine.h"
#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/incidence.h"
#include "symbolic/mapped.h"
#include "symbolic/mechanism/substitution.h"

namespace assur {
namespace {

constexpr uint8_t kUsersStart = 3;

// Each level of authority outweighs the one below.
double weight_of(uint8_t start_rank) { return std::pow(1e-3, kUsersStart - start_rank); }

}  // namespace

Mechanism::Mechanism(Context& context, Linkage linkage, bool closed_forms)
    : context_(context), linkage_(std::move(linkage)), closed_forms_(closed_forms), variables_(context) {}

std::vector<VarId> Mechanism::pinned() const {
  std::vector<VarId> result;
  const auto add = [&](const auto& variables) {
    std::ranges::copy_if(variables, std::back_inserter(result), [](VarId v) { return static_cast<bool>(v); });
  };
  for (const Frame& frame : linkage_.frames) add(frame.variables.potentials());
  for (const Joint& joint : linkage_.joints) add(std::array{joint.coordinate});
  for (const Body& body : linkage_.bodies) add(body.slack);
  for (const QuaternionRoot& root : linkage_.roots) add(root.quaternion);
  return result;
}

std::vector<VarId> Mechanism::base_poses() const {
  std::vector<VarId> result;
  for (const Body& body : linkage_.bodies) {
    if (body.base == kNoIndex) continue;
    const FrameVariables& frame = linkage_.frames[body.base].variables;
    result.insert(result.end(), frame.position.begin(), frame.position.end());
    result.insert(result.end(), frame.axes.begin(), frame.axes.end());
  }
  return result;
}

// A coordinate is driven if the equations outside the linkage determine it by themselves.
void Mechanism::find_claims(const System& system) {
  const StartValues& start = *start_;
  const FamilyIncidence families(context_, system);
  const std::vector<uint32_t> open = dulmage_mendelsohn(families.rows, families.unknowns).surplus_columns;
  const tsl::robin_set<uint32_t> undriven(open.begin(), open.end());
  for (const Joint& joint : linkage_.joints) {
    Claim& claim = claims_.emplace_back(Claim::None);
    const VarId q = joint.coordinate;
    if (!q) continue;
    const VarId rate = context_.derivative(q);
    if (context_[q].start_rank == kUsersStart && context_[rate].start_rank == kUsersStart) claim = Claim::Started;
    if (start.is_exact(q) || start.is_exact(rate)) claim = start.is_exact(q) ? Claim::Fixed : Claim::Started;
    if (std::max(context_[q].state_select, context_[rate].state_select) == StateSelect::Always) claim = Claim::Always;
    if (!undriven.contains(q.index)) claim = Claim::Driven;
  }
}

Wishes Mechanism::find_wishes() {
  StartValues& start = *start_;
  const auto evaluate = [&](const Sym& s) { return start(s.in(context_.graph)); };
  Wishes wishes;
  for (const Joint& joint : linkage_.joints) {
    const VarId q = joint.coordinate;
    wishes.coordinates.push_back(
        q ? Wishes::Coordinate{start(q), weight_of(start.is_exact(q) ? kUsersStart : context_[q].start_rank)}
          : Wishes::Coordinate());
  }
  for (const Frame& frame : linkage_.frames) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const VarId v = frame.variables.position[axis];
      if (start.is_exact(v) || context_[v].start_rank == kUsersStart) {
        wishes.places.push_back({frame.at.body, frame.at.pose.origin.map(evaluate), axis, start(v)});
      }
    }
  }
  for (const QuaternionRoot& root : linkage_.roots) {
    const auto& [x, y, z, w] = root.quaternion;
    const Attachment& at = linkage_.frames[root.frame].at;
    // Only the user turns a body from its default.
    const double weight = weight_of(std::abs(start(w)) == 1 ? 1 : kUsersStart);
    Placement pose = rotation_of({start(x), start(y), start(z)}, start(w));
    pose.origin = vector_of(context_.graph, linkage_.frames[root.frame].variables.position).map(evaluate);
    wishes.orientations.push_back({at.body, pose * at.pose.map(evaluate).inverse(), weight});
  }
  return wishes;
}

std::string Mechanism::loop_in_words(std::span<const uint32_t> cuts) const {
  std::vector<std::string> names;
  for (const uint32_t cut : cuts) {
    for (const uint32_t j : tree_->loop(cut)) {
      if (linkage_.joints[j].kind != JointKind::Free && std::ranges::count(names, linkage_.joints[j].name) == 0)
        names.push_back(linkage_.joints[j].name);
    }
  }
  return (cuts.size() > 1 ? "the loops through " : "the loop through ") + list_in_words(names);
}

void Mechanism::assemble_posture() {
  Graph& graph = context_.graph;
  StartValues& start = *start_;
  std::vector<bool> held(claims_.size());
  for (uint32_t j = 0; j < claims_.size(); ++j) {
    const VarId q = linkage_.joints[j].coordinate;
    held[j] = claims_[j] == Claim::Driven || (q && start.is_exact(q));
  }
  const auto build_tree = [&] { tree_.emplace(linkage_, [&](const Sym& s) { return start(s.in(graph)); }, held); };
  // A rod whose length is for initialisation to find fits any posture.
  const auto open_length = [&](uint32_t j) {
    const std::vector<VarId> variables = IncidenceFinder(graph).variables_in(linkage_.joints[j].length.in(graph));
    return variables.size() == 1 && !start.is_bound(variables[0]) ? variables[0] : VarId();
  };
  const Wishes wishes = find_wishes();
  const auto attempt = [&] {
    build_tree();
    std::vector<uint32_t> cuts = tree_->cuts;
    std::erase_if(cuts, [&](uint32_t j) { return static_cast<bool>(open_length(j)); });
    return assemble(*tree_, wishes, held, cuts);
  };
  const auto adopt = [&](Assembly assembly) {
    posture_ = std::move(assembly.posture);
    for (const uint32_t cut : tree_->cuts) {
      tree_->measure(posture_, cut);
      if (const VarId length = open_length(cut)) {
        tree_->geometry[cut].length = norm(posture_.motions[cut].origin);
        context_[length].start = graph.constant(tree_->geometry[cut].length);
      }
    }
  };

  Assembly first = attempt();
  if (!first.open_loops.empty()) {
    context_.fail(linkage_.joints[first.open_loops.back()].origin,
                  loop_in_words(first.open_loops) +
                      " cannot close: no assembly fits the lengths, the axes and the fixed start values");
  }
  adopt(std::move(first));
  // What will be a state keeps its start value if it can, fixed or not.
  Mobility mobility(*tree_, posture_);
  const std::vector<bool> exact = held;
  for (uint32_t j = 0; j < held.size() && mobility.freedom() > 0; ++j) {
    const Joint& joint = linkage_.joints[j];
    const Wrench<double> wrench = gauge(joint.kind, tree_->frame(posture_, j, true), tree_->size);
    if (exact[j] && mobility.share(joint.a.body, joint.b.body, wrench) > 1e-7)
      mobility.fix(joint.a.body, joint.b.body, wrench);
  }
  for (const uint32_t j : choose_inputs(mobility, kNoIndex)) held[j] = true;
  if (held == exact) return;
  Assembly second = attempt();
  if (!second.open_loops.empty()) {
    held = exact;
    second = attempt();
  }
  adopt(std::move(second));
}

// The rank at one posture can mislead, so it is compared with that at others near it.
Mechanism::Peculiarities Mechanism::study_motion() {
  constexpr double kTolerance = 1e-9;
  const Mobility here(*tree_, posture_);
  std::vector<Posture> postures{posture_};
  Dice dice;
  for (int i = 0; i < 2 && here.freedom() > 0; ++i) {
    if (auto near = here.nearby(dice)) postures.push_back(std::move(*near));
  }
  if (postures.size() > 1 && Mobility(*tree_, postures.back()).freedom() < here.freedom()) {
    context_.fail(linkage_.joints[tree_->cuts[0]].origin,
                  loop_in_words(tree_->cuts) +
                      " would start in a singular position, from which the motion can go more than one way: give other "
                      "start values");
  }
  usual_regularity_ = here.regularity();
  Peculiarities found{{}, here.self_stresses()};
  for (uint32_t j = 0; j < linkage_.joints.size(); ++j) {
    found.planar.push_back(
        linkage_.joints[j].kind == JointKind::PointOnLine && std::ranges::all_of(postures, [&](const Posture& posture) {
          const Placement& motion = posture.motions[j];
          return norm(motion.axes[2] - Vec::unit(2)) + std::abs(motion.origin.z) / tree_->size < kTolerance;
        }));
  }
  return found;
}

// A coordinate can stand for the motion if it takes a fair share of it. The stronger its claim, the less is enough.
std::vector<uint32_t> Mechanism::choose_inputs(Mobility& mobility, uint32_t favourite) const {
  constexpr std::array kLeastShare = {0.1, 0.1, 0.08, 0.02, 1e-8};
  const auto claim_of = [&](uint32_t j) { return j == favourite ? std::max(claims_[j], Claim::Always) : claims_[j]; };
  const auto gauge_of = [&](uint32_t j) {
    return gauge(linkage_.joints[j].kind, tree_->frame(posture_, j, true), tree_->size);
  };
  const auto share_of = [&](uint32_t j) {
    return mobility.share(linkage_.joints[j].a.body, linkage_.joints[j].b.body, gauge_of(j));
  };
  std::vector<std::pair<double, uint32_t>> candidates;
  for (uint32_t j = 0; j < linkage_.joints.size(); ++j) {
    if (!tree_->in_loop[j] || !linkage_.joints[j].coordinate) continue;
    // Among equal claims: a start value of the user's, then a joint near the base that moves much.
    const bool started = context_[linkage_.joints[j].coordinate].start_rank == kUsersStart;
    const double depth = std::min(tree_->depth[linkage_.joints[j].a.body], tree_->depth[linkage_.joints[j].b.body]);
    const double fitness =
        claim_of(j) > Claim::None ? 0 : std::round(4 * std::min(1.0, share_of(j))) / 4 + 0.2 / (1 + depth);
    candidates.emplace_back(4 * static_cast<int>(claim_of(j)) + (started ? 2 : 0) + fitness, j);
  }
  std::ranges::stable_sort(candidates, std::greater(), &std::pair<double, uint32_t>::first);
  std::vector<uint32_t> inputs;
  for (const auto& [merit, j] : candidates) {
    if (mobility.freedom() == 0) break;
    if (share_of(j) < kLeastShare[static_cast<size_t>(claim_of(j))]) continue;
    mobility.fix(linkage_.joints[j].a.body, linkage_.joints[j].b.body, gauge_of(j));
    inputs.push_back(j);
  }
  return inputs;
}

// If loops iterate, other joints are tried as the independent ones, as far as the model leaves the choice.
void Mechanism::plan(const Values& parameters, bool closed_forms) {
  constexpr size_t kMostAlternatives = 12;
  const Mobility free(*tree_, posture_);
  std::vector<std::vector<uint32_t>> tried;
  const auto attempt = [&](uint32_t favourite) {
    Mobility mobility = free;
    std::vector<uint32_t> inputs = choose_inputs(mobility, favourite);
    std::ranges::sort(inputs);
    if (std::ranges::count(tried, inputs) > 0) return;
    Plan plan = make_plan(context_, variables_,
                          {*tree_, posture_, mobility, inputs, peculiar_.planar, parameters, closed_forms});
    if (tried.empty() || plan.iterated == 0) plan_ = std::move(plan);
    tried.push_back(std::move(inputs));
  };
  attempt(kNoIndex);
  const bool is_free = std::ranges::any_of(tried[0], [&](uint32_t j) { return claims_[j] < Claim::Always; });
  for (uint32_t j = 0;
       is_free && closed_forms && plan_.iterated > 0 && j < claims_.size() && tried.size() <= kMostAlternatives; ++j) {
    if (tree_->in_loop[j] && linkage_.joints[j].coordinate) attempt(j);
  }
}

void Mechanism::start(const System& system, double time) {
  start_.emplace(context_, system, time).propagate();
  for (const Joint& joint : linkage_.joints) {
    if (joint.coordinate) given_starts_.emplace_back(joint.coordinate, context_[joint.coordinate].start);
  }
  find_claims(system);
  assemble_posture();
  peculiar_ = study_motion();
  plan_start();
}

bool Mechanism::restart() {
  for (const auto& [v, start] : given_starts_) context_[v].start = start;
  start_->forget();
  assemble_posture();
  // The equations hold a self-stress as numbers, of which only the pattern matters.
  const auto same_pattern = [](const Numbers& a, const Numbers& b) {
    return std::ranges::equal(a, b, [](double x, double y) { return (x == 0) == (y == 0); });
  };
  const Peculiarities now = study_motion();
  if (now.planar != peculiar_.planar || !std::ranges::equal(now.self_stresses, peculiar_.self_stresses, same_pattern))
    return false;
  plan_start();
  return true;
}

void Mechanism::plan_start() {
  start_->forget();
  plan(std::ref(*start_), closed_forms_);
  for (const uint32_t index : plan_.order) {
    const Arc& arc = plan_.graph.arcs[index];
    context_[arc.coordinate].start = context_.graph.constant(arc.present);
  }
  // The tolerance of a small mechanism must be small too.
  for (const Joint& joint : linkage_.joints) {
    for (VarId v = joint.coordinate; v && joint.kind == JointKind::Prismatic; v = context_.derivative(v)) {
      context_[v].nominal = std::min(context_[v].nominal, tree_->size);
    }
  }
}

Values Mechanism::resume(double time, const Values& values) {
  Graph& graph = context_.graph;
  Evaluator evaluate(graph, [&](Expr e) { return values(graph.variable_of(e)); });
  const auto number = [&](const Sym& s) { return evaluate(s.in(graph)); };
  for (uint32_t body = 1; body < linkage_.bodies.size(); ++body) {
    const Frame& frame = linkage_.frames[linkage_.bodies[body].frame];
    posture_.bodies[body] = frame.variables.pose(graph).map(number) * frame.at.pose.map(number).inverse();
  }
  for (uint32_t j = 0; j < linkage_.joints.size(); ++j) {
    if (const VarId q = linkage_.joints[j].coordinate) posture_.coordinates[j] = values(q);
    tree_->measure(posture_, j);
  }
  const Mobility here(*tree_, posture_);
  usual_regularity_ = std::max(usual_regularity_, here.regularity());
  if (here.regularity() < 1e-4 * usual_regularity_ || here.self_stresses().size() > peculiar_.self_stresses.size()) {
    context_.fail(linkage_.joints[tree_->cuts[0]].origin,
                  fmt::format("at time {:.6g}, two assemblies of {} meet, and the motion can go on in either: change a "
                              "length, or add a link that decides",
                              time, loop_in_words(tree_->cuts)));
  }
  const Plan before = plan_;
  // Where a parallelogram lies flat, no iteration can tell its assemblies apart.
  plan(values, closed_forms_ || here.regularity() < 0.01 * usual_regularity_);
  plan_.is_wary = here.regularity() < 0.4 * usual_regularity_;
  if (plan_.is_wary) plan_.key += "wary";
  return [own = own_values(before, values), values](VarId v) { return own.contains(v) ? own.at(v) : values(v); };
}

std::vector<Expr> Mechanism::body_velocities(const Plan& plan) {
  Differentiator time_derivative = context_.time_differentiator();
  Kinematics kinematics(context_, linkage_, plan, time_derivative);
  std::vector<Expr> velocities;
  for (uint32_t body = 1; body < linkage_.bodies.size(); ++body) {
    const Motion motion = kinematics.of({body});
    for (const SymVec& v : {motion.spin, Sym(1 / tree_->size) * kinematics.rate(motion.pose.origin)}) {
      for (size_t i = 0; i < 3; ++i) velocities.push_back(v[i].in(context_.graph));
    }
  }
  return velocities;
}

// The virtual coordinates, and the rates of the independent ones, which must leave every body its velocity.
tsl::robin_map<VarId, double> Mechanism::own_values(const Plan& before, const Values& values) {
  Graph& graph = context_.graph;
  tsl::robin_map<VarId, double> own;
  std::vector<Expr> rates;
  for (const Arc& arc : plan_.graph.arcs) {
    if (arc.is_virtual) own[arc.coordinate] = arc.present;
  }
  for (const uint32_t index : plan_.independent) {
    const Arc& arc = plan_.graph.arcs[index];
    if (arc.is_virtual) rates.push_back(graph.variable(context_.make_derivative(arc.coordinate)));
  }
  if (rates.empty()) return own;

  const auto subject_of = [&](Expr leaf) {
    const VarId v = graph.variable_of(leaf);
    return context_.role(v) == Role::Guess ? context_.subject(v) : v;
  };
  Evaluator in_old(graph, [&](Expr e) { return values(subject_of(e)); });
  Evaluator in_new(graph,
                   [&](Expr e) { return own.contains(subject_of(e)) ? own.at(subject_of(e)) : values(subject_of(e)); });
  Openness open(graph, rates);
  const std::vector<Expr> wanted = body_velocities(before);
  Rows matrix;
  Numbers right;
  for (const Affine& form : affine_forms(graph, body_velocities(plan_), open)) {
    right.push_back(in_old(wanted[right.size()]) - in_new(form.rest));
    matrix.emplace_back();
    for (const Expr rate : rates) matrix.back().push_back(in_new(form.coefficient_of(rate)));
  }
  const Numbers solution = damped_least_squares(matrix, right, rates.size(), 0);
  for (size_t i = 0; i < rates.size(); ++i) own[graph.variable_of(rates[i])] = solution[i];
  return own;
}

void Mechanism::write(System& system, Differentiator& time_derivative) {
  for (const uint32_t index : plan_.independent)
    context_[plan_.graph.arcs[index].coordinate].state_select = StateSelect::Always;
  std::vector<bool> hinged(claims_.size());
  for (uint32_t j = 0; j < hinged.size(); ++j) hinged[j] = !tree_->in_loop[j] && claims_[j] != Claim::Driven;
  const auto is_zero = [&](Expr e) {
    Equation equation{e, Graph::kZero};
    system.resolve(context_.graph, std::span(&equation, 1));
    return equation.left == Graph::kZero;
  };
  write_equations(context_, variables_, {linkage_, plan_, hinged, tree_->size, std::ref(*start_), is_zero}, *tree_,
                  posture_, peculiar_.self_stresses, system, time_derivative);
}

void Mechanism::describe(Report& report) const {
  constexpr std::array kKinds = {"revolute", "prismatic", "ball", "free", "point on a line", "rod", "rigid"};
  MechanismReport& mechanism = report.mechanism;
  mechanism.bodies = mapped(linkage_.bodies, [](const Body& body) { return body.name; });
  for (uint32_t j = 0; j < linkage_.joints.size(); ++j) {
    const Joint& joint = linkage_.joints[j];
    mechanism.joints.push_back({joint.name, kKinds[peculiar_.planar[j] ? 0 : static_cast<size_t>(joint.kind)],
                                joint.a.body, joint.b.body, std::ranges::binary_search(tree_->cuts, j)});
  }
  for (const uint32_t index : plan_.independent)
    mechanism.independent.push_back(context_[plan_.graph.arcs[index].coordinate].name);
  for (uint32_t body = 0; body < linkage_.bodies.size(); ++body) {
    if (linkage_.bodies[body].base == kNoIndex) continue;
    mechanism.joints.push_back({linkage_.bodies[body].name, "a base that its own equations move", kGround, body});
  }
  report.loops = plan_.loops;
  // A redundant condition is counted with the first loop through its joint.
  for (const Numbers& stress : peculiar_.self_stresses) {
    size_t row = std::ranges::find(stress, 1.0) - stress.begin();
    const auto holds_row = [&](uint32_t cut) {
      const size_t count = tree_->closures(posture_, cut).size();
      return std::exchange(row, row - count) < count;
    };
    const std::string& name = linkage_.joints[*std::ranges::find_if(tree_->cuts, holds_row)].name;
    const auto loop =
        std::ranges::find_if(report.loops, [&](const LoopReport& l) { return std::ranges::count(l.joints, name) > 0; });
    if (loop != report.loops.end()) ++loop->redundant_constraints;
  }
}

}  // namespace assur
