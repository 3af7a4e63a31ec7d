// A square nonlinear system, as initialisation hands it to a robust solver.
#pragma once

#include <functional>
#include <span>

namespace assur {

struct NonlinearSystem {
  std::span<const double> nominal;
  // Fills the residuals and, unless it is empty, the Jacobian, row by row. Values may come out as NaN.
  std::function<void(std::span<const double> x, std::span<double> residual, std::span<double> jacobian)> evaluate;
};

// Moves `x` from a guess to a root and says whether it found one.
using NonlinearSolver = std::function<bool(const NonlinearSystem& system, std::span<double> x)>;

}  // namespace assur
