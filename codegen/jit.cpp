// Compiles plans on all cores and links the objects into this process with ORC.
// No IR optimiser runs: the graph is already folded and shared, and the plan has already moved code.
#include "codegen/jit.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/Threading.h>
#include <llvm/Target/TargetMachine.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <stdexcept>

#include "codegen/emit.h"
#include "codegen/support.h"

namespace assur {
namespace {

namespace orc = llvm::orc;
using codegen::Plan;

// In optimised steps. A smaller unit is not worth its set-up, and a larger one only takes more memory.
constexpr size_t kLightestUnit = 200;
constexpr size_t kHeaviestUnit = 10'000;
constexpr size_t kQuickStepsPerOptimisedStep = 4;

void check(llvm::Error error) {
  if (error) throw std::runtime_error("LLVM failed: " + llvm::toString(std::move(error)));
}

template <class Value>
Value checked(llvm::Expected<Value> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

orc::JITTargetMachineBuilder describe_host() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = checked(orc::JITTargetMachineBuilder::detectHost());
  host.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  return host;
}

size_t cores() { return llvm::hardware_concurrency().compute_thread_count(); }

// Calls job(i, thread) for each i below `count`, on up to `threads` threads, of which this is number 0.
template <class Job>
void side_by_side(size_t count, size_t threads, const Job& job) {
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t thread) {
    for (size_t i = next++; i < count; i = next++) job(i, thread);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads))
    helpers.push_back(std::async(std::launch::async, work, helpers.size() + 1));
  work(0);
  for (auto& helper : helpers) helper.get();
}

struct PlannedKernel {
  std::string name;
  Effort effort = Effort::Optimised;
  Plan plan;
};

PlannedKernel plan_request(const Graph& graph, const KernelRequest& request, size_t number) {
  constexpr size_t kSmallKernel = 5000;  // steps
  PlannedKernel kernel{request.name + "_" + std::to_string(number), request.effort,
                       codegen::plan_kernel(graph, *request.kernel)};
  if (request.effort == Effort::OptimisedIfSmall) {
    size_t weight = 0;
    for (const codegen::Function& function : kernel.plan.functions) weight += function.weight;
    kernel.effort = weight <= kSmallKernel ? Effort::Optimised : Effort::Quick;
  }
  return kernel;
}

// The functions that make one object file.
struct Unit {
  struct Part {
    const PlannedKernel* kernel;
    codegen::BlockId function;
  };
  Effort effort = Effort::Optimised;
  size_t weight = 0;
  std::vector<Part> parts;
};

// Heaviest first, so that the cores finish together.
std::vector<Unit> make_units(std::span<const PlannedKernel> kernels) {
  const auto weight = [](const PlannedKernel& kernel, const codegen::Function& function) {
    return function.weight / (kernel.effort == Effort::Quick ? kQuickStepsPerOptimisedStep : 1) + 1;
  };
  size_t total = 0;
  for (const PlannedKernel& kernel : kernels) {
    for (const codegen::Function& function : kernel.plan.functions) total += weight(kernel, function);
  }
  const size_t share = std::clamp(total / (4 * cores()), kLightestUnit, kHeaviestUnit);
  std::vector<Unit> units;
  for (const Effort effort : {Effort::Optimised, Effort::Quick}) {
    for (const PlannedKernel& kernel : kernels) {
      if (kernel.effort != effort) continue;
      for (const codegen::Function& function : kernel.plan.functions) {
        if (units.empty() || units.back().effort != effort || units.back().weight >= share) units.push_back({effort});
        units.back().weight += weight(kernel, function);
        units.back().parts.push_back({&kernel, function.block});
      }
    }
  }
  std::ranges::stable_sort(units, std::greater(), &Unit::weight);
  return units;
}

