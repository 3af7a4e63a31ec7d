// Coloured Jacobians, exact or by differences.
#include "runtime/jacobian.h"

#include <algorithm>
#include <cmath>

namespace assur {
namespace {

constexpr double kRelativeIncrement = 1.5e-8;  // the square root of the rounding unit

Sparsity full_sparsity(size_t size) {
  Sparsity sparsity{.column_starts = {0}, .colours = static_cast<uint32_t>(size)};
  for (uint32_t column = 0; column < size; ++column) {
    for (uint32_t row = 0; row < size; ++row) sparsity.rows.push_back(row);
    sparsity.column_starts.push_back(static_cast<uint32_t>(sparsity.rows.size()));
    sparsity.colour_of_column.push_back(column);
  }
  return sparsity;
}

}  // namespace

void SparseMatrix::multiply(std::span<const double> x, std::span<double> product) const {
  std::ranges::fill(product, 0);
  for (size_t column = 0; column < size(); ++column) {
    for (size_t entry = begin(column); entry < end(column); ++entry) product[row(entry)] += values[entry] * x[column];
  }
}

Jacobian::Jacobian(Dynamics& dynamics, Method method)
    : dynamics_(dynamics), method_(method), input_(dynamics.size()), result_(input_), rates_(input_) {
  if (method != Method::Differences) {
    adopt(dynamics.load_tangent());
  } else {
    adopt(full_sparsity(dynamics.size()));
  }
}

void Jacobian::adopt(const Sparsity& sparsity) {
  columns_of_colour_.resize(sparsity.colours);
  matrix_.column_starts.push_back(0);
  for (size_t column = 0; column < dynamics_.size(); ++column) {
    const std::span rows(sparsity.rows.data() + sparsity.column_starts[column],
                         sparsity.rows.data() + sparsity.column_starts[column + 1]);
    if (!rows.empty()) columns_of_colour_[sparsity.colour_of_column[column]].push_back(column);
    matrix_.rows.insert(matrix_.rows.end(), rows.begin(), rows.end());
    structural_.resize(matrix_.rows.size(), true);
    if (std::ranges::find(rows, column) == rows.end()) {
      matrix_.rows.push_back(static_cast<int>(column));
      structural_.push_back(false);
    }
    matrix_.column_starts.push_back(static_cast<int>(matrix_.rows.size()));
  }
  matrix_.values.resize(matrix_.rows.size());
}

bool Jacobian::evaluate_colours(double time, const double* states, size_t count, std::span<const double> rates) {
  bool has_rates = !rates.empty();
  std::ranges::copy(rates, rates_.begin());
  for (; count > 0; --count) {
    if (next_colour_ == 0) ++dynamics_.statistics().jacobian_evaluations;
    const std::vector<size_t>& columns = columns_of_colour_[next_colour_];
    next_colour_ = (next_colour_ + 1) % colours();
    if (method_ == Method::Tangent && fill_by_tangent(columns, time, states)) continue;
    // A slope can be infinite where the value is fine, as that of sqrt at 0. A difference then serves Newton better.
    if (!has_rates && !dynamics_.derivative(time, states, rates_.data())) return false;
    has_rates = true;
    if (!fill_by_difference(columns, time, states)) return false;
  }
  return true;
}

bool Jacobian::fill_by_tangent(std::span<const size_t> columns, double time, const double* states) {
  std::ranges::fill(input_, 0);
  for (const size_t column : columns) input_[column] = 1;
  dynamics_.tangent(time, states, input_.data(), result_.data());
  bool finite = true;
  for (const size_t column : columns) {
    for (size_t entry = matrix_.begin(column); entry < matrix_.end(column); ++entry) {
      matrix_.values[entry] = structural_[entry] ? result_[matrix_.row(entry)] : 0;
      finite &= std::isfinite(matrix_.values[entry]);
    }
  }
  return finite;
}

bool Jacobian::fill_by_difference(std::span<const size_t> columns, double time, const double* states) {
  // At the edge of the model's domain only one side is finite.
  for (const double side : {1, -1}) {
    std::copy_n(states, input_.size(), input_.begin());
    for (const size_t column : columns) {
      // As in CVODE, a state near zero moves by a small part of its allowed error, however large its nominal.
      const double magnitude = std::abs(states[column]);
      input_[column] +=
          side * std::max(kRelativeIncrement * magnitude, 1e-3 * dynamics_.tolerance() * dynamics_.nominal(column));
    }
    if (!dynamics_.derivative(time, input_.data(), result_.data())) continue;
    for (const size_t column : columns) {
      const double increment = input_[column] - states[column];
      for (size_t entry = matrix_.begin(column); entry < matrix_.end(column); ++entry) {
        const size_t row = matrix_.row(entry);
        matrix_.values[entry] = structural_[entry] ? (result_[row] - rates_[row]) / increment : 0;
      }
    }
    return true;
  }
  return false;
}

// The power method. The mean growth over many products also serves a complex pair, which never settles.
double Jacobian::spectral_radius() {
  constexpr int kSettlingProducts = 4;
  constexpr int kMeasuredProducts = 8;
  for (size_t i = 0; i < input_.size(); ++i) input_[i] = dynamics_.nominal(i) * patternless(i);
  double log_growth = 0;
  for (int product = -kSettlingProducts; product < kMeasuredProducts; ++product) {
    matrix_.multiply(input_, result_);
    double norm = 0;
    for (const double value : result_) norm = std::max(norm, std::abs(value));
    if (norm == 0) return 0;
    for (size_t i = 0; i < input_.size(); ++i) input_[i] = result_[i] / norm;
    if (product >= 0) log_growth += std::log(norm);
  }
  return std::exp(log_growth / kMeasuredProducts);
}

}  // namespace assur
