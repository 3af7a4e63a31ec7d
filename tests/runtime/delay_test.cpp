// Delays, against the method of steps and against signals that are known at all times.
#include "tests/runtime/hand_model.h"

namespace assur::testing {
namespace {

// The delayed value is the last cell of memory, and the monitor's readings for it start at `out[2]`.
void add_delay(HandModel& hand, double before_start) {
  hand.model.layout.delayed = {hand.start.memory.size(), 1};
  hand.start.memory.push_back(before_start);
  hand.model.layout.memory_size = hand.start.memory.size();
}

void report(Call c, double input, double delay, double longest) {
  std::ranges::copy(std::array{input, delay, longest}, c.out + 2);
}

HandModel delayed_signal(CompiledKernel monitor, double before_start) {
  HandModel hand = without_states();
  add_delay(hand, before_start);
  hand.model.monitor = monitor;
  hand.model.layout.outputs = 1;
  hand.model.output = kernel([](Call c) { c.out[0] = c.memory[0]; });
  return hand;
}

TEST_CASE("x' = -x(t - 1) follows its polynomials") {
  HandModel model = ode<1>({1}, [](Call c) { c.out[0] = -c.memory[0]; });
  add_delay(model, 1);
  model.model.monitor = kernel([](Call c) { report(c, c.x[0], 1, 1); });
  const Result result = model.run({.stop_time = 8, .interval = 0.25, .tolerance = 1e-9, .solver = EACH_SOLVER});
  REQUIRE(!result.failure);
  for (const Row& row : result.rows) {
    double exact = 1;
    for (int k = 1; k - 1 < row.time; ++k) exact += std::pow(k - 1 - row.time, k) / std::tgamma(k + 1);
    CHECK(std::abs(row.values[0] - exact) < 2e-7);
  }
}

TEST_CASE("an input is recorded as finely as it varies, whatever the step") {
  const HandModel model = delayed_signal(kernel([](Call c) { report(c, std::sin(300 * c.t), 0.37, 0.37); }), 0);
  const Result result = model.run({.stop_time = 5, .interval = 0.1});
  REQUIRE(result.rows.size() >= 51);
  for (const Row& row : result.rows) {
    CHECK(std::abs(row.values[0] - std::sin(300 * std::max(0.0, row.time - 0.37))) < 1e-6);
  }
}

TEST_CASE("a delay time may vary, down to zero") {
  HandModel model = delayed_signal(kernel([](Call c) { report(c, std::sin(c.t), 1 + std::cos(3 * c.t), 2); }), 0);
  model.model.layout.delay_times_vary = true;
  const Result result = model.run({.stop_time = 20, .interval = 0.05});
  REQUIRE(result.rows.size() == 401);
  for (const Row& row : result.rows) {
    CHECK(std::abs(row.values[0] - std::sin(std::max(0.0, row.time - 1 - std::cos(3 * row.time)))) < 2e-6);
  }
}

TEST_CASE("a jump comes out of a delay as an event, each time round a loop") {
  // The input is 1 + half of what comes out, so the output is 0, 1, 1.5, 1.75 and so on.
  const HandModel model = delayed_signal(kernel([](Call c) { report(c, 1 + (c.memory[0] / 2), 0.3, 0.3); }), 0);
  const Result result = model.run({.stop_time = 1, .interval = 1});
  CHECK(result.outcome.statistics.events == 3);
  for (const int round : {1, 2, 3}) {
    const std::vector<Row> rows = result.rows_at(0.3 * round, 1e-14);
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].values[0] == 2 - std::pow(2, 2 - round));
    CHECK(rows[1].values[0] == 2 - std::pow(2, 1 - round));
  }
}

TEST_CASE("a short pulse without a jump is not stepped over when it comes out") {
  // A triangle of area 1e-6 from time 1 to 1.002, with a time event at each corner.
  HandModel model = ode<1>({0}, [](Call c) { c.out[0] = 1e6 * c.memory[0]; });
  add_delay(model, 0);
  model.model.monitor = kernel([](Call c) { report(c, std::max(0.0, 1e-3 - std::abs(c.t - 1.001)), 7, 7); });
  model.model.update = kernel([](Call c) {
    const std::array corners{1.0, 1.001, 1.002, kNoTimeEvent};
    c.out[0] = c.x[0];
    c.out[1] = *std::ranges::upper_bound(corners, c.t);
  });
  const Result result = model.run({.stop_time = 100, .interval = 50, .solver = EACH_SOLVER});
  CHECK(std::abs(result.rows.back().values[0] - 1) < 1e-4);
}

TEST_CASE("an input that is not finite ends the run") {
  const HandModel model = delayed_signal(kernel([](Call c) { report(c, std::sqrt(0.5 - c.t), 2, 2); }), 0);
  const Result result = model.run({});
  REQUIRE(result.failure);
  CHECK(result.failure->kind == RunFailure::Kind::NotFinite);
}

}  // namespace
}  // namespace assur::testing
