// The Jacobian of a model's derivative, stored by columns with its whole diagonal. One call of the tangent kernel
// fills all columns of a colour (Curtis, Powell and Reid 1974).
#pragma once

#include <span>
#include <vector>

#include "runtime/dynamics.h"

namespace assur {

// Compressed columns, with the index type of KLU.
struct SparseMatrix {
  std::vector<int> column_starts;
  std::vector<int> rows;
  std::vector<double> values;

  size_t size() const { return column_starts.size() - 1; }
  size_t begin(size_t column) const { return static_cast<size_t>(column_starts[column]); }
  size_t end(size_t column) const { return begin(column + 1); }
  size_t row(size_t entry) const { return static_cast<size_t>(rows[entry]); }
  void multiply(std::span<const double> x, std::span<double> product) const;
};

// The parts of a start for the power method, with no pattern that a model might share.
inline double patternless(size_t index) { return std::sin(std::pow(static_cast<double>(index + 1), 2)); }

class Jacobian {
 public:
  enum class Method : uint8_t { Tangent, Differences, ColouredDifferences };

  // Plain differences need no kernel, but know no sparsity. A difference costs about a third of a tangent.
  Jacobian(Dynamics& dynamics, Method method);

  // Returns false where the derivative itself is not finite.
  bool evaluate(double time, const double* states) { return evaluate_colours(time, states, colours()); }
  // Renews the columns of this many colours, taking the colours in turn from one call to the next. A caller that
  // has the rates at this point saves their evaluation.
  bool evaluate_colours(double time, const double* states, size_t count, std::span<const double> rates = {});
  size_t colours() const { return columns_of_colour_.size(); }
  const SparseMatrix& matrix() const { return matrix_; }
  // An estimate of the largest magnitude of an eigenvalue.
  double spectral_radius();

 private:
  void adopt(const Sparsity& sparsity);
  bool fill_by_tangent(std::span<const size_t> columns, double time, const double* states);
  bool fill_by_difference(std::span<const size_t> columns, double time, const double* states);

  Dynamics& dynamics_;
  Method method_;
  SparseMatrix matrix_;
  std::vector<bool> structural_;  // of each entry; false on a diagonal that the sparsity lacks
  std::vector<std::vector<size_t>> columns_of_colour_;
  size_t next_colour_ = 0;
  std::vector<double> input_;
  std::vector<double> result_;
  std::vector<double> rates_;
};

}  // namespace assur
