// The linearly implicit method ROS34PW2 of Rang and Angermann (2005): four stages with one matrix, L-stable, stiffly
// accurate, and of order 3 whatever stands in for the Jacobian. So a step renews only a few of its columns, by
// differences, unless the others have grown so stale as to endanger stability.
#include "runtime/rosenbrock.h"

#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/iteration_matrix.h"

namespace assur {
namespace {

constexpr size_t kStages = 4;
using Weights = std::array<double, kStages>;

// Stage i solves (I - gamma h J) k_i = h f(y + sum of kPoints[i][j] k_j) + h J (sum of kCouplings[i][j] k_j).
constexpr double kGamma = 0.435866521508459;
constexpr std::array<Weights, kStages> kPoints = {
    {{}, {0.87173304301691801}, {0.84457060015369423, -0.11299064236484185}, {0, 0, 1}}};
constexpr std::array<Weights, kStages> kCouplings = {{{},
                                                      {-0.87173304301691801},
                                                      {-0.90338057013044082, 0.054180672388095326},
                                                      {0.24212380706095346, -1.2232505839045147, 0.54526025533510214}}};
constexpr Weights kSolution = {0.24212380706095346, -1.2232505839045147, 1.5452602553351021, kGamma};

constexpr size_t kColoursPerStep = 2;
constexpr int kStalenessProducts = 2;  // each costs as much as a colour
constexpr double kMostStaleness = 0.3;

double sum_of(const Weights& weights) { return std::accumulate(weights.begin(), weights.end(), 0.0); }

class Rosenbrock final : public Stepper {
 public:
  Rosenbrock(Dynamics& dynamics, double step)
      : dynamics_(dynamics),
        usual_step_(step),
        jacobian_(dynamics, Jacobian::Method::ColouredDifferences),
        matrix_(make_iteration_matrix(jacobian_.matrix(), Pivots::Kept)),
        begin_(dynamics.size()),
        end_(begin_),
        first_rates_(begin_),
        rates_(begin_),
        drift_(begin_),
        mode_(begin_) {
    stages_.fill(begin_);
  }

  void restart(double time, std::span<const double> states) override {
    time_ = time;
    std::ranges::copy(states, end_.begin());
    // The first Jacobian and its pivots belong to the start of the run, not to a step.
    if (!has_jacobian_) has_jacobian_ = jacobian_.evaluate(time, end_.data()) && matrix_->factor(kGamma * usual_step_);
  }

  bool step(double limit, double /*longest*/) override {
    begin_.swap(end_);
    begin_time_ = std::exchange(time_, limit);
    if (!linearise()) return false;
    size_t solved = 0;
    while (solved < kStages && solve_stage(solved)) ++solved;
    if (solved < kStages) return take_euler_step();
    move_by(kSolution, kStages);
    return all_finite(end_);
  }

  double time() const override { return time_; }

  // A curve through the rates would overshoot in a stiff state.
  void interpolate(double time, std::span<double> states) override {
    const double left = (time_ - time) / length();
    for (size_t i = 0; i < states.size(); ++i) states[i] = end_[i] + (left * (begin_[i] - end_[i]));
  }

  size_t worst_state() override { return 0; }

 private:
  double length() const { return time_ - begin_time_; }

  double size_of(std::span<const double> change) const {
    double largest = 0;
    for (size_t i = 0; i < change.size(); ++i) largest = std::max(largest, std::abs(change[i]) / dynamics_.nominal(i));
    return all_finite(change) ? largest : kNever;
  }

  // Of order 1, but it needs the model only where the step begins. It serves if a stage has left the domain, as in
  // `if h > 0 then sqrt(h) else 0`, or has crossed the edge of a stiff stop, which would throw it back.
  bool take_euler_step() {
    if (!matrix_->factor(length())) return false;
    for (size_t i = 0; i < end_.size(); ++i) end_[i] = length() * (first_rates_[i] + drift_[i]);
    matrix_->solve(end_.data());
    for (size_t i = 0; i < end_.size(); ++i) end_[i] += begin_[i];
    return all_finite(end_);
  }

  // Whether the rates at a stage's point, which is in end_, would move each state much as the linearisation does.
  bool is_nearly_linear(double share_of_step) {
    constexpr double kNegligible = 1e-4;
    for (size_t i = 0; i < end_.size(); ++i) end_[i] -= begin_[i];
    jacobian_.matrix().multiply(end_, mode_);
    for (size_t i = 0; i < end_.size(); ++i) {
      mode_[i] = length() * (rates_[i] - first_rates_[i] - (share_of_step * drift_[i]) - mode_[i]);
    }
    matrix_->solve(mode_.data());
    bool linear = true;
    for (size_t i = 0; i < end_.size(); ++i) {
      const double size = dynamics_.nominal(i) + std::abs(begin_[i]);
      linear &= std::abs(mode_[i]) <= (std::abs(stages_[0][i]) / 2) + (kNegligible * size);
    }
    return linear;
  }

