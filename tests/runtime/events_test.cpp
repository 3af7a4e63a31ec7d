// Events, checks and their failures, against closed forms.
#include "tests/runtime/hand_model.h"

namespace assur::testing {
namespace {

using Kind = RunFailure::Kind;

constexpr double kHysteresis = 2e-14;  // as generated margins have
constexpr double kGravity = 9.81;
constexpr double kRestitution = 0.8;
const double kFirstImpact = std::sqrt(2 / kGravity);
const double kLastImpact = kFirstImpact * (1 + kRestitution) / (1 - kRestitution);

// when h < 0 then reinit(v, -e*pre(v)). Memory: h < 0; the same as a discrete value; its previous value.
HandModel bouncing_ball() {
  HandModel model = ode<2>({1, 0}, [](Call c) {
    c.out[0] = c.x[1];
    c.out[1] = -kGravity;
  });
  model.set_memory({0}, {0});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], -c.x[0]); });
  model.model.update = kernel([](Call c) {
    c.out[0] = truth(c.x[0] < 0);
    c.out[1] = c.memory[0];
    c.out[2] = c.x[0];
    c.out[3] = c.memory[0] > c.memory[2] ? -kRestitution * c.x[1] : c.x[1];
    c.out[4] = kNoTimeEvent;
  });
  return model;
}

TEST_CASE("a ball bounces at the right times, with a row on each side") {
  const Solver solver = EACH_SOLVER;
  const Result result = bouncing_ball().run({.stop_time = 3, .interval = 1, .tolerance = 1e-10, .solver = solver});
  REQUIRE(!result.failure);
  double time = kFirstImpact;
  for (double speed = kGravity * kFirstImpact; time < 3; speed *= kRestitution, time += 2 * speed / kGravity) {
    const std::vector<Row> rows = result.rows_at(time, solver == Solver::Auto ? 1e-12 : 1e-7);
    REQUIRE(rows.size() >= 2);
    CHECK(rows[0].time == rows[1].time);
    CHECK(rows[0].values[1] == Approx(-speed).epsilon(1e-6));
    CHECK(rows[1].values[1] == Approx(kRestitution * speed).epsilon(1e-6));
  }
  CHECK(bouncing_ball().run({.stop_time = 3, .interval = 1, .solver = solver, .event_rows = false}).rows.size() == 4);
}

TEST_CASE("bounces that pile up end the run before the ball falls through the floor") {
  const Solver solver = EACH_SOLVER;
  CAPTURE(solver_name(solver));
  HandModel model = bouncing_ball();
  if (GENERATE(false, true))
    model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], -c.x[0]) + kHysteresis; });
  const Result result = model.run({.stop_time = 5, .interval = 0.01, .tolerance = 1e-8, .solver = solver});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == Kind::Chattering);
  CHECK(result.failure->point.time == Approx(kLastImpact).margin(1e-3));
  CHECK(result.rows.back().values[0] > -1e-7);
}

TEST_CASE("a ball that the model lets come to rest is no failure") {
  // Memory: h < 0, v < 0; both together, resting; and the previous values of those two.
  HandModel model = ode<2>({1, 0}, [](Call c) {
    c.out[0] = c.x[1];
    c.out[1] = c.memory[3] != 0 ? 0 : -kGravity;
  });
  model.set_memory({0, 0}, {0, 0});
  model.model.layout.margins = 2;
  model.model.monitor = kernel([](Call c) {
    for (const int i : {0, 1}) c.out[i] = margin(c.memory[i], -c.x[i]);
  });
  model.model.update = kernel([](Call c) {
    const double* m = c.memory;
    const bool impact = m[0] * m[1] > m[4];
    const bool rests = m[5] != 0 || (impact && c.x[1] > -1e-9);
    std::ranges::copy(std::array{truth(c.x[0] < 0), truth(c.x[1] < 0), m[0] * m[1], truth(rests), c.x[0],
                                 impact ? -kRestitution * truth(!rests) * c.x[1] : c.x[1], kNoTimeEvent},
                      c.out);
  });
  const Result result = model.run({.stop_time = 5, .interval = 0.01, .solver = EACH_SOLVER});
  REQUIRE(!result.failure);
  CHECK(result.rows.back().values[0] == Approx(0).margin(1e-9));
}

