#include "symbolic/mechanism/isolate.h"

#include <fmt/format.h>

#include <algorithm>

#include "symbolic/closed_form.h"

namespace assur {
namespace {

struct Feature {
  enum class Kind : uint8_t { Point, Direction, Plane };

  Kind kind;
  SymVec vector;  // a plane's is its normal
  Sym height;     // of a plane, along its normal

  Feature seen_from_parent(const SymPose& pose) const {
    if (kind == Kind::Point) return {kind, pose.point_out(vector)};
    const SymVec turned = pose.direction_out(vector);
    return {kind, turned, kind == Kind::Plane ? height + dot(turned, pose.origin) : 0};
  }
};
using enum Feature::Kind;

// A feature that a run of joints keeps in place, in the frame where the run starts and in the one where it ends.
struct Carried {
  Feature near;
  Feature far;
};

// What the first one, two, ... joints of a run keep in place. Across them a feature has the same coordinates in
// both frames, so it is carried along as if they stood at zero.
class Run {
 public:
  Run(const Rules& rules, const Attachment& start, std::span<const Pass> passes)
      : rules_(rules), start_(start), passes_(passes.begin(), passes.end()) {
    kept_.resize(passes.size() + 1);
    for (const Feature& feature : {Feature{Point}, Feature{Direction, SymVec::unit(0)}})
      kept_[0].push_back({feature, feature});
    if (passes.empty()) return;
    const SymPose first = rules.arcs.pose_in(start, rules.arcs.near(passes[0]));
    for (const Feature& feature : candidates()) {
      if (keeps(passes[0], feature)) kept_[1].push_back({feature.seen_from_parent(first), feature});
    }
    for (size_t i = 1; i < passes.size() && !kept_[i].empty() && kind(passes[i - 1]) != JointKind::Distance; ++i) {
      const SymPose back = rules.arcs.pose_in(rules.arcs.near(passes[i]), rules.arcs.far(passes[i - 1]));
      for (const Carried& carried : kept_[i]) {
        const Feature moved = carried.far.seen_from_parent(back);
        if (keeps(passes[i], moved)) kept_[i + 1].push_back({carried.near, moved});
      }
    }
  }

  const std::vector<Carried>& kept(size_t length) const { return kept_[length]; }
  const Attachment& end(size_t length) const { return length == 0 ? start_ : rules_.arcs.far(passes_[length - 1]); }
  const Carried* kept_point(size_t length) const {
    const auto found = std::ranges::find_if(kept_[length], [](const Carried& c) { return c.near.kind == Point; });
    return found == kept_[length].end() ? nullptr : &*found;
  }

 private:
  JointKind kind(Pass pass) const { return rules_.arcs.arcs[pass.arc].kind; }

  bool keeps(Pass pass, const Feature& feature) const {
    const double scale = feature.kind == Point ? rules_.size : 1;
    const auto vanishes = [&](size_t i) { return rules_.samples.vanishes(feature.vector[i], scale); };
    switch (kind(pass)) {
      case JointKind::Revolute:
        return vanishes(0) && vanishes(1);
      case JointKind::Prismatic:
        return feature.kind == Direction || (feature.kind == Plane && vanishes(2));
      case JointKind::Ball:
      case JointKind::Distance:
        return feature.kind == Point && vanishes(0) && vanishes(1) && vanishes(2);
      default:
        return false;
    }
  }

  // In the frame of the first joint: its own axes, and what the next joints suggest.
  std::vector<Feature> candidates() const {
    std::vector<Feature> features{{Point}};
    const JointKind first = kind(passes_[0]);
    if (first > JointKind::Prismatic) return features;
    for (size_t i = 0; i < 3; ++i)
      features.insert(features.end(), {{Direction, SymVec::unit(i)}, {Plane, SymVec::unit(i)}});
    SymPose next;
    for (size_t i = 1; i < passes_.size() && kind(passes_[i - 1]) <= JointKind::Prismatic; ++i) {
      next = next * rules_.arcs.pose_in(rules_.arcs.far(passes_[i - 1]), rules_.arcs.near(passes_[i]));
      const SymVec axis = next.axes[2];
      const Sym slant = axis.x * axis.x + axis.y * axis.y;
      const bool crosses = kind(passes_[i]) <= JointKind::Prismatic && rules_.samples(slant) > 1e-16;
      if (first == JointKind::Prismatic && crosses) {
        features.insert(features.end(),
                        {{Direction, axis}, {Plane, axis}, {Plane, normalised(cross(SymVec::unit(2), axis))}});
      }
      if (first == JointKind::Revolute && (crosses || kind(passes_[i]) > JointKind::Prismatic)) {
        const Sym along = crosses ? -(next.origin.x * axis.x + next.origin.y * axis.y) / slant : 0;
        const Sym height = next.origin.z + along * axis.z;
        if (!rules_.samples.vanishes(height, rules_.size)) features.push_back({Point, {0, 0, height}});
        break;
      }
    }
    return features;
  }

