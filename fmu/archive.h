// The file of an FMU, and the code that goes into each.
#pragma once

#include <string>
#include <string_view>

namespace assur::fmu {

// An object file: fmi2.cpp and all that it needs. Empty in a build that lacked the static libraries for it.
std::string_view runtime_object();

// Returns whether the file was written. If not, errno has the reason.
bool write_archive(const std::string& path, const std::string& identifier, std::string_view model_description,
                   std::string_view library);

}  // namespace assur::fmu
