// Work on several kernels side by side, and their plans for LLVM.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>

#include "codegen/jit.h"
#include "codegen/x86.h"

namespace assur::codegen {

size_t cores();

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
  Effort effort = Effort::Optimised;  // never OptimisedIfSmall
  Plan plan;                          // empty once it is assembled
  bool is_for_llvm = true;
  Assembled assembled;
};

// Each name gets a number, counting from `first_number`. What is not for LLVM is assembled at once.
std::vector<PlannedKernel> plan_kernels(const Graph& graph, std::span<const KernelRequest> requests,
                                        size_t first_number, bool may_assemble);

}  // namespace assur::codegen
