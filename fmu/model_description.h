// The file modelDescription.xml, by FMI 2.0, section 2.2.
#pragma once

#include <optional>

#include "fmu/description.h"

namespace assur::fmu {

struct ScalarVariable {
  std::string name;
  std::string description;
  std::string unit;
  bool discrete = false;
  std::optional<size_t> derivative_of;  // a value reference
};

struct Exposure {
  std::string model_name;
  std::vector<ScalarVariable> variables;  // by value reference
  std::vector<size_t> derivatives;        // the references of the states' rates, in order
};

// The name as one of C, which the binary has too.
std::string model_identifier(std::string_view model_name);

std::string model_description(const Description& description, const Exposure& exposure);

}  // namespace assur::fmu
