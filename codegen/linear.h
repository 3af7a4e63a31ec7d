// A plan as one list of instructions on numbered values, with the next use of each operand: what a register allocator
// that makes a single pass needs.
#pragma once

#include <array>
#include <limits>

#include "codegen/plan.h"

namespace assur::codegen {

// A step's value has the step's number, and the values inside batches follow those.
using ValueId = uint32_t;
inline constexpr uint32_t kNoUse = std::numeric_limits<uint32_t>::max();

// clang-format off
enum class Code : uint8_t {
  Compute,
  MultiplyAdd,       // first * second + third
  MultiplySubtract,  // first * second - third
  SubtractProduct,   // third - first * second
  Lookup,
  Gather,            // what `term` loads in this round of its batch
  Scatter,           // the operand, to where `term` stores it
  Effect,            // a step without a value, from Store to Solve

  // These enclose the blocks of an If, Root, Loop or Batch.
  Begin,
  Test,              // between a Loop's two blocks
  End,
};
// clang-format on

struct Instruction {
  Code code = Code::Compute;
  Op op = Op::Constant;
  uint8_t arity = 0;
  ValueId value = 0;  // that it defines, or the step that it stands for
  std::array<ValueId, 3> operands{};
  std::array<uint32_t, 3> next_use{};  // of each operand, as the position of a later instruction
  const Batch::Term* term = nullptr;
};

struct LinearCode {
  std::vector<Instruction> instructions;
  std::vector<uint32_t> first_use;  // by value
};

// The plan must be scheduled, not split, and outlive the result.
LinearCode linearise(const Plan& plan);

}  // namespace assur::codegen
