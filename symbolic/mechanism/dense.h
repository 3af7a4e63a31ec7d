// The dense linear algebra that assembling and planning need, on Eigen.
#pragma once

#include <cstddef>
#include <vector>

namespace assur {

using Numbers = std::vector<double>;
using Rows = std::vector<Numbers>;

// The x that minimises |A x - b|^2 + damping |x|^2.
Numbers damped_least_squares(const Rows& matrix, const Numbers& right, size_t columns, double damping);

// Which rows matter, for a matrix whose entries are of order one.
struct RowSpace {
  RowSpace(const Rows& matrix, size_t columns);

  std::vector<size_t> independent;  // the best conditioned choice
  double weakest = 1;               // how far those are from depending on each other
  Rows dependencies;                // for each other row, weights on the rows that sum to zero
  Rows null_space;                  // orthonormal vectors x with A x = 0
};

}  // namespace assur
