#include "symbolic/mechanism/dense.h"

#include <Eigen/Cholesky>
#include <Eigen/QR>

namespace assur {
namespace {

Eigen::MatrixXd transposed(const Rows& rows, size_t columns) {
  Eigen::MatrixXd matrix(columns, rows.size());
  for (size_t i = 0; i < rows.size(); ++i) std::copy_n(rows[i].begin(), columns, matrix.col(i).data());
  return matrix;
}

}  // namespace

Numbers damped_least_squares(const Rows& matrix, const Numbers& right, size_t columns, double damping) {
  const Eigen::MatrixXd at = transposed(matrix, columns);
  Eigen::MatrixXd normal = at * at.transpose();
  normal.diagonal().array() += damping;
  const Eigen::VectorXd x = normal.ldlt().solve(at * Eigen::Map<const Eigen::VectorXd>(right.data(), right.size()));
  return {x.begin(), x.end()};
}

RowSpace::RowSpace(const Rows& matrix, size_t columns) {
  constexpr double kRank = 1e-9;
  constexpr double kRounding = 1e-11;
  // One more row and column of zeros, since Eigen refuses an empty matrix.
  Eigen::MatrixXd padded = Eigen::MatrixXd::Zero(columns + 1, matrix.size() + 1);
  padded.topLeftCorner(columns, matrix.size()) = transposed(matrix, columns);
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(padded);
  const auto& order = qr.colsPermutation().indices();
  size_t rank = 0;
  while (std::abs(qr.matrixR()(rank, rank)) > kRank) independent.push_back(order[rank++]);

  if (rank > 0) weakest = std::abs(qr.matrixR()(rank - 1, rank - 1));

  for (size_t k = rank; k <= matrix.size(); ++k) {
    if (static_cast<size_t>(order[k]) == matrix.size()) continue;
    Eigen::VectorXd weights = qr.matrixR().col(k).head(rank);
    qr.matrixR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solveInPlace(weights);
    Numbers& dependency = dependencies.emplace_back(matrix.size());
    dependency[order[k]] = 1;
    for (size_t i = 0; i < rank; ++i) dependency[order[i]] = std::abs(weights[i]) > kRounding ? -weights[i] : 0;
  }
  // The reflections that matter leave the added coordinate alone.
  for (size_t k = rank; k < columns; ++k) {
    Eigen::VectorXd x = Eigen::VectorXd::Unit(columns + 1, k);
    x.applyOnTheLeft(qr.householderQ().setLength(rank));
    null_space.emplace_back(x.begin(), x.end() - 1);
  }
}

}  // namespace assur
