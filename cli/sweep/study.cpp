// One design's run: its final values, its statistics, its modes and its curves.
#include "cli/sweep/study.h"

#include <fmt/core.h>

#include "cli/files.h"
#include "cli/modal_analysis.h"
#include "cli/sweep/window.h"

namespace assur {
namespace {

// More curves than this would only blacken a plot.
constexpr size_t kMostCurves = 1000;

Rows jacobian_at(const CompiledModel& code, Point point) {
  const size_t n = point.states.size();
  const CompiledKernel tangent = n == 0 ? CompiledKernel() : code.tangent().kernel;
  Rows a(n);
  std::vector<double> seeds(n);
  std::vector<double> column(n);
  std::vector<double> work(tangent.work_size);
  for (double& seed : seeds) {
    seed = 1;
    tangent.function(point.time, point.states.data(), seeds.data(), point.memory.data(), column.data(), work.data());
    seed = 0;
    for (size_t i = 0; i < n; ++i) {
      if (!std::isfinite(column[i]))
        throw Error({}, fmt::format("the model has no finite slope at time {}", point.time));
      a[i].push_back(column[i]);
    }
  }
  return a;
}

}  // namespace

std::vector<double> Findings::pack() const {
  std::vector<double> numbers;
  const auto put = [&](const std::vector<double>& list) {
    numbers.push_back(static_cast<double>(list.size()));
    numbers.insert(numbers.end(), list.begin(), list.end());
  };
  std::vector<double> work{compile_seconds, compilations};
  for (const auto count : kCounts) work.push_back(static_cast<double>(counts.*count));
  put(work);
  put(cells);
  put(curves.times);
  for (const Curves::Signal& signal : curves.signals) {
    put(signal.values);
    put(signal.peaks);
  }
  return numbers;
}

Findings Findings::unpack(std::span<const double> numbers, size_t columns) {
  if (numbers.empty()) return {std::vector<double>(columns, std::nan(""))};
  const auto take = [&] {
    const std::span<const double> list = numbers.subspan(1, static_cast<size_t>(numbers[0]));
    numbers = numbers.subspan(1 + list.size());
    return std::vector<double>(list.begin(), list.end());
  };
  const std::vector<double> work = take();
  Findings findings{take(), {take()}, work[0], work[1]};
  for (size_t i = 0; i < kCounts.size(); ++i) findings.counts.*kCounts.at(i) = static_cast<uint64_t>(work[2 + i]);
  while (!numbers.empty()) findings.curves.signals.push_back({take(), take()});
  return findings;
}

Study::Study(Sources& sources, const Options& options, const Designs& designs, Range range)
    : options_(options), compiled_(sources, options, designs, range), range_(range) {
  const ReducedModel& model = *first().model;
  const std::vector<std::string>& names = model.program().output_names;
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(designs.names(), names[i]) == 0) shown_.push_back(i);
  }
  for (const size_t i : shown_) columns_.push_back(names[i]);
  for (const size_t i : shown_) {
    for (const Measure measure : options.measures)
      columns_.push_back(fmt::format("{}({})", name_of(measure), names[i]));
  }
  for (size_t mode = 1; mode <= options.modes; ++mode) {
    columns_.insert(columns_.end(), {fmt::format("frequency({})", mode), fmt::format("damping({})", mode)});
  }

  const double stop = model.settings().stop_time;
  if (const auto& window = options.window; window && (window->first < model.start_time() || window->second > stop)) {
    throw UsageError(fmt::format("--window {}:{} is not within the run, which goes from time {} to {}", window->first,
                                 window->second, model.start_time(), stop));
  }
  if (options.at && *options.at < model.start_time()) throw UsageError("--at lies before the start");
  if (options.modes > 0) require_few_states(model);
}

Verdict Study::run(size_t design) {
  Findings findings{std::vector<double>(columns_.size(), std::nan(""))};
  std::string remark;
  const size_t compiled_before = compiled_.compilations();
  Stopwatch watch;
  double compiling = 0;
  const std::optional<std::string> failure = compiled_.with_design(design, [&](Variant& variant, const Phase& start) {
    if (compiled_.compilations() > compiled_before) compiling = watch.lap();
    remark.clear();
    findings = examine(variant, start, design, remark);
  });
  findings.compile_seconds = compiling;
  findings.compilations = static_cast<double>(compiled_.compilations() - compiled_before);
  return {.success = !failure, .message = failure.value_or(remark), .numbers = findings.pack()};
}

Findings Study::examine(Variant& variant, const Phase& start, size_t design, std::string& remark) const {
  const Settings& settings = variant.model->settings();
  const size_t count = variant.outputs.size();
  const auto [from, to] = options_.window.value_or(std::pair(start.start.time, settings.stop_time));
  WindowStatistics statistics(options_.measures.empty() ? 0 : count, from, to);
  std::optional<CurveRecorder> curves;
  // Spread by the golden ratio, since a fixed stride can fall in step with a grid.
  const double share = static_cast<double>(kMostCurves) / static_cast<double>(range_.count);
  if (options_.writes_page() && std::fmod(static_cast<double>(design) * std::numbers::phi, 1) < share) {
    curves.emplace(count, kNumbersInPage / std::min(range_.count, kMostCurves));
  }
  std::vector<double> row(count);
  const RunListener listener{
      .row =
          [&](double time, std::span<const double> values) {
            for (size_t i = 0; i < count; ++i) {
              row[i] = variant.outputs[i] < values.size() ? values[variant.outputs[i]] : std::nan("");
            }
            statistics.add(time, row);
            if (curves) curves->add(time, row);
          },
      .warning =
          [&](const Diagnostic& warning) {
            if (remark.empty()) remark = in_one_line(variant.sources, warning);
          },
  };
  const RunResult result = variant.simulator->run(settings, listener, &start);
  if (result.termination) {
    remark = fmt::format("ended at time {:.9g}: {}", result.outcome.end.time, result.termination->message);
  }

  Findings findings{.counts = result.outcome.statistics};
  if (curves) findings.curves = curves->finish();
  for (const size_t i : shown_) findings.cells.push_back(row[i]);
  for (const size_t i : shown_) {
    for (const Measure measure : options_.measures)
      findings.cells.push_back(std::isnan(row[i]) ? row[i] : statistics(i, measure));
  }
  if (options_.modes > 0) add_modes(variant, start, findings.cells);
  return findings;
}

// The slowest that oscillate. Rounding gives a free motion a tiny frequency, which does not count.
void Study::add_modes(Variant& variant, const Phase& start, std::vector<double>& cells) const {
  Settings settings = variant.model->settings();
  settings.stop_time = options_.at.value_or(start.start.time);
  RunResult result = variant.simulator->run(settings, {}, &start);
  const std::vector<Mode> modes =
      result.termination ? std::vector<Mode>()
                         : find_modes(jacobian_at(variant.simulator->code(), std::move(result.outcome.end)), {});
  for (const Mode& mode : modes) {
    const double noise = std::min(1e-3, 1e-7 * modes.back().angular_frequency());
    if (mode.eigenvalue.imag() > noise) cells.insert(cells.end(), {mode.frequency(), mode.damping_ratio()});
  }
  cells.resize(columns_.size(), std::nan(""));
}

}  // namespace assur
