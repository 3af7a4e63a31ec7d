// The grammar of the command line, and its help.
#include "cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>

#include "cli/files.h"

namespace assur {
namespace {

CLI::Validator number(const std::string& wanted, bool (*accepts)(double)) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool good = CLI::detail::lexical_cast(text, value) && std::isfinite(value) && accepts(value);
            return good ? "" : fmt::format("'{}' is not {}", text, wanted);
          },
          ""};
}

CLI::Validator any_number() {
  return number("a number", [](double) { return true; });
}
CLI::Validator positive() {
  return number("a positive number", [](double x) { return x > 0; });
}

template <class Value>
void add_choice(CLI::App& command, const std::string& flag, Value& target, const std::string& help,
                const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices, names, flag](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw UsageError(fmt::format("{}: '{}' is none of {}", flag, name, list_in_words(names)));
    target = choices[found - names.begin()].second;
  };
  command.add_option_function<std::string>(flag, choose, help)->type_name(fmt::format("{}", fmt::join(names, "|")));
}

// Each use takes one value whole, even one in brackets, which CLI11 would read as a list.
CLI::Option* add_repeated(CLI::App& command, const std::string& flag, const std::string& value_name,
                          const std::string& help, const std::function<void(const std::string&)>& take) {
  return command.add_option_function<std::string>(flag, take, help)->type_name(value_name)->trigger_on_parse();
}

void add_library_options(CLI::App& command, Options& options) {
  add_repeated(command, "--lib", "DIR", "Also look for classes here, before MODELICAPATH; repeats",
               [&](const std::string& folder) { options.request.libraries.emplace_back(folder); })
      ->check(CLI::ExistingPath.description(""));
  command.add_flag("--use-msl", options.request.use_msl,
                   "Take the bundled packages from the Modelica Standard Library");
}

void add_run_options(CLI::App& command, Options& options) {
  add_choice(command, "--loops", options.loops, "Solve kinematic loops in closed form (default) or by iteration",
             {{"analytic", LoopMode::Analytic}, {"numeric", LoopMode::Numeric}});
  std::vector<std::pair<std::string, Solver>> solvers;
  for (const Solver solver : {Solver::Auto, Solver::Bdf, Solver::Adams, Solver::Erk, Solver::Ida, Solver::Fixed}) {
    solvers.emplace_back(solver_name(solver), solver);
  }
  add_choice(command, "--solver", options.solver, "The integrator (default auto)", solvers);
  command.add_option("--step", options.step, "The step of --solver fixed")->type_name("DT")->check(positive());
  add_choice(command, "--optimise", options.always_optimise, "Optimise code when that pays (default), or always",
             {{"auto", false}, {"always", true}});
  command.add_option("--tolerance", options.tolerance, "Relative tolerance (default 1e-6)")
      ->type_name("TOL")
      ->check(number("a tolerance from 1e-15 to below 1", [](double x) { return x >= 1e-15 && x < 1; }));
}

void add_model_options(CLI::App& command, Options& options) {
  command.add_option("MODEL", options.request.model, "A .mdl or .mo file, or the name of a class in the libraries")
      ->required()
      ->type_name("");
  command.add_option("--model", options.request.class_name, "The class in that file (default: its last)")
      ->type_name("NAME");
  add_library_options(command, options);
  add_repeated(command, "--set", "NAME=VALUE", "Change a parameter; repeats", [&](const std::string& setting) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == setting.size()) {
      throw UsageError(fmt::format("--set: '{}' is not NAME=VALUE", setting));
    }
    options.request.settings.push_back(setting);
  });
  add_run_options(command, options);
  command.add_option("--stop", options.stop_time, "Stop time (default 1)")->type_name("T")->check(any_number());
  command.add_option("--interval", options.interval, "Spacing of the output grid (default: 1/500 of the run)")
      ->type_name("DT")
      ->check(positive());
  command.add_flag("--steady", options.steady, "Start from a steady state");
  add_repeated(command, "--vars", "GLOB", "Variables to output; only * and ? are special; repeats",
               [&](const std::string& glob) { options.variables.push_back(glob); });
  command.add_option("--stats", options.stats_path, "Write times and counts as JSON")->type_name("FILE.json");
}

