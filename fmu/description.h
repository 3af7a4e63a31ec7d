// What the code in an FMU knows of its model. The export packs it into the binary, beside a table of the kernels.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/simulate.h"

namespace assur::fmu {

// The table starts with the initial kernel, and then has these for each choice of states. symbolic/portable.h says what
// the first and the last two compute.
enum class Job : uint8_t { Derivative, Monitor, Update, Output, Tangent, Residual, Enter, Leave };
inline constexpr size_t kJobs = 8;

// What a value reference stands for.
struct Reference {
  enum class Kind : uint8_t { Output, State, Derivative, Parameter, Input };
  enum class Type : uint8_t { Real, Integer, Boolean };

  Kind kind = Kind::Output;
  Type type = Type::Real;
  size_t index = 0;  // among its kind; for the last two, in the given values too
  bool is_state = false;
  size_t state = 0;  // among those that the importer sees
};

struct Description {
  // An input is a state that never moves by itself, so that conditions on it have margins. The importer sees the
  // others.
  struct Choice {
    Layout layout;
    Sparsity sparsity;
    std::vector<size_t> input_states;
    std::vector<size_t> visible_states;
  };

  std::string guid;
  double start_time = 0;
  Settings settings;
  std::vector<double> given;  // the inputs' start values, then the parameters, then the rest
  std::vector<double> carried_nominal;
  std::vector<Choice> choices;
  std::vector<CheckAction> check_actions;
  std::vector<std::string> check_messages;
  std::vector<Reference> references;

  // One for each margin, and one for health.
  size_t event_indicators() const;
};

// The bytes are for the same build on the same kind of machine.
std::string pack(Description description);
Description unpack(std::string_view bytes);

}  // namespace assur::fmu
