// What implicit solvers need beside the derivative: the residual, the tangent, and where the Jacobian is not zero.
#pragma once

#include "core/program.h"

namespace assur {

// Layout says what these two compute.
Kernel residual_kernel(Graph& graph, const Program& program);
Kernel tangent_kernel(Graph& graph, const Program& program);

// The pattern of a tangent kernel with one result for each state. It includes the diagonal, which every implicit
// method fills, and its rows ascend within a column.
Sparsity find_sparsity(const Graph& graph, const Kernel& tangent);

}  // namespace assur
