// From plans to object files, through LLVM and on all cores.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <stdexcept>

#include "codegen/planning.h"

namespace assur::codegen {

inline void check(llvm::Error error) {
  if (error) throw std::runtime_error("LLVM failed: " + llvm::toString(std::move(error)));
}

template <class Value>
Value checked(llvm::Expected<Value> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

using Object = std::unique_ptr<llvm::MemoryBuffer>;

enum class Processor : uint8_t { Host, Baseline };

class ObjectCompiler {
 public:
  explicit ObjectCompiler(Processor processor);
  ~ObjectCompiler();
  ObjectCompiler(const ObjectCompiler&) = delete;
  ObjectCompiler& operator=(const ObjectCompiler&) = delete;

  std::vector<Object> compile(const Graph& graph, std::span<const PlannedKernel> kernels);
  // Defines assur_kernels, an array of CompiledKernel, and assur_data with its assur_data_size.
  Object compile_index(std::span<const PlannedKernel> kernels, std::string_view data);
  // As the linker spells a name.
  std::string symbol(std::string_view name) const;

 private:
  struct Target;
  std::unique_ptr<Target> target_;
};

}  // namespace assur::codegen