// One state, starting at 1, and the held relation x > 0.
template <class Derivative>
HandModel switched_at_zero(Derivative derivative) {
  HandModel model = ode<1>({1}, derivative);
  model.set_memory({1});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0]); });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(c.x[0] > 0), c.x[0], kNoTimeEvent}, c.out); });
  return model;
}

TEST_CASE("a sliding mode is reported as chattering") {
  const HandModel model = switched_at_zero([](Call c) { c.out[0] = c.memory[0] != 0 ? -1 : 1; });
  const Result result = model.run({.stop_time = 2, .solver = EACH_SOLVER});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == Kind::Chattering);
  CHECK(result.failure->point.time == Approx(1));
}

TEST_CASE("a sliding mode is reported however slowly it crosses its hysteresis") {
  HandModel model = switched_at_zero([](Call c) { c.out[0] = c.memory[0] != 0 ? -1e-6 : 1e-6; });
  model.start.states = {1e-6};
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0]) + kHysteresis; });
  const Result result = model.run({.stop_time = 2, .solver = EACH_SOLVER, .event_rows = false});
  REQUIRE(result.failure);
  CHECK(result.failure->point.time == Approx(1).margin(1e-3));
}

TEST_CASE("an event at the edge of the domain is taken") {
  const HandModel model = switched_at_zero([](Call c) { c.out[0] = c.memory[0] != 0 ? -1 - std::sqrt(c.x[0]) : 0; });
  const Solver solver = EACH_SOLVER;
  CAPTURE(solver_name(solver));
  const Result result = model.run({.stop_time = 2, .interval = 1, .tolerance = 1e-9, .solver = solver});
  REQUIRE(!result.failure);
  CHECK(result.rows_at(2 - (2 * std::log(2)), 1e-6).size() == 2);
  CHECK(result.rows.back().values[0] == Approx(0).margin(1e-8));
}

TEST_CASE("a margin that disagrees with its relation by noise gives one event") {
  HandModel model = switched_at_zero([](Call c) { c.out[0] = -1; });
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0] - 1e-10); });
  const Result result = model.run({.stop_time = 2, .interval = 2, .solver = EACH_SOLVER});
  REQUIRE(!result.failure);
  CHECK(result.outcome.statistics.events == 1);
  CHECK(result.rows_at(1, 1e-9).size() == 2);
}

TEST_CASE("crossings between two steps are found on the grid") {
  HandModel model = without_states();
  model.set_memory({0});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], std::sin(1000 * c.t) - 0.5); });
  model.model.update = kernel([](Call c) {
    c.out[0] = truth(std::sin(1000 * c.t) > 0.5);
    c.out[1] = kNoTimeEvent;
  });
  CHECK(model.run({.interval = 1e-3}).outcome.statistics.events == 319);
}

// A coil of 5 mH behind a switch, with the relation i > 0. The current is far below its nominal.
template <class Derivative>
HandModel switched_coil(double start, Derivative derivative) {
  HandModel model = ode<1>({start}, derivative);
  model.set_memory({truth(start > 0)});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0]) + 1e-22; });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(c.x[0] > 0), c.x[0], kNoTimeEvent}, c.out); });
  return model;
}

TEST_CASE("the leak through an open switch raises no events of its own") {
  const HandModel model =
      switched_coil(0, [](Call c) { c.out[0] = ((150 * std::sin(300 * c.t)) - (5e8 * c.x[0])) / 5e-3; });
  const Result result = model.run({.stop_time = 0.1});
  REQUIRE(!result.failure);
  // The voltage changes sign ten times.
  CHECK(result.outcome.statistics.events < 100);
}