void set_target(llvm::Module& module, const llvm::TargetMachine& machine) {
  module.setDataLayout(machine.createDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  module.setTargetTriple(machine.getTargetTriple());
#else
  module.setTargetTriple(machine.getTargetTriple().str());
#endif
}

// A target machine serves one thread at a time. Setting one up costs as much as compiling a small unit, so they are
// kept.
class Machines {
 public:
  explicit Machines(const orc::JITTargetMachineBuilder& host) : host_(host) {}

  llvm::TargetMachine& for_effort(Effort effort) {
    std::unique_ptr<llvm::TargetMachine>& machine = effort == Effort::Quick ? quick_ : optimising_;
    if (!machine) {
      host_.setCodeGenOptLevel(effort == Effort::Quick ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less);
      machine = checked(host_.createTargetMachine());
    }
    return *machine;
  }

 private:
  orc::JITTargetMachineBuilder host_;
  std::unique_ptr<llvm::TargetMachine> quick_;
  std::unique_ptr<llvm::TargetMachine> optimising_;
};

std::unique_ptr<llvm::MemoryBuffer> compile_unit(const Graph& graph, const Unit& unit, llvm::TargetMachine& machine) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("model", context);
  set_target(module, machine);
  for (const Unit::Part& part : unit.parts) {
    codegen::emit_function(module, graph, part.kernel->plan, part.kernel->name, part.function);
  }
  return checked(orc::SimpleCompiler(machine)(module));
}

}  // namespace

struct Jit::Linker {
  orc::JITTargetMachineBuilder host = describe_host();
  orc::ExecutionSession session{checked(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib& library = session.createBareJITDylib("model");
  std::deque<Machines> machines;  // one for each core
  size_t kernels = 0;
  size_t code_bytes = 0;

  orc::SymbolStringPtr symbol(std::string_view name) {
    return session.intern((host.getTargetTriple().isOSBinFormatMachO() ? "_" : "") + std::string(name));
  }
};

Jit::Jit() : linker_(std::make_unique<Linker>()) {
  for (size_t count = cores(); count > 0; --count) linker_->machines.emplace_back(linker_->host);
  orc::SymbolMap symbols;
  for (const auto& [name, address] : codegen::support_functions()) {
    symbols[linker_->symbol(name)] = {orc::ExecutorAddr(address),
                                      llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
  }
  check(linker_->library.define(orc::absoluteSymbols(std::move(symbols))));
}

Jit::~Jit() { llvm::consumeError(linker_->session.endSession()); }

size_t Jit::code_bytes() const { return linker_->code_bytes; }

std::vector<GeneratedKernel> Jit::compile(const Graph& graph, std::span<const KernelRequest> requests) {
  constexpr size_t kNodesWorthAThread = 20'000;
  std::vector<PlannedKernel> kernels(requests.size());
  side_by_side(requests.size(), graph.size() < kNodesWorthAThread ? 1 : cores(),
               [&](size_t i, size_t) { kernels[i] = plan_request(graph, requests[i], linker_->kernels + i); });
  linker_->kernels += requests.size();

  const std::vector<Unit> units = make_units(kernels);
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> objects(units.size());
  side_by_side(units.size(), linker_->machines.size(), [&](size_t i, size_t thread) {
    objects[i] = compile_unit(graph, units[i], linker_->machines[thread].for_effort(units[i].effort));
  });
  for (auto& object : objects) {
    linker_->code_bytes += object->getBufferSize();
    check(linker_->layer.add(linker_->library, std::move(object)));
  }

  std::vector<GeneratedKernel> compiled;
  for (const PlannedKernel& kernel : kernels) {
    const auto entry = checked(linker_->session.lookup({&linker_->library}, linker_->symbol(kernel.name)));
    compiled.push_back({{entry.getAddress().toPtr<KernelFunction>(), kernel.plan.work_size}, kernel.effort});
  }
  return compiled;
}

std::string emit_llvm(const Graph& graph, std::span<const KernelRequest> requests) {
  llvm::LLVMContext context;
  llvm::Module module("model", context);
  set_target(module, *checked(describe_host().createTargetMachine()));
  for (const KernelRequest& request : requests) {
    const Plan plan = codegen::plan_kernel(graph, *request.kernel);
    for (const codegen::Function& function : plan.functions) {
      codegen::emit_function(module, graph, plan, request.name, function.block);
    }
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, nullptr);
  return text;
}

}  // namespace assur
