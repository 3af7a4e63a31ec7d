#include "symbolic/mechanism/spanning_tree.h"

#include <algorithm>
#include <numeric>

#include "core/disjoint_sets.h"

namespace assur {

void Posture::set(uint32_t joint, JointKind kind, double coordinate) {
  coordinates[joint] = coordinate;
  motions[joint] = kind == JointKind::Revolute ? Placement::turn_about_z(std::cos(coordinate), std::sin(coordinate))
                                               : Placement::shift({0, 0, coordinate});
}

double coordinate_of(JointKind kind, const Placement& motion, double near) {
  return kind == JointKind::Prismatic ? motion.origin.z : apply(Op::Angle, motion.axes[0].y, motion.axes[0].x, near);
}

void Columns::add(uint32_t joint, JointKind kind) {
  if (!first.try_emplace(joint, count).second) return;
  joints.push_back(joint);
  count += freedoms_of(kind);
}

SpanningTree::SpanningTree(const Linkage& linkage, const std::function<double(const Sym&)>& evaluate,
                           const std::vector<bool>& held)
    : linkage(linkage),
      parent(linkage.bodies.size(), kNoIndex),
      depth(linkage.bodies.size()),
      in_loop(linkage.joints.size()) {
  const std::vector<Joint>& joints = linkage.joints;
  for (const Joint& joint : joints)
    geometry.push_back({joint.a.pose.map(evaluate), joint.b.pose.map(evaluate), evaluate(joint.length)});

  // Joints nearest a base go in first, which keeps the loops short.
  std::vector<std::vector<uint32_t>> joints_at(linkage.bodies.size());
  const auto spread = [&](const std::function<bool(uint32_t)>& usable) {
    order.clear();
    std::vector<bool> seen(linkage.bodies.size());
    for (uint32_t body = 0; body < linkage.bodies.size(); ++body) {
      seen[body] = body == kGround || linkage.bodies[body].base != kNoIndex;
      if (seen[body]) order.push_back(body);
    }
    for (size_t next = 0; next < order.size(); ++next) {
      for (const uint32_t j : joints_at[order[next]]) {
        const uint32_t child = joints[j].a.body + joints[j].b.body - order[next];
        if (seen[child] || !usable(j)) continue;
        seen[child] = true;
        parent[child] = j;
        depth[child] = depth[order[next]] + 1;
        order.push_back(child);
      }
    }
  };
  for (uint32_t j = 0; j < joints.size(); ++j) {
    for (const uint32_t body : {joints[j].a.body, joints[j].b.body}) joints_at[body].push_back(j);
  }
  spread([](uint32_t) { return true; });
  std::vector<uint32_t> by_merit(joints.size());
  std::iota(by_merit.begin(), by_merit.end(), 0);
  std::ranges::stable_sort(by_merit, {}, [&](uint32_t j) {
    return std::tuple(!held[j], freedoms_of(joints[j].kind), depth[joints[j].a.body] + depth[joints[j].b.body]);
  });
  DisjointSets connected;
  std::vector<bool> in_tree(joints.size());
  for (const uint32_t j : by_merit) {
    in_tree[j] = joints[j].kind <= JointKind::Free && connected.join(joints[j].a.body, joints[j].b.body);
    if (!in_tree[j]) cuts.push_back(j);
  }
  std::ranges::sort(cuts);
  spread([&](uint32_t j) -> bool { return in_tree[j]; });
  for (const uint32_t cut : cuts) {
    for (const uint32_t j : loop(cut)) in_loop[j] = true;
  }
  measure_size();
}

void SpanningTree::measure_size() {
  double longest = 0;
  double furthest = 0;
  std::vector<std::optional<Vec>> first_centre(linkage.bodies.size());
  for (uint32_t j = 0; j < geometry.size(); ++j) {
    if (!in_loop[j] || linkage.joints[j].kind == JointKind::Free) continue;
    longest = std::max(longest, geometry[j].length);
    for (const bool at_a : {true, false}) {
      const Vec centre = (at_a ? geometry[j].a : geometry[j].b).origin;
      std::optional<Vec>& first = first_centre[linkage.joints[j].end(at_a).body];
      if (!first) first = centre;
      longest = std::max(longest, norm(centre - *first));
      furthest = std::max(furthest, norm(centre));
    }
  }
  // A spherical linkage has no length of its own, and only its rounding needs a scale.
  size = longest > 1e-9 * furthest ? longest : (furthest > 0 ? furthest : 1);
}

uint32_t SpanningTree::above(uint32_t body) const {
  const Joint& joint = linkage.joints[parent[body]];
  return joint.a.body + joint.b.body - body;
}

std::vector<SpanningTree::Step> SpanningTree::path(uint32_t from, uint32_t to) const {
  std::vector<Step> up;
  std::vector<Step> down;
  while (from != to) {
    const bool climbing = depth[from] >= depth[to];
    uint32_t& body = climbing ? from : to;
    (climbing ? up : down)
        .push_back({parent[body], (linkage.joints[parent[body]].a.body == body) == climbing ? 1.0 : -1.0});
    body = above(body);
  }
  up.insert(up.end(), down.rbegin(), down.rend());
  return up;
}

std::vector<uint32_t> SpanningTree::loop(uint32_t cut) const {
  std::vector<uint32_t> joints{cut};
  for (const Step step : path(linkage.joints[cut].a.body, linkage.joints[cut].b.body)) joints.push_back(step.joint);
  return joints;
}

void SpanningTree::place(Posture& posture, std::span<const uint32_t> bodies) const {
  for (const uint32_t body : bodies) {
    const uint32_t j = parent[body];
    if (j == kNoIndex) continue;
    posture.bodies[body] = linkage.joints[j].b.body == body
                               ? frame(posture, j, true) * posture.motions[j] * geometry[j].b.inverse()
                               : frame(posture, j, false) * (geometry[j].a * posture.motions[j]).inverse();
  }
}

Placement SpanningTree::frame(const Posture& posture, uint32_t joint, bool at_a) const {
  return posture.bodies[linkage.joints[joint].end(at_a).body] * (at_a ? geometry[joint].a : geometry[joint].b);
}

void SpanningTree::measure(Posture& posture, uint32_t joint) const {
  posture.motions[joint] = frame(posture, joint, true).inverse() * frame(posture, joint, false);
  posture.coordinates[joint] =
      coordinate_of(linkage.joints[joint].kind, posture.motions[joint], posture.coordinates[joint]);
}

std::vector<Closure<double>> SpanningTree::closures(const Posture& posture, uint32_t cut) const {
  std::vector<Closure<double>> rows;
  add_closures(rows, linkage.joints[cut].kind, frame(posture, cut, true), frame(posture, cut, false),
               geometry[cut].length, size);
  return rows;
}

Numbers SpanningTree::row(const Posture& posture, const Columns& columns, std::span<const Step> path,
                          const Wrench<double>& wrench) const {
  Numbers result(columns.count);
  for (const auto [j, sign] : path) {
    const auto column = columns.first.find(j);
    if (column == columns.first.end()) continue;
    const Placement joint = frame(posture, j, true);
    const Vec arm = wrench.point - joint.point_out(posture.motions[j].origin);
    const Vec torque = sign * joint.direction_in(wrench.torque + cross(arm, wrench.force));
    const Vec force = sign * size * joint.direction_in(wrench.force);
    const JointKind kind = linkage.joints[j].kind;
    const std::array all{torque.x, torque.y, torque.z, force.x, force.y, force.z};
    const size_t first = kind == JointKind::Revolute ? 2 : (kind == JointKind::Prismatic ? 5 : 0);
    std::copy_n(&all[first], freedoms_of(kind), &result[column->second]);
  }
  return result;
}

void SpanningTree::move(Posture& posture, const Columns& columns, const Numbers& change) const {
  for (const uint32_t j : columns.joints) {
    const double* by = &change[columns.first.at(j)];
    const JointKind kind = linkage.joints[j].kind;
    if (kind >= JointKind::Ball) {
      Placement& motion = posture.motions[j];
      motion.axes = (rotation_by({by[0], by[1], by[2]}) * motion).axes;
      if (kind == JointKind::Free) motion.origin = motion.origin + size * Vec{by[3], by[4], by[5]};
    } else {
      posture.set(j, kind, posture.coordinates[j] + *by * (kind == JointKind::Prismatic ? size : 1));
    }
  }
}

}  // namespace assur
