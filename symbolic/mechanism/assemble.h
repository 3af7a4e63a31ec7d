// Closes a linkage's loops at the start. Of its many assemblies it finds the one nearest the start values, by
// Levenberg-Marquardt from seeded random postures, a rigid group of loops at a time, keeping the best few so far.
#pragma once

#include <optional>

#include "symbolic/mechanism/spanning_tree.h"

namespace assur {

// What the model says about the start. A weight says how much a wish counts.
struct Wishes {
  struct Coordinate {
    double value = 0;
    double weight = 0;
  };
  struct Place {
    uint32_t body;
    Vec point;  // on the body
    size_t axis;
    double value;  // along that axis of the world
  };
  struct Orientation {
    uint32_t body;
    Placement pose;
    double weight;
  };

  std::vector<Coordinate> coordinates;  // by joint
  std::vector<Place> places;
  std::vector<Orientation> orientations;
};

struct Assembly {
  Posture posture;
  std::vector<uint32_t> open_loops;  // the cut joints of a group that cannot close
};

// The `held` joints keep their wished values. Only the loops of `cuts` are closed.
Assembly assemble(const SpanningTree& tree, const Wishes& wishes, const std::vector<bool>& held,
                  std::vector<uint32_t> cuts);

// The closure conditions of some loops, as functions of some joints.
class LoopEquations {
 public:
  LoopEquations(const SpanningTree& tree, std::vector<uint32_t> cuts, const std::vector<bool>& held);

  Columns columns;

  Rows jacobian(const Posture& posture) const;
  // Moves the posture to a near one in which the loops close, if there is one.
  bool close(Posture& posture) const;

 private:
  double evaluate(const Posture& posture, bool right_way_up, Numbers* residuals, Rows* jacobian) const;

  const SpanningTree& tree_;
  std::vector<uint32_t> cuts_;
  std::vector<std::vector<SpanningTree::Step>> paths_;
  std::vector<uint32_t> bodies_;  // those on the loops, parents first
};

}  // namespace assur
