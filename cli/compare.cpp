// assur compare: the same model with analytic and with numeric loops, from source to result, several times over.
#include "cli/compare.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/evaluation_cost.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/page/page.h"
#include "cli/terminal.h"

namespace assur {
namespace {

constexpr double kMostNumbersInMemory = 5e7;

// One mode's repeated runs. It keeps the last one's code and result.
class Contender {
 public:
  Contender(Sources& sources, Options options, LoopMode loops, Selection selection)
      : sources_(sources), options_(std::move(options)), selection_(std::move(selection)) {
    options_.loops = loops;
    options_.no_event_rows = true;
    options_.always_optimise = true;  // or the mode with more code might be the only one without it
  }

  void compile_and_run() {
    try {
      simulator_.reset();
      model_.emplace(sources_, options_, selection_);
      model_->limit_result(kMostNumbersInMemory);
      simulator_.emplace(*model_);
      rounds_.push_back(run(model_->settings(), result_));
    } catch (const Error& error) {
      std::vector<Diagnostic> diagnostics = error.diagnostics();
      if (options_.loops == LoopMode::Numeric) diagnostics.back().notes.push_back({{}, "this is with --loops numeric"});
      throw Error(std::move(diagnostics));
    }
  }

  const ReducedModel& model() const { return *model_; }
  const Trajectories& result() const { return result_; }

  Comparison::Mode measure() {
    const auto median = [&](double Measurements::* seconds) {
      std::ranges::sort(rounds_, {}, seconds);
      return (rounds_[(rounds_.size() - 1) / 2].*seconds + rounds_[rounds_.size() / 2].*seconds) / 2;
    };
    Measurements measured = rounds_.back();
    measured.compile_seconds = median(&Measurements::compile_seconds);
    measured.simulate_seconds = median(&Measurements::simulate_seconds);
    return {measured, seconds_per_evaluation(*simulator_, model_->settings())};
  }

  // Each signal's error of integration, as far as a run at another tolerance shows it.
  std::vector<Difference> integration_errors(std::span<const std::string> names) {
    Settings settings = model_->settings();
    const double tolerance = settings.tolerance;
    settings.tolerance = tolerance > 1e-11 ? tolerance / 100 : tolerance * 10;
    Trajectories other;
    run(settings, other);
    std::vector<Difference> errors = differences(result_, other, tolerance);
    errors.emplace_back();
    std::vector<Difference> in_order;
    for (const size_t column : result_.columns_of(names)) in_order.push_back(errors[column]);
    return in_order;
  }

 private:
  Measurements run(const Settings& settings, Trajectories& result) {
    result.names = model_->program().output_names;
    result.times.clear();
    result.values.clear();
    const auto row = [&](double time, std::span<const double> values) { result.add(time, values); };
    return simulator_->run(settings, {.row = row}).measurements;
  }

