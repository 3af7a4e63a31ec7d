#include "symbolic/mechanism/arcs.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace assur {
namespace {

// Breadth first. `leaving` gives the passes out of a vertex, and `ends` the two vertices of a pass.
template <class Leaving, class Ends>
std::optional<std::vector<Pass>> shortest_path(uint32_t from, uint32_t to, Leaving&& leaving, Ends&& ends) {
  tsl::robin_map<uint32_t, Pass> reached_by{{from, {}}};
  std::vector<uint32_t> order{from};
  for (size_t next = 0; next < order.size() && !reached_by.contains(to); ++next) {
    leaving(order[next], [&](Pass pass) {
      if (reached_by.try_emplace(ends(pass).second, pass).second) order.push_back(ends(pass).second);
    });
  }
  if (!reached_by.contains(to)) return std::nullopt;
  std::vector<Pass> passes;
  for (uint32_t vertex = to; vertex != from; vertex = ends(passes.back()).first)
    passes.push_back(reached_by.at(vertex));
  std::ranges::reverse(passes);
  return passes;
}

}  // namespace

void Arc::set_value(const Sym& coordinate) {
  value = coordinate;
  if (kind != JointKind::Revolute) return;
  cosine = cos(value);
  sine = sin(value);
}

uint32_t ArcGraph::add_body(const Placement& pose, uint32_t real) {
  real_body.push_back(real);
  bodies.push_back(pose);
  tree_arcs.emplace_back();
  return bodies.size() - 1;
}

void ArcGraph::add_to_tree(uint32_t index) {
  Arc& arc = arcs[index];
  arc.state = Arc::State::Tree;
  clusters.join(arc.a.body, arc.b.body);
  for (const uint32_t body : {arc.a.body, arc.b.body}) tree_arcs[body].push_back(index);
}

std::vector<Pass> ArcGraph::path(uint32_t from, uint32_t to) const {
  const auto leaving = [&](uint32_t body, const auto& visit) {
    for (const uint32_t arc : tree_arcs[body]) visit(Pass{arc, arcs[arc].a.body == body});
  };
  return *shortest_path(from, to, leaving, [&](Pass pass) { return std::pair(near(pass).body, far(pass).body); });
}

// From the far end, so that a point is carried along without any product of rotations, and offsets are joined before
// anything that moves comes between them.
SymPose ArcGraph::pose_in(const Attachment& reference, const Attachment& frame) const {
  SymPose result;
  SymPose offset = frame.pose;
  const std::vector<Pass> passes = path(reference.body, frame.body);
  for (const Pass pass : std::views::reverse(passes)) {
    const SymPose motion = arcs[pass.arc].motion();
    result = (pass.forward ? motion : motion.inverse()) * (far(pass).pose.inverse() * offset * result);
    offset = near(pass).pose;
  }
  return reference.pose.inverse() * offset * result;
}

std::vector<Cycle> ArcGraph::short_cycles(JointKind loosest) {
  const auto ends = [&](Pass pass) { return std::pair(clusters.find(near(pass).body), clusters.find(far(pass).body)); };
  std::vector<std::vector<Pass>> passes_from(bodies.size());
  for (uint32_t arc = 0; arc < arcs.size(); ++arc) {
    if (arcs[arc].state != Arc::State::Open || arcs[arc].kind > loosest) continue;
    for (const Pass pass : {Pass{arc, true}, Pass{arc, false}}) passes_from[ends(pass).first].push_back(pass);
  }
  std::vector<Cycle> cycles;
  std::set<std::set<uint32_t>> seen;
  for (uint32_t arc = 0; arc < arcs.size(); ++arc) {
    if (arcs[arc].state != Arc::State::Open || arcs[arc].kind == JointKind::Free) continue;
    const auto leaving = [&](uint32_t cluster, const auto& visit) {
      for (const Pass pass : passes_from[cluster]) {
        if (pass.arc != arc) visit(pass);
      }
    };
    const auto [from, to] = ends({arc, true});
    std::optional<Cycle> cycle = shortest_path(to, from, leaving, ends);
    if (!cycle) continue;
    cycle->push_back({arc, true});
    std::set<uint32_t> members;
    for (const Pass pass : *cycle) members.insert(pass.arc);
    if (seen.insert(std::move(members)).second) cycles.push_back(std::move(*cycle));
  }
  if (cycles.empty() && loosest == JointKind::Ball) return short_cycles(JointKind::Free);
  std::ranges::stable_sort(cycles, {}, [&](const Cycle& cycle) {
    size_t freedom = 0;
    for (const Pass pass : cycle) {
      const JointKind kind = arcs[pass.arc].kind;
      freedom += kind == JointKind::PointOnLine ? 1 : freedoms_of(kind);
    }
    return freedom;
  });
  return cycles;
}

Samples::Samples(Context& context, Values parameters, double size)
    : context_(context), parameters_(std::move(parameters)), size_(size) {
  // Near a dead centre one direction has no solution, so each size is tried both ways.
  for (const double spread : {0.0, 0.3, -0.25, 3e-2, -2e-2, 1e-3, -1e-3}) {
    evaluators_.emplace_back(context.graph, [this, spread](Expr e) { return leaf(e, spread); });
  }
}

void Samples::set(const Arc& arc) {
  const auto [entry, added] =
      coordinates_.try_emplace(arc.coordinate, Coordinate{arc.present, arc.kind == JointKind::Prismatic ? size_ : 1});
  if (added || entry->second.value == arc.present) return;
  entry.value().value = arc.present;
  for (Evaluator& evaluator : evaluators_) evaluator.forget();
}

double Samples::leaf(Expr e, double spread) {
  const VarId v = context_.graph.variable_of(e);
  if (context_.role(v) == Role::Guess) return coordinates_.at(context_.subject(v)).value;
  const double wave = std::sin(7.0 * v.index + 1);
  const double change = spread * (std::copysign(0.5, wave) + 0.5 * wave);
  const auto found = coordinates_.find(v);
  return found == coordinates_.end() ? parameters_(v) * (1 + change) + 1e-3 * change * size_
                                     : found->second.value + change * found->second.unit;
}

bool Samples::vanishes(const Sym& s, double scale) {
  constexpr double kTolerance = 1e-10;
  if (s.is_number()) return std::abs(s.number()) <= kTolerance * scale;
  const Expr e = s.in(context_.graph);
  return std::isfinite(evaluators_[0](e)) && std::ranges::none_of(evaluators_, [&](Evaluator& evaluate) {
           return std::abs(evaluate(e)) > kTolerance * scale;
         });
}

}  // namespace assur
