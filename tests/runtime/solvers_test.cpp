// Each solver against closed forms, and what the default one does about stiffness.
#include <numbers>

#include "core/diagnostic.h"
#include "tests/runtime/hand_model.h"

namespace assur::testing {
namespace {

using Kind = RunFailure::Kind;

double worst_error(const Result& result, size_t column, const std::function<double(double)>& exact) {
  REQUIRE(!result.failure);
  double worst = 0;
  for (const Row& row : result.rows) worst = std::max(worst, std::abs(row.values[column] - exact(row.time)));
  return worst;
}

HandModel oscillator() {
  return ode<2>({1, 0}, [](Call c) {
    c.out[0] = c.x[1];
    c.out[1] = -c.x[0];
  });
}

double cosine(double t) { return std::cos(t); }

TEST_CASE("two masses under a step follow their modes") {
  const HandModel model = ode<4>({}, [](Call c) {
    c.out[0] = c.x[2];
    c.out[1] = c.x[3];
    c.out[2] = 1 + c.x[1] - c.x[0];
    c.out[3] = c.x[0] - (2 * c.x[1]);
  });
  const Result result = model.run({.stop_time = 20, .interval = 0.1, .tolerance = 1e-10, .solver = EACH_SOLVER});
  CHECK(result.rows.size() == 201);
  CHECK(worst_error(result, 0, [](double t) {
          constexpr double kPhi = std::numbers::phi;
          const double slow = 1 + (2 / std::sqrt(5.0));
          return 2 - (slow * std::cos(t / kPhi)) - ((2 - slow) * std::cos(t * kPhi));
        }) < 1e-6);
}

TEST_CASE("rows between long steps are as good as the steps") {
  const HandModel model = ode<1>({0}, [](Call c) { c.out[0] = 4 * std::pow(c.t, 3); });
  const Result result = model.run({.interval = 1e-3, .tolerance = 1e-3, .solver = GENERATE(Solver::Auto, Solver::Erk)});
  CHECK(worst_error(result, 0, [](double t) { return std::pow(t, 4); }) < 1e-13);
}

TEST_CASE("the absolute tolerance follows the nominal") {
  HandModel model = ode<2>({1e-9, 0}, [](Call c) {
    c.out[0] = c.x[1];
    c.out[1] = -c.x[0];
  });
  model.model.layout.nominal = {1e-9, 1e-9};
  const Result result = model.run({.stop_time = 100, .interval = 1, .tolerance = 1e-8, .solver = EACH_SOLVER});
  CHECK(worst_error(result, 0, [](double t) { return 1e-9 * std::cos(t); }) < 1e-13);
}

TEST_CASE("a state far below its nominal keeps its relative accuracy") {
  const HandModel model = ode<1>({0}, [](Call c) { c.out[0] = 1e-4 * 200 * std::cos(200 * c.t); });
  const Result result = model.run({.solver = EACH_SOLVER});
  for (const Row& row : result.rows) CHECK(std::abs((1e4 * row.values[0]) - std::sin(200 * row.time)) < 2e-3);
}

TEST_CASE("the default solver needs no Jacobian while the model is not stiff") {
  const HandModel model = oscillator();
  const Result result = model.run({.stop_time = 1000, .interval = 1, .tolerance = GENERATE(1e-4, 1e-8)});
  CHECK(*model.tangent_requests == 0);
  CHECK(result.outcome.statistics.solver_changes == 0);
}

TEST_CASE("Robertson's kinetics") {
  HandModel model = ode<3>({1, 0, 0}, [](Call c) {
    c.out[0] = (-0.04 * c.x[0]) + (1e4 * c.x[1] * c.x[2]);
    c.out[2] = 3e7 * c.x[1] * c.x[1];
    c.out[1] = -c.out[0] - c.out[2];
  });
  model.model.layout.nominal[1] = GENERATE(1e-5, 1.0);
  const Solver solver = GENERATE(Solver::Auto, Solver::Bdf, Solver::Ida);
  const Result result = model.run({.stop_time = 4e5, .interval = 4e3, .tolerance = 1e-8, .solver = solver});
  REQUIRE(!result.failure);
  // From tests/cases/equations/robertson.csv.
  CHECK(result.rows[1].values[0] == Approx(0.183202257777).epsilon(1e-5));
  CHECK(result.rows[3].values[1] == Approx(4.20294078822e-07).epsilon(1e-4));
  CHECK(result.outcome.statistics.steps < 2000);
}

TEST_CASE("the default solver leaves BDF when the stiffness ends") {
  const HandModel model = ode<1>({1}, [](Call c) {
    const double rate = 1e6 * std::exp(-c.t);
    c.out[0] = (-rate * (c.x[0] - std::cos(c.t))) - std::sin(c.t);
  });
  const Result result = model.run({.stop_time = 100, .interval = 0.1, .tolerance = 1e-8});
  CHECK(worst_error(result, 0, cosine) < 1e-6);
  CHECK(result.outcome.statistics.solver_changes == 2);
  CHECK(result.outcome.statistics.steps < 2000);
}

TEST_CASE("a long stiff run goes over from differences to the exact Jacobian") {
  const HandModel model = ode<32>({}, [](Call c) {
    for (int i = 0; i < 32; ++i) c.out[i] = (-1e6 * (c.x[i] - std::sin(c.t))) + std::cos(c.t);
  });
  model.run({.stop_time = 10, .interval = 10});
  CHECK(*model.tangent_requests == 0);
  const Result result = model.run({.stop_time = 3000, .interval = 10, .tolerance = 1e-8});
  CHECK(*model.tangent_requests == 1);
  CHECK(worst_error(result, 7, [](double t) { return std::sin(t); }) < 1e-6);
}

TEST_CASE("a transient too fast for the clock") {
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = 1e15 * (1 - c.x[0]); });
  model.start.time = 1000;
  const Result result = model.run({.stop_time = 1001, .interval = 0.5});
  REQUIRE(!result.failure);
  CHECK(result.rows[1].values[0] == Approx(1).margin(1e-6));
}

