// What the command line asked for.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "runtime/simulate.h"
#include "symbolic/reduction.h"

namespace assur {

enum class Command : uint8_t { Simulate, Compare, Check, Explain, Compile, Linearize, Test };
enum class Stage : uint8_t { None, Flat, Sorted, Llvm, Modelica };

struct Options {
  Command command = Command::Simulate;
  ModelRequest request;
  LoopMode loops = LoopMode::Analytic;
  std::optional<double> stop_time;
  std::optional<double> interval;
  std::optional<double> tolerance;
  Solver solver = Solver::Auto;
  std::optional<double> step;
  bool always_optimise = false;
  bool steady = false;
  bool no_event_rows = false;
  std::vector<std::string> variables;  // globs
  std::string output_path;
  std::string stats_path;
  bool json = false;

  bool matrices = false;         // explain
  Stage emit = Stage::None;      // compile
  size_t repeats = 0;            // compare; 0 leaves it to the clock
  std::optional<double> at;      // linearize
  std::string reference_folder;  // test, like the next two
  size_t jobs = 0;
  double time_limit = 120;
};

// A command line that is wrong whatever the model says.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns nothing if it has answered --help or --version. Throws UsageError.
std::optional<Options> parse_command_line(int argc, const char* const* argv);

}  // namespace assur
