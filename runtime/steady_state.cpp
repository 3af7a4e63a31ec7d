// Pseudo-transient continuation (Kelley and Keyes 1998): linearly implicit Euler steps that grow until they are
// Newton's, with the velocities put back to zero after each. The model sinks as if in honey, so it finds a stable
// point, keeps what it conserves, and stays put in directions that nothing pushes it in. Where that fails, damped
// least squares (Levenberg and Marquardt) looks for any point of rest. Both need only sparse factors.
#include "runtime/steady_state.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "runtime/balance.h"
#include "runtime/failure.h"
#include "runtime/iteration_matrix.h"

namespace assur {
namespace {

enum class Result : uint8_t { Balanced, Failed, Unhealthy };

// One implicit Euler step multiplies a mode with the real eigenvalue L by 1 / (1 - step * L). A step that grows
// slowly enough cannot pass an unstable mode without making that factor large, and the power method then shows it.
constexpr double kStepGrowth = 1.5;
constexpr double kUnstableFactor = 2;

class Relaxation {
 public:
  explicit Relaxation(Balance& balance)
      : balance_(balance),
        matrix_(make_iteration_matrix(balance.jacobian())),
        move_(balance.size()),
        mode_(move_),
        scratch_(move_) {}

  Result run(int& steps_left) {
    for (step_ = shortest_step(); steps_left > 0; --steps_left) {
      const double factor = factor_and_amplify();
      // Beyond 1 / L, a step heads for the unstable point instead of away from it.
      if (factor > 2 * kUnstableFactor || factor < -1.2) {
        step_ /= kStepGrowth;
        continue;
      }
      std::ranges::transform(balance_.rates(), move_.begin(), [&](double rate) { return step_ * rate; });
      solve(move_);
      const bool unstable = factor > kUnstableFactor;
      if (unstable) {
        nudge();
      } else if (at_rest()) {
        if (!find_instability()) return Result::Balanced;
        continue;
      }
      const std::optional<double> bend = try_step();
      if (!bend) {
        balance_.undo_move();
        step_ /= 2;
        continue;
      }
      if (!balance_.keep_move()) break;
      if (!balance_.healthy()) return Result::Unhealthy;
      if (!unstable && *bend < 0.1) step_ *= kStepGrowth;
    }
    return Result::Failed;
  }

 private:
  // The spectral radius is zero for a body in free fall.
  double shortest_step() { return 0.1 / std::max(balance_.spectral_radius(), 10.0); }

  void solve(std::vector<double>& vector) {
    matrix_->solve(vector.data());
    balance_.drop_velocities(vector);
  }

  // Returns the factor by which a step multiplies mode_, or 0 if no real mode stands out.
  double factor_and_amplify() {
    if (!matrix_->factor(step_)) return kNever;
    for (size_t i = 0; i < mode_.size(); ++i) mode_[i] += 0.1 * balance_.scale(i) * patternless(i);
    double factor = 0;
    for (int product = 0; product < 16; ++product) {
      scratch_ = mode_;
      solve(mode_);
      factor = balance_.length(mode_);
      if (!std::isnormal(factor)) {
        std::ranges::fill(mode_, 0);
        return factor;
      }
      for (double& part : mode_) part /= factor;
    }
    const double alignment = dot(mode_, scratch_) / std::sqrt(dot(mode_, mode_) * dot(scratch_, scratch_));
    return std::abs(alignment) > 0.99 ? std::copysign(factor, alignment) : 0;
  }

  double dot(const std::vector<double>& a, const std::vector<double>& b) const {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      if (const double scale = balance_.scale(i); scale > 0) sum += (a[i] / scale) * (b[i] / scale);
    }
    return sum;
  }

  // Leaves an unstable point on the side that the model leans to.
  void nudge() {
    constexpr double kNudge = 1e-3;
    if (balance_.length(move_) >= kNudge) return;
    const double size = std::copysign(kNudge, dot(move_, mode_));
    for (size_t i = 0; i < move_.size(); ++i) move_[i] += size * mode_[i];
  }

  // Beside stiff springs even a free fall looks balanced, but it does not look still over a long step.
  bool at_rest() const { return balance_.length(move_) <= 1e-9 && balance_.excess() <= (step_ >= 1 ? 1 : 1e-3); }

  // Leaves step_ at one that shows an unstable mode. Rounding could feign one that is a million times slower than the
  // fastest.
  bool find_instability() {
    step_ = shortest_step();
    for (const double longest = 1e7 * step_; step_ < longest; step_ *= kStepGrowth) {
      if (std::abs(factor_and_amplify()) > kUnstableFactor) return true;
    }
    return false;
  }

  // Returns how far the model bends away from its linearisation, relative to the move, unless that is too far.
  std::optional<double> try_step() {
    const double length = balance_.length(move_);
    const std::span<const double> rates = balance_.try_move(move_);
    if (rates.empty()) return std::nullopt;
    balance_.jacobian().multiply(move_, scratch_);
    for (size_t i = 0; i < rates.size(); ++i) scratch_[i] = step_ * (rates[i] - balance_.rates()[i] - scratch_[i]);
    solve(scratch_);
    const double error = balance_.length(scratch_);
    // No step across a jump is straight, however short.
    if (error <= 1e-7) return 0;
    return error <= 0.3 * length ? std::optional(error / length) : std::nullopt;
  }

