// Plans, and the back end and effort that each is worth.
#include "codegen/planning.h"

#include <llvm/Support/Threading.h>

#include <utility>

namespace assur::codegen {
namespace {

// In arithmetic steps. LLVM optimises a small kernel in less time than a person notices. It must cut a large one into
// functions, and what these pass through memory costs more than it gains over the assembler.
constexpr ptrdiff_t kSmallKernel = 4000;
constexpr ptrdiff_t kLargeKernel = 8000;

void choose_back_end(PlannedKernel& kernel, bool may_assemble) {
  const Plan& plan = kernel.plan;
  const auto size = std::ranges::count(plan.order, Action::Compute, [&](StepId id) { return plan.steps[id].action; });
  kernel.is_for_llvm = !may_assemble || (kernel.effort == Effort::Optimised && size <= kLargeKernel);
  if (kernel.effort == Effort::OptimisedIfSmall) {
    kernel.effort = kernel.is_for_llvm && size <= kSmallKernel ? Effort::Optimised : Effort::Quick;
  }
  if (kernel.is_for_llvm) split(kernel.plan);
}

}  // namespace

size_t cores() { return llvm::hardware_concurrency().compute_thread_count(); }

std::vector<PlannedKernel> plan_kernels(const Graph& graph, std::span<const KernelRequest> requests,
                                        size_t first_number, bool may_assemble) {
  constexpr size_t kNodesWorthAThread = 20'000;
  std::vector<PlannedKernel> kernels(requests.size());
  side_by_side(requests.size(), graph.size() < kNodesWorthAThread ? 1 : cores(), [&](size_t i, size_t) {
    PlannedKernel& kernel = kernels[i];
    kernel = {requests[i].name + "_" + std::to_string(first_number + i), requests[i].effort,
              plan_kernel(graph, *requests[i].kernel)};
    choose_back_end(kernel, may_assemble);
    if (!kernel.is_for_llvm) kernel.assembled = assemble(graph, std::exchange(kernel.plan, {}));
  });
  return kernels;
}

}  // namespace assur::codegen
