// assur simulate: one run, streamed to a file or summarised.
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/interruption.h"
#include "cli/json.h"
#include "cli/mat_writer.h"
#include "cli/page/run_page.h"
#include "cli/terminal.h"
#include "runtime/csv_writer.h"

namespace assur {
namespace {

// About 40 GB as CSV.
constexpr double kMostNumbersInFile = 2e9;

std::vector<MatColumn> describe_columns(const ReducedModel& model) {
  std::vector<MatColumn> columns;
  for (const Variable& variable : model.output_variables()) {
    MatColumn& column = columns.emplace_back(
        MatColumn{variable.name, variable.description, variable.variability <= Variability::Parameter});
    if (variable.unit.empty()) continue;
    column.description += fmt::format("{}[{}{}{}]", variable.description.empty() ? "" : " ", variable.unit,
                                      variable.display_unit.empty() ? "" : "|", variable.display_unit);
  }
  return columns;
}

// Where the rows go.
class Destination {
 public:
  // Either pointer may be null.
  Destination(const std::string& path, const ReducedModel& model, RunPage* page, Measured* measured)
      : path_(path), model_(model), page_(page), measured_(measured) {
    const std::vector<std::string>& names = model.program().output_names;
    if (page != nullptr) return;
    if (!path.empty() && path != "-") model.limit_result(kMostNumbersInFile);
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
    if (page_ != nullptr) page_->add(time, values);
    if (measured_ != nullptr) measured_->add(time, values);
    healthy_ = true;
    last_time_ = time;
  }

  // A page shows the facts of a run, or why it stopped early.
  void finish(std::vector<std::string> facts, const std::string& failure = {}) {
    if (measured_ != nullptr) measured_->find_errors();
    if (page_ != nullptr) page_->write(path_, model_, measured_, std::move(facts), failure);
    if (summary_) write_text("-", summary_->text());
    if (csv_) csv_->finish();
    if (mat_) mat_->finish();
  }

  // After a run that stopped early.
  void salvage(const Sources& sources, const std::string& reason) {
    if (!healthy_) return;
    try {
      finish({}, reason);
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
  const ReducedModel& model_;
  RunPage* page_;
  Measured* measured_;
  std::optional<Summary> summary_;
  std::optional<CsvWriter> csv_;
  std::optional<MatWriter> mat_;
  std::optional<double> last_time_;
  bool healthy_ = true;
};

std::vector<std::string> facts_of(const ReducedModel& model, const RunResult& result) {
  const Measurements& measured = result.measurements;
  return {fmt::format("time {:.9g} to {:.9g}", model.start_time(), result.outcome.end.time),
          count_of(measured.counts.states, "state"),
          count_of(measured.counts.steps, "step"),
          count_of(measured.counts.events, "event"),
          "compiled in " + format_seconds(measured.compile_seconds),
          "simulated in " + format_seconds(measured.simulate_seconds)};
}

// Standard output may be taken by rows or by statistics.
void show_errors(const Measured& measured, const Options& options) {
  measured.require_overlap();
  const std::string text = format_table(measured.error_rows());
  if (options.output_path == "-" || options.stats_path == "-") {
    tell(text);
  } else {
    write_text("-", options.output_path.empty() ? "\n" + text : text);
  }
}

}  // namespace

int simulate_command(Sources& sources, const Options& given) {
  Options options = given;
  const auto page = options.writes_page() ? std::make_unique<RunPage>(options) : nullptr;
  std::optional<Table> table;
  if (!options.against_path.empty()) table.emplace(sources, options.against_path, options.tables);
  std::unique_ptr<Measured> measured;
  ReducedModel model(sources, options, Selection::of_globs(options.variables),
                     [&](FlatModel& flat, std::vector<VarId>& outputs) {
                       if (table)
                         measured = std::make_unique<Measured>(*table, options.over, options.zeroed, flat, outputs);
                       if (page) page->choose_outputs(flat, outputs);
                     });
  tell(sources, model.warnings());
  check_destinations(sources, std::array{options.output_path, options.stats_path});
  Simulator simulator(model);

  // Only now is an earlier result overwritten.
  const Interruption interruption;
  Stopwatch watch;
  Destination destination(options.output_path, model, page.get(), measured.get());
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
    destination.salvage(sources, in_one_line(sources, error.diagnostics().front()));
    return kFailure;
  }
  if (result.outcome.ending == Outcome::Ending::Cancelled) {
    const std::string reason = fmt::format("interrupted at time {:.9g}", result.outcome.end.time);
    tell("error: " + reason + "\n");
    destination.salvage(sources, reason);
    Interruption::deliver();
    return kFailure;
  }

  watch.lap();
  destination.finish(facts_of(model, result));
  file_seconds += watch.lap();
  result.measurements.simulate_seconds += file_seconds;
  result.measurements.passes.add("open and close the result", file_seconds);
  if (result.termination) tell(fmt::format("note: {}\n", result.termination->message));
  if (options.output_path.empty())
    write_text("-", fmt::format("{}: {}\n", model.flat().name, fmt::join(facts_of(model, result), ", ")));
  if (measured) show_errors(*measured, options);
  write_stats(options.stats_path, result.measurements, measured.get());
  return kSuccess;
}

}  // namespace assur
