// A linkage's equations of motion, free of reactions, in each body's own axes.
// Branches without loops are folded from their leaves inward by the articulated-body algorithm (Featherstone, 1983),
// in time linear in their length. What remains is projected on its independent coordinates by virtual work, which
// leaves a symmetric mass matrix of that size.
#pragma once

#include "symbolic/mechanism/kinematics.h"

namespace assur {

struct MotionEquations {
  // The equations of motion; those that define this pass's own variables; and the load that each inertia takes.
  std::vector<Equation> equations;
  // By equation: the acceleration whose coefficient there is on the diagonal of a positive definite matrix.
  std::vector<std::pair<size_t, VarId>> safe_pivots;
};

struct DynamicsRequest {
  const Linkage& linkage;
  const Plan& plan;
  const std::vector<bool>& hinged;  // by joint: in no loop, and not driven
  double size;                      // a typical length
  std::function<double(Expr)> at_start;
  std::function<bool(Expr)> is_zero;  // by the equations outside the linkage
};

MotionEquations derive_dynamics(Context& context, Kinematics& kinematics, const DynamicsRequest& request);

}  // namespace assur
