// KINSOL takes one Newton step at a time, with its line search. Between steps we rescale the equations and widen a
// bound on the step, which starts small so that the iteration does not leap past the root nearest the guess.
#include "runtime/kinsol.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "core/numerics.h"
#include "runtime/kernels.h"
#include "runtime/sundials.h"

namespace assur {
namespace {

using namespace sundials;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Residuals are measured against what a change of each unknown by its own size would do.
constexpr double kRoundingLevel = 2 * std::numeric_limits<double>::epsilon();
// All that rounding leaves of a double root.
constexpr double kAcceptableLevel = 1e-7;
constexpr double kFirstRadius = 0.5;  // in nominals
constexpr double kRadiusGrowth = 3;
constexpr int kMostIterations = 200;
constexpr int kMostEvaluationsPerStep = 100;

class Search {
 public:
  explicit Search(const NonlinearSystem& system)
      : system_(system),
        size_(system.nominal.size()),
        nominal_(system.nominal.begin(), system.nominal.end()),
        x_(size_),
        residual_(size_),
        jacobian_(size_ * size_),
        row_size_(size_),
        first_row_size_(size_) {
    for (double& nominal : nominal_) nominal = std::isnormal(nominal) ? std::abs(nominal) : 1;
  }

  double nominal(size_t i) const { return nominal_[i]; }
  std::span<const double> best() const { return best_; }

  // On success, best() is the root.
  bool run(std::span<const double> guess) {
    std::ranges::copy(guess, x_.begin());
    double radius = kFirstRadius;
    double error = linearise();
    for (size_t i = 0; i < size_; ++i) first_row_size_[i] = std::max(row_size_[i], std::abs(residual_[i]));
    for (int iteration = 0; iteration < kMostIterations && std::isfinite(error); ++iteration) {
      if (error <= kRoundingLevel && has_shrunk()) break;
      double moved = take_step(radius, false);
      // Near a singular Jacobian, Newton's direction can be useless.
      if (moved == 0 && error > kAcceptableLevel) moved = take_step(radius, true);
      if (moved == 0) break;
      if (moved > 0.99 * radius) radius *= kRadiusGrowth;
      const double last_error = std::exchange(error, linearise());
      if (error <= 1e-12 && error > 0.9 * last_error && has_shrunk()) break;
    }
    const bool found = error <= kAcceptableLevel && has_shrunk();
    if (found) best_ = x_;
    return found;
  }

 private:
  // Evaluates at x_ and returns the largest scaled residual.
  double linearise() {
    system_.evaluate(x_, residual_, jacobian_);
    if (!all_finite(residual_)) return kInfinity;
    double error = 0;
    double squares = 0;
    for (size_t row = 0; row < size_; ++row) {
      double size = 0;
      for (size_t column = 0; column < size_; ++column) {
        double& entry = jacobian_[(row * size_) + column];
        if (!std::isfinite(entry)) entry = 0;
        size += std::abs(entry) * std::max(std::abs(x_[column]), nominal_[column]);
      }
      row_size_[row] = std::isnormal(size) ? size : 1;
      // Without a slope there is no scale, and only an exact zero is known to be a root.
      if (residual_[row] != 0) error = std::max(error, std::isnormal(size) ? std::abs(residual_[row]) / size : 1);
      squares += residual_[row] * residual_[row];
    }
    if (squares < best_squares_) {
      best_squares_ = squares;
      best_ = x_;
    }
    return error;
  }

  // Beside a pole or a vertical tangent, a residual is small against the slope without being near zero.
  bool has_shrunk() const {
    double growth = 1;  // rounding grows with the unknowns
    for (size_t i = 0; i < size_; ++i) growth = std::max(growth, 1e-6 * std::abs(x_[i]) / nominal_[i]);
    for (size_t i = 0; i < size_; ++i) {
      if (std::abs(residual_[i]) > kAcceptableLevel * first_row_size_[i] * growth) return false;
    }
    return true;
  }

  // Returns the length of the step, in nominals.
  double take_step(double radius, bool regularise) {
    regularise_ = regularise;
    if (!memory_) create_solver();
    std::ranges::copy(x_, data(trial_.get()));
    ceiling_ = 0;
    for (size_t i = 0; i < size_; ++i) {
      data(x_scale_.get())[i] = 1 / (radius * nominal_[i]);
      data(residual_scale_.get())[i] = 1 / row_size_[i];
      ceiling_ = std::max(ceiling_, 100 * std::abs(residual_[i]) / row_size_[i]);
    }
    evaluations_ = 0;
    const int flag = KINSol(memory_.get(), trial_.get(), KIN_LINESEARCH, x_scale_.get(), residual_scale_.get());
    if (failure_) std::rethrow_exception(failure_);
    if ((flag < 0 && flag != KIN_MAXITER_REACHED) || !all_finite(view(trial_.get()))) return 0;
    double squares = 0;
    for (size_t i = 0; i < size_; ++i) {
      const double next = data(trial_.get())[i];
      squares += std::pow((next - std::exchange(x_[i], next)) / nominal_[i], 2);
    }
    return std::sqrt(squares);
  }

