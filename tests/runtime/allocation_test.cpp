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
  const Solver solver = EACH_SOLVER;
  const auto count = [&](double stop_time) {
    const size_t before = allocations;
    simulate(simulation, {.stop_time = stop_time, .interval = 0.1, .solver = solver}, {});
    return allocations - before;
  };
  const size_t in_short_run = count(1);
  const size_t in_long_run = count(300);
  CHECK(in_short_run > 0);
  CHECK(in_long_run == in_short_run);
}

}  // namespace
}  // namespace assur::testing
