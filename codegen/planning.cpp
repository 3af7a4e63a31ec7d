// Plans for LLVM, and the effort that each is worth.
#include "codegen/planning.h"

#include <llvm/Support/Threading.h>

namespace assur::codegen {

size_t cores() { return llvm::hardware_concurrency().compute_thread_count(); }

size_t threads_for(const Graph& graph) {
  constexpr size_t kNodesWorthAThread = 20'000;
  return graph.size() < kNodesWorthAThread ? 1 : cores();
}

std::vector<PlannedKernel> plan_kernels(const Graph& graph, std::span<const KernelRequest> requests,
                                        size_t first_number) {
  constexpr size_t kSmallKernel = 5000;  // steps
  std::vector<PlannedKernel> kernels(requests.size());
  side_by_side(requests.size(), threads_for(graph), [&](size_t i, size_t) {
    PlannedKernel& kernel = kernels[i];
    kernel = {requests[i].name + "_" + std::to_string(first_number + i), requests[i].effort,
              plan_kernel(graph, *requests[i].kernel)};
    split(kernel.plan);
    if (kernel.effort != Effort::OptimisedIfSmall) return;
    size_t weight = 0;
    for (const Function& function : kernel.plan.functions) weight += function.weight;
    kernel.effort = weight <= kSmallKernel ? Effort::Optimised : Effort::Quick;
  });
  return kernels;
}

}  // namespace assur::codegen
