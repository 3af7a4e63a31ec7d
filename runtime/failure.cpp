// The words for each kind of RunFailure.
#include "runtime/failure.h"

#include <array>
#include <charconv>

namespace assur {
namespace {

std::string_view describe(RunFailure::Kind kind) {
  using enum RunFailure::Kind;
  switch (kind) {
    case NotFinite:
      return "a value is not finite";
    case CheckViolated:
      return "an assertion fails";
    case Chattering:
      return "events follow each other without end (chattering or Zeno behaviour)";
    case RelationsCycle:
      return "the conditions of an event have no consistent values";
    case EventsCycle:
      return "an event does not settle";
    case SolverStuck:
      return "the solver cannot meet the tolerance";
    case NoSteadyState:
      return "no steady state is found";
    case NoHealthyStates:
      return "no choice of states is regular";
  }
  return {};
}

}  // namespace

RunFailure make_failure(RunFailure::Kind kind, Point point, size_t index) {
  // An exported FMU has this code too, but no formatting library.
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), point.time, std::chars_format::general, 9).ptr;
  std::string message = std::string(describe(kind)) + " at time " + std::string(digits.data(), end);
  return {kind, std::move(point), index, std::move(message)};
}

}  // namespace assur
