// The grammar of the command line, and its help.
#include "cli/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>

#include "cli/files.h"

namespace assur {
namespace {

constexpr const char* kVersion = "assur " ASSUR_VERSION;
constexpr std::array kMeasures{Measure::Min, Measure::Max, Measure::Mean, Measure::Rms};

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
  names.reserve(choices.size());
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

// Around the last `separator`, with something on each side.
std::pair<std::string, std::string> split_pair(const std::string& flag, const std::string& text, char separator,
                                               const std::string& form) {
  const size_t at = text.rfind(separator);
  if (at == std::string::npos || at == 0 || at + 1 == text.size()) {
    throw UsageError(fmt::format("{}: '{}' is not {}", flag, text, form));
  }
  return {text.substr(0, at), text.substr(at + 1)};
}

std::pair<double, double> rising_pair(const std::string& flag, const std::string& text, char separator,
                                      const std::string& form) {
  const auto [left, right] = split_pair(flag, text, separator, form);
  const std::optional<double> low = plain_number(left);
  const std::optional<double> high = plain_number(right);
  if (!low || !high || *low > *high) throw UsageError(fmt::format("{}: '{}' is not {}", flag, text, form));
  return {*low, *high};
}

void add_table_options(CLI::App& command, Options& options) {
  command.add_option("--input", options.input_path, "Feed the top-level inputs from a table over time")
      ->type_name("FILE.csv");
  add_choice(command, "--interpolation", options.interpolation, "Between the rows of that table (default linear)",
             {{"linear", Interpolation::Linear}, {"smooth", Interpolation::Smooth}, {"hold", Interpolation::Hold}});
  command.get_option("--interpolation")->needs("--input");
  add_repeated(command, "--rename", "COLUMN=NAME", "Read a table's column under another name; repeats",
               [&](const std::string& text) {
                 options.tables.renames.push_back(split_pair("--rename", text, '=', "COLUMN=NAME"));
               });
  add_choice(command, "--decimal", options.tables.decimal_mark, "The decimal mark of tables, where it is in doubt",
             {{"point", '.'}, {"comma", ','}});
}

void add_job_options(CLI::App& command, Options& options, const std::string& job, const std::string& default_limit) {
  command.add_option("-j,--jobs", options.jobs, "How many to run at once (default: one on each core)")
      ->type_name("N")
      ->check(number("a number from 1 to 1000", [](double x) { return x >= 1 && x <= 1000; }));
  command
      .add_option("--time-limit", options.time_limit,
                  fmt::format("Seconds for each {} (default {})", job, default_limit))
      ->type_name("S")
      ->check(positive());
}

void add_sweep_options(CLI::App& sweep, Options& options) {
  add_repeated(sweep, "--vary", "NAME=FROM:TO:COUNT",
               "Vary a parameter, or with NAME=A,B,C list its values; repeats for a grid",
               [&](const std::string& text) {
                 split_pair("--vary", text, '=', "NAME=FROM:TO:COUNT or NAME=A,B,C");
                 options.variations.push_back(text);
               });
  sweep.add_option("--table", options.table_path, "Designs: a column for each parameter and a row for each run")
      ->type_name("FILE.csv");
  sweep.add_option("-o,--output", options.output_path, "Write a .csv file or an .html page (default: print CSV)")
      ->type_name("FILE");
  add_repeated(
      sweep, "--measure", "min,max,mean,rms", "Add these statistics of each output", [&](const std::string& list) {
        for (const std::string& name : CLI::detail::split(list, ',')) {
          const auto* found = std::ranges::find(kMeasures, name, [](Measure measure) { return name_of(measure); });
          if (found == kMeasures.end())
            throw UsageError(fmt::format("--measure: '{}' is none of min, max, mean and rms", name));
          if (std::ranges::count(options.measures, *found) == 0) options.measures.push_back(*found);
        }
      });
  const auto take_window = [&](const std::string& text) {
    options.window = rising_pair("--window", text, ':', "FROM:TO, with the earlier time first");
  };
  sweep
      .add_option_function<std::string>("--window", take_window,
                                        "Take the statistics over this time (default: the whole run)")
      ->type_name("FROM:TO");
  sweep.add_option("--modes", options.modes, "Add the frequency and damping of the slowest N oscillations")
      ->type_name("N")
      ->check(number("a number from 1 to 1000", [](double x) { return x >= 1 && x <= 1000; }));
  sweep.add_option("--at", options.at, "Find those modes at this time (default: the start)")
      ->type_name("T")
      ->check(any_number())
      ->needs("--modes");
  const auto take_shard = [&](const std::string& text) {
    const std::string form = "K/N, with K from 1 to N";
    const auto [k, n] = rising_pair("--shard", text, '/', form);
    if (k < 1 || n > 1e9 || k != std::floor(k) || n != std::floor(n))
      throw UsageError(fmt::format("--shard: '{}' is not {}", text, form));
    options.shard = static_cast<size_t>(k);
    options.shards = static_cast<size_t>(n);
  };
  sweep.add_option_function<std::string>("--shard", take_shard, "Run only part K of N of the designs")
      ->type_name("K/N");
  add_job_options(sweep, options, "run", "none");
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
    split_pair("--set", setting, '=', "NAME=VALUE");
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
  add_table_options(command, options);
}

void add_commands(CLI::App& app, Options& options) {
  const auto add = [&](Command id, const std::string& name, const std::string& help) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help)->callback([&options, id] { options.command = id; });
    if (id != Command::Test) add_model_options(command, options);
    if (id != Command::Simulate && id != Command::Sweep && id != Command::Test)
      command.add_flag("--json", options.json, "Print JSON");
    return command;
  };

