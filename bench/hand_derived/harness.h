// Integrates a hand-derived right-hand side, so that it can be checked against the model's reference, and then times
// it on points of that run, as `assur compare` times generated code.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <vector>

// Model has an array `start`, `switches(x)` and `rates(time, x, switches, out)`. The switches stand for what a
// simulator holds between events, so they are not timed. Prints the nanoseconds of a call and returns the last states.
template <class Model>
auto integrate_and_time(Model model, double stop, int steps) {
  using States = decltype(model.start);
  struct Sample {
    typename Model::Switches switches;
    double time;
    States x;
  };
  std::vector<Sample> samples;
  States x = model.start;
  const double h = stop / steps;
  for (int step = 0; step < steps; ++step) {
    if (step % (steps / 1000) == 0) samples.push_back({model.switches(x), step * h, x});
    States rates{};
    States next = x;
    for (const auto [node, weight] : {std::array{0.0, 1.0}, {0.5, 2.0}, {0.5, 2.0}, {1.0, 1.0}}) {
      States stage = x;
      for (size_t i = 0; i < x.size(); ++i) stage[i] += node * h * rates[i];
      model.rates((step + node) * h, stage, model.switches(stage), rates);
      for (size_t i = 0; i < x.size(); ++i) next[i] += weight * h / 6 * rates[i];
    }
    x = next;
  }

  // Through a pointer that the compiler cannot see through, like generated code.
  void (*volatile call)(const Model&, const Sample&, States&) = [](const Model& m, const Sample& at, States& out) {
    m.rates(at.time, at.x, at.switches, out);
  };
  std::vector<double> rounds(101);
  for (double& nanoseconds : rounds) {
    States rates{};
    const auto begin = std::chrono::steady_clock::now();
    for (const Sample& sample : samples) call(model, sample, rates);
    nanoseconds = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begin).count();
  }
  std::ranges::sort(rounds);
  std::printf("nanoseconds %.1f\n", rounds[rounds.size() / 2] / static_cast<double>(samples.size()));
  return x;
}
