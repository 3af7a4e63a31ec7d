// A mechanism as geometry: rigid bodies and the joints between them, lifted out of a model's equations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbolic/mechanism/spatial.h"
#include "symbolic/system.h"

namespace assur {

inline constexpr uint32_t kGround = 0;
inline constexpr uint32_t kNoIndex = UINT32_MAX;

// The variables of a connector with a position, an orientation, a force and a torque.
struct FrameVariables {
  std::array<VarId, 3> position;
  std::array<VarId, 9> axes;  // each axis in world coordinates
  std::array<VarId, 3> spin;  // angular velocity; local, like the next two
  std::array<VarId, 3> force;
  std::array<VarId, 3> torque;

  static std::optional<FrameVariables> of(const OverconstrainedConnector& connector);
  std::vector<VarId> potentials() const;
  std::vector<VarId> flows() const;
  SymPose pose(Graph& graph) const;
};

SymVec vector_of(Graph& graph, const std::array<VarId, 3>& variables);
// In the order of FrameVariables::potentials.
template <class T>
std::vector<T> potentials_of(const Pose<T>& pose, const Vector<T>& spin) {
  std::vector<T> values;
  for (const Vector<T>& v : {pose.origin, pose.axes[0], pose.axes[1], pose.axes[2], spin})
    values.insert(values.end(), {v.x, v.y, v.z});
  return values;
}

struct Attachment {
  uint32_t body = kGround;
  SymPose pose;
};

struct Frame {
  FrameVariables variables;
  Attachment at;
};

// A joint leads from its frame a to its frame b. The axis or line is their z, and the centre their origin.
// Free constrains nothing: it gives a body that only rods hold a place in the spanning tree.
enum class JointKind : uint8_t { Revolute, Prismatic, Ball, Free, PointOnLine, Distance, Weld };

constexpr size_t freedoms_of(JointKind kind) { return std::array{1, 1, 3, 6, 4, 5, 0}[static_cast<size_t>(kind)]; }

struct Joint {
  JointKind kind = JointKind::Weld;
  Attachment a;
  Attachment b;
  std::string name;
  Origin origin;
  uint32_t frame = kNoIndex;  // the connector on side a, which carries the reaction
  VarId coordinate;           // of a Revolute or Prismatic
  Expr effort;                // with it: the power that the joint takes in, per unit rate
  Sym length;                 // of a Distance

  bool is_driveable() const { return kind == JointKind::Revolute || kind == JointKind::Prismatic; }
  const Attachment& end(bool at_a) const { return at_a ? a : b; }
};

// What something outside the linkage takes at a frame.
struct Load {
  uint32_t frame = 0;
  SymVec force;
  SymVec torque;
};

// A rigid mass at a frame.
struct Inertia {
  uint32_t frame = 0;
  SpatialInertia matrix;
  Spatial weight;  // what it takes at rest
  Origin origin;
};

struct Body {
  std::string name;
  uint32_t frame = kNoIndex;  // any on it
  // If set, other equations give this frame's pose, and a part of the linkage hangs from it.
  uint32_t base = kNoIndex;
  std::array<VarId, 6> slack;  // a force and a torque at `frame`, which come out as zero
};

// A frame whose component would give it a quaternion, scalar part last.
struct QuaternionRoot {
  uint32_t frame = 0;
  std::array<VarId, 4> quaternion;
  bool is_base = false;  // otherwise the linkage gives the frame's pose, and the quaternion follows from that
};

struct Linkage {
  std::vector<Frame> frames;
  std::vector<Body> bodies;
  std::vector<Joint> joints;
  std::vector<Load> loads;
  std::vector<Inertia> inertias;
  std::vector<QuaternionRoot> roots;
};

}  // namespace assur