void add_commands(CLI::App& app, Options& options) {
  const auto add = [&](Command id, const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help)->callback([&options, id] { options.command = id; });
    if (id != Command::Test) add_model_options(command, options);
    if (id != Command::Simulate && id != Command::Test) command.add_flag("--json", options.json, "Print JSON");
    return command;
  };

  CLI::App& simulate = add(Command::Simulate, "simulate", "Simulate a model");
  simulate.add_option("-o,--output", options.output_path, "Write the result to a .csv or .mat file; - prints CSV")
      ->type_name("FILE");
  simulate.add_flag("--no-event-rows", options.no_event_rows, "Write only the rows of the output grid");

  add(Command::Compare, "compare", "Simulate with analytic and with numeric loops, and compare speed and results")
      .add_option("--repeat", options.repeats, "Runs of each mode (default: 3 to 15, as time allows)")
      ->type_name("N")
      ->check(positive());

  add(Command::Check, "check", "Report every error that can be found without simulating");

  add(Command::Explain, "explain", "Show the states, the blocks, and how each loop is solved")
      .add_flag("--matrices", options.matrices, "Show the incidence, path and loop matrices too");

  CLI::App& compile = add(Command::Compile, "compile", "Compile and report sizes and times, or print a stage");
  add_choice(compile, "--emit", options.emit, "Print this stage instead",
             {{"flat", Stage::Flat}, {"sorted", Stage::Sorted}, {"llvm", Stage::Llvm}, {"modelica", Stage::Modelica}});
  compile.add_option("-o,--output", options.output_path, "Write that stage to a file")->type_name("FILE");

  add(Command::Linearize, "linearize", "Find A, B, C and D, the modes, and the mass, damping and stiffness matrices")
      .add_option("--at", options.at, "Simulate up to this time first")
      ->type_name("T")
      ->check(any_number());

  CLI::App& test = add(Command::Test, "test", "Simulate a package's examples and compare them with reference results");
  test.add_option("PACKAGE", options.request.model, "A package in the libraries, or a file that holds one")
      ->required()
      ->type_name("");
  test.add_option("--reference", options.reference_folder, "The reference of A.B.C is DIR/A/B/C/C.csv")
      ->required()
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""));
  add_library_options(test, options);
  add_run_options(test, options);
  test.add_option("-j,--jobs", options.jobs, "Examples to run at once (default: one on each core)")
      ->type_name("N")
      ->check(positive());
  test.add_option("--time-limit", options.time_limit, "Seconds for each example (default 120)")
      ->type_name("S")
      ->check(positive());
}

void check_output(const Options& options) {
  const std::string& path = options.output_path;
  if (path == "-" && options.stats_path == "-") throw UsageError("-o and --stats cannot both print");
  if (options.emit != Stage::None && options.json) throw UsageError("--emit prints text, so it cannot go with --json");
  if ((options.emit == Stage::Flat || options.emit == Stage::Modelica) && !options.stats_path.empty()) {
    throw UsageError("--emit flat and --emit modelica stop before there is anything for --stats");
  }
  if (path.empty() || path == "-") return;
  const std::string extension = extension_of(path);
  if (extension == ".html" || extension == ".fmu") {
    throw UsageError(fmt::format("-o: {} output is not supported yet", extension));
  }
  if (options.command == Command::Compile && options.emit == Stage::None) throw UsageError("-o needs --emit");
  if (options.command == Command::Simulate && extension != ".csv" && extension != ".mat") {
    throw UsageError(fmt::format("-o: '{}' must end in .csv or .mat, or be - to print CSV", path));
  }
}

void reject_unknown_command(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
  const std::string closest = closest_spelling(word, names);
  throw UsageError(closest.empty()
                       ? fmt::format("'{}' is not a command; the commands are {}", word, fmt::join(names, ", "))
                       : fmt::format("'{}' is not a command; did you mean '{}'?", word, closest));
}

}  // namespace

std::optional<Options> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Assur compiles and simulates Modelica models, and solves their kinematic loops in closed form.",
               "assur");
  app.set_version_flag("--version", "assur " ASSUR_VERSION);
  app.require_subcommand(1);
  app.get_formatter()->column_width(36);
  add_commands(app, options);
  if (argc < 2) throw UsageError("a command is needed\n\n" + app.help());
  reject_unknown_command(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw UsageError(error.what());
    std::ostringstream answer;
    app.exit(error, answer);
    write_text("-", answer.str());
    return std::nullopt;
  }
  check_output(options);
  if ((options.solver == Solver::Fixed) != options.step.has_value()) {
    throw UsageError("--solver fixed and --step DT go together");
  }
  // A step in real time cannot wait for the compiler.
  options.always_optimise |= options.solver == Solver::Fixed;
  return options;
}

}  // namespace assur