  const Rules& rules_;
  Attachment start_;
  std::vector<Pass> passes_;
  std::vector<std::vector<Carried>> kept_;
};

Cycle starting_at(const Cycle& cycle, size_t position) {
  Cycle result = cycle;
  std::ranges::rotate(result, result.begin() + static_cast<ptrdiff_t>(position));
  return result;
}

Cycle backwards(std::span<const Pass> passes) {
  Cycle result;
  for (size_t i = passes.size(); i-- > 0;) result.push_back(passes[i].reversed());
  return result;
}

// Solves one joint from features in its frame a and in its frame b, and keeps the best way found.
class JointSolver {
 public:
  JointSolver(const Rules& rules, uint32_t arc)
      : rules_(rules), index_(arc), arc_(rules.arcs.arcs[arc]), at_(rules.samples) {}

  std::optional<Isolation> best;

  void coincide(const Feature& a, const Feature& b) {
    ++variant_;
    if (arc_.kind == JointKind::Prismatic) {
      if (a.kind == Point)
        offer({.value = a.vector.z - b.vector.z, .rule = "a point that both sides share", .quality = 1});
      if (a.kind == Plane) slide(b.vector.z, a.height - b.height, "a plane that both sides share");
      return;
    }
    const auto radius = [](const SymVec& v) { return v.x * v.x + v.y * v.y; };
    const Sym known = radius(a.vector).is_number() ? radius(a.vector) : radius(b.vector);
    const double quality = std::sqrt(at_(known)) / length_of(b);
    if (!(quality > kSingular)) return;
    const Sym scale = rules_.closes ? known : sqrt(radius(a.vector) * radius(b.vector));
    const Harmonic product = turned_product(a.vector, b.vector);
    offer({.cosine = product.a / scale,
           .sine = product.b / scale,
           .pivot = known,
           .rule = a.kind == Point ? "a point that both sides share" : "a direction that both sides share",
           .quality = quality});
  }

  void keep_distance(const SymVec& a, const SymVec& b, const Sym& squared) {
    ++variant_;
    constexpr std::string_view kRule = "the distance between two joint centres";
    if (arc_.kind == JointKind::Revolute) {
      turn({Point, a}, {Point, b}, 0.5 * (dot(a, a) + dot(b, b) - squared), kRule);
      return;
    }
    const SymVec gap = a - b;
    const double slope = arc_.present - at_(gap.z);
    const int branch = slope < 0 ? -1 : 1;
    const Sym root = sqrt(squared - gap.x * gap.x - gap.y * gap.y);
    offer({.value = gap.z + branch * root,
           .pivot = root,
           .branch = branch,
           .rule = kRule,
           .cost = 1,
           .quality = std::abs(slope) / (std::sqrt(at_(squared)) + 1e-3 * rules_.size)});
  }

  // One of the two is a point and the other a plane.
  void keep_height(const Feature& a, const Feature& b, const Sym& height) {
    ++variant_;
    constexpr std::string_view kRule = "the height of a joint centre along an axis";
    const Sym level = height + (a.kind == Plane ? a.height : b.height);
    if (arc_.kind == JointKind::Revolute) {
      turn(a, b, level, kRule);
    } else {
      slide(a.kind == Plane ? a.vector.z : -b.vector.z, level - dot(a.vector, b.vector), kRule);
    }
  }

  void keep_angle(const Feature& a, const Feature& b, const Sym& cosine) {
    ++variant_;
    if (arc_.kind == JointKind::Revolute) turn(a, b, cosine, "the angle between two axes");
  }

 private:
  static constexpr double kSingular = 1e-7;

  double length_of(const Feature& feature) {
    return feature.kind == Point ? at_(sqrt(dot(feature.vector, feature.vector))) + 1e-2 * rules_.size : 1;
  }

  // u . Rz(q) v = a cos q + b sin q + c
  static Harmonic turned_product(const SymVec& u, const SymVec& v) {
    return {u.x * v.x + u.y * v.y, u.y * v.x - u.x * v.y, u.z * v.z};
  }

  void slide(const Sym& slope, const Sym& level, std::string_view rule) {
    const double quality = std::abs(at_(slope));
    if (quality > kSingular) offer({.value = level / slope, .pivot = slope, .rule = rule, .quality = quality});
  }

