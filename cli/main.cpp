// Runs one command, and turns whatever goes wrong into a message and an exit status.
#include <fmt/format.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/files.h"

namespace assur {
namespace {

int dispatch(Sources& sources, const Options& options) {
  switch (options.command) {
    case Command::Simulate:
      return simulate_command(sources, options);
    case Command::Compare:
      return compare_command(sources, options);
    case Command::Check:
      return check_command(sources, options);
    case Command::Explain:
      return explain_command(sources, options);
    case Command::Compile:
      return compile_command(sources, options);
    case Command::Linearize:
      return linearize_command(sources, options);
    case Command::Sweep:
      return sweep_command(sources, options);
    case Command::Test:
      return test_command(sources, options);
  }
  return kWrongUsage;
}

}  // namespace
}  // namespace assur

int main(int argc, char** argv) {
  using namespace assur;
  // A closed pipe or a limit on file size then fails the write, which is reported.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  Sources sources;
  try {
    std::optional<Options> options = parse_command_line(argc, argv);
    if (!options) return kSuccess;
    if (!options->input_path.empty())
      options->inputs = std::make_shared<Table>(sources, options->input_path, options->tables);
    return dispatch(sources, *options);
  } catch (const UsageError& error) {
    tell(fmt::format("error: {}\nTry 'assur --help' or 'assur COMMAND --help'.\n", error.what()));
    return kWrongUsage;
  } catch (const Error& error) {
    tell(sources, error.diagnostics());
  } catch (const std::bad_alloc&) {
    tell("error: out of memory\n");
  } catch (const std::exception& error) {
    tell(fmt::format("internal error: {}\nThis is a fault in Assur, not in the model.\n", error.what()));
  }
  return kFailure;
}
