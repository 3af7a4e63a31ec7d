// Runs a kernel both as machine code and through the evaluator, which shares no code with the generator.
#pragma once

#include <cmath>
#include <limits>

#include "codegen/jit.h"
#include "core/evaluator.h"
#include "tests/catch.h"

namespace assur::test {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Arguments {
  double time = 0;
  std::vector<double> states;
  std::vector<double> seeds;
  std::vector<double> memory;
  double iterations = 0;
};

inline std::vector<double> run(const CompiledKernel& code, size_t result_count, Arguments& arguments) {
  constexpr double kFence = 12345;
  std::vector<double> results(result_count + 1, kFence);
  std::vector<double> work(code.work_size + 1, kNan);
  work.front() = 0;
  work.back() = kFence;
  code.function(arguments.time, arguments.states.data(), arguments.seeds.data(), arguments.memory.data(),
                results.data(), work.data());
  REQUIRE(work.back() == kFence);
  REQUIRE(results.back() == kFence);
  arguments.iterations = work.front();
  results.pop_back();
  return results;
}

inline std::vector<double> run(const Graph& graph, const Kernel& kernel, Arguments& arguments,
                               Effort effort = Effort::Optimised) {
  Jit jit;
  return run(jit.compile(graph, {"test", &kernel, effort}), kernel.results.size(), arguments);
}

inline std::vector<double> evaluate(const Graph& graph, const Kernel& kernel, const Arguments& arguments) {
  Evaluator evaluator(graph, [&](Expr leaf) {
    if (graph.op(leaf) == Op::State) return arguments.states.at(graph.payload(leaf));
    if (graph.op(leaf) == Op::Seed) return arguments.seeds.at(graph.payload(leaf));
    if (graph.op(leaf) == Op::Memory) return arguments.memory.at(graph.payload(leaf));
    return arguments.time;
  });
  std::vector<double> results;
  results.reserve(kernel.results.size());
  for (const Expr result : kernel.results) results.push_back(evaluator(result));
  return results;
}

inline void require_same(const std::vector<double>& got, const std::vector<double>& wanted, double tolerance) {
  REQUIRE(got.size() == wanted.size());
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    if (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= tolerance * (1 + std::abs(wanted[i]))) continue;
    FAIL("result " << i << " is " << got[i] << ", not " << wanted[i]);
  }
}

}  // namespace assur::test
