// The dense linear algebra behind assur linearize, with Eigen.
#include "cli/modal_analysis.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

#include "core/diagnostic.h"

namespace assur {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr double kRounding = 1e-13;
constexpr double kConsistent = 1e-7;

MatrixXd matrix_of(const Rows& rows) {
  MatrixXd matrix(rows.size(), rows.empty() ? 0 : rows[0].size());
  for (Index i = 0; i < matrix.rows(); ++i) std::ranges::copy(rows[i], matrix.row(i).begin());
  return matrix;
}

Rows rows_of(const MatrixXd& matrix) {
  Rows rows;
  for (const auto& row : matrix.rowwise()) rows.emplace_back(row.begin(), row.end());
  return rows;
}

// Parlett and Reinsch (1969): scales the states by powers of two until each row weighs about as much as its column.
// States come in any unit, and the eigenvalues' error goes with the matrix's norm.
std::vector<double> balance(MatrixXd& a) {
  constexpr int kMostSweeps = 100;
  std::vector<double> scales(a.rows(), 1);
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (Index i = 0; i < a.rows(); ++i) {
      const double column = a.col(i).lpNorm<1>() - std::abs(a(i, i));
      const double row = a.row(i).lpNorm<1>() - std::abs(a(i, i));
      if (column <= 0 || row <= 0) continue;
      const double factor = std::exp2(std::round(std::log2(row / column) / 2));
      if (!(column * factor + row / factor < 0.95 * (column + row))) continue;
      a.col(i) *= factor;
      a.row(i) /= factor;
      scales[i] *= factor;
      changed = true;
    }
  }
  return scales;
}

// A part that is only the other part's rounding error becomes zero.
std::complex<double> tidy(std::complex<double> z) {
  const auto part = [&](double x) { return std::abs(x) > kRounding * std::abs(z) ? x : 0; };
  return {part(z.real()), part(z.imag())};
}

void normalise(std::vector<std::complex<double>>& shape, std::span<const size_t> shown) {
  std::complex<double> largest;
  const auto consider = [&](std::complex<double> z) {
    if (std::abs(z) > std::abs(largest) * (1 + kConsistent)) largest = z;
  };
  for (const size_t state : shown) consider(shape[state]);
  if (largest == 0.0) std::ranges::for_each(shape, consider);
  for (auto& entry : shape) entry = tidy(entry / largest);
}

// By a Cholesky factorisation, which fails unless the matrix is positive definite.
std::optional<MatrixXd> inverse_if_definite(const MatrixXd& matrix) {
  const Eigen::VectorXd scale = matrix.diagonal().cwiseSqrt().cwiseInverse();
  const MatrixXd unit = scale.asDiagonal() * matrix * scale.asDiagonal();
  if (!unit.allFinite() || (unit - unit.transpose()).lpNorm<Eigen::Infinity>() > kConsistent) return std::nullopt;
  const Eigen::LLT<MatrixXd> factors(unit);
  if (factors.info() != Eigen::Success || factors.matrixLLT().diagonal().minCoeff() < kConsistent) return std::nullopt;
  MatrixXd inverse = MatrixXd::Identity(unit.rows(), unit.cols());
  factors.solveInPlace(inverse);
  return scale.asDiagonal() * inverse * scale.asDiagonal();
}

// Solves (s - H) x = b in place, where H has no entry below its first subdiagonal. Column operations clear that from
// the right, and each finished column is substituted at once, so no matrix is stored.
void solve_hessenberg(const MatrixXd& h, std::complex<double> s, std::vector<std::complex<double>>& b) {
  const Index n = h.cols();
  if (n == 0) return;
  std::vector<std::complex<double>> pivot(n);
  std::vector<std::complex<double>> next(n);
  std::vector<std::complex<double>> factors(n);
  std::vector<bool> swapped(n);
  const auto load = [&](std::vector<std::complex<double>>& column, Index j) {
    for (Index i = 0; i < std::min(n, j + 2); ++i) column[i] = -h(i, j);
    column[j] += s;
  };
  load(pivot, n - 1);
  for (Index k = n - 1; k > 0; --k) {
    load(next, k - 1);
    swapped[k] = std::abs(next[k]) > std::abs(pivot[k]);
    if (swapped[k]) pivot.swap(next);
    const std::complex<double> factor = factors[k] = next[k] / pivot[k];
    const std::complex<double> part = b[k] /= pivot[k];
    for (Index i = 0; i < k; ++i) {
      next[i] -= factor * pivot[i];
      b[i] -= part * pivot[i];
    }
    pivot.swap(next);
  }
  b[0] /= pivot[0];
  for (Index k = 1; k < n; ++k) {
    b[k] -= factors[k] * b[k - 1];
    if (swapped[k]) std::swap(b[k], b[k - 1]);
  }
}

}  // namespace