  CLI::App& simulate = add(Command::Simulate, "simulate", "Simulate a model");
  simulate
      .add_option("-o,--output", options.output_path, "Write the result to a .csv, .mat or .html file; - prints CSV")
      ->type_name("FILE");
  simulate.add_flag("--no-event-rows", options.no_event_rows, "Write only the rows of the output grid");

  simulate.add_option("--against", options.against_path, "Compare the run with the measurements in a table")
      ->type_name("FILE.csv");
  simulate.add_option("--over", options.over, "Compare over this signal (default: time)")
      ->type_name("NAME")
      ->needs("--against");
  simulate.add_flag("--zero", options.zeroed, "Move each measured curve onto the run at its first point")
      ->needs("--against");

  CLI::App& compare =
      add(Command::Compare, "compare", "Simulate with analytic and with numeric loops, and compare speed and results");
  compare.add_option("-o,--output", options.output_path, "Also write a page that overlays both")
      ->type_name("FILE.html");
  compare.add_option("--repeat", options.repeats, "Runs of each mode (default: 3 to 15, as time allows)")
      ->type_name("N")
      ->check(positive());

  add(Command::Check, "check", "Report every error that can be found without simulating");

  add(Command::Explain, "explain", "Show the states, the blocks, and how each loop is solved")
      .add_flag("--matrices", options.matrices, "Show the incidence, path and loop matrices too");

  CLI::App& compile = add(Command::Compile, "compile", "Compile and report sizes and times, or print a stage");
  add_choice(compile, "--emit", options.emit, "Print this stage instead",
             {{"flat", Stage::Flat}, {"sorted", Stage::Sorted}, {"llvm", Stage::Llvm}, {"modelica", Stage::Modelica}});
  compile.add_option("-o,--output", options.output_path, "Write that stage to a file, or export FILE.fmu")
      ->type_name("FILE");
  add_repeated(compile, "--tunable", "GLOB", "More parameters for an FMU to expose; repeats",
               [&](const std::string& glob) { options.tunable.push_back(glob); });

  CLI::App& linearize = add(Command::Linearize, "linearize",
                            "Find A, B, C and D, the modes, and the mass, damping and stiffness matrices");
  linearize.add_option("-o,--output", options.output_path, "Also write a page with Bode and pole plots")
      ->type_name("FILE.html");
  linearize.add_option("--at", options.at, "Simulate up to this time first")->type_name("T")->check(any_number());

  add_sweep_options(add(Command::Sweep, "sweep", "Run many designs on all cores, with a row of results for each"),
                    options);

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
  add_job_options(test, options, "example", "120");
}

