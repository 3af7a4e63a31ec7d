// How large a model may be, and the errors that the front end tells apart. docs/language.md lists the limits.
#pragma once

#include <cstddef>
#include <string>

#include "core/diagnostic.h"

namespace assur::frontend {

// A fuzzer meets the limits often, and must not wait for them.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr size_t kLimitDivisor = 200;
#else
inline constexpr size_t kLimitDivisor = 1;
#endif

inline constexpr size_t kMaxFileBytes = size_t{64} << 20U;
inline constexpr size_t kMaxNesting = 200;  // of brackets, classes, components and base classes
inline constexpr size_t kMaxRank = 32;
inline constexpr size_t kMaxArraySize = 4'000'000 / kLimitDivisor;
inline constexpr size_t kMaxVariables = 2'000'000;
inline constexpr size_t kMaxTreeBytes = (size_t{880} << 20U) / kLimitDivisor;  // of syntax, instances and variables
inline constexpr size_t kMaxStringBytes = size_t{1} << 20U;
inline constexpr size_t kMaxSteps =
    20'000'000 / kLimitDivisor;                   // of evaluation; building a node of the graph takes kStepsPerNode
inline constexpr size_t kStepsPerVariable = 100;  // which the whole model may take beyond that, but no one equation
inline constexpr size_t kStepsPerNode = 4;
inline constexpr size_t kMaxStackSegments = 64;  // each holds a megabyte of calls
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

[[noreturn]] inline void refuse_more_memory() {
  throw LimitExceeded({}, "the model's text, components and variables pass the limit of " +
                              std::to_string(kMaxTreeBytes >> 20U) + " MB");
}

[[noreturn]] inline void refuse(Location location, const std::string& feature) {
  throw Unavailable(location, feature + " is not supported");
}

}  // namespace assur::frontend