TEST_CASE("a diode that closes just before its voltage turns does not chatter") {
  const HandModel model = switched_coil(
      0, [](Call c) { c.out[0] = ((5e4 * (1.5e-7 - c.t)) - (c.memory[0] != 0 ? 0 : 5e8 * c.x[0])) / 5e-3; });
  const Result result = model.run({.stop_time = 1, .solver = GENERATE(Solver::Auto, Solver::Bdf)});
  REQUIRE(!result.failure);
  CHECK(result.outcome.statistics.events < 100);
}

TEST_CASE("noise in a margin that passes zero is no chattering") {
  // The noise lasts for 2e-10 s, which is 28,000 resolutions of time.
  static constexpr auto kSignal = [](double time) { return time - 0.5 + (1e-10 * std::sin(3e14 * time)); };
  HandModel model = without_states();
  model.set_memory({0});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], kSignal(c.t)); });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(kSignal(c.t) > 0), kNoTimeEvent}, c.out); });
  const Result result = model.run({});
  REQUIRE(!result.failure);
  CHECK(result.outcome.end.memory[0] == 1);
}

// x' counts the ticks of a clock with period 0.1, the first at time 0. Memory: the count, and its previous value.
HandModel ticking() {
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = c.memory[1]; });
  model.set_memory({0}, {0});
  model.model.layout.outputs = 2;
  model.model.output = kernel([](Call c) { std::ranges::copy(std::array{c.x[0], c.memory[1]}, c.out); });
  model.model.update = kernel([](Call c) {
    const double ticks = c.memory[0] + truth(c.t >= 0.1 * c.memory[0]);
    std::ranges::copy(std::array{ticks, c.memory[0], c.x[0], 0.1 * ticks}, c.out);
  });
  return model;
}

TEST_CASE("time events are hit exactly, at the start and at the stop too") {
  const Result result = ticking().run({.interval = 0.25, .solver = EACH_SOLVER});
  REQUIRE(!result.failure);
  REQUIRE(result.rows_at(0).size() == 1);
  CHECK(result.rows[0].values[1] == 1);
  for (int tick = 1; tick <= 10; ++tick) {
    const std::vector<Row> rows = result.rows_at(0.1 * tick);
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].values[1] == tick);
    CHECK(rows[1].values[1] == tick + 1);
    CHECK(rows[1].values[0] == Approx(0.05 * tick * (tick + 1)).margin(1e-12));
  }
  CHECK(result.outcome.statistics.events == 10);
}

TEST_CASE("without event rows, a grid point at an event shows the values after it") {
  const Result result = ticking().run({.interval = 0.1, .solver = EACH_SOLVER, .event_rows = false});
  REQUIRE(result.rows.size() == 11);
  for (int tick = 1; tick <= 10; ++tick) CHECK(result.rows[tick].values[1] == tick + 1);
}

TEST_CASE("a time event may change a discrete value without any relation") {
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = c.memory[0]; });
  model.set_memory({}, {0});
  model.model.update = kernel([](Call c) {
    std::ranges::copy(std::array{truth(c.t >= 0.25), c.x[0], c.t < 0.25 ? 0.25 : kNoTimeEvent}, c.out);
  });
  const Result result = model.run({.interval = 1, .solver = EACH_SOLVER});
  CHECK(result.rows_at(0.25).size() == 2);
  CHECK(result.rows.back().values[0] == Approx(0.75));
}

TEST_CASE("the terminal event comes last") {
  HandModel model = without_states();
  model.set_memory({}, {0});
  model.model.layout.uses_terminal = true;
  model.model.layout.outputs = 1;
  model.model.output = kernel([](Call c) { c.out[0] = c.memory[0]; });
  model.model.update = kernel([](Call c) { std::ranges::copy(std::array{c.memory[2], kNoTimeEvent}, c.out); });
  const bool event_rows = GENERATE(true, false);
  const Result result = model.run({.interval = 0.5, .event_rows = event_rows});
  REQUIRE(result.rows.size() == (event_rows ? 4 : 3));
  CHECK(result.rows.rbegin()[1].values[0] == 0);
  CHECK(result.rows.back().values[0] == 1);
}

