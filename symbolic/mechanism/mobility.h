// How an assembled linkage can move, from the rank of its closure conditions.
#pragma once

#include "symbolic/mechanism/assemble.h"

namespace assur {

// The motions that are left once some coordinates are taken as known.
class Mobility {
 public:
  Mobility(const SpanningTree& tree, const Posture& posture);

  size_t freedom() const { return motions_.size(); }
  // It falls to zero where two assemblies meet, but not at a dead centre.
  double regularity() const { return regularity_; }
  // For each redundant condition, a state of self-stress: weights on the closure conditions of the cut joints.
  const Rows& self_stresses() const { return self_stresses_; }

  // Of the motion that changes most what the wrench measures: that change, over the largest change of a joint.
  double share(uint32_t from, uint32_t to, const Wrench<double>& wrench) const;
  // Leaves only the motions that do not change it.
  void fix(uint32_t from, uint32_t to, const Wrench<double>& wrench);
  // The posture after a random small motion, or nothing if the loops do not close there.
  std::optional<Posture> nearby(Dice& dice) const;

 private:
  Numbers rates(uint32_t from, uint32_t to, const Wrench<double>& wrench) const;
  Numbers combination(const Numbers& weights) const;

  const SpanningTree& tree_;
  const Posture& posture_;
  LoopEquations loops_;
  Rows motions_;  // orthonormal
  Rows self_stresses_;
  double regularity_;
};

// What measures the coordinate of a Revolute or Prismatic joint with this frame.
Wrench<double> gauge(JointKind kind, const Placement& frame, double size);

}  // namespace assur
