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

// X I X', with the rotation and the shift apart, since each alone is sparse. Only one triangle is built.
SpatialInertia SpatialInertia::seen_from_parent(const SymPose& child) const {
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
