// The small dense algorithms behind Factor, Solve and Root. Generated code and the evaluator both call them.
// None allocates: the caller owns a buffer of the stated number of doubles.
#pragma once

#include <cstddef>

namespace assur {

// The buffer starts with the n*n matrix, row by row.
constexpr size_t lu_buffer_size(size_t n) { return n * n + 3 * n + 1; }
void lu_factor(size_t n, double* buffer);
// With these factors, lu_solve takes as zero whatever a singular but consistent system leaves open.
void lu_factor_any_rank(size_t n, double* buffer);
// Overwrites the right side with the solution, which is not finite if the matrix is singular.
void lu_solve(size_t n, const double* buffer, double* right);
void lu_solve_transposed(size_t n, const double* buffer, double* right);

// Damped Newton iteration, driven by its caller:
//   write the guess to x and the nominals; newton_begin;
//   do { write the residuals and the Jacobian at x } while (newton_advance);
// x is then the root, or NaN. Positive nominals bound each step, so that the root stays on its branch. Negative ones
// let it jump: where no root is near, one further away is sought.
struct NewtonBuffer {
  size_t n;

  constexpr size_t x() const { return 0; }
  constexpr size_t nominal() const { return n; }
  constexpr size_t residual() const { return 2 * n; }
  constexpr size_t jacobian() const { return 3 * n; }
  constexpr size_t internal() const { return jacobian() + n * n; }
  constexpr size_t size() const { return internal() + lu_buffer_size(n) + 4 * n + 6; }
};
void newton_begin(size_t n, double* buffer);
bool newton_advance(size_t n, double* buffer);

}  // namespace assur