  Sources& sources_;
  Options options_;
  Selection selection_;
  std::optional<ReducedModel> model_;
  std::optional<Simulator> simulator_;
  Trajectories result_;
  std::vector<Measurements> rounds_;
};

// A global error can be many times the tolerance, so a large difference is held against the errors themselves.
std::optional<Difference> find_unexplained(Contender& analytic, Contender& numeric, std::span<const Difference> gaps) {
  constexpr double kTolerances = 100;
  constexpr double kErrors = 10;
  const double harmless = kTolerances * analytic.model().settings().tolerance;
  if (std::ranges::all_of(gaps, [&](const Difference& gap) { return gap.relative <= harmless; })) return std::nullopt;
  const auto analytic_errors = analytic.integration_errors(analytic.result().names);
  const auto numeric_errors = numeric.integration_errors(analytic.result().names);
  std::optional<Difference> worst;
  for (size_t i = 0; i < gaps.size(); ++i) {
    const double allowed = harmless + kErrors * (analytic_errors[i].relative + numeric_errors[i].relative);
    if (gaps[i].relative > allowed && (!worst || gaps[i].relative > worst->relative)) worst = gaps[i];
  }
  return worst;
}

Curves curves_of(const Trajectories& result, std::span<const std::string> names) {
  CurveRecorder curves(names.size(), kNumbersInPage / 2);
  const std::vector<size_t> columns = result.columns_of(names);
  std::vector<double> values(names.size());
  for (size_t row = 0; row < result.times.size(); ++row) {
    for (size_t i = 0; i < names.size(); ++i)
      values[i] = columns[i] < result.names.size() ? result.at(row, columns[i]) : std::nan("");
    curves.add(result.times[row], values);
  }
  return curves.finish();
}

// Fills the page too, if one is asked for.
Comparison compare(Sources& sources, const Options& options, Page& page) {
  constexpr size_t kFewestRuns = 3;
  constexpr size_t kMostRuns = 15;
  constexpr double kSecondsForMoreRuns = 1.5;
  Stopwatch watch;
  const Selection selection = Selection::of_globs(options.variables);
  Contender analytic(sources, options, LoopMode::Analytic, selection);
  analytic.compile_and_run();
  tell(sources, analytic.model().warnings());
  check_destinations(sources, std::array{options.output_path, options.stats_path});
  // Where the outputs are the states, the modes might choose different ones.
  Contender numeric(sources, options, LoopMode::Numeric,
                    analytic.model().outputs().empty() ? Selection::of_names(analytic.result().names) : selection);
  numeric.compile_and_run();

  // In turns, so that a change in the machine's load falls on both.
  size_t runs = 1;
  for (double spent = watch.lap();; spent += watch.lap(), ++runs) {
    const bool enough = runs >= kMostRuns || (runs >= kFewestRuns && spent > kSecondsForMoreRuns);
    if (options.repeats > 0 ? runs >= options.repeats : enough) break;
    analytic.compile_and_run();
    numeric.compile_and_run();
  }

  Comparison comparison{analytic.model().flat().name, analytic.model().settings(), runs, analytic.measure(),
                        numeric.measure()};
  const auto gaps = differences(analytic.result(), numeric.result(), comparison.settings.tolerance);
  if (!gaps.empty()) comparison.largest = std::ranges::max(gaps, {}, &Difference::relative);
  comparison.unexplained = find_unexplained(analytic, numeric, gaps);
  if (const size_t rows = analytic.result().times.size(); rows != numeric.result().times.size()) {
    comparison.unexplained = {1, "the time at which the run ends", analytic.result().times.back()};
  }
  if (options.writes_page()) {
    page = page_of(analytic.model());
    const std::vector<std::string>& names = analytic.result().names;
    page.runs = {{"analytic", curves_of(analytic.result(), names)}, {"numeric", curves_of(numeric.result(), names)}};
  }
  return comparison;
}

TextRows cost_rows(const Comparison& comparison) {
  const Measurements& analytic = comparison.analytic.measurements;
  const Measurements& numeric = comparison.numeric.measurements;
  TextRows rows{{"", "analytic", "numeric", "ratio"}};
  const auto add_time = [&](const char* what, double a, double b) {
    if (a > 0) rows.push_back({what, format_seconds(a), format_seconds(b), fmt::format("{:.2f}", b / a)});
  };
  const auto add_count = [&](const char* what, uint64_t a, uint64_t b) {
    rows.push_back({what, std::to_string(a), std::to_string(b)});
  };
  add_time("Compilation", analytic.compile_seconds, numeric.compile_seconds);
  add_time("Simulation", analytic.simulate_seconds, numeric.simulate_seconds);
  add_time("One evaluation", comparison.analytic.rhs_seconds, comparison.numeric.rhs_seconds);
  add_count("States", analytic.counts.states, numeric.counts.states);
  add_count("Steps", analytic.counts.steps, numeric.counts.steps);
  add_count("Evaluations", analytic.counts.rhs_evaluations, numeric.counts.rhs_evaluations);
  add_count("Events", analytic.counts.events, numeric.counts.events);
  add_count("Loop iterations", analytic.counts.loop_iterations, numeric.counts.loop_iterations);
  return rows;
}

std::string conditions_text(const Comparison& comparison) {
  return fmt::format("to time {:g}, solver {}, tolerance {:g}; times are medians of {}", comparison.settings.stop_time,
                     solver_name(comparison.settings.solver), comparison.settings.tolerance,
                     count_of(comparison.runs, "run"));
}

std::string difference_text(const Difference& largest) {
  if (largest.relative == 0) return "Largest difference: none";
  return fmt::format("Largest difference: {:.1e} of the range of {}, at time {:.6g}", largest.relative, largest.name,
                     largest.time);
}

std::string comparison_text(const Comparison& comparison) {
  return fmt::format("{} {}\n\n{}\n{}\n", comparison.model, conditions_text(comparison),
                     format_table(cost_rows(comparison)), difference_text(comparison.largest));
}

}  // namespace

int compare_command(Sources& sources, const Options& options) {
  Page page;
  const Comparison comparison = compare(sources, options, page);
  write_text("-", options.json ? comparison_json(comparison) : comparison_text(comparison));
  if (options.writes_page()) {
    page.facts = {conditions_text(comparison), difference_text(comparison.largest)};
    if (comparison.unexplained) page.notice = "the modes disagree by more than the tolerance explains";
    page.tables.push_back({"", "Cost", cost_rows(comparison)});
    write_page(options.output_path, page);
  }
  write_stats(options.stats_path,
              (options.loops == LoopMode::Analytic ? comparison.analytic : comparison.numeric).measurements);
  if (const auto& gap = comparison.unexplained) {
    throw Error({}, fmt::format("the modes disagree by more than the tolerance explains: in {}, by {:.1e} of its range "
                                "at time {:.6g}",
                                gap->name, gap->relative, gap->time));
  }
  return kSuccess;
}

}  // namespace assur
