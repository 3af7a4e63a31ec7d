// A kernel as structured code: steps in blocks, blocks in functions. It is all that the emitters see.
// lower makes the steps, roll gathers like ones into loops, schedule puts them in blocks, and split makes the
// functions that LLVM needs.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/program.h"

namespace assur::codegen {

using StepId = Id<struct StepTag>;
using BlockId = Id<struct BlockTag>;

// In the order of a KernelFunction's arguments, after the time.
enum class Array : uint8_t { States, Seeds, Memory, Results, Work };

struct Place {
  Array array = Array::Work;
  uint32_t offset = 0;

  Place operator+(size_t more) const { return {array, static_cast<uint32_t>(offset + more)}; }
};

// clang-format off
enum class Action : uint8_t {
  // These lie in no block, but are repeated wherever they are used.
  Constant,
  Time,
  Load,     // from `place`, once its input, if any, has run

  Compute,  // `op` of the inputs
  Lookup,   // in table number `size`
  Store,    // the input, to `place`
  Keep,     // the same, if it is finite
  SinCos,   // of the input, to `place` and the next

  // These work on `size` unknowns in the buffer at `place`. Their inputs are the steps that fill it.
  Factor,
  Solve,    // the first input is the Factor; `flag` asks for the transpose
  Root,     // `body` writes the residuals and the Jacobian
  Loop,     // `body` writes the condition and `next` the next values; see LoopBuffer

  Batch,    // number `size`; its inputs are the steps that fill what it loads
  If,       // runs `body` when the truth of the input equals `flag`
  Call,     // the function whose code is `body`
};
// clang-format on

constexpr bool floats(Action action) { return action <= Action::Load; }
constexpr bool iterates(Action action) { return action == Action::Root || action == Action::Loop; }

struct LoopBuffer {
  size_t n;

  static constexpr size_t values() { return 0; }
  constexpr size_t next() const { return n; }
  constexpr size_t condition() const { return 2 * n; }
  constexpr size_t size() const { return 2 * n + 1; }
};

struct Step {
  Action action = Action::Constant;
  Op op = Op::Constant;
  bool flag = false;
  uint32_t size = 0;
  Place place;
  double constant = 0;
  StepId loop;  // the innermost Root or Loop that must repeat this step
  BlockId body;
  BlockId next;
  uint32_t slot = 0;  // where in `work` the value waits for users that its block does not enclose; 0 if none do
  uint32_t first_input = 0;
  uint32_t input_count = 0;
};

// One expression, computed for each row of its terms' tables.
struct Batch {
  struct Term {
    Action action = Action::Constant;  // or Time, Load, Compute or Store
    Op op = Op::Constant;
    uint32_t arity = 0;
    Array array = Array::Work;
    std::vector<uint32_t> offsets;
    std::vector<double> constants;

    // If the offsets are evenly spaced.
    std::optional<int64_t> stride() const {
      const int64_t first = int64_t{offsets[1]} - offsets[0];
      const auto uneven = [&](int64_t offset, int64_t next) { return next - offset != first; };
      return std::ranges::adjacent_find(offsets, uneven) == offsets.end() ? std::optional(first) : std::nullopt;
    }
    bool is_uniform() const { return std::ranges::adjacent_find(constants, std::not_equal_to()) == constants.end(); }
  };

  std::vector<Term> terms;  // in postfix order
  Term result;
};

using Block = std::vector<StepId>;

struct Function {
  BlockId block;
  size_t weight = 0;  // in steps
};

struct Plan {
  Store<StepId, Step> steps;
  std::vector<StepId> input_pool;
  std::vector<StepId> order;  // of all the steps that the goals need, inputs first
  std::vector<StepId> goals;  // the kernel's effects, in order
  std::vector<Batch> batches;
  Store<BlockId, Block> blocks;
  BlockId entry;
  std::vector<Function> functions;  // the entry is the last
  uint32_t work_size = 1;

  // Valid until the next inputs are set.
  std::span<const StepId> inputs(StepId id) const {
    return std::span(input_pool).subspan(steps[id].first_input, steps[id].input_count);
  }
  void set_inputs(StepId id, std::span<const StepId> inputs) {
    steps[id].first_input = static_cast<uint32_t>(input_pool.size());
    steps[id].input_count = static_cast<uint32_t>(inputs.size());
    input_pool.insert(input_pool.end(), inputs.begin(), inputs.end());
  }
  Place reserve(size_t doubles) {
    const Place start{Array::Work, work_size};
    work_size += static_cast<uint32_t>(doubles);
    return start;
  }
};

// Calls `finish` on `start` and on all the inputs below it that are not yet visited, inputs first.
// `reversed` says of a step whether to take its last input first.
template <class Reversed, class Finish>
void depth_first(const Plan& plan, StepId start, std::vector<bool>& visited, Reversed&& reversed, Finish&& finish) {
  std::vector<std::pair<StepId, uint32_t>> stack{{start, 0}};
  while (!stack.empty()) {
    const auto [id, next] = stack.back();
    const auto inputs = plan.inputs(id);
    if (next == inputs.size()) {
      stack.pop_back();
      finish(id);
      continue;
    }
    ++stack.back().second;
    const StepId input = inputs[reversed(id) ? inputs.size() - 1 - next : next];
    if (!visited[input.index]) stack.emplace_back(input, 0);
    visited[input.index] = true;
  }
}

Plan lower(const Graph& graph, const Kernel& kernel);
void roll(Plan& plan);
void schedule(Plan& plan);
void split(Plan& plan);

inline Plan plan_kernel(const Graph& graph, const Kernel& kernel) {
  Plan plan = lower(graph, kernel);
  roll(plan);
  schedule(plan);
  return plan;
}

}  // namespace assur::codegen