TEST_CASE("a rod of many cells is solved sparsely, with three colours") {
  constexpr uint32_t kCells = 2000;
  static constexpr auto kDiffuse = [](const double* u, double* out) {
    for (uint32_t i = 0; i < kCells; ++i) {
      out[i] = (kCells + 1) * (kCells + 1) * ((i > 0 ? u[i - 1] : 0) - (2 * u[i]) + (i + 1 < kCells ? u[i + 1] : 0));
    }
  };
  constexpr double kAngle = std::numbers::pi / (kCells + 1);
  std::array<double, kCells> start{};
  Sparsity sparsity{.column_starts = {0}, .colours = 3};
  for (uint32_t i = 0; i < kCells; ++i) {
    start[i] = std::sin(kAngle * (i + 1));
    for (uint32_t row = std::max(i, 1U) - 1; row < std::min(i + 2, kCells); ++row) sparsity.rows.push_back(row);
    sparsity.column_starts.push_back(static_cast<uint32_t>(sparsity.rows.size()));
    sparsity.colour_of_column.push_back(i % 3);
  }
  HandModel model = ode<kCells>(start, [](Call c) { kDiffuse(c.x, c.out); });
  model.set_tangent(kernel([](Call c) { kDiffuse(c.seeds, c.out); }), sparsity);
  const Solver solver = GENERATE(Solver::Auto, Solver::Bdf, Solver::Ida);
  const Result result = model.run({.stop_time = 0.5, .interval = 0.05, .tolerance = 1e-7, .solver = solver});
  const double rate = std::pow(2 * (kCells + 1) * std::sin(kAngle / 2), 2);
  CHECK(worst_error(result, 700, [&](double t) { return start[700] * std::exp(-rate * t); }) < 1e-5);
  CHECK(result.outcome.statistics.rhs_evaluations < 1000);
}

TEST_CASE("an infinite slope does not stop an implicit solver") {
  HandModel model = ode<2>({0, 0}, [](Call c) {
    c.out[0] = 0;
    c.out[1] = 1 + std::sqrt(c.x[0]);
  });
  const Result result = model.run({.solver = GENERATE(Solver::Bdf, Solver::Ida)});
  CHECK(worst_error(result, 1, [](double t) { return t; }) < 1e-9);
}

TEST_CASE("a step that overshoots the domain is tried again") {
  const HandModel model = ode<1>({1}, [](Call c) { c.out[0] = -30 * std::pow(std::sqrt(c.x[0]), 2) / (1 + c.t); });
  const Result result = model.run({.stop_time = 100, .interval = 1, .solver = GENERATE(Solver::Auto, Solver::Erk)});
  CHECK(worst_error(result, 0, [](double t) { return std::pow(1 + t, -30); }) < 1e-5);
}

TEST_CASE("leaving the domain is reported at the right time, after the rows before it") {
  const HandModel model = ode<1>({0}, [](Call c) { c.out[0] = std::sqrt(1.5 - c.t); });
  const Solver solver = EACH_SOLVER;
  CAPTURE(solver_name(solver));
  const Result result = model.run({.stop_time = 3, .interval = 0.2, .solver = solver});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == Kind::NotFinite);
  CHECK(result.failure->point.time > 1.5);
  CHECK(result.failure->point.time < 1.5 + 1e-10);
  CHECK(result.rows.size() == 8);
}

TEST_CASE("an output that leaves its domain is reported at the right time") {
  HandModel model = without_states();
  model.model.layout.outputs = 1;
  model.model.output = kernel([](Call c) { c.out[0] = std::sqrt(0.55 - c.t); });
  const Result result = model.run({.stop_time = 10, .interval = 0.1});
  REQUIRE(result.failure);
  CHECK(result.failure->point.time > 0.55);
  CHECK(result.failure->point.time < 0.55 + 1e-12);
  CHECK(result.rows.size() == 6);
}

