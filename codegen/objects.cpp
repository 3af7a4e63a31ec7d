// No IR optimiser runs: the graph is already folded and shared, and the plan has already moved code.
#include "codegen/objects.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <deque>

#include "codegen/emit.h"

namespace assur::codegen {
namespace {

namespace orc = llvm::orc;

// In optimised steps. A smaller unit is not worth its set-up, and a larger one only takes more memory.
constexpr size_t kLightestUnit = 200;
constexpr size_t kHeaviestUnit = 10'000;
constexpr size_t kQuickStepsPerOptimisedStep = 4;

orc::JITTargetMachineBuilder describe(Processor processor) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto target = checked(orc::JITTargetMachineBuilder::detectHost());
  if (processor == Processor::Baseline) target.setCPU("").setFeatures("");
  target.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  return target;
}

// The functions that make one object file.
struct Unit {
  struct Part {
    const PlannedKernel* kernel;
    BlockId function;
  };
  Effort effort = Effort::Optimised;
  size_t weight = 0;
  std::vector<Part> parts;
};

// Heaviest first, so that the cores finish together.
std::vector<Unit> make_units(std::span<const PlannedKernel> kernels) {
  const auto weight = [](const PlannedKernel& kernel, const Function& function) {
    return function.weight / (kernel.effort == Effort::Quick ? kQuickStepsPerOptimisedStep : 1) + 1;
  };
  size_t total = 0;
  for (const PlannedKernel& kernel : kernels) {
    for (const Function& function : kernel.plan.functions) total += weight(kernel, function);
  }
  const size_t share = std::clamp(total / (4 * cores()), kLightestUnit, kHeaviestUnit);
  std::vector<Unit> units;
  for (const Effort effort : {Effort::Optimised, Effort::Quick}) {
    for (const PlannedKernel& kernel : kernels) {
      if (kernel.effort != effort) continue;
      for (const Function& function : kernel.plan.functions) {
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
  explicit Machines(const orc::JITTargetMachineBuilder& target) : target_(target) {}

  llvm::TargetMachine& for_effort(Effort effort) {
    std::unique_ptr<llvm::TargetMachine>& machine = effort == Effort::Quick ? quick_ : optimising_;
    if (!machine) {
      target_.setCodeGenOptLevel(effort == Effort::Quick ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less);
      machine = checked(target_.createTargetMachine());
    }
    return *machine;
  }

 private:
  orc::JITTargetMachineBuilder target_;
  std::unique_ptr<llvm::TargetMachine> quick_;
  std::unique_ptr<llvm::TargetMachine> optimising_;
};

template <class Fill>
Object compile_module(llvm::TargetMachine& machine, const Fill& fill) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("model", context);
  set_target(module, machine);
  fill(module);
  return checked(orc::SimpleCompiler(machine)(module));
}

}  // namespace

struct ObjectCompiler::Target {
  orc::JITTargetMachineBuilder description;
  std::deque<Machines> machines;  // one for each core
};

ObjectCompiler::ObjectCompiler(Processor processor) : target_(new Target{describe(processor)}) {
  for (size_t count = cores(); count > 0; --count) target_->machines.emplace_back(target_->description);
}

ObjectCompiler::~ObjectCompiler() = default;

std::string ObjectCompiler::symbol(std::string_view name) const {
  return (target_->description.getTargetTriple().isOSBinFormatMachO() ? "_" : "") + std::string(name);
}

std::vector<Object> ObjectCompiler::compile(const Graph& graph, std::span<const PlannedKernel> kernels) {
  const std::vector<Unit> units = make_units(kernels);
  std::vector<Object> objects(units.size());
  side_by_side(units.size(), target_->machines.size(), [&](size_t i, size_t thread) {
    objects[i] = compile_module(target_->machines[thread].for_effort(units[i].effort), [&](llvm::Module& module) {
      for (const Unit::Part& part : units[i].parts) {
        emit_function(module, graph, part.kernel->plan, part.kernel->name, part.function);
      }
    });
  });
  return objects;
}

Object ObjectCompiler::compile_index(std::span<const PlannedKernel> kernels, std::string_view data) {
  return compile_module(target_->machines[0].for_effort(Effort::Quick), [&](llvm::Module& module) {
    llvm::LLVMContext& context = module.getContext();
    const auto define = [&](const char* name, llvm::Constant* value) {
      new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::ExternalLinkage, value, name);
    };
    const auto size = [&](size_t value) { return llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), value); };
    std::vector<llvm::Constant*> entries;
    for (const PlannedKernel& kernel : kernels) {
      llvm::Value* function = module.getOrInsertFunction(kernel.name, llvm::Type::getVoidTy(context)).getCallee();
      entries.push_back(
          llvm::ConstantStruct::getAnon({llvm::cast<llvm::Constant>(function), size(kernel.plan.work_size)}));
    }
    define("assur_kernels", llvm::ConstantStruct::getAnon(entries));
    define("assur_data", llvm::ConstantDataArray::getString(context, data));
    define("assur_data_size", size(data.size()));
  });
}

}  // namespace assur::codegen

namespace assur {

std::string emit_llvm(const Graph& graph, std::span<const KernelRequest> requests) {
  llvm::LLVMContext context;
  llvm::Module module("model", context);
  codegen::set_target(module, *codegen::checked(codegen::describe(codegen::Processor::Host).createTargetMachine()));
  for (const KernelRequest& request : requests) {
    codegen::Plan plan = codegen::plan_kernel(graph, *request.kernel);
    codegen::split(plan);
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
