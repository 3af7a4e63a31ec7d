// assur simulate: one run, streamed to a file or summarised.
#include <fmt/format.h>
#include <tsl/robin_map.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/mat_writer.h"
#include "cli/terminal.h"
#include "runtime/csv_writer.h"

namespace assur {
namespace {

// Holds back Ctrl-C and its kin until the run has stopped and its rows are safe.
class Interruption {
 public:
  Interruption() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(signal, note) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
    }
  }

  static bool happened() { return caught != 0; }
  // Dying of the signal tells a calling shell to stop its loop too.
  static void deliver() { static_cast<void>(std::raise(caught)); }

 private:
  static void note(int signal) {
    caught = signal;
    static_cast<void>(std::signal(signal, SIG_DFL));  // a second one is not held back
  }

  static inline volatile std::sig_atomic_t caught = 0;  // a handler can reach nothing but static data
};

std::vector<MatColumn> describe_columns(const ReducedModel& model) {
  tsl::robin_map<std::string_view, const Variable*> variable_of;
  for (const Variable& variable : model.flat().variables) variable_of[variable.name] = &variable;
  std::vector<MatColumn> columns;
  for (const std::string& name : model.program().output_names) {
    MatColumn& column = columns.emplace_back(MatColumn{name});
    const auto found = variable_of.find(name);
    if (found == variable_of.end()) continue;
    const Variable& variable = *found->second;
    column.constant = variable.variability <= Variability::Parameter;
    column.description = variable.description;
    if (variable.unit.empty()) continue;
    column.description += fmt::format("{}[{}{}{}]", variable.description.empty() ? "" : " ", variable.unit,
                                      variable.display_unit.empty() ? "" : "|", variable.display_unit);
  }
  return columns;
}

// Where the rows go.
class Destination {
 public:
  Destination(const std::string& path, const ReducedModel& model) : path_(path) {
    const std::vector<std::string>& names = model.program().output_names;
    if (path.empty()) {
      summary_.emplace(names, model.start_time(), model.settings().stop_time);
    } else if (extension_of(path) == ".mat") {
      mat_.emplace(path, describe_columns(model), model.start_time());
    } else {
      csv_.emplace(path, names);
    }
  }

  void write(double time, std::span<const double> values) {
    healthy_ = false;
    if (summary_) summary_->add(time, values);
    if (csv_) csv_->write(time, values);
    if (mat_) mat_->write(time, values);
    healthy_ = true;
    last_time_ = time;
  }

  void finish() {
    if (summary_) write_text("-", summary_->text());
    if (csv_) csv_->finish();
    if (mat_) mat_->finish();
  }

  // After a run that stopped early.
  void salvage(const Sources& sources) {
    if (!healthy_) return;
    try {
      finish();
    } catch (const Error& error) {
      tell(sources, error.diagnostics());
      return;
    }
    const std::string place = summary_ ? "the summary" : path_ == "-" ? "the output" : "'" + path_ + "'";
    if (last_time_) {
      tell(fmt::format("note: {} holds the results up to time {:.9g}\n", place, *last_time_));
    } else if (!summary_) {
      tell(fmt::format("note: {} holds no rows\n", place));
    }
  }

 private:
  std::string path_;
  std::optional<Summary> summary_;
  std::optional<CsvWriter> csv_;
  std::optional<MatWriter> mat_;
  std::optional<double> last_time_;
  bool healthy_ = true;
};

std::string closing_line(const ReducedModel& model, const RunResult& result) {
  const Measurements& measured = result.measurements;
  return fmt::format("{}: time {:.9g} to {:.9g}, {}, {}, {}; compiled in {}, simulated in {}\n", model.flat().name,
                     model.start_time(), result.outcome.end.time, count_of(measured.counts.states, "state"),
                     count_of(measured.counts.steps, "step"), count_of(measured.counts.events, "event"),
                     format_seconds(measured.compile_seconds), format_seconds(measured.simulate_seconds));
}

}  // namespace

int simulate_command(Sources& sources, const Options& options) {
  ReducedModel model(sources, options);
  tell(sources, model.warnings());
  check_destinations(sources, std::array{options.output_path, options.stats_path});
  Simulator simulator(model);

  // Only now is an earlier result overwritten.
  const Interruption interruption;
  Stopwatch watch;
  Destination destination(options.output_path, model);
  double file_seconds = watch.lap();
  const bool rows_on_terminal = options.output_path == "-" && isatty(STDOUT_FILENO) != 0;
  ProgressBar bar(model.start_time(), model.settings().stop_time, !rows_on_terminal);
  const RunListener listener{
      .row = [&](double time, std::span<const double> values) { destination.write(time, values); },
      .warning =
          [&](const Diagnostic& warning) {
            bar.clear();
            tell(sources, {&warning, 1});
          },
      .progress =
          [&](double time) {
            bar.show(time);
            return !Interruption::happened();
          },
  };

  RunResult result;
  try {
    result = simulator.run(model.settings(), listener);
    bar.clear();
  } catch (const Error& error) {
    bar.clear();
    tell(sources, error.diagnostics());
    destination.salvage(sources);
    return kFailure;
  }
  if (result.outcome.ending == Outcome::Ending::Cancelled) {
    tell(fmt::format("error: interrupted at time {:.9g}\n", result.outcome.end.time));
    destination.salvage(sources);
    Interruption::deliver();
    return kFailure;
  }

  watch.lap();
  destination.finish();
  file_seconds += watch.lap();
  result.measurements.simulate_seconds += file_seconds;
  result.measurements.passes.add("open and close the result", file_seconds);
  if (result.termination) tell(fmt::format("note: {}\n", result.termination->message));
  if (options.output_path.empty()) write_text("-", closing_line(model, result));
  write_stats(options.stats_path, result.measurements);
  return kSuccess;
}

}  // namespace assur
