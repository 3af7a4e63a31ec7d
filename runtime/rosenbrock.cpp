// The linearly implicit method ROS34PW2 of Rang and Angermann (2005): four stages with one matrix, L-stable, stiffly
// accurate, and of order 3 whatever stands in for the Jacobian.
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

double sum_of(const Weights& weights) { return std::accumulate(weights.begin(), weights.end(), 0.0); }

class Rosenbrock final : public Stepper {
 public:
  explicit Rosenbrock(Dynamics& dynamics)
      : dynamics_(dynamics),
        jacobian_(dynamics, Jacobian::Method::Tangent),
        matrix_(make_iteration_matrix(jacobian_.matrix(), Pivots::Kept)),
        begin_(dynamics.size()),
        end_(begin_),
        rates_(begin_),
        drift_(begin_) {
    stages_.fill(begin_);
  }

  void restart(double time, std::span<const double> states) override {
    time_ = time;
    std::ranges::copy(states, end_.begin());
  }

  bool step(double limit, double /*longest*/) override {
    begin_.swap(end_);
    begin_time_ = std::exchange(time_, limit);
    if (!linearise()) return false;
    size_t solved = 0;
    while (solved < kStages && solve_stage(solved)) ++solved;
    // A stage beyond a crossing can fail, as in `if h > 0 then sqrt(h) else 0`. The first stage alone is a step of
    // order 1, which leads to the event.
    move_by(solved == kStages ? kSolution : Weights{1}, solved == kStages ? kStages : 1);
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

  // Without the drift, a stiff state would lag behind a moving input.
  bool linearise() {
    constexpr double kNudge = 1e-3;
    if (!dynamics_.derivative(begin_time_, begin_.data(), rates_.data())) return false;
    if (!jacobian_.evaluate(begin_time_, begin_.data()) || !matrix_->factor(kGamma * length())) return false;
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
      const double time = begin_time_ + (sum_of(kPoints[stage]) * length());
      if (!dynamics_.derivative(time, end_.data(), rates_.data())) return false;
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
  Jacobian jacobian_;
  std::unique_ptr<IterationMatrix> matrix_;
  std::array<std::vector<double>, kStages> stages_;
  std::vector<double> begin_;  // the states at the two ends of the step
  std::vector<double> end_;
  std::vector<double> rates_;
  std::vector<double> drift_;  // what time alone adds to the rates over the step
  double begin_time_ = 0;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Stepper> make_rosenbrock(Dynamics& dynamics) { return std::make_unique<Rosenbrock>(dynamics); }

}  // namespace assur