void check_output(const Options& options) {
  const std::string& path = options.output_path;
  if (path == "-" && options.stats_path == "-") throw UsageError("-o and --stats cannot both print");
  if (options.emit != Stage::None && options.json) throw UsageError("--emit prints text, so it cannot go with --json");
  if ((options.emit == Stage::Flat || options.emit == Stage::Modelica) && !options.stats_path.empty()) {
    throw UsageError("--emit flat and --emit modelica stop before there is anything for --stats");
  }
  if (!options.tunable.empty() && extension_of(path) != ".fmu") throw UsageError("--tunable needs -o FILE.fmu");
  if (path.empty()) return;
  const std::string extension = path == "-" ? path : extension_of(path);
  const auto require = [&](Command command, std::initializer_list<std::string_view> allowed, const char* in_words) {
    if (options.command != command || std::ranges::count(allowed, extension) > 0) return;
    throw UsageError(fmt::format("-o: '{}' must end in {}", path, in_words));
  };
  require(Command::Simulate, {".csv", ".mat", ".html", "-"}, ".csv, .mat or .html, or be - to print CSV");
  require(Command::Sweep, {".csv", ".html", "-"}, ".csv or .html, or be - to print CSV");
  require(Command::Compare, {".html"}, ".html");
  require(Command::Linearize, {".html"}, ".html");
  if (options.command != Command::Compile) return;
  if (extension != ".fmu" && options.emit == Stage::None)
    throw UsageError("-o needs --emit, or a name that ends in .fmu");
  if (extension == ".fmu" && (options.emit != Stage::None || options.json)) {
    throw UsageError("-o FILE.fmu cannot go with --emit or --json");
  }
}

void complete_sweep(Options& options, std::span<const char* const> words) {
  if (options.variations.empty() && options.table_path.empty()) throw UsageError("sweep needs --vary or --table");
  if (options.output_path.empty()) options.output_path = "-";
  if (options.window && options.measures.empty()) options.measures.assign(kMeasures.begin(), kMeasures.end());
  options.identity = kVersion;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "-j" || word == "--jobs" || word == "--stats") {
      ++i;
    } else if (!word.starts_with("-j") && !word.starts_with("--jobs=") && !word.starts_with("--stats=")) {
      options.identity.append(1, '\0').append(word);
    }
  }
}

// CLI11 would complain of what follows from a misspelt option, such as a missing model, and not of the option.
void reject_unknown_options(const CLI::App& app, const CLI::App& command) {
  const auto names_in = [](const CLI::App& owner) {
    std::vector<std::string> names;
    for (const CLI::Option* option : owner.get_options()) {
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
    return names;
  };
  for (const std::string& extra : command.remaining()) {
    if (!extra.starts_with('-')) continue;
    const std::string word = extra.substr(0, extra.find('='));
    const std::string message = fmt::format("{} has no option {}", command.get_name(), word);
    for (const CLI::App* other : app.get_subcommands({})) {
      if (std::ranges::count(names_in(*other), word) > 0) throw UsageError(message + "; " + other->get_name() + " has");
    }
    const std::vector<std::string> names = names_in(command);
    const std::string meant = word.starts_with("--") ? word : '-' + word;
    std::string closest = closest_spelling(meant, names);
    for (const std::string& name : names) {
      if (closest.empty() && meant.size() > 3 && (name.starts_with(meant) || meant.starts_with(name))) closest = name;
    }
    throw UsageError(closest.empty() ? message : fmt::format("{}; did you mean {}?", message, closest));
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

bool Options::writes_page() const { return extension_of(output_path) == ".html"; }

std::optional<Options> parse_command_line(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Assur compiles and simulates Modelica models, and solves their kinematic loops in closed form.",
               "assur");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(1);
  app.get_formatter()->column_width(36);
  add_commands(app, options);
  if (argc < 2) throw UsageError("a command is needed\n\n" + app.help());
  reject_unknown_command(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      for (const CLI::App* command : app.get_subcommands()) reject_unknown_options(app, *command);
      throw UsageError(error.what());
    }
    std::ostringstream answer;
    app.exit(error, answer);
    write_text("-", answer.str());
    return std::nullopt;
  }
  if (options.command == Command::Sweep) complete_sweep(options, {argv + 1, argv + argc});
  check_output(options);
  if ((options.solver == Solver::Fixed) != options.step.has_value()) {
    throw UsageError("--solver fixed and --step DT go together");
  }
  // A step in real time cannot wait for the compiler.
  options.always_optimise |= options.solver == Solver::Fixed;
  return options;
}

}  // namespace assur
