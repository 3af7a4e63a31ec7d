// The contract between generated code and the runtime: plain functions on plain arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace assur {

// Reads the State, Seed and Memory leaves from the arrays of those names, writes the results, and may update the
// guesses in memory. `work` is scratch of the size that code generation states. work[0] is the exception: each
// Newton iteration adds one to it. A failure shows as a result that is not finite.
using KernelFunction = void (*)(double time, const double* states, const double* seeds, double* memory, double* results,
                                double* work);

struct CompiledKernel {
  KernelFunction function = nullptr;
  size_t work_size = 1;
};

struct Range {
  size_t first = 0;
  size_t count = 0;

  size_t end() const { return first + count; }
};

// The sizes and meaning of a model's arrays. The kernels, by their results:
//   derivative  the time derivative of each state
//   residual    each seed less that derivative
//   tangent     the Jacobian of `derivative` times the seeds
//   output      the variables asked for
//   monitor     margins, then checks, then health, then pace, then each delay's input, time and longest time
//   update      relations, then discrete values, then states, then checks, then the next time event
//
// A margin below zero means that a held relation is out of date: an event lies before this point.
// `update` adds 0.5 to the value of a relation whose margin is not below zero, since it may also stay as it is held.
// A check is 0 when it is violated.
// Health below zero means that other states should be chosen from here on.
// Pace is the fastest rate of a quantity that the guesses follow. They stay on their branch if `monitor` and `output`
// are called in order of time, on one memory, and never more than 1/pace apart.
//
// The runtime records each delay's input from `monitor`, and before any kernel call it puts the delayed value into
// memory. Before the start the input is what memory holds at the start.
//
// `update` computes what the relations, discrete values and states should be, given what memory holds. An event is:
//   1. update; store the discrete values both as `discrete` and as `previous`;
//   2. update and store relations and discrete values until neither changes (a NaN keeps the old value);
//   3. act on the checks, and take the new states;
//   4. if a state changed or `discrete` differs from `previous`, copy it there and go back to 2.
// The next time event is infinite when there is none.
struct Layout {
  std::vector<double> nominal;    // of each state
  std::vector<bool> is_velocity;  // of each state: it is the derivative of another
  size_t memory_size = 0;
  Range relations;  // in memory, like the next five
  Range discrete;
  Range previous;
  Range guesses;
  Range delayed;
  size_t terminal = 0;  // 1 in the last event of a run
  bool uses_terminal = false;
  size_t margins = 0;
  size_t checks = 0;
  size_t outputs = 0;
  bool watches_health = false;
  bool has_pace = false;
  bool delay_times_vary = false;  // otherwise each is fixed for the run

  size_t states() const { return nominal.size(); }
};

// The nonzeros of a Jacobian by columns. Columns of one colour share no row, so one tangent gives them all.
struct Sparsity {
  std::vector<uint32_t> column_starts;
  std::vector<uint32_t> rows;
  std::vector<uint32_t> colour_of_column;
  uint32_t colours = 0;
};

// Where a run is.
struct Point {
  double time = 0;
  std::vector<double> states;
  std::vector<double> memory;
};

}  // namespace assur