  void create_solver() {
    factors_.resize(lu_buffer_size(size_));
    scaled_right_.resize(size_);
    context_ = make_context();
    trial_ = make_vector(size_, context_.get());
    x_scale_ = make_vector(size_, context_.get());
    residual_scale_ = make_vector(size_, context_.get());
    linear_ = std::make_unique<LinearSolver>(context_.get(), [this](std::span<double> right) { solve_linear(right); });
    memory_.reset(KINCreate(context_.get()));
    void* memory = memory_.get();
    require(memory != nullptr);
    ASSUR_SILENCE(KIN, memory);
    const KINSysFn evaluate = [](N_Vector x, N_Vector residual, void* self) {
      return static_cast<Search*>(self)->evaluate_trial(view(x), view(residual));
    };
    check(KINInit(memory, evaluate, trial_.get()));
    check(KINSetUserData(memory, this));
    check(KINSetLinearSolver(memory, linear_->solver(), linear_->matrix()));
    // The Jacobian at the start of the step is already known.
    check(KINSetJacFn(memory, [](N_Vector, N_Vector, SUNMatrix, void*, N_Vector, N_Vector) { return kSuccess; }));
    check(KINSetNumMaxIters(memory, 1));
    check(KINSetMaxNewtonStep(memory, 1));
    check(KINSetFuncNormTol(memory, std::numeric_limits<double>::min()));
    check(KINSetScaledStepTol(memory, kRoundingLevel / 4));
  }

  int evaluate_trial(std::span<const double> x, std::span<double> residual) {
    if (++evaluations_ > kMostEvaluationsPerStep) return kFatal;
    if (std::ranges::equal(x, x_)) {
      std::ranges::copy(residual_, residual.begin());
      return kSuccess;
    }
    try {
      system_.evaluate(x, residual, {});
    } catch (...) {
      failure_ = std::current_exception();
      return kFatal;
    }
    // The line search stops at a failed evaluation, but backs away from a large one.
    for (size_t i = 0; i < size_; ++i) {
      if (!(std::abs(residual[i]) < ceiling_ * row_size_[i])) residual[i] = ceiling_ * row_size_[i];
    }
    return kSuccess;
  }

  double scaled_entry(size_t row, size_t column) const {
    return jacobian_[(row * size_) + column] * nominal_[column] / row_size_[row];
  }

  void solve_linear(std::span<double> right) {
    for (size_t row = 0; row < size_; ++row) {
      scaled_right_[row] = right[row] /= row_size_[row];
      for (size_t column = 0; column < size_; ++column) factors_[(row * size_) + column] = scaled_entry(row, column);
    }
    lu_factor(size_, factors_.data());
    lu_solve(size_, factors_.data(), right.data());
    if (regularise_ || !all_finite(right)) solve_regularised(right);
    for (size_t i = 0; i < size_; ++i) right[i] *= nominal_[i];
  }

  // The step of Levenberg and Marquardt, which a singular Jacobian has too.
  void solve_regularised(std::span<double> step) {
    std::ranges::fill(factors_, 0);
    std::ranges::fill(step, 0);
    for (size_t row = 0; row < size_; ++row) {
      for (size_t i = 0; i < size_; ++i) {
        const double entry = scaled_entry(row, i);
        if (entry == 0) continue;
        step[i] += entry * scaled_right_[row];
        for (size_t j = 0; j < size_; ++j) factors_[(i * size_) + j] += entry * scaled_entry(row, j);
      }
    }
    for (size_t i = 0; i < size_; ++i) {
      double& diagonal = factors_[(i * size_) + i];
      diagonal = diagonal == 0 ? 1 : diagonal * (1 + 1e-8);
    }
    lu_factor(size_, factors_.data());
    lu_solve(size_, factors_.data(), step.data());
  }

  const NonlinearSystem& system_;
  size_t size_;
  std::vector<double> nominal_;
  std::vector<double> x_;
  std::vector<double> residual_;
  std::vector<double> jacobian_;
  std::vector<double> row_size_;
  std::vector<double> first_row_size_;
  std::vector<double> best_;
  double best_squares_ = kInfinity;

  std::vector<double> factors_;
  std::vector<double> scaled_right_;
  bool regularise_ = false;
  double ceiling_ = 0;
  int evaluations_ = 0;
  std::exception_ptr failure_;  // must not unwind through KINSOL
  Context context_;
  Vector trial_;
  Vector x_scale_;
  Vector residual_scale_;
  std::unique_ptr<LinearSolver> linear_;
  Owner<void*, KINFree> memory_;
};

}  // namespace

bool solve_with_kinsol(const NonlinearSystem& system, std::span<double> x) {
  Search search(system);
  bool found = x.empty() || search.run(x);
  // A guess on a point of symmetry, or outside the domain, gives no direction. Try others, ever further from it,
  // each on both sides and the positive one first.
  std::minstd_rand random;
  std::vector<double> direction(x.size());
  std::vector<double> guess(x.size());
  for (const double distance : {1e-3, 0.1, 1.0, 3.0, 100.0}) {
    if (found) break;
    for (double& part : direction) {
      const double fraction = static_cast<double>(random()) / std::minstd_rand::max();
      part = distance < 0.1 || x.size() == 1 ? 0.5 + (fraction / 2) : (2 * fraction) - 1;
    }
    for (const double side : {distance, -distance}) {
      for (size_t i = 0; i < x.size(); ++i) guess[i] = x[i] + (side * direction[i] * search.nominal(i));
      found = found || search.run(guess);
    }
  }
  std::ranges::copy(search.best(), x.begin());
  return found;
}

}  // namespace assur