  Balance& balance_;
  std::unique_ptr<IterationMatrix> matrix_;
  std::vector<double> move_;
  std::vector<double> mode_;
  std::vector<double> scratch_;
  double step_ = 0;
};

// With A the scaled Jacobian and M = [0, -A; A', 0], the solution of (I - g M) [r; p] = [b; 0] has
// g p = (A'A + I / g^2)^-1 A'b. That is the damped step, without forming A'A.
class LeastSquares {
 public:
  explicit LeastSquares(Balance& balance)
      : balance_(balance), size_(balance.size()), row_weight_(size_), solution_(2 * size_), move_(size_) {
    weigh_rows();
    assemble();
    factors_ = make_iteration_matrix(matrix_);
  }

  Result run(int& steps_left) {
    constexpr double kWidestReach = 1e10;
    for (double reach = 1; steps_left > 0 && reach > 1e-6 && balance_.excess() > 1e-3; --steps_left) {
      if (!try_step(reach)) {
        reach /= 4;
        continue;
      }
      if (!balance_.keep_move()) return Result::Failed;
      if (!balance_.healthy()) return Result::Unhealthy;
      weigh_rows();
      assemble();
      reach = std::min(2 * reach, kWidestReach);
    }
    return balance_.excess() <= 1 ? Result::Balanced : Result::Failed;
  }

 private:
  // A rate that is rounding, with no terms of its own, must not outweigh the others.
  void weigh_rows() {
    for (size_t i = 0; i < size_; ++i) {
      const double size = balance_.terms(i) + std::abs(balance_.rates()[i]) + (1e6 * balance_.noise(i));
      row_weight_[i] = std::isnormal(size) ? 1 / size : 0;
    }
  }

  void assemble() {
    std::vector<std::vector<std::pair<size_t, double>>> columns(2 * size_);
    const SparseMatrix& jacobian = balance_.jacobian();
    for (size_t column = 0; column < size_; ++column) {
      for (size_t entry = jacobian.begin(column); entry < jacobian.end(column); ++entry) {
        const size_t row = jacobian.row(entry);
        const double value = row_weight_[row] * jacobian.values[entry] * balance_.scale(column);
        columns[row].emplace_back(size_ + column, value);
        columns[size_ + column].emplace_back(row, -value);
      }
    }
    matrix_ = {.column_starts = {0}};
    for (size_t column = 0; column < columns.size(); ++column) {
      columns[column].emplace_back(column, 0);
      for (const auto& [row, value] : columns[column]) {
        matrix_.rows.push_back(static_cast<int>(row));
        matrix_.values.push_back(value);
      }
      matrix_.column_starts.push_back(static_cast<int>(matrix_.rows.size()));
    }
  }

  double squares(std::span<const double> rates) const {
    double sum = 0;
    for (size_t i = 0; i < size_; ++i) sum += std::pow(row_weight_[i] * rates[i], 2);
    return sum;
  }

  bool try_step(double reach) {
    if (!factors_->factor(reach)) return false;
    std::ranges::fill(solution_, 0);
    for (size_t i = 0; i < size_; ++i) solution_[i] = -row_weight_[i] * balance_.rates()[i];
    factors_->solve(solution_.data());
    for (size_t i = 0; i < size_; ++i) move_[i] = reach * solution_[size_ + i] * balance_.scale(i);
    const std::span<const double> rates = balance_.try_move(move_);
    if (!rates.empty() && squares(rates) < squares(balance_.rates())) return true;
    balance_.undo_move();
    return false;
  }

  Balance& balance_;
  size_t size_;
  std::vector<double> row_weight_;
  std::vector<double> solution_;
  std::vector<double> move_;
  SparseMatrix matrix_;
  std::unique_ptr<IterationMatrix> factors_;
};

class Search {
 public:
  explicit Search(const Simulation& simulation) : simulation_(simulation), anchor_(simulation.first_phase) {}

  CompiledPhase find() {
    if (run<Relaxation>()) return balance_->phase();
    if (!run<LeastSquares>()) fail();
    // Least squares has stopped what relaxation could not, such as a spin. A stable point may be in reach now.
    anchor_ = balance_->phase();
    if (run<Relaxation>() || run<LeastSquares>()) return balance_->phase();
    fail();
  }

 private:
  template <class Method>
  bool run() {
    for (int steps_left = 1000;; --steps_left) {
      balance_.emplace(anchor_, statistics_);
      if (!balance_->finite()) throw make_failure(RunFailure::Kind::NotFinite, balance_->point());
      const Result result = Method(*balance_).run(steps_left);
      if (result != Result::Unhealthy || !simulation_.next_phase) return result == Result::Balanced;
      anchor_ = simulation_.next_phase(balance_->point());
    }
  }

  [[noreturn]] void fail() const {
    constexpr size_t kMostNamed = 5;
    const std::vector<double>& nominal = anchor_.model->layout.nominal;
    const auto weight = [&](const RunFailure::Imbalance& it) { return std::abs(it.rate / nominal[it.state]); };
    std::vector<RunFailure::Imbalance> found;
    for (size_t i = 0; i < balance_->size(); ++i) {
      if (balance_->excess(i) > 1) found.push_back({i, balance_->rates()[i]});
    }
    std::ranges::stable_sort(found, std::greater(), weight);
    while (found.size() > kMostNamed || (found.size() > 1 && weight(found.back()) < 1e-3 * weight(found.front()))) {
      found.pop_back();
    }
    RunFailure failure = make_failure(RunFailure::Kind::NoSteadyState, balance_->point());
    failure.imbalances = std::move(found);
    throw RunFailure(std::move(failure));
  }

  const Simulation& simulation_;
  CompiledPhase anchor_;  // where a method starts; no way leads back across a change of states
  Statistics statistics_;
  std::optional<Balance> balance_;
};

}  // namespace

CompiledPhase find_steady_state(const Simulation& simulation) {
  return simulation.first_phase.start.states.empty() ? simulation.first_phase : Search(simulation).find();
}

}  // namespace assur
