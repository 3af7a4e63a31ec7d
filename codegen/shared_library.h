// Kernels as a shared library, for any processor of this one's family.
#pragma once

#include "codegen/jit.h"

namespace assur {

struct LibraryRequest {
  std::span<const KernelRequest> kernels;
  std::string_view data;
  // An object file with the library's own code and the support functions. It finds the kernels, in order, in the array
  // assur_kernels of CompiledKernel, and the data in assur_data and assur_data_size.
  std::string_view runtime;
  std::string_view exports;  // a glob
};

// The library's bytes. It needs only the C library. Throws Error without LLD.
std::string link_shared_library(const Graph& graph, const LibraryRequest& request);

}  // namespace assur
