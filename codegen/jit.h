// Code generation: from kernels over the expression graph to machine code for this processor.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/program.h"

namespace assur {

enum class Effort : uint8_t {
  Quick,             // without LLVM, where the processor allows that
  Optimised,         // by whichever gives the faster code
  OptimisedIfSmall,  // if LLVM is needed anyway, and optimising takes less time than a person notices
};

struct GeneratedKernel : CompiledKernel {
  Effort effort = Effort::Quick;  // the one that was made
};

struct KernelRequest {
  std::string name;
  const Kernel* kernel = nullptr;
  Effort effort = Effort::Optimised;
};

// Owns the machine code that it makes. One thread at a time may compile, and any number may run the code.
// A kernel's arrays must not overlap. A product may be fused into a sum, so two kernels can differ by rounding.
class Jit {
 public:
  Jit();
  ~Jit();
  Jit(const Jit&) = delete;
  Jit& operator=(const Jit&) = delete;

  // Shares the work among all cores.
  std::vector<GeneratedKernel> compile(const Graph& graph, std::span<const KernelRequest> requests);
  GeneratedKernel compile(const Graph& graph, const KernelRequest& request) {
    return compile(graph, {&request, 1}).front();
  }
  // Of the code so far.
  size_t code_bytes() const { return code_bytes_; }

 private:
  class Linker;
  std::unique_ptr<Linker> linker_;
  std::vector<std::shared_ptr<const void>> assembled_;
  size_t kernel_count_ = 0;
  size_t code_bytes_ = 0;
};

// The kernels as one module of LLVM IR, in text.
std::string emit_llvm(const Graph& graph, std::span<const KernelRequest> requests);

}  // namespace assur
