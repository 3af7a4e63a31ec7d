// The scalar conditions under which a joint is closed, over numbers and over expressions.
#pragma once

#include <vector>

#include "symbolic/mechanism/linkage.h"

namespace assur {

// A force through a point, and a torque. It measures a relative motion by the work that it does on it.
template <class T>
struct Wrench {
  Vector<T> point;
  Vector<T> force;
  Vector<T> torque;
};

// The residual is a length over `size`, or an angle. Its rate is the work of `wrench` on b's motion against a.
template <class T>
struct Closure {
  T residual;
  Wrench<T> wrench;
};

template <class T>
Closure<T> angle_between(const Vector<T>& on_a, const Vector<T>& on_b, double cosine = 0) {
  return {dot(on_a, on_b) - cosine, {.torque = cross(on_b, on_a)}};
}

// `a` and `b` are the joint's two frames, in any common one.
template <class T>
void add_closures(std::vector<Closure<T>>& rows, JointKind kind, const Pose<T>& a, const Pose<T>& b, const T& length,
                  double size) {
  if (kind == JointKind::Free) return;
  const Vector<T> gap = b.origin - a.origin;
  if (kind == JointKind::Distance) {
    const T scale = 1 / (size * length);
    rows.push_back({0.5 * scale * (dot(gap, gap) - length * length), {b.origin, scale * gap}});
    return;
  }
  const size_t fixed_directions = kind == JointKind::Prismatic || kind == JointKind::PointOnLine ? 2 : 3;
  for (size_t i = 0; i < fixed_directions; ++i) {
    const Vector<T> normal = T(1 / size) * a.axes[i];
    rows.push_back({dot(gap, normal), {b.origin, normal}});
  }
  if (kind == JointKind::Ball || kind == JointKind::PointOnLine) return;
  rows.push_back(angle_between(a.axes[0], b.axes[2]));
  rows.push_back(angle_between(a.axes[1], b.axes[2]));
  if (kind != JointKind::Revolute) rows.push_back(angle_between(a.axes[1], b.axes[0]));
}

}  // namespace assur
