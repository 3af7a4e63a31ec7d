// Pairs of an angular and a linear part, and the inertias that map one kind to the other (Featherstone, 2008).
// An acceleration is the classical one of the frame's origin, so no linear velocity is ever needed with it.
#pragma once

#include "symbolic/mechanism/algebra.h"

namespace assur {

// A motion, or a torque and a force, in a frame's own axes.
struct Spatial {
  SymVec angular;
  SymVec linear;

  Sym& operator[](size_t i) { return i < 3 ? angular[i] : linear[i - 3]; }
  const Sym& operator[](size_t i) const { return i < 3 ? angular[i] : linear[i - 3]; }
  template <class Map>
  Spatial map(Map&& f) const {
    return {angular.map(f), linear.map(f)};
  }

  friend Spatial operator+(const Spatial& a, const Spatial& b) { return {a.angular + b.angular, a.linear + b.linear}; }
  friend Spatial operator*(const Sym& k, const Spatial& a) { return {k * a.angular, k * a.linear}; }
  friend Sym dot(const Spatial& a, const Spatial& b) { return dot(a.angular, b.angular) + dot(a.linear, b.linear); }
};

// `child` is a frame as its parent sees it.
inline Spatial motion_in(const SymPose& child, const Spatial& of_parent) {
  return {child.direction_in(of_parent.angular),
          child.direction_in(of_parent.linear + cross(of_parent.angular, child.origin))};
}
inline Spatial load_out(const SymPose& child, const Spatial& load) {
  const SymVec force = child.direction_out(load.linear);
  return {child.direction_out(load.angular) + cross(child.origin, force), force};
}

// A symmetric matrix, from accelerations to loads.
class SpatialInertia {
 public:
  Sym& operator()(size_t i, size_t j) { return entries_[index(i, j)]; }
  const Sym& operator()(size_t i, size_t j) const { return entries_[index(i, j)]; }
  std::array<Sym, 21>& entries() { return entries_; }

  Spatial column(size_t j) const;
  Spatial operator*(const Spatial& acceleration) const;
  SpatialInertia& operator+=(const SpatialInertia& other);
  // As the parent of its frame sees it.
  SpatialInertia seen_from_parent(const SymPose& child) const;
  // Of a rigid body: the centrifugal and gyroscopic load.
  Spatial load_of_spin(const SymVec& spin) const;

 private:
  // A rigid body's: its mass is the same in every direction, and its first moment is a vector.
  bool is_rigid() const;
  SpatialInertia rigid_seen_from_parent(const SymPose& child) const;

  static size_t index(size_t i, size_t j) { return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j; }

  std::array<Sym, 21> entries_;
};

}  // namespace assur
