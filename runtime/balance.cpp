// Trial moves of a model at rest, and what counts as balanced.
#include "runtime/balance.h"

#include <algorithm>
#include <cmath>

namespace assur {
namespace {

constexpr double kTolerance = 1e-6;  // only sets the increment where a slope is taken by differences

}  // namespace

// The search passes through points that the model never visits, so its checks wait for the run.
Balance::Balance(const CompiledPhase& phase, Statistics& statistics)
    : model_(phase.model),
      point_(phase.start),
      before_(point_),
      kernels_(model_),
      checks_(std::vector(model_->layout.checks, CheckAction::Warn), model_->layout.checks, silence_),
      dynamics_(kernels_, point_, {point_.time, point_.time}, kTolerance, statistics),
      monitor_(kernels_, checks_, point_, dynamics_.span()),
      events_(kernels_, checks_, point_),
      jacobian_(dynamics_, Jacobian::Method::Tangent),
      rates_(dynamics_.size()),
      trial_rates_(rates_),
      terms_(rates_) {
  drop_velocities(point_.states);
  finite_ = evaluate() && keep_move();
}

bool Balance::is_velocity(size_t state) const {
  const std::vector<bool>& marks = model_->layout.is_velocity;
  return !marks.empty() && marks[state];
}

double Balance::scale(size_t state) const {
  return is_velocity(state) ? 0 : dynamics_.nominal(state) + std::abs(point_.states[state]);
}

double Balance::length(std::span<const double> move) const {
  if (!all_finite(move)) return kNever;
  double largest = 0;
  for (size_t i = 0; i < size(); ++i) {
    if (!is_velocity(i)) largest = std::max(largest, std::abs(move[i]) / scale(i));
  }
  return largest;
}

void Balance::drop_velocities(std::span<double> move) const {
  for (size_t i = 0; i < size(); ++i) {
    if (is_velocity(i)) move[i] = 0;
  }
}

double Balance::excess(size_t state) const {
  if (rates_[state] == 0) return 0;
  return std::abs(rates_[state]) / ((1e-12 * terms_[state]) + noise(state));
}

double Balance::excess() const {
  double largest = 0;
  for (size_t i = 0; i < size(); ++i) largest = std::max(largest, excess(i));
  return largest;
}

std::span<const double> Balance::try_move(std::span<const double> move) {
  before_ = point_;
  for (size_t i = 0; i < size(); ++i) point_.states[i] += move[i];
  if (!all_finite(point_.states) || !evaluate()) return {};
  return trial_rates_;
}

bool Balance::evaluate() {
  monitor_.refresh();  // for the guesses
  try {
    if (events_.run(false).cycling_relation) return false;
  } catch (const RunFailure&) {
    return false;
  }
  drop_velocities(point_.states);
  dynamics_.take_memory();
  return dynamics_.derivative(point_.time, point_.states.data(), trial_rates_.data());
}

bool Balance::keep_move() {
  rates_.swap(trial_rates_);
  if (!jacobian_.evaluate(point_.time, point_.states.data())) return false;
  std::ranges::fill(terms_, 0);
  const SparseMatrix& matrix = jacobian();
  for (size_t column = 0; column < size(); ++column) {
    const double magnitude = dynamics_.nominal(column) + std::abs(point_.states[column]);
    for (size_t entry = matrix.begin(column); entry < matrix.end(column); ++entry) {
      terms_[matrix.row(entry)] += std::abs(matrix.values[entry]) * magnitude;
    }
  }
  // A rate can be the rounding left by forces that cancel wherever the states are, and then has no terms of its own.
  double fastest = 0;
  for (size_t i = 0; i < size(); ++i) fastest = std::max(fastest, terms_[i] / dynamics_.nominal(i));
  noise_ = std::min(1e-13 * fastest, 1e-10);
  return true;
}

}  // namespace assur
