// A model with its time frozen and its velocities at zero, as the searches for a steady state see it: a point that
// can be moved on trial, with the rates and their Jacobian there.
#pragma once

#include <span>
#include <vector>

#include "runtime/event_iteration.h"
#include "runtime/jacobian.h"
#include "runtime/monitor.h"

namespace assur {

class Balance {
 public:
  Balance(const CompiledPhase& phase, Statistics& statistics);
  ~Balance() = default;
  Balance(const Balance&) = delete;
  Balance& operator=(const Balance&) = delete;

  size_t size() const { return rates_.size(); }
  CompiledPhase phase() const { return {model_, point_}; }
  const Point& point() const { return point_; }
  // Whether the rates exist at the start. Nothing else is of use if not.
  bool finite() const { return finite_; }
  bool healthy() const { return monitor_.healthy(); }
  std::span<const double> rates() const { return rates_; }
  const SparseMatrix& jacobian() const { return jacobian_.matrix(); }
  double spectral_radius() { return jacobian_.spectral_radius(); }

  // The size of a state, or 0 for a velocity, which does not move.
  double scale(size_t state) const;
  // The largest part of a move, relative to the scales.
  double length(std::span<const double> move) const;
  void drop_velocities(std::span<double> move) const;
  // How much a rate would change if every state changed by its own size.
  double terms(size_t state) const { return terms_[state]; }
  // What rounding may leave of a rate that has no terms of its own.
  double noise(size_t state) const { return noise_ * dynamics_.nominal(state); }
  // A rate over what counts as zero for it, and the largest such ratio.
  double excess(size_t state) const;
  double excess() const;

  // Moves the point and lets the relations follow. Returns the new rates, or none if they do not exist. The move must
  // then be kept or undone.
  std::span<const double> try_move(std::span<const double> move);
  bool keep_move();
  void undo_move() { point_ = before_; }

 private:
  bool is_velocity(size_t state) const;
  bool evaluate();

  std::shared_ptr<const CompiledModel> model_;
  Point point_;
  Point before_;
  Kernels kernels_;
  Observer silence_;
  Checks checks_;
  Dynamics dynamics_;
  Monitor monitor_;
  EventIteration events_;
  Jacobian jacobian_;
  std::vector<double> rates_;
  std::vector<double> trial_rates_;
  std::vector<double> terms_;
  double noise_ = 0;  // of any rate, in nominals per second
  bool finite_ = false;
};

}  // namespace assur