// Laub (1981): in Hessenberg form, each frequency takes quadratic time.
std::vector<std::vector<std::complex<double>>> frequency_responses(const Linearization& linear, size_t input,
                                                                   size_t outputs,
                                                                   std::span<const double> frequencies) {
  const size_t n = linear.states.size();
  MatrixXd h;
  std::vector<std::complex<double>> b(n);
  Rows c(outputs, std::vector<double>(n));
  if (n > 0) {
    MatrixXd a = matrix_of(linear.a);
    const std::vector<double> scales = balance(a);
    const Eigen::HessenbergDecomposition<MatrixXd> form(a);
    h = form.matrixH();
    const Rows q = rows_of(form.matrixQ());
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j < n; ++j) {
        b[j] += q[i][j] * linear.b[i][input] / scales[i];
        for (size_t k = 0; k < outputs; ++k) c[k][j] += linear.c[k][i] * scales[i] * q[i][j];
      }
    }
  }
  std::vector<std::vector<std::complex<double>>> responses(outputs);
  for (const double omega : frequencies) {
    std::vector<std::complex<double>> x = b;
    solve_hessenberg(h, {0, omega}, x);
    for (size_t k = 0; k < outputs; ++k) {
      responses[k].push_back(std::inner_product(c[k].begin(), c[k].end(), x.begin(), std::complex(linear.d[k][input])));
    }
  }
  return responses;
}

std::vector<Mode> find_modes(const Rows& a, std::span<const size_t> shown) {
  if (a.empty()) return {};
  MatrixXd matrix = matrix_of(a);
  const std::vector<double> scales = balance(matrix);
  const Eigen::EigenSolver<MatrixXd> solver(matrix);
  if (solver.info() != Eigen::Success) throw Error({}, "the eigenvalues of A do not converge");
  // A conjugate pair's vector is two neighbouring columns: its real and its imaginary part.
  const MatrixXd& vectors = solver.pseudoEigenvectors();
  const double noise = 2 * std::numeric_limits<double>::epsilon() * matrix.norm();
  std::vector<Mode> modes;
  for (Index j = 0; j < matrix.cols(); ++j) {
    const std::complex<double> value = solver.eigenvalues()[j];
    if (value.imag() < 0) continue;
    // The solver's error goes with the matrix's norm, so a free motion would look slightly stable or unstable.
    const bool is_rounding = std::abs(value.real()) <= noise;
    Mode& mode = modes.emplace_back(Mode{{is_rounding ? 0 : tidy(value).real(), value.imag()}});
    for (Index i = 0; i < matrix.rows(); ++i) {
      mode.shape.push_back(scales[i] * std::complex(vectors(i, j), value.imag() > 0 ? vectors(i, j + 1) : 0));
    }
    normalise(mode.shape, shown);
  }
  std::ranges::stable_sort(modes, {}, &Mode::angular_frequency);
  return modes;
}

// Forces F do the virtual work of J' F on the coordinates, so the accelerations are inverse(M) J'.
std::optional<Rows> mass_by_virtual_work(const Rows& accelerations, const Rows& motions) {
  if (motions.empty()) return std::nullopt;
  const MatrixXd response = matrix_of(accelerations);
  const MatrixXd jacobian = matrix_of(motions);
  const auto normal_inverse = inverse_if_definite(jacobian.transpose() * jacobian);
  if (!normal_inverse) return std::nullopt;
  const MatrixXd mobility = response * jacobian * *normal_inverse;
  if ((mobility * jacobian.transpose() - response).norm() > kConsistent * response.norm()) return std::nullopt;
  const auto mass = inverse_if_definite(mobility);
  return mass ? std::optional(rows_of(*mass)) : std::nullopt;
}

// The accelerations are the columns of inverse(M), shuffled. A definite matrix has the largest product of diagonal
// entries among all orders of its columns, so exchanges that raise that product lead towards the right order.
std::optional<Rows> mass_by_inversion(const Rows& accelerations) {
  MatrixXd mobility = matrix_of(accelerations);
  if (mobility.rows() != mobility.cols()) return std::nullopt;
  for (bool changed = true; std::exchange(changed, false);) {
    for (Index i = 0; i < mobility.cols(); ++i) {
      for (Index j = 0; j < i; ++j) {
        const double gain = std::abs(mobility(i, j) * mobility(j, i)) - std::abs(mobility(i, i) * mobility(j, j));
        const bool fills_gap =
            mobility(i, i) == 0 && mobility(j, j) == 0 && (mobility(i, j) != 0 || mobility(j, i) != 0);
        if (gain <= 0 && !fills_gap) continue;
        mobility.col(i).swap(mobility.col(j));
        changed = true;
      }
    }
  }
  for (Index i = 0; i < mobility.cols(); ++i) mobility.col(i) *= std::copysign(1, mobility(i, i));
  const auto mass = inverse_if_definite(mobility);
  return mass ? std::optional(rows_of(*mass)) : std::nullopt;
}

SecondOrderForm second_order_form(const Linearization& linear, const std::optional<Rows>& mass, std::string basis) {
  const auto n = static_cast<Index>(linear.coordinates.size());
  const MatrixXd m = mass ? matrix_of(*mass) : MatrixXd::Identity(n, n);
  const auto times_mass = [&](size_t Coordinate::* column) {
    MatrixXd block(n, n);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j)
        block(i, j) = -linear.a[linear.coordinates[i].velocity][linear.coordinates[j].*column];
    }
    return rows_of(m * block);
  };
  return {std::move(basis), rows_of(m), times_mass(&Coordinate::velocity), times_mass(&Coordinate::position)};
}

}  // namespace assur
