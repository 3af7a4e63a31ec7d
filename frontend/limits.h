// How large a model may be, and the errors that the front end tells apart. docs/language.md lists the limits.
#pragma once

#include <cstddef>
#include <string>

#include "core/diagnostic.h"

namespace assur::frontend {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20U;
inline constexpr size_t kMaxNesting = 200;  // of brackets, classes, components and base classes
inline constexpr size_t kMaxRank = 32;
inline constexpr size_t kMaxArraySize = 4'000'000;
inline constexpr size_t kMaxVariables = 2'000'000;
inline constexpr size_t kMaxObjects = 500'000;  // instances of models, connectors and records
inline constexpr size_t kMaxEquations = 4'000'000;
inline constexpr size_t kMaxStringBytes = size_t{1} << 20U;
inline constexpr size_t kMaxSteps = 20'000'000;  // of evaluation, for one equation or binding
inline constexpr size_t kMaxStackSegments = 64;  // each holds a megabyte of calls and of bindings that wait for others
inline constexpr size_t kMaxErrors = 10;

// The model may be right, but this value cannot be had. That is harmless in a parameter that nothing uses.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// Looking for further errors would only meet the limit again.
class LimitExceeded : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void refuse(Location location, const std::string& feature) {
  throw Unavailable(location, feature + " is not supported");
}

}  // namespace assur::frontend