// The complementarity problem w = M z - 1, w z = 0, w >= 0, z >= 0, with s[i] standing for z[i] where relation i is
// true and for -w[i] elsewhere. M = I + 2 S, with S the cyclic shift, has positive principal minors, yet changing all
// wrong relations at once cycles through (1,1,0), (0,1,1), (1,0,1).
std::array<double, 3> complementarity(const double* on) {
  std::array<double, 3> z{};
  for (int i = 0; i < 3; ++i) z[i] = on[0] * on[1] * on[2] != 0 ? 1. / 3 : on[i] * (1 - (2 * on[(i + 1) % 3]));
  std::array<double, 3> s{};
  for (int i = 0; i < 3; ++i) s[i] = on[i] != 0 ? z[i] : 1 - (2 * z[(i + 1) % 3]);
  return s;
}

TEST_CASE("relations that cycle when changed together are changed one at a time") {
  HandModel model = without_states();
  model.set_memory({1, 1, 0});
  model.model.update = kernel([](Call c) {
    *std::ranges::transform(complementarity(c.memory), c.out, [](double s) { return truth(s > 0); }).out = kNoTimeEvent;
  });
  const Result result = model.run({});
  REQUIRE(!result.failure);
  CHECK(result.outcome.end.memory == std::vector<double>{1, 1, 1, 0});
}

TEST_CASE("relations without consistent values are named") {
  HandModel model = without_states();
  model.set_memory({0, 0});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = 0.5 - c.t; });
  model.model.update = kernel(
      [](Call c) { std::ranges::copy(std::array{0.0, truth(c.t > 0.5 && c.memory[1] == 0), kNoTimeEvent}, c.out); });
  const Result result = model.run({});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == Kind::RelationsCycle);
  CHECK(result.failure->index == 1);
  CHECK(result.failure->point.time == Approx(0.5).margin(1e-6));
}

TEST_CASE("an event that never settles is a failure") {
  HandModel model = without_states();
  model.set_memory({}, {0});
  model.model.update = GENERATE(kernel([](Call c) { std::ranges::copy(std::array{c.memory[1] + 1, 1.0}, c.out); }),
                                kernel([](Call c) { std::ranges::copy(std::array{0.0, c.t}, c.out); }));
  const Result result = model.run({});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == Kind::EventsCycle);
}

// x = sin(t), with the check x < 0.5.
HandModel checked(CheckAction action) {
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = std::cos(c.t); });
  model.actions = {action};
  model.model.layout.checks = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = truth(c.x[0] < 0.5); });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{c.x[0], truth(c.x[0] < 0.5), kNoTimeEvent}, c.out); });
  return model;
}

TEST_CASE("checks fail, warn or terminate") {
  const Settings settings{.stop_time = 8, .interval = 0.1, .tolerance = 1e-10, .solver = EACH_SOLVER};
  const auto crossing = Approx(std::asin(0.5)).margin(1e-7);

  const Result failed = checked(CheckAction::Fail).run(settings);
  REQUIRE(failed.failure);
  CHECK(failed.failure->kind == Kind::CheckViolated);
  CHECK(failed.failure->point.time == crossing);

  const Result warned = checked(CheckAction::Warn).run(settings);
  CHECK(warned.warning_times.size() == 2);
  CHECK(warned.rows.size() == 81);

  const Result terminated = checked(CheckAction::Terminate).run(settings);
  CHECK(terminated.outcome.ending == Outcome::Ending::Terminated);
  CHECK(terminated.rows.back().time == crossing);
}

}  // namespace
}  // namespace assur::testing
