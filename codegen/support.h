// The functions outside a kernel that generated code calls.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace assur::codegen {

struct SupportFunction {
  std::string_view name;
  uintptr_t address;
};

// Those whose names do not start with assur_ are the C library's.
std::vector<SupportFunction> support_functions();

}  // namespace assur::codegen
