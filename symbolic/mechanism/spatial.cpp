#include "symbolic/mechanism/spatial.h"

namespace assur {

Spatial SpatialInertia::column(size_t j) const {
  Spatial result;
  for (size_t i = 0; i < 6; ++i) result[i] = (*this)(i, j);
  return result;
}

Spatial SpatialInertia::operator*(const Spatial& acceleration) const {
  Spatial result;
  for (size_t i = 0; i < 6; ++i) result[i] = dot(column(i), acceleration);
  return result;
}

SpatialInertia& SpatialInertia::operator+=(const SpatialInertia& other) {
  for (size_t i = 0; i < entries_.size(); ++i) entries_[i] = entries_[i] + other.entries_[i];
  return *this;
}

bool SpatialInertia::is_rigid() const {
  const auto same = [](const Sym& a, const Sym& b) {
    const Sym gap = a - b;
    return gap.is_number() && gap.number() == 0;
  };
  const SpatialInertia& m = *this;
  for (size_t i = 0; i < 3; ++i) {
    for (size_t j = i; j < 3; ++j) {
      if (!same(m(3 + i, 3 + j), i == j ? m(3, 3) : 0) || !same(m(i, 3 + j), -m(j, 3 + i))) return false;
    }
  }
  return true;
}

// The general product would not see that a rotation leaves the mass as it is.
SpatialInertia SpatialInertia::rigid_seen_from_parent(const SymPose& child) const {
  const SpatialInertia& m = *this;
  const Sym mass = m(3, 3);
  const SymVec& arm = child.origin;
  const SymVec moment = child.direction_out({m(2, 4), m(0, 5), m(1, 3)});
  const SymVec moved_moment = moment + mass * arm;
  SymPose turned;
  for (size_t j = 0; j < 3; ++j) turned.axes[j] = child.direction_out(column(j).angular);
  SpatialInertia result;
  for (size_t j = 0; j < 3; ++j) {
    const SymVec unit = SymVec::unit(j);
    const SymVec torque = turned.direction_out(child.direction_in(unit)) + cross(arm, cross(unit, moved_moment)) +
                          cross(moment, cross(unit, arm));
    for (size_t i = 0; i < 3; ++i) {
      if (i <= j) result(i, j) = torque[i];
      result(3 + i, j) = cross(unit, moved_moment)[i];
    }
    result(3 + j, 3 + j) = mass;
  }
  return result;
}

// X I X', with the rotation and the shift apart, since each alone is sparse. Only one triangle is built.
SpatialInertia SpatialInertia::seen_from_parent(const SymPose& child) const {
  if (is_rigid()) return rigid_seen_from_parent(child);
  SpatialInertia result = *this;
  for (const SymPose& part : {SymPose{child.axes}, SymPose::shift(child.origin)}) {
    std::array<Spatial, 6> rows;
    for (size_t j = 0; j < 6; ++j) {
      const Spatial moved = load_out(part, result.column(j));
      for (size_t i = 0; i < 6; ++i) rows[i][j] = moved[i];
    }
    for (size_t i = 0; i < 6; ++i) {
      const Spatial moved = load_out(part, rows[i]);
      for (size_t j = i; j < 6; ++j) result(i, j) = moved[j];
    }
  }
  return result;
}

Spatial SpatialInertia::load_of_spin(const SymVec& spin) const {
  const Spatial momentum = *this * Spatial{spin};
  return {cross(spin, momentum.angular), cross(spin, momentum.linear)};
}

}  // namespace assur
