// assur sweep: shares the designs among workers, and writes their rows in order.
#include <fmt/core.h>

#include <cmath>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/interruption.h"
#include "cli/json.h"
#include "cli/page/page.h"
#include "cli/sweep/journal.h"
#include "cli/sweep/study.h"
#include "runtime/csv_writer.h"

namespace assur {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t kMostRowsInPage = 20'000;

void append(Cells& cells, const Cells& more) { cells.insert(cells.end(), more.begin(), more.end()); }

// A spreadsheet would run a text that begins like a formula.
std::string csv_line(const Cells& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    const bool is_formula = cell.find_first_of("=+-@\t\r") == 0 && !plain_number(cell);
    line += csv_field(is_formula ? "'" + cell : cell);
    line += &cell == &cells.back() ? "\r\n" : ",";
  }
  return line;
}

// All that the rows depend on.
std::string identity_of(const Sources& sources, const Options& options) {
  std::string text = options.identity;
  for (size_t i = 0; i < sources.size(); ++i)
    text += fmt::format(" {}", std::hash<std::string>()(sources[FileId(i)].text));
  return text;
}

// Takes verdicts in any order, and writes a CSV file as they come or a page at the end.
class Results {
 public:
  Results(const Options& options, const Designs& designs, const Study& study, Range range)
      : options_(options),
        designs_(designs),
        study_(study),
        in_order_(range.first, [this](const Verdict& verdict) { write(verdict); }) {
    Cells header = designs.label_names();
    for (const Cells& part : {designs.names(), study.columns(), Cells{"status", "message"}}) append(header, part);
    if (options.writes_page()) {
      page_ = page_of(*study.first().model);
      page_.parameters = designs.names();
      page_.tables.push_back({"Runs", "", {header}});
    } else {
      csv_.emplace(options.output_path).write(csv_line(header));
    }
  }

  size_t count() const { return count_; }
  size_t failures() const { return failures_; }
  size_t compilations() const { return compilations_; }
  const std::string& first_failure() const { return first_failure_; }
  const Measurements& work() const { return work_; }

  void add(Verdict verdict) {
    ++count_;
    in_order_.add(std::move(verdict));
  }

  void finish(const std::string& notice) {
    in_order_.flush();
    if (csv_) {
      csv_->close();
      return;
    }
    page_.facts.push_back(count_of(count_, "run"));
    if (failures_ > 0) page_.facts.push_back(fmt::format("{} failed", failures_));
    if (page_.runs.size() + failures_ < count_) page_.facts.push_back(fmt::format("{} plotted", page_.runs.size()));
    if (count_ > kMostRowsInPage) page_.tables[0].title = fmt::format("The first {}", kMostRowsInPage);
    page_.notice = notice;
    write_page(options_.output_path, page_);
  }

 private:
  void write(const Verdict& verdict) {
    Findings findings = Findings::unpack(verdict.numbers, study_.columns().size());
    compilations_ += static_cast<size_t>(findings.compilations);
    work_.compile_seconds += findings.compile_seconds;
    work_.simulate_seconds += verdict.seconds - findings.compile_seconds;
    for (const auto count : kCounts) work_.counts.*count += findings.counts.*count;
    if (!verdict.success && failures_++ == 0) first_failure_ = verdict.message;

    Cells cells = designs_.labels(verdict.job);
    append(cells, designs_[verdict.job]);
    if (!findings.curves.times.empty()) page_.runs.push_back({"", std::move(findings.curves), designs_[verdict.job]});
    for (const double value : findings.cells) {
      cells.push_back(std::isnan(value) ? "" : (csv_ ? fmt::format("{}", value + 0.0) : format_number(value)));
    }
    append(cells, {verdict.success ? "ok" : "failed", verdict.message});
    if (csv_) csv_->write(csv_line(cells));
    if (!csv_ && page_.tables[0].rows.size() <= kMostRowsInPage) page_.tables[0].rows.push_back(std::move(cells));
  }

  const Options& options_;
  const Designs& designs_;
  const Study& study_;
  InOrder in_order_;
  std::optional<OutputStream> csv_;
  Page page_;
  size_t count_ = 0;
  size_t failures_ = 0;
  size_t compilations_ = 0;
  std::string first_failure_;
  Measurements work_;
};

// Shards are consecutive, so their files join end to end.
Range shard_of(size_t designs, const Options& options) {
  const size_t first = designs * (options.shard - 1) / options.shards;
  return {first, designs * options.shard / options.shards - first};
}

}  // namespace

int sweep_command(Sources& sources, const Options& options) {
  Stopwatch watch;
  const Designs designs(sources, options);
  const Range range = shard_of(designs.size(), options);
  Study study(sources, options, designs, range);
  const double compile_seconds = watch.lap();
  tell(sources, study.first().model->warnings());
  const std::string& path = options.output_path;
  const bool to_file = path != "-";
  check_destinations(sources, std::array{path, options.stats_path, to_file ? Journal::path_for(path) : ""});

  const Interruption interruption;
  std::optional<Journal> journal;
  if (to_file) journal.emplace(path, identity_of(sources, options));
  Results results(options, designs, study, range);
  std::vector<bool> done(range.count);
  if (journal) {
    journal->replay([&](Verdict verdict) {
      done[verdict.job - range.first] = true;
      results.add(std::move(verdict));
    });
    if (journal->replaced_another()) tell("note: starting afresh, since the model or the options have changed\n");
  }
  const size_t resumed = results.count();
  if (resumed > 0) tell(fmt::format("note: resuming after {} of {}\n", resumed, count_of(range.count, "run")));
  std::vector<size_t> pending;
  for (size_t i = 0; i < range.count; ++i) {
    if (!done[i]) pending.push_back(range.first + i);
  }

  ProgressBar bar(static_cast<double>(resumed), static_cast<double>(range.count), to_file, "run");
  run_isolated(
      pending.size(), {options.jobs, options.time_limit.value_or(0)}, [&](size_t i) { return study.run(pending[i]); },
      [&](Verdict verdict) {
        verdict.job = pending[verdict.job];
        if (journal) journal->add(verdict);
        results.add(std::move(verdict));
        bar.show(static_cast<double>(results.count()));
      });
  bar.clear();

  if (results.count() < range.count) {
    const std::string notice = fmt::format("interrupted after {} of {}", results.count(), count_of(range.count, "run"));
    results.finish(notice);
    tell(fmt::format("error: {}\n", notice));
    if (journal) tell(fmt::format("note: '{}' holds their rows, and the same command resumes\n", path));
    if (Interruption::happened()) Interruption::deliver();
    return kFailure;
  }
  results.finish("");
  if (journal) journal->remove();
  Measurements measured = results.work();
  measured.compile_seconds += compile_seconds;
  measured.counts.states = study.first().model->program().layout.states();
  measured.passes = study.first().model->times();
  write_sweep_stats(options.stats_path, measured,
                    {{"runs", range.count},
                     {"failed", results.failures()},
                     {"resumed", resumed},
                     {"compilations", study.compilations() + results.compilations()}});
  if (results.failures() == 0) return kSuccess;
  throw Error(
      {},
      fmt::format("{} of {} failed; each has its reason in its row", results.failures(), count_of(range.count, "run")),
      {{{}, "the first: " + results.first_failure()}});
}

}  // namespace assur