TEST_CASE("a solution that escapes to infinity ends the run") {
  const HandModel model = ode<1>({1}, [](Call c) { c.out[0] = c.x[0] * c.x[0]; });
  const Result result = model.run({.stop_time = 2, .interval = 0.3, .tolerance = 1e-8, .solver = EACH_SOLVER});
  REQUIRE(result.failure);
  CHECK(result.failure->point.time == Approx(1).margin(1e-4));
}

TEST_CASE("the grid is exact and ends at the stop time") {
  HandModel model = oscillator();
  model.start.time = -0.2;
  std::vector<double> times;
  for (const Row& row : model.run({.stop_time = 0.45, .interval = 0.1}).rows) times.push_back(row.time);
  CHECK(times == std::vector{-0.2, -0.1, 0.0, 0.1, 0.2, 0.3, 0.4, 0.45});
  model.start.time = 0;
  CHECK(model.run({.interval = 1.0 / 49}).rows.size() == 50);
  CHECK(model.run({.interval = 7}).rows.size() == 2);
  CHECK(model.run({.stop_time = 0}).rows.size() == 1);
}

TEST_CASE("impossible settings are refused") {
  CHECK_THROWS_AS(oscillator().run({.stop_time = -1}), Error);
  CHECK_THROWS_AS(oscillator().run({.interval = 0}), Error);
  CHECK_THROWS_AS(oscillator().run({.tolerance = NAN}), Error);
}

TEST_CASE("a long run asks once for faster code") {
  const HandModel model = ode<1>({0}, [](Call c) { c.out[0] = std::cos(c.t); });
  int requests = 0;
  const Simulation simulation{.first_phase = model.phase(), .long_run = [&] { ++requests; }};
  simulate(simulation, {}, {});
  CHECK(requests == 0);
  const Outcome outcome = simulate(simulation, {.stop_time = 1e5, .interval = 1e4}, {});
  REQUIRE(outcome.statistics.rhs_evaluations > kEvaluationsOfLongRun);
  CHECK(requests == 1);
}

TEST_CASE("a run can be cancelled") {
  const Observer observer{.progress = [](double) { return false; }};
  const Outcome outcome = simulate({oscillator().phase()}, {.stop_time = 1e9, .interval = 1}, observer);
  CHECK(outcome.ending == Outcome::Ending::Cancelled);
  CHECK(outcome.end.time < 1e9);
}

// The angle of (cos 40t, sin 40t), on the turn nearest to the guess.
double follow_angle(Call c) {
  c.work[0] += 1;
  return c.memory[0] += std::remainder((40 * c.t) - c.memory[0], 2 * std::numbers::pi);
}

TEST_CASE("guesses stay on their branch however coarse the grid") {
  HandModel model = GENERATE(without_states(), ode<1>({0}, [](Call c) { c.out[0] = follow_angle(c); }));
  model.set_memory({}, {}, {0});
  model.model.layout.has_pace = true;
  model.model.layout.outputs = 1;
  model.model.monitor = kernel([](Call c) {
    follow_angle(c);
    c.out[0] = 1;
    c.out[1] = 40;
  });
  model.model.output = kernel([](Call c) { c.out[0] = follow_angle(c); });
  const Result result = model.run({.stop_time = 10, .interval = 5, .tolerance = 1e-8, .solver = EACH_SOLVER});
  CHECK(worst_error(result, 0, [](double t) { return 40 * t; }) < 1e-9);
  CHECK(result.outcome.statistics.loop_iterations >= 400);
  for (const double state : result.outcome.end.states) CHECK(state == Approx(2000).epsilon(1e-7));
}

// A point that goes round the unit circle. The state is one of its coordinates. A new phase turns the axes by a right
// angle, which the memory adds up.
double other_coordinate(Call c) { return -std::sqrt(1 - (c.x[0] * c.x[0])); }

TEST_CASE("states change where health runs out") {
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = -other_coordinate(c); });
  model.start.memory = {0};
  model.model.layout.watches_health = true;
  model.model.monitor = kernel([](Call c) { c.out[0] = 0.75 - c.x[0]; });
  model.model.output = kernel([](Call c) { c.out[0] = c.memory[0] + std::asin(c.x[0]); });
  model.next_phase = [&](const Point& point) {
    CompiledPhase phase = model.phase();
    phase.start = {point.time, {-std::sqrt(1 - std::pow(point.states[0], 2))}, point.memory};
    phase.start.memory[0] += std::numbers::pi / 2;
    phase.start.memory.push_back(0);
    return phase;
  };
  const Result result = model.run({.stop_time = 10, .interval = 0.5, .tolerance = 1e-9, .solver = EACH_SOLVER});
  CHECK(worst_error(result, 0, [](double t) { return t; }) < 1e-6);
  CHECK(result.rows.size() == 21);
  CHECK(result.outcome.statistics.state_changes == 6);
}

}  // namespace
}  // namespace assur::testing
