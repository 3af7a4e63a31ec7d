// The functions outside a kernel that generated code calls.
#pragma once

#include <cstdint>
#include <string_view>
#include "codegen/plan.h"

namespace assur::codegen {

struct SupportFunction {
  std::string_view name;
  uintptr_t address;
};

// Those whose names do not start with assur_ are the C library's.
std::span<const SupportFunction> support_functions();
uintptr_t support_address(std::string_view name);

// The one that computes an operation, or null if that takes no call.
const char* library_function(Op op);
// The one for a Factor or a Solve.
const char* linear_function(const Step& step);

}  // namespace assur::codegen
