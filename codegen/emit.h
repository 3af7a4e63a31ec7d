// From a plan to LLVM IR.
#pragma once

#include <string>

#include "codegen/plan.h"

namespace llvm {
class Module;
}

namespace assur::codegen {

// Adds one function of a plan to the module. The entry gets the kernel's name and the others a number after it, so
// that a kernel's functions find each other in different modules.
void emit_function(llvm::Module& module, const Graph& graph, const Plan& plan, const std::string& kernel_name,
                   BlockId function);

}  // namespace assur::codegen
