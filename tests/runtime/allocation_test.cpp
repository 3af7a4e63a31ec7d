// A run allocates while it starts, and never as it steps. This file counts the calls of `new` in all of the suite.
#include <cstdlib>
#include <new>

#include "tests/runtime/hand_model.h"

namespace {
size_t allocations = 0;
}

void* operator new(size_t size) {
  ++allocations;
  if (void* block = std::malloc(size == 0 ? 1 : size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

namespace assur::testing {
namespace {

TEST_CASE("a long run with many events allocates no more than a short one") {
  // An oscillator whose spring is stiffer on one side.
  HandModel model = ode<2>({1, 0}, [](Call c) {
    c.out[0] = c.x[1];
    c.out[1] = -(1 + c.memory[0]) * c.x[0];
  });
  model.set_memory({1});
  model.model.layout.margins = 1;
  model.model.monitor = kernel([](Call c) { c.out[0] = margin(c.memory[0], c.x[0]); });
  model.model.update =
      kernel([](Call c) { std::ranges::copy(std::array{truth(c.x[0] > 0), c.x[0], c.x[1], kNoTimeEvent}, c.out); });
  const Simulation simulation{model.phase()};
  const Solver solver = GENERATE(Solver::Auto, Solver::Bdf, Solver::Adams, Solver::Erk, Solver::Ida, Solver::Fixed);
  const auto count = [&](double stop_time) {
    const size_t before = allocations;
    simulate(simulation, {.stop_time = stop_time, .interval = 0.1, .solver = solver, .step = 0.01}, {});
    return allocations - before;
  };
  const size_t in_short_run = count(1);
  const size_t in_long_run = count(300);
  CHECK(in_short_run > 0);
  CHECK(in_long_run == in_short_run);
}

TEST_CASE("the history of a delay does not grow with the run") {
  HandModel model = without_states();
  model.start.memory = {0};
  model.model.layout.memory_size = 1;
  model.model.layout.delayed = {0, 1};
  model.model.monitor = kernel([](Call c) { std::ranges::copy(std::array{std::sin(c.t), 1.0, 1.0}, c.out + 2); });
  const Simulation simulation{model.phase()};
  const auto count = [&](double stop_time) {
    const size_t before = allocations;
    simulate(simulation, {.stop_time = stop_time, .interval = 0.1}, {});
    return allocations - before;
  };
  CHECK(count(1000) == count(1));
}

}  // namespace
}  // namespace assur::testing
