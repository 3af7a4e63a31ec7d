// Models whose kernels are written by hand, and runs of them.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "runtime/simulate.h"
#include "tests/catch.h"

namespace assur::testing {

constexpr double kNoTimeEvent = std::numeric_limits<double>::infinity();

struct Call {
  double t;
  const double* x;
  const double* seeds;
  double* memory;
  double* out;
  double* work;
};

// The argument is a lambda that takes a Call and captures nothing.
template <class Body>
CompiledKernel kernel(Body /*body*/) {
  return {[](double t, const double* x, const double* seeds, double* memory, double* out, double* work) {
    Body{}(Call{t, x, seeds, memory, out, work});
  }};
}

Sparsity full_sparsity(size_t size);

struct Row {
  double time;
  std::vector<double> values;
};

struct Result {
  std::vector<Row> rows;
  std::vector<double> warning_times;
  Outcome outcome;
  std::optional<RunFailure> failure;

  std::vector<Row> rows_at(double time, double margin = 0) const;
};

struct HandModel {
  CompiledModel model;
  Point start;
  std::vector<CheckAction> actions;
  std::function<CompiledPhase(const Point&)> next_phase;
  std::shared_ptr<int> tangent_requests = std::make_shared<int>();

  // Lays memory out as relations, discrete values, previous values, guesses and the terminal flag.
  void set_memory(const std::vector<double>& relations, const std::vector<double>& discrete = {},
                  const std::vector<double>& guesses = {});
  void set_tangent(CompiledKernel tangent, Sparsity sparsity);
  CompiledPhase phase() const { return {std::make_shared<CompiledModel>(model), start}; }
  Result run(const Settings& settings) const;
};

// A model without events that puts out its states. Its tangent is a central difference.
template <size_t N, class Derivative>
HandModel ode(const std::array<double, N>& start, Derivative derivative) {
  HandModel hand;
  hand.start.states.assign(start.begin(), start.end());
  hand.model.layout.nominal.assign(N, 1);
  hand.model.layout.outputs = N;
  hand.model.derivative = kernel(derivative);
  hand.model.output = kernel([](Call c) { std::copy_n(c.x, N, c.out); });
  hand.model.update = kernel([](Call c) { *std::copy_n(c.x, N, c.out) = kNoTimeEvent; });
  hand.model.residual = [] {
    return kernel([](Call c) {
      Derivative{}(c);
      for (size_t i = 0; i != N; ++i) c.out[i] = c.seeds[i] - c.out[i];
    });
  };
  const auto tangent = [](Call c) {
    constexpr double kDelta = 1e-7;
    std::fill_n(c.out, N, 0);
    for (const double side : {-kDelta, kDelta}) {
      std::array<double, N> x{};
      std::array<double, N> rates{};
      for (size_t i = 0; i != N; ++i) x[i] = c.x[i] + (side * c.seeds[i]);
      Derivative{}(Call{c.t, x.data(), nullptr, c.memory, rates.data(), c.work});
      for (size_t i = 0; i != N; ++i) c.out[i] += rates[i] / (2 * side);
    }
  };
  hand.set_tangent(kernel(tangent), full_sparsity(N));
  return hand;
}

inline HandModel without_states() {
  return ode<0>({}, [](Call) { FAIL("a model without states has no derivative"); });
}

inline double truth(bool value) { return value ? 1 : 0; }
// The margin of a held relation `value > 0`.
inline double margin(double held, double value) { return held != 0 ? value : -value; }

}  // namespace assur::testing

#define EACH_SOLVER GENERATE(Solver::Auto, Solver::Bdf, Solver::Adams, Solver::Erk, Solver::Ida)
