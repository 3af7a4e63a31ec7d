// A linkage in numbers, as a spanning tree and its cut joints (Roberson and Wittenburg, 1968).
// It gives the bodies' poses, the loops' closure conditions, and their Jacobian in the tree's coordinates.
#pragma once

#include <functional>
#include <span>

#include "symbolic/mechanism/closure.h"
#include "symbolic/mechanism/dense.h"

namespace assur {

// Where a linkage stands.
struct Posture {
  std::vector<double> coordinates;  // by joint
  std::vector<Placement> motions;   // by joint: its frame b in its frame a
  std::vector<Placement> bodies;

  void set(uint32_t joint, JointKind kind, double coordinate);
};

// The coordinate of a Revolute or Prismatic joint with this motion, with the number of turns of `near`.
double coordinate_of(JointKind kind, const Placement& motion, double near);

// The tree joints that may move, each with its first column in a Jacobian. Rotations come first.
struct Columns {
  std::vector<uint32_t> joints;
  tsl::robin_map<uint32_t, size_t> first;
  size_t count = 0;

  void add(uint32_t joint, JointKind kind);
};

class SpanningTree {
 public:
  struct Step {
    uint32_t joint;
    double sign;  // 1 if the path passes it from a to b
  };
  struct Geometry {
    Placement a;
    Placement b;
    double length;
  };

  // The `held` joints go into the tree first.
  SpanningTree(const Linkage& linkage, const std::function<double(const Sym&)>& evaluate,
               const std::vector<bool>& held);

  const Linkage& linkage;
  std::vector<Geometry> geometry;
  std::vector<uint32_t> order;   // of the bodies, parents first
  std::vector<uint32_t> parent;  // by body: the joint towards its base
  std::vector<uint32_t> depth;
  std::vector<uint32_t> cuts;
  std::vector<bool> in_loop;  // by joint
  double size = 1;            // a typical length of the loops

  std::vector<Step> path(uint32_t from, uint32_t to) const;
  // The cut joint, and the tree joints from its side a round to its side b.
  std::vector<uint32_t> loop(uint32_t cut) const;

  // Places these bodies from their parents. The order must be that of `order`.
  void place(Posture& posture, std::span<const uint32_t> bodies) const;
  // Reads the joint's motion off its two bodies.
  void measure(Posture& posture, uint32_t joint) const;
  Placement frame(const Posture& posture, uint32_t joint, bool at_a) const;
  std::vector<Closure<double>> closures(const Posture& posture, uint32_t cut) const;
  // The work of the wrench on body `to` against body `from`, for a unit change of each column.
  Numbers row(const Posture& posture, const Columns& columns, std::span<const Step> path,
              const Wrench<double>& wrench) const;
  // Lengths are in units of `size`.
  void move(Posture& posture, const Columns& columns, const Numbers& change) const;

 private:
  uint32_t above(uint32_t body) const;
  void measure_size();
};

}  // namespace assur
