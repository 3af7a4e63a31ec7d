// Starts at rest, on models whose points of balance are known.
#include <numbers>

#include "tests/runtime/hand_model.h"

namespace assur::testing {
namespace {

constexpr double kPi = std::numbers::pi;

// The states are the positions, and then as many velocities.
template <size_t N, class Accelerations>
HandModel mechanism(const std::array<double, N>& start, Accelerations /*accelerations*/) {
  HandModel model = ode<N>(start, [](Call c) {
    c.out = std::copy_n(c.x + (N / 2), N / 2, c.out);
    Accelerations{}(c);
  });
  for (size_t i = 0; i < N; ++i) model.model.layout.is_velocity.push_back(i >= N / 2);
  return model;
}

std::vector<double> rest_of(const HandModel& model) {
  const Result result = model.run({.stop_time = 0, .steady = true});
  REQUIRE(!result.failure);
  return result.rows.front().values;
}

Approx near(double value) { return Approx(value).epsilon(1e-9).margin(1e-9); }

TEST_CASE("two masses without damping start at rest and stay there") {
  const HandModel model = mechanism<4>({0, 0, 3, -1}, [](Call c) {
    c.out[0] = 1 + c.x[1] - c.x[0];
    c.out[1] = c.x[0] - (2 * c.x[1]);
  });
  const Result result = model.run({.stop_time = 10, .interval = 10, .solver = EACH_SOLVER, .steady = true});
  REQUIRE(result.rows.size() == 2);
  for (const Row& row : result.rows) {
    CHECK(row.values[0] == near(2));
    CHECK(row.values[1] == near(1));
    CHECK(row.values[2] == near(0));
  }
}

TEST_CASE("a pendulum hangs on the nearest turn, even from its top") {
  const auto rest = [](double angle) {
    return rest_of(mechanism<2>({angle, 0}, [](Call c) { c.out[0] = -9.81 * std::sin(c.x[0]); }))[0];
  };
  for (const double angle : {0.0, 1.0, kPi / 2, -3.14, 3.15, 40.0}) {
    CHECK(rest(angle) == near(angle - std::remainder(angle, 2 * kPi)));
  }
  CHECK(std::abs(rest(kPi) - kPi) == near(kPi));
}

TEST_CASE("a slow instability is left beside fast and slower stable motions") {
  const auto rest = rest_of(mechanism<6>({}, [](Call c) {
    c.out[0] = c.x[0] - std::pow(c.x[0], 3);
    c.out[1] = 1e8 * (1 - c.x[1]);
    c.out[2] = 1e-4 * (1 - c.x[2]);
  }));
  CHECK(std::abs(rest[0]) == near(1));
  CHECK(rest[2] == near(1));
}

TEST_CASE("an unstable point is kept if there is no other") {
  CHECK(rest_of(ode<1>({0}, [](Call c) { c.out[0] = c.x[0] - 3; }))[0] == near(3));
  // The Brusselator, inside its limit cycle.
  const auto rest = rest_of(ode<2>({2, 2}, [](Call c) {
    c.out[1] = (3 * c.x[0]) - (c.x[0] * c.x[0] * c.x[1]);
    c.out[0] = 1 - c.x[0] - c.out[1];
  }));
  CHECK(rest[0] == near(1));
  CHECK(rest[1] == near(3));
}

TEST_CASE("a free pair of masses keeps its centre") {
  const auto rest = rest_of(mechanism<4>({0, 5, 20, 20}, [](Call c) {
    c.out[0] = 1e4 * (c.x[1] - c.x[0] - 1);
    c.out[1] = -c.out[0] / 3;
  }));
  CHECK(rest[0] == near(3));
  CHECK(rest[1] == near(4));
  CHECK(rest[2] == 0);
}

TEST_CASE("time scales do not matter") {
  CHECK(rest_of(ode<1>({0}, [](Call c) { c.out[0] = 1e-11 * (7 - c.x[0]); }))[0] == near(7));
  CHECK(rest_of(ode<1>({0}, [](Call c) { c.out[0] = 1e11 * (7e5 - c.x[0]); }))[0] == near(7e5));
}

TEST_CASE("a falling mass finds its contact") {
  HandModel model = mechanism<2>({2, 0}, [](Call c) { c.out[0] = -9.81 - (c.memory[0] * 1e6 * c.x[0]); });
  model.set_memory({0});
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(c.x[0] < 0), c.x[0], c.x[1], kNoTimeEvent}, c.out); });
  CHECK(rest_of(model)[0] == Approx(-9.81e-6).epsilon(1e-6));
}

TEST_CASE("a spin that is not marked as a velocity is stopped") {
  const auto rest = rest_of(ode<2>({1, 5}, [](Call c) { std::ranges::copy(std::array{c.x[1] / 2, 0.0}, c.out); }));
  CHECK(rest[0] == near(1));
  CHECK(rest[1] == near(0));
}

TEST_CASE("without a steady state, the states out of balance are named") {
  const HandModel model = mechanism<6>({}, [](Call c) {
    c.out[0] = 1 - c.x[0];
    c.out[1] = -9.81 + (1e10 * (c.x[2] - c.x[1]));
    c.out[2] = -9.81 + (1e10 * (c.x[1] - c.x[2]));
  });
  const Result result = model.run({.steady = true});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == RunFailure::Kind::NoSteadyState);
  REQUIRE(result.failure->imbalances.size() == 2);
  CHECK(result.failure->imbalances[0].state + result.failure->imbalances[1].state == 4 + 5);
  CHECK(result.failure->imbalances[0].rate == Approx(-9.81).epsilon(1e-3));
  CHECK(result.rows.empty());
}

}  // namespace
}  // namespace assur::testing
