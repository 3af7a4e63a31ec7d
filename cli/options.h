// What the command line asked for.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/tables/interpolation.h"
#include "cli/tables/table.h"
#include "frontend/frontend.h"
#include "runtime/simulate.h"
#include "symbolic/reduction.h"

namespace assur {

enum class Command : uint8_t { Simulate, Compare, Check, Explain, Compile, Linearize, Sweep, Test };
enum class Measure : uint8_t { Min, Max, Mean, Rms };
enum class Stage : uint8_t { None, Flat, Sorted, Llvm, Modelica };

constexpr std::string_view name_of(Measure measure) {
  constexpr std::string_view kNames[] = {"min", "max", "mean", "rms"};
  return kNames[static_cast<size_t>(measure)];
}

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
  double fewest_intervals = 0;  // unless the interval is given, the model's is divided until there are this many

  TableOptions tables;
  std::string input_path;
  std::shared_ptr<const Table> inputs;  // that file, once it is read
  Interpolation interpolation = Interpolation::Linear;
  std::string against_path;  // simulate, like the next two
  std::string over;
  bool zeroed = false;

  std::vector<std::string> variations;  // sweep, like the rest of this group
  std::string table_path;
  std::vector<Measure> measures;
  std::optional<std::pair<double, double>> window;
  size_t modes = 0;
  size_t shard = 1;
  size_t shards = 1;
  std::string identity;  // the version, and the words of the command line that results depend on

  bool matrices = false;             // explain
  Stage emit = Stage::None;          // compile
  std::vector<std::string> tunable;  // compile; globs
  size_t repeats = 0;                // compare; 0 leaves it to the clock
  std::optional<double> at;          // linearize and sweep
  std::string reference_folder;      // test
  size_t jobs = 0;                   // test and sweep, like the next
  std::optional<double> time_limit;

  bool writes_page() const;
};

// A command line that is wrong whatever the model says.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns nothing if it has answered --help or --version. Throws UsageError.
std::optional<Options> parse_command_line(int argc, const char* const* argv);

}  // namespace assur
