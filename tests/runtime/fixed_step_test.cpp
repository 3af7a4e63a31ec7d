// The solver for real time.
#include "tests/runtime/hand_model.h"

namespace assur::testing {
namespace {

Settings fixed(double stop_time, double step) {
  return {.stop_time = stop_time, .interval = stop_time / 10, .solver = Solver::Fixed, .step = step};
}

TEST_CASE("the fixed step has order 3, and the same work each time") {
  // x = 1 / (2 - sin t)
  const HandModel model = ode<1>({0.5}, [](Call c) { c.out[0] = c.x[0] * c.x[0] * std::cos(c.t); });
  const auto error = [&](double step) {
    const Result result = model.run(fixed(1, step));
    const Statistics& counts = result.outcome.statistics;
    CHECK(counts.steps == static_cast<uint64_t>(std::lround(1 / step)));
    CHECK(counts.rhs_evaluations == (6 * counts.steps) + 2);
    CHECK(counts.jacobian_evaluations == counts.steps + 1);
    return result.rows.back().values[0] - (1 / (2 - std::sin(1)));
  };
  CHECK(std::abs(std::log2(error(0.01) / error(0.005)) - 3) < 0.2);
}

TEST_CASE("a stiff state follows a moving input at a fixed step") {
  const HandModel model = ode<1>({0}, [](Call c) { c.out[0] = (-1e8 * (c.x[0] - std::sin(c.t))) + std::cos(c.t); });
  const Result result = model.run(fixed(2, 0.01));
  REQUIRE(result.rows.size() == 11);
  for (const Row& row : result.rows) CHECK(std::abs(row.values[0] - std::sin(row.time)) < 1e-6);
}

TEST_CASE("a Jacobian of many colours is renewed in turns, and at once where stiffness sets in") {
  // Each state rises at rate 1 until it meets a stiff stop of its own, which raises no event. The error
  // is at most one step of travel.
  constexpr size_t kStates = 40;
  const HandModel model = ode<kStates>({}, [](Call c) {
    for (size_t i = 0; i < kStates; ++i) c.out[i] = 1 - (1e5 * std::max(0.0, c.x[i] - 0.5 - (0.1037 * double(i))));
  });
  const Result result = model.run(fixed(5, 1e-3));
  REQUIRE(!result.failure);
  CHECK(result.outcome.statistics.jacobian_evaluations < result.outcome.statistics.steps / 5);
  for (const Row& row : result.rows) {
    for (size_t i = 0; i < kStates; ++i) {
      CHECK(std::abs(row.values[i] - std::min(row.time, 0.5 + (0.1037 * double(i)) + 1e-5)) <= 1e-3);
    }
  }
}

TEST_CASE("an event waits for the end of its fixed step, even at the edge of the domain") {
  // A tank that is empty at time 1.9.
  HandModel model = ode<1>({0.9025}, [](Call c) { c.out[0] = c.memory[0] != 0 ? -std::sqrt(c.x[0]) : 0; });
  model.set_memory({1});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0]); });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(c.x[0] > 0), c.x[0], kNoTimeEvent}, c.out); });
  const Result result = model.run(fixed(3, 0.03));
  REQUIRE(!result.failure);
  CHECK(result.outcome.statistics.steps == 100);
  CHECK(result.outcome.statistics.events == 1);
  CHECK(result.rows_at(1.9, 0.06).size() == 2);
  CHECK(std::abs(result.rows.back().values[0]) < 1e-3);
}

}  // namespace
}  // namespace assur::testing
