// assur test: a package's examples against reference results. The reference of A.B.C is DIR/A/B/C/C.csv.
#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/isolated_jobs.h"
#include "cli/simulator.h"
#include "cli/tables/signals.h"
#include "cli/terminal.h"
#include "cli/tube.h"

namespace assur {
namespace {

namespace fs = std::filesystem;

constexpr double kTubeTolerance = 0.002;
constexpr double kSecondsForExample = 120;

struct Example {
  std::string name;
  fs::path reference;  // empty if it has none
};

fs::path folder_of(const Options& options, std::string name) {
  std::ranges::replace(name, '.', '/');
  return fs::path(options.reference_folder) / name;
}

fs::path reference_in(const fs::path& folder) {
  const fs::path file = folder / (folder.filename().string() + ".csv");
  return fs::is_regular_file(file) ? file : fs::path();
}

// A class with a reference is an example even if it has no experiment annotation.
std::vector<Example> list_examples(Sources& sources, const Options& options) {
  std::vector<Example> examples;
  const std::vector<std::string> found = find_examples(sources, options.request);
  examples.reserve(found.size());
  for (const std::string& name : found) examples.push_back({name, reference_in(folder_of(options, name))});
  const fs::path top = folder_of(options, options.request.model);
  if (fs::is_regular_file(options.request.model) || !fs::is_directory(top)) return examples;
  std::set<std::string> others;
  if (!reference_in(top).empty()) others.insert(options.request.model);
  for (const auto& entry : fs::recursive_directory_iterator(top, fs::directory_options::skip_permission_denied)) {
    if (!entry.is_directory() || reference_in(entry.path()).empty()) continue;
    std::string name = options.request.model;
    for (const fs::path& part : entry.path().lexically_relative(top)) name += "." + part.string();
    others.insert(name);
  }
  for (const std::string& name : found) others.erase(name);
  for (const std::string& name : others) examples.push_back({name, reference_in(folder_of(options, name))});
  return examples;
}

// The tolerance that the reference was made with, where the log beside it says.
std::optional<double> tolerance_of(const fs::path& reference) {
  const fs::path log = reference.parent_path() / "creation.txt";
  if (!fs::is_regular_file(log)) return std::nullopt;
  const std::string text = read_text(log);
  constexpr std::string_view kKey = "\nTolerance=";
  const size_t at = text.find(kKey);
  const double tolerance = at == std::string::npos ? 0 : std::strtod(&text[at + kKey.size()], nullptr);
  return tolerance > 0 && tolerance < 1 ? std::optional(tolerance) : std::nullopt;
}

// On a finer grid than the reference's, its straight lines between points would count as our error.
std::optional<double> interval_of(const Trajectories& reference) {
  std::vector<double> gaps;
  for (size_t i = 1; i < reference.times.size(); ++i) gaps.push_back(reference.times[i] - reference.times[i - 1]);
  const double duration = reference.times.back() - reference.times.front();
  if (duration == 0) return std::nullopt;
  // The gap that holds the median instant, since events can add any number of short ones.
  std::ranges::sort(gaps);
  size_t median = 0;
  for (double covered = gaps[0]; covered < duration / 2; covered += gaps[median]) ++median;
  return duration / std::round(duration / gaps[median]);
}

Trajectories read_reference(Sources& sources, const fs::path& path) {
  const Table table(sources, path);
  Trajectories reference{.times = read_times(table, 0)};
  const size_t signals = table.columns().size() - 1;
  reference.values.resize(table.rows() * signals);
  for (size_t signal = 0; signal < signals; ++signal) {
    reference.names.push_back(without_spaces(table.columns()[signal + 1].name));
    const std::vector<double> values = table.numbers(signal + 1);
    for (size_t row = 0; row < table.rows(); ++row) {
      if (std::isnan(values[row])) throw Error(table.place_of(row), reference.names.back() + " has no value here");
      reference.values[row * signals + signal] = values[row];
    }
  }
  return reference;
}

Trajectories simulate_example(Sources& sources, const Options& options, Selection selection) {
  ReducedModel model(sources, options, std::move(selection));
  Trajectories result{model.program().output_names};
  // A reference may begin after the events at the start, so only the last row at that time is kept.
  const auto row = [&](double time, std::span<const double> values) {
    if (time == model.start_time()) result = {std::move(result.names)};
    result.add(time, values);
  };
  Simulator(model).run(model.settings(), {.row = row});
  return result;
}

Verdict judge(const Trajectories& reference, const Trajectories& result) {
  std::vector<std::string> faults;
  std::vector<std::string> missing;
  const std::vector<size_t> columns = result.columns_of(reference.names);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == result.names.size()) missing.push_back(reference.names[i]);
  }
  if (!missing.empty()) faults.push_back("the model has no " + list_in_words(missing));
  const double slack = kTubeTolerance * (reference.times.back() - reference.times.front());
  if (result.times.front() > reference.times.front() + slack || result.times.back() < reference.times.back() - slack) {
    faults.push_back(fmt::format("the run covers time {:.6g} to {:.6g}, and the reference {:.6g} to {:.6g}",
                                 result.times.front(), result.times.back(), reference.times.front(),
                                 reference.times.back()));
  }
  if (const auto outside = leave_tube(reference, result, kTubeTolerance); !outside.empty()) {
    const Difference worst = std::ranges::max(outside, {}, &Difference::relative);
    faults.push_back(fmt::format("{} of {} outside the tube; {} is off by {:.3g}% at time {:.6g}", outside.size(),
                                 count_of(columns.size(), "signal"), worst.name, 100 * kTubeTolerance * worst.relative,
                                 worst.time));
  }
  if (!faults.empty()) return {false, fmt::format("{}", fmt::join(faults, "; "))};
  return {true, count_of(columns.size(), "signal")};
}

