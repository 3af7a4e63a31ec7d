// The Modelica files that are built into the program. The build generates the definitions.
#pragma once

#include <span>
#include <string_view>

namespace assur::frontend {

struct BundledFile {
  std::string_view name;  // of the package, and of its file
  std::string_view text;
};

// models/library/*.mdl
std::span<const BundledFile> bundled_library();
// frontend/externals/*.mdl
std::span<const BundledFile> bundled_externals();

}  // namespace assur::frontend
