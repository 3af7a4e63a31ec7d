// The factors of I - gamma J, with which an implicit method corrects its step: dense when the system is small or
// full, and by KLU otherwise.
#pragma once

#include <memory>

#include "runtime/jacobian.h"

namespace assur {

class IterationMatrix {
 public:
  IterationMatrix() = default;
  virtual ~IterationMatrix() = default;
  IterationMatrix(const IterationMatrix&) = delete;
  IterationMatrix& operator=(const IterationMatrix&) = delete;

  // Returns false if the matrix is found to be singular; a solution that is not finite may show it instead.
  virtual bool factor(double gamma) = 0;
  virtual void solve(double* right) = 0;
};

// Choosing sparse pivots anew allocates. Kept ones are replaced only if one of them vanishes.
enum class Pivots : uint8_t { Renewed, Kept };

// Each factorisation reads the values that `jacobian` has at that time.
std::unique_ptr<IterationMatrix> make_iteration_matrix(const SparseMatrix& jacobian, Pivots pivots = Pivots::Renewed);

}  // namespace assur
