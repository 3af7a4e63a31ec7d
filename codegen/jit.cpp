// Assembles kernels directly, or has LLVM compile them and ORC link them into this process. LLVM is set up only if
// a kernel needs it.
#include "codegen/jit.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include "codegen/objects.h"
#include "codegen/support.h"

namespace assur {

namespace orc = llvm::orc;
using namespace codegen;

class Jit::Linker {
 public:
  Linker() {
    orc::SymbolMap symbols;
    for (const auto& [name, address] : support_functions()) {
      symbols[symbol(name)] = {orc::ExecutorAddr(address),
                               llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
    }
    check(library_.define(orc::absoluteSymbols(std::move(symbols))));
  }
  ~Linker() { llvm::consumeError(session_.endSession()); }
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;

  // Returns the size of the objects.
  size_t add(const Graph& graph, std::span<const PlannedKernel> kernels) {
    size_t bytes = 0;
    for (Object& object : compiler_.compile(graph, kernels)) {
      bytes += object->getBufferSize();
      check(layer_.add(library_, std::move(object)));
    }
    return bytes;
  }

  KernelFunction find(std::string_view name) {
    return checked(session_.lookup({&library_}, symbol(name))).getAddress().toPtr<KernelFunction>();
  }

 private:
  orc::SymbolStringPtr symbol(std::string_view name) { return session_.intern(compiler_.symbol(name)); }

  ObjectCompiler compiler_{Processor::Host};
  orc::ExecutionSession session_{checked(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer_{session_};
  orc::JITDylib& library_ = session_.createBareJITDylib("model");
};

Jit::Jit() = default;
Jit::~Jit() = default;

std::vector<GeneratedKernel> Jit::compile(const Graph& graph, std::span<const KernelRequest> requests) {
  std::vector<PlannedKernel> kernels = plan_kernels(graph, requests, kernel_count_, can_assemble());
  kernel_count_ += requests.size();
  if (std::ranges::any_of(kernels, &PlannedKernel::is_for_llvm)) {
    if (!linker_) linker_ = std::make_unique<Linker>();
    code_bytes_ += linker_->add(graph, kernels);
  }
  std::vector<GeneratedKernel> compiled;
  for (PlannedKernel& kernel : kernels) {
    if (kernel.is_for_llvm) {
      compiled.push_back({{linker_->find(kernel.name), kernel.plan.work_size}, kernel.effort});
    } else {
      compiled.push_back({kernel.assembled.kernel, kernel.effort});
      code_bytes_ += kernel.assembled.bytes;
      assembled_.push_back(std::move(kernel.assembled.owner));
    }
  }
  return compiled;
}

}  // namespace assur
