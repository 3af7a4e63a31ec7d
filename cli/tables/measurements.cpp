// The run is the line through its rows, and each measured point is held against it at the same abscissa.
#include "cli/tables/measurements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/tables/signals.h"

namespace assur {
namespace {

size_t place_among(std::vector<VarId>& outputs, VarId id) {
  const size_t place = std::ranges::find(outputs, id) - outputs.begin();
  if (place == outputs.size()) outputs.push_back(id);
  return place;
}

std::vector<VarId> declared_variables(const FlatModel& model) {
  std::vector<VarId> declared;
  for (size_t i = 0; i < model.variables.size(); ++i) {
    const Variable& variable = model.variables[VarId(i)];
    if (!variable.generated && variable.variability > Variability::Parameter) declared.emplace_back(i);
  }
  return declared;
}

}  // namespace

Measured::Measured(const Table& table, std::string over, bool zeroed, FlatModel& model, std::vector<VarId>& outputs)
    : path_(table.path()), over_(std::move(over)), zeroed_(zeroed) {
  auto matches = match_columns(table, model, declared_variables(model));
  const std::optional<size_t> time = time_column(table);
  if (over_.empty() && time) over_ = "time";
  const auto base = std::ranges::find_if(matches, [&](const auto& match) {
    return over_.empty() ? match.second == 0 : model.variables[match.first].name == over_;
  });
  if (over_ == "time" ? !time : base == matches.end()) {
    throw Error(table.header(),
                over_.empty() ? "no column is named time, and the first is no variable; --over NAME picks the abscissa"
                              : fmt::format("--over {} must name both a variable and one of the columns {}", over_,
                                            headings_in_words(table)));
  }
  std::vector<double> x;
  if (over_ == "time") {
    x = values_in(table, *time, "s");
    const auto first = std::ranges::find_if(x, [](double value) { return !std::isnan(value); });
    const double shift = zeroed && first != x.end() ? model.experiment.start_time.value_or(0) - *first : 0;
    for (double& value : x) value += shift;
  } else {
    over_ = model.variables[base->first].name;
    x = values_in(table, base->second, model.variables[base->first].unit);
    abscissa_ = place_among(outputs, base->first);
    matches.erase(base);
  }
  std::erase_if(matches, [&](const auto& match) { return match.second == time; });
  if (matches.empty()) {
    throw Error(
        table.header(),
        fmt::format("none of the columns {} is a variable of {} to compare", headings_in_words(table), model.name),
        {{{}, "--rename COLUMN=NAME pairs one with another"}});
  }

  std::vector<std::string> passed_over;
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const std::string& name = table.columns()[column].name;
    const bool used = std::ranges::count(matches, column, &std::pair<VarId, size_t>::second) > 0;
    if (!used && column != time && !name.empty() && !equals_ignoring_case(name, over_)) passed_over.push_back(name);
  }
  if (!passed_over.empty()) {
    model.warnings.push_back(
        {table.header(), "the model has no variable for " + list_in_words(passed_over), {}, Severity::Warning});
  }

  for (const auto& [id, column] : matches) {
    const Variable& variable = model.variables[id];
    MeasuredSignal& signal =
        signals_.emplace_back(MeasuredSignal{place_among(outputs, id), variable.name, variable.unit});
    run_.names.push_back(variable.name);
    const std::vector<double> y = values_in(table, column, variable.unit);
    for (size_t row = 0; row < y.size(); ++row) {
      if (std::isnan(x[row]) || std::isnan(y[row])) continue;
      signal.x.push_back(x[row]);
      signal.y.push_back(y[row]);
    }
  }
}

void Measured::add(double time, std::span<const double> outputs) {
  run_.times.push_back(abscissa_ ? outputs[*abscissa_] : time);
  for (const MeasuredSignal& signal : signals_) run_.values.push_back(outputs[signal.output]);
}

