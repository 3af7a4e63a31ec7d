// Machine code for x86-64 straight from a plan, in one pass and without LLVM.
#pragma once

#include <memory>

#include "codegen/plan.h"

namespace assur::codegen {

struct Assembled {
  CompiledKernel kernel;
  size_t bytes = 0;
  std::shared_ptr<const void> owner;  // of the code
};

// Whether this processor runs such code, which needs AVX and fused multiply-add.
bool can_assemble();
// The plan must be scheduled and not split.
Assembled assemble(const Graph& graph, const Plan& plan);

}  // namespace assur::codegen