  void turn(const Feature& a, const Feature& b, const Sym& level, std::string_view rule) {
    Harmonic h = turned_product(a.vector, b.vector);
    h.c = level - h.c;
    const double slope = at_(h.b) * std::cos(arc_.present) - at_(h.a) * std::sin(arc_.present);
    const double quality = std::abs(slope) / (length_of(a) * length_of(b));
    if (!(quality > kSingular)) return;
    Graph& g = rules_.graph;
    const int branch = slope < 0 ? -1 : 1;
    const HarmonicRoot root = solve_harmonic(g, h.a.in(g), h.b.in(g), h.c.in(g), g.constant(branch));
    h.slope = {g, root.slope};
    offer({.cosine = {g, root.cosine},
           .sine = {g, root.sine},
           .harmonic = h,
           .pivot = h.slope,
           .branch = branch,
           .rule = rule,
           .cost = 2,
           .quality = quality});
  }

  // A later way must be clearly better, so that the choice does not flicker with the posture.
  void offer(Isolation isolation) {
    if (!(isolation.quality > kSingular) || (best && isolation.quality < 3 * best->quality)) return;
    isolation.arc = index_;
    isolation.variant = variant_;
    best = isolation;
  }

  const Rules& rules_;
  uint32_t index_;
  const Arc& arc_;
  Samples& at_;
  uint32_t variant_ = 0;
};

SymPose frame_along(Samples& samples, const SymVec& z, const SymVec& origin, std::string& references,
                    std::vector<Sym>& pivots) {
  const size_t reference = furthest_axis(z.map(samples));
  references += fmt::format("{}", reference);
  pivots.push_back(1 - z[reference] * z[reference]);
  return SymPose::along(z, reference, origin);
}

void compare(JointSolver& solver, const Carried& a, const Carried& b, const SymPose& a_in_b) {
  const Feature across = a.far.seen_from_parent(a_in_b);
  const SymVec gap = across.vector - b.far.vector;
  const auto are = [&](Feature::Kind first, Feature::Kind second) {
    return a.near.kind == first && b.near.kind == second;
  };
  if (are(Point, Point)) solver.keep_distance(a.near.vector, b.near.vector, dot(gap, gap));
  if (are(Direction, Direction)) solver.keep_angle(a.near, b.near, dot(across.vector, b.far.vector));
  if (are(Point, Plane) || are(Plane, Point)) {
    solver.keep_height(a.near, b.near, dot(across.vector, b.far.vector) - across.height - b.far.height);
  }
}

}  // namespace

std::optional<Isolation> Rules::isolate(const Cycle& cycle, size_t position) const {
  const Pass own = cycle[position];
  const Arc& arc = arcs.arcs[own.arc];
  if (!arc.is_driveable()) return std::nullopt;
  const Cycle turned = starting_at(cycle, position);
  const std::span rest = std::span(turned).subspan(1);
  const Cycle others = own.forward ? Cycle(rest.begin(), rest.end()) : backwards(rest);
  const size_t count = others.size();
  const Run from_b(*this, arc.b, others);
  const Run from_a(*this, arc.a, backwards(others));
  JointSolver solver(*this, own.arc);

  const auto rod = std::ranges::find(others, JointKind::Distance, [&](Pass pass) { return arcs.arcs[pass.arc].kind; });
  if (rod != others.end()) {
    const Carried* b = from_b.kept_point(rod - others.begin() + 1);
    const Carried* a = from_a.kept_point(others.end() - rod);
    const Sym length = arcs.arcs[rod->arc].length;
    if (a != nullptr && b != nullptr) solver.keep_distance(a->near.vector, b->near.vector, length * length);
    return solver.best;
  }
  if (!from_b.kept(count).empty()) {
    const SymPose end = arcs.pose_in(arc.a, from_b.end(count));
    for (const Carried& carried : from_b.kept(count)) solver.coincide(carried.far.seen_from_parent(end), carried.near);
  }
  if (solver.best) return solver.best;
  for (size_t split = 1; split < count; ++split) {
    if (from_b.kept(split).empty() || from_a.kept(count - split).empty()) continue;
    const SymPose a_in_b = arcs.pose_in(from_b.end(split), from_a.end(count - split));
    for (const Carried& b : from_b.kept(split)) {
      for (const Carried& a : from_a.kept(count - split)) compare(solver, a, b, a_in_b);
    }
  }
  return solver.best;
}

bool Rules::follow(uint32_t known, Isolation& isolation) const {
  constexpr uint32_t kFirstVariant = 1000;
  const Arc& leader = arcs.arcs[known];
  if (leader.kind != JointKind::Revolute) return false;
  for (const uint32_t opposite : {0, 1}) {
    const Sym sine = opposite != 0 ? -leader.sine : leader.sine;
    const double offset = arcs.arcs[isolation.arc].present + (opposite != 0 ? leader.present : -leader.present);
    const Sym c = tidied(Sym(std::cos(offset)));
    const Sym s = tidied(Sym(std::sin(offset)));
    const Sym own_cosine = c * leader.cosine - s * sine;
    const Sym own_sine = s * leader.cosine + c * sine;
    const Harmonic& h = *isolation.harmonic;
    if (!samples.vanishes(h.a * own_cosine + h.b * own_sine - h.c, std::hypot(samples(h.a), samples(h.b)))) continue;
    isolation = {.arc = isolation.arc,
                 .cosine = own_cosine,
                 .sine = own_sine,
                 .rule = "the parallel link",
                 .variant = kFirstVariant + 2 * known + opposite,
                 .quality = 1};
    return true;
  }
  return false;
}

std::optional<Arc> Rules::find_turn(const Cycle& cycle, std::string& references, std::vector<Sym>& pivots) const {
  if (std::ranges::any_of(cycle, [&](Pass pass) { return arcs.arcs[pass.arc].kind > JointKind::Ball; }))
    return std::nullopt;
  for (size_t position = 0; position < cycle.size(); ++position) {
    const Cycle passes = starting_at(cycle, position);
    const Attachment& start = arcs.near(passes[0]);
    const Run ahead(*this, start, passes);
    const Run behind(*this, start, backwards(passes));
    for (size_t split = 1; split < passes.size(); ++split) {
      const Carried* first = ahead.kept_point(split);
      const Carried* second = behind.kept_point(passes.size() - split);
      if (first == nullptr || second == nullptr) continue;
      const Attachment& end = ahead.end(split);
      const SymVec across = arcs.pose_in(end, behind.end(passes.size() - split)).point_out(second->far.vector);
      const std::array lines{start.pose.direction_out(second->near.vector - first->near.vector),
                             end.pose.direction_out(across - first->far.vector)};
      if (!(samples(norm(lines[0])) > 1e-7 * size)) continue;
      const auto frame = [&](const SymVec& line, const SymVec& point) {
        const SymVec z = (1 / norm(closes ? lines[norm(lines[0]).is_number() ? 0 : 1] : line)) * line;
        return frame_along(samples, z, point, references, pivots);
      };
      Arc turn;
      turn.kind = JointKind::Revolute;
      turn.a = {start.body, frame(lines[0], start.pose.point_out(first->near.vector))};
      turn.b = {end.body, frame(lines[1], end.pose.point_out(first->far.vector))};
      return turn;
    }
  }
  return std::nullopt;
}

std::optional<Swing> Rules::find_swing(Pass first, Pass second, std::string& references,
                                       std::vector<Sym>& pivots) const {
  if (!samples.vanishes(norm(arcs.pose_in(arcs.far(first), arcs.far(second)).origin), size)) return std::nullopt;
  const Attachment& near = arcs.near(first);
  const SymVec line = arcs.pose_in({near.body}, arcs.near(second)).origin - near.pose.origin;
  const Sym span = norm(line);
  const Sym own = arcs.arcs[first.arc].length * arcs.arcs[first.arc].length;
  const Sym other = arcs.arcs[second.arc].length * arcs.arcs[second.arc].length;
  const Sym height = (own - other + dot(line, line)) / (2 * span);
  const Sym radius = sqrt(own - height * height);
  if (!(std::min(samples(span), samples(radius)) > 1e-7 * size)) return std::nullopt;
  pivots.push_back(radius);
  return Swing{{near.body, frame_along(samples, (1 / span) * line, near.pose.origin, references, pivots)},
               {radius, 0, height}};
}

std::string Rules::spell(const Cycle& cycle) const {
  std::string letters;
  for (size_t i = 0; i < cycle.size();) {
    const JointKind kind = arcs.arcs[cycle[i].arc].kind;
    size_t length = 1;
    if (kind == JointKind::Revolute) {
      const Run run(*this, arcs.near(cycle[i]), std::span(cycle).subspan(i));
      const auto extends = [&] { return i + length < cycle.size() && arcs.arcs[cycle[i + length].arc].kind == kind; };
      while (length < 3 && extends() && run.kept_point(length + 1) != nullptr) ++length;
      if (length == 3 && cycle.size() == 3) return "spherical RRR";
    }
    constexpr std::array kLetters = {"R", "P", "S", "", "R", "SS", ""};
    letters += length == 1 ? kLetters[static_cast<size_t>(kind)] : (length == 2 ? "U" : "S");
    i += length;
  }
  constexpr std::array kUsual = {"SSR", "SSP", "USR", "USP", "UPS", "RRP", "RPP", "SUR", "SUP", "URS"};
  const std::string reversed(letters.rbegin(), letters.rend());
  return std::ranges::count(kUsual, reversed) > 0 ? reversed : letters;
}

}  // namespace assur