Verdict run_example(Options options, const Example& example) {
  (fs::is_regular_file(options.request.model) ? options.request.class_name : options.request.model) = example.name;
  Sources sources;
  try {
    if (example.reference.empty()) {
      simulate_example(sources, options, {});
      return {true, "simulates"};
    }
    const Trajectories reference = read_reference(sources, example.reference);
    options.stop_time = reference.times.back();
    options.interval = interval_of(reference);
    if (!options.tolerance) options.tolerance = tolerance_of(example.reference);
    return judge(reference, simulate_example(sources, options, Selection::of_names(reference.names)));
  } catch (const Error& error) {
    return {false, in_one_line(sources, error.diagnostics().front())};
  } catch (const UsageError& error) {
    return {false, error.what()};
  }
}

}  // namespace

int test_command(Sources& sources, const Options& options) {
  const std::vector<Example> examples = list_examples(sources, options);
  if (examples.empty()) {
    throw Error({}, fmt::format("{} has no examples: no model in it has an experiment annotation or a reference",
                                options.request.model));
  }
  size_t passed = 0;
  size_t failed = 0;
  size_t simulated_only = 0;
  const auto show = [&](const Verdict& verdict) {
    const Example& example = examples[verdict.job];
    const bool compared = !example.reference.empty();
    if (compared) ++(verdict.success ? passed : failed);
    if (!compared && verdict.success) ++simulated_only;
    const char* label = verdict.success ? "ok" : "FAIL";
    write_text("-", fmt::format("{:<4}  {} ({}): {}{}\n", compared ? label : "--", example.name,
                                format_seconds(verdict.seconds), compared ? "" : "no reference; ", verdict.message));
  };
  InOrder in_order(0, show);
  run_isolated(
      examples.size(), {options.jobs, options.time_limit.value_or(kSecondsForExample)},
      [&](size_t i) { return run_example(options, examples[i]); },
      [&](Verdict verdict) { in_order.add(std::move(verdict)); });
  if (const size_t apart = examples.size() - passed - failed; apart > 0) {
    write_text("-", fmt::format("{} without a reference, of which {} ran to the end\n", apart, simulated_only));
  }
  if (passed + failed == 0) {
    tell(fmt::format("error: nothing was compared; the reference of {} would be in {}\n", examples.front().name,
                     folder_of(options, examples.front().name).string()));
  }
  write_text("-", fmt::format("{} passed, {} failed\n", passed, failed));
  return passed > 0 && failed == 0 ? kSuccess : kFailure;
}

}  // namespace assur