// NaN where the run does not come. Where it passes more than once, the value closest to `near`, or else the first.
std::vector<double> Measured::run_at(size_t column, std::span<const double> x, std::span<const double> near) const {
  std::vector<double> found(x.size(), std::nan(""));
  if (run_.times.empty()) return found;
  std::vector<size_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  const auto abscissa_of = [&](size_t point) { return x[point]; };
  std::ranges::sort(order, {}, abscissa_of);
  const auto [least, greatest] = std::ranges::minmax(run_.times);
  const double slack = 1e-9 * (greatest - least);
  for (size_t row = 0; row < run_.times.size(); ++row) {
    const size_t before = row == 0 ? 0 : row - 1;
    const double from = run_.times[before];
    const double to = run_.times[row];
    for (auto point = std::ranges::lower_bound(order, std::min(from, to) - slack, {}, abscissa_of);
         point != order.end() && x[*point] <= std::max(from, to) + slack; ++point) {
      const double share = from == to ? 1 : (x[*point] - from) / (to - from);
      if ((share < 0 && from != least && from != greatest) || (share > 1 && to != least && to != greatest)) continue;
      const double value = std::lerp(run_.at(before, column), run_.at(row, column), std::clamp(share, 0.0, 1.0));
      double& best = found[*point];
      if (std::isnan(best) || (!near.empty() && std::abs(value - near[*point]) < std::abs(best - near[*point]))) {
        best = value;
      }
    }
  }
  return found;
}

void Measured::find_errors() {
  for (size_t column = 0; column < signals_.size(); ++column) {
    MeasuredSignal& signal = signals_[column];
    if (zeroed_) {
      const std::vector<double> run = run_at(column, signal.x, {});
      const size_t first = std::ranges::find_if(run, [](double value) { return !std::isnan(value); }) - run.begin();
      const double shift = first < run.size() ? run[first] - signal.y[first] : 0;
      for (double& value : signal.y) value += shift;
    }
    const std::vector<double> run = run_at(column, signal.x, signal.y);
    double squares = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    for (size_t point = 0; point < run.size(); ++point) {
      const double error = run[point] - signal.y[point];
      if (std::isnan(error)) continue;
      if (signal.points++ == 0 || std::abs(error) > std::abs(signal.largest_error)) {
        signal.largest_error = error;
        signal.largest_at = signal.x[point];
      }
      signal.mean_error += error;
      squares += error * error;
      least = std::min(least, signal.y[point]);
      greatest = std::max(greatest, signal.y[point]);
    }
    if (signal.points == 0) continue;
    signal.mean_error /= static_cast<double>(signal.points);
    signal.rms_error = std::sqrt(squares / static_cast<double>(signal.points));
    signal.range = greatest - least;
  }
}

TextRows Measured::error_rows() const {
  TextRows rows{{"signal", "unit", "points", "mean error", "RMS error", "of range", "largest error", "at " + over_}};
  for (const MeasuredSignal& signal : signals_) {
    rows.push_back({signal.name, signal.unit, fmt::format("{} of {}", signal.points, signal.x.size())});
    if (signal.points == 0) continue;
    rows.back().insert(rows.back().end(),
                       {fmt::format("{:.4g}", signal.mean_error), fmt::format("{:.4g}", signal.rms_error),
                        signal.range > 0 ? fmt::format("{:.3g}%", 100 * signal.rms_error / signal.range) : "",
                        fmt::format("{:.4g}", signal.largest_error), format_number(signal.largest_at)});
  }
  return rows;
}

void Measured::require_overlap() const {
  if (std::ranges::any_of(signals_, &MeasuredSignal::points) || run_.times.empty()) return;
  const auto [least, greatest] = std::ranges::minmax(run_.times);
  throw Error({},
              fmt::format("no point of '{}' lies where the run goes, from {} {:.6g} to {:.6g}{}", path_, over_, least,
                          greatest, abscissa_ || zeroed_ ? "" : "; --zero moves its first point to the start"));
}

}  // namespace assur
