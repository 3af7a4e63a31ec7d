// Dense and sparse factors of I - gamma J.
#include "runtime/iteration_matrix.h"

#include <klu.h>

#include <algorithm>
#include <new>
#include <vector>

#include "core/numerics.h"

namespace assur {
namespace {

constexpr size_t kSmallestSparseSize = 12;
constexpr double kGreatestSparseDensity = 0.3;

// Calls store(entry, row, column, value) for each entry of I - gamma J.
void for_each_entry(const SparseMatrix& jacobian, double gamma, auto store) {
  for (size_t column = 0; column < jacobian.size(); ++column) {
    for (size_t entry = jacobian.begin(column); entry < jacobian.end(column); ++entry) {
      const size_t row = jacobian.row(entry);
      store(entry, row, column, (row == column ? 1 : 0) - (gamma * jacobian.values[entry]));
    }
  }
}

class DenseMatrix final : public IterationMatrix {
 public:
  explicit DenseMatrix(const SparseMatrix& jacobian)
      : jacobian_(jacobian), size_(jacobian.size()), factors_(lu_buffer_size(size_)) {}

  bool factor(double gamma) override {
    std::ranges::fill(factors_, 0);
    for_each_entry(jacobian_, gamma,
                   [&](size_t, size_t row, size_t column, double value) { factors_[(row * size_) + column] = value; });
    lu_factor(size_, factors_.data());
    return true;
  }

  void solve(double* right) override { lu_solve(size_, factors_.data(), right); }

 private:
  const SparseMatrix& jacobian_;
  size_t size_;
  std::vector<double> factors_;
};

class KluMatrix final : public IterationMatrix {
 public:
  KluMatrix(const SparseMatrix& jacobian, Pivots pivots)
      : jacobian_(jacobian), pivots_(pivots), matrix_(jacobian), size_(static_cast<int>(jacobian.size())) {
    klu_defaults(&common_);
    ordering_ = klu_analyze(size_, matrix_.column_starts.data(), matrix_.rows.data(), &common_);
    if (ordering_ == nullptr) throw std::bad_alloc();
  }
  ~KluMatrix() override {
    klu_free_numeric(&factors_, &common_);
    klu_free_symbolic(&ordering_, &common_);
  }
  KluMatrix(const KluMatrix&) = delete;
  KluMatrix& operator=(const KluMatrix&) = delete;

  bool factor(double gamma) override {
    for_each_entry(jacobian_, gamma,
                   [&](size_t entry, size_t, size_t, double value) { matrix_.values[entry] = value; });
    int* starts = matrix_.column_starts.data();
    int* rows = matrix_.rows.data();
    double* values = matrix_.values.data();
    // Keeping the old pivots is faster and allocates nothing. Choose new ones when the old have shrunk.
    if (factors_ != nullptr && klu_refactor(starts, rows, values, ordering_, factors_, &common_) != 0 &&
        (pivots_ == Pivots::Kept || pivot_ratio() > 1e-4 * chosen_pivot_ratio_)) {
      return true;
    }
    klu_free_numeric(&factors_, &common_);
    factors_ = klu_factor(starts, rows, values, ordering_, &common_);
    if (factors_ == nullptr) return false;
    chosen_pivot_ratio_ = pivot_ratio();
    return true;
  }

  void solve(double* right) override { klu_solve(ordering_, factors_, size_, 1, right, &common_); }

 private:
  double pivot_ratio() {
    klu_rcond(ordering_, factors_, &common_);
    return common_.rcond;
  }

  const SparseMatrix& jacobian_;
  Pivots pivots_;
  SparseMatrix matrix_;
  int size_;
  klu_common common_{};
  klu_symbolic* ordering_ = nullptr;
  klu_numeric* factors_ = nullptr;
  double chosen_pivot_ratio_ = 0;
};

}  // namespace

std::unique_ptr<IterationMatrix> make_iteration_matrix(const SparseMatrix& jacobian, Pivots pivots) {
  const auto size = static_cast<double>(jacobian.size());
  const double density = static_cast<double>(jacobian.rows.size()) / (size * size);
  if (jacobian.size() >= kSmallestSparseSize && density <= kGreatestSparseDensity) {
    return std::make_unique<KluMatrix>(jacobian, pivots);
  }
  return std::make_unique<DenseMatrix>(jacobian);
}

}  // namespace assur