  bool renew_matrix() {
    const auto renew = [&](size_t colours) {
      return jacobian_.evaluate_colours(begin_time_, begin_.data(), colours, rates_) &&
             matrix_->factor(kGamma * length());
    };
    if (jacobian_.colours() <= kColoursPerStep + kStalenessProducts) return renew(jacobian_.colours());
    if (renew(kColoursPerStep) && staleness() <= kMostStaleness) return true;
    return renew(jacobian_.colours() - kColoursPerStep);
  }

  // The power method on (I - gamma h J)^-1 gamma h (true J - J), from the direction in which the states move. The
  // stages are stable if its eigenvalues are well below 1.
  double staleness() {
    constexpr double kMove = 1e-7;
    std::vector<double>& moved = stages_[0];
    std::vector<double>& stale = stages_[1];
    mode_ = rates_;
    for (int product = 0; product < kStalenessProducts; ++product) {
      const double size = size_of(mode_);
      if (!std::isnormal(size)) break;
      for (size_t i = 0; i < mode_.size(); ++i) {
        end_[i] = begin_[i] + (kMove * mode_[i] / size);
        mode_[i] = end_[i] - begin_[i];
      }
      if (!dynamics_.derivative(begin_time_, end_.data(), moved.data())) return kNever;
      jacobian_.matrix().multiply(mode_, stale);
      for (size_t i = 0; i < mode_.size(); ++i)
        mode_[i] = kGamma * length() * (moved[i] - rates_[i] - stale[i]) / kMove;
      matrix_->solve(mode_.data());
    }
    return size_of(mode_);
  }

  // Without the drift, a stiff state would lag behind a moving input.
  bool linearise() {
    constexpr double kNudge = 1e-3;
    if (!dynamics_.derivative(begin_time_, begin_.data(), rates_.data())) return false;
    first_rates_ = rates_;
    if (!renew_matrix()) return false;
    const bool drifts = dynamics_.derivative(begin_time_ + (kNudge * length()), begin_.data(), drift_.data());
    for (size_t i = 0; i < drift_.size(); ++i) drift_[i] = drifts ? (drift_[i] - rates_[i]) / kNudge : 0;
    return true;
  }

  double combine(const Weights& weights, size_t count, size_t state) const {
    double sum = 0;
    for (size_t stage = 0; stage < count; ++stage) sum += weights[stage] * stages_[stage][state];
    return sum;
  }

  void move_by(const Weights& weights, size_t count) {
    for (size_t i = 0; i < end_.size(); ++i) end_[i] = begin_[i] + combine(weights, count, i);
  }

  // Solving for k_i plus its couplings over gamma takes no product with J.
  bool solve_stage(size_t stage) {
    if (stage > 0) {
      move_by(kPoints[stage], stage);
      const double share = sum_of(kPoints[stage]);
      if (!dynamics_.derivative(begin_time_ + (share * length()), end_.data(), rates_.data())) return false;
      if (!is_nearly_linear(share)) return false;
    }
    std::vector<double>& k = stages_[stage];
    std::vector<double>& coupling = end_;
    const double drift_weight = kGamma + sum_of(kCouplings[stage]);
    for (size_t i = 0; i < k.size(); ++i) {
      coupling[i] = combine(kCouplings[stage], stage, i) / kGamma;
      k[i] = (length() * (rates_[i] + (drift_weight * drift_[i]))) + coupling[i];
    }
    matrix_->solve(k.data());
    for (size_t i = 0; i < k.size(); ++i) k[i] -= coupling[i];
    return true;
  }

  Dynamics& dynamics_;
  double usual_step_;
  Jacobian jacobian_;
  bool has_jacobian_ = false;
  std::unique_ptr<IterationMatrix> matrix_;
  std::array<std::vector<double>, kStages> stages_;
  std::vector<double> begin_;  // the states at the two ends of the step
  std::vector<double> end_;
  std::vector<double> first_rates_;
  std::vector<double> rates_;
  std::vector<double> drift_;  // what time alone adds to the rates over the step
  std::vector<double> mode_;   // scratch
  double begin_time_ = 0;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> make_rosenbrock(Dynamics& dynamics, double step) {
  return std::make_unique<Rosenbrock>(dynamics, step);
}

}  // namespace assur
