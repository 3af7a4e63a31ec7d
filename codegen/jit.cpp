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
#include "codegen/x86.h"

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
  const auto needs_llvm = [](const KernelRequest& it) { return it.effort == Effort::Optimised || !can_assemble(); };
  std::vector<Assembled> assembled(requests.size());
  side_by_side(requests.size(), threads_for(graph), [&](size_t i, size_t) {
    if (!needs_llvm(requests[i])) assembled[i] = assemble(graph, plan_kernel(graph, *requests[i].kernel));
  });

  std::vector<KernelRequest> others;
  std::ranges::copy_if(requests, std::back_inserter(others), needs_llvm);
  const std::vector<PlannedKernel> planned = plan_kernels(graph, others, kernel_count_);
  kernel_count_ += others.size();
  if (!planned.empty()) {
    if (!linker_) linker_ = std::make_unique<Linker>();
    code_bytes_ += linker_->add(graph, planned);
  }

  std::vector<GeneratedKernel> compiled;
  auto next = planned.begin();
  for (Assembled& code : assembled) {
    if (code.owner) {
      compiled.push_back({code.kernel, Effort::Quick});
      code_bytes_ += code.bytes;
      assembled_.push_back(std::move(code.owner));
    } else {
      compiled.push_back({{linker_->find(next->name), next->plan.work_size}, next->effort});
      ++next;
    }
  }
  return compiled;
}

}  // namespace assur
