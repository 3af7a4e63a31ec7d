// Designs are numbered and made on demand, so a large grid costs no memory.
#include "cli/sweep/designs.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/selection.h"
#include "cli/tables/signals.h"

namespace assur {
namespace {

constexpr size_t kMostRuns = 10'000'000;

// Separators inside brackets or quotes belong to the expression.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') quoted = !quoted;
    if (!quoted)
      depth += static_cast<int>(c == '(' || c == '[' || c == '{') - static_cast<int>(c == ')' || c == ']' || c == '}');
    if (c == separator && depth == 0 && !quoted) {
      parts.emplace_back();
    } else if (c != ' ' || !parts.back().empty()) {
      parts.back() += c;
    }
  }
  return parts;
}

std::vector<std::string> values_of(const std::string& variation, std::string_view text) {
  const auto reject = [&](std::string_view why) { return UsageError(fmt::format("--vary {}: {}", variation, why)); };
  const std::vector<std::string> range = split_outside_brackets(text, ':');
  if (range.size() == 1) {
    std::vector<std::string> list = split_outside_brackets(text, ',');
    if (std::ranges::count(list, "") > 0) throw reject("a value is missing");
    return list;
  }
  if (range.size() != 3) throw reject("a range is FROM:TO:COUNT");
  const std::optional<double> from = plain_number(range[0]);
  const std::optional<double> to = plain_number(range[1]);
  const double count = plain_number(range[2]).value_or(0);
  if (!from || !to) throw reject("FROM and TO must be numbers, with a decimal point");
  if (count < 1 || count > kMostRuns || count != std::floor(count)) {
    throw reject(fmt::format("COUNT is how many values to take, from 1 to {}", kMostRuns));
  }
  // Rounded at the 15th digit of the range, so that 0.1:0.3:3 has 0.2 in it and -0.3:0.1:5 has 0.
  const double size = std::max(std::abs(*from), std::abs(*to));
  std::vector<std::string> values{fmt::format("{}", *from)};
  for (size_t i = 1; i + 1 < static_cast<size_t>(count); ++i) {
    const double value = std::lerp(*from, *to, static_cast<double>(i) / (count - 1));
    const double digits = 15 - std::floor(std::log10(size)) + std::floor(std::log10(std::abs(value)));
    values.push_back(
        digits >= 1 ? fmt::format("{}", *plain_number(fmt::format("{:.{}g}", value, static_cast<int>(digits)))) : "0");
  }
  if (count > 1) values.push_back(fmt::format("{}", *to));
  return values;
}

// The model with those parameters listed that a column may mean. Nothing if it needs a design's values to flatten.
std::optional<FlatModel> with_parameters(const Table& table, ModelRequest request, tsl::robin_set<std::string>& all) {
  request.lists_constant = [&](std::string_view name) {
    all.emplace(name.substr(0, name.find_first_of(".[")));
    return std::ranges::any_of(table.columns(), [&](const Table::Column& column) {
      return equals_ignoring_case(without_spaces(column.name), name);
    });
  };
  Sources sources;
  PassTimes times;
  try {
    return flatten(sources, request, times);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_values(const Table& table, size_t column) {
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.text(row, column);
    if (table.number(row, column) || read_truth(cell) || cell.starts_with('{')) return true;
  }
  return false;
}

std::vector<std::string> expressions_in(const Table& table, size_t column, const std::string& unit) {
  const auto& [name, written] = table.columns()[column];
  const std::vector<double> converted = written.empty() ? std::vector<double>() : values_in(table, column, unit);
  std::vector<std::string> values;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.text(row, column);
    if (is_missing(cell)) throw Error(table.place_of(row), "this design has no value for " + name);
    if (const std::optional<double> truth = read_truth(cell)) {
      values.emplace_back(*truth != 0 ? "true" : "false");
    } else if (const std::optional<double> number = table.number(row, column)) {
      values.push_back(fmt::format("{}", written.empty() ? *number : converted[row]));
    } else {
      values.emplace_back(cell);
    }
  }
  return values;
}

}  // namespace

Designs::Designs(Sources& sources, const Options& options) {
  if (!options.table_path.empty()) add_table(sources, options);
  for (const std::string& variation : options.variations) {
    const size_t equals = variation.find('=');
    std::vector<std::string> values = values_of(variation, std::string_view(variation).substr(equals + 1));
    axes_.push_back(values.size());
    add(variation.substr(0, equals), std::move(values));
  }
  for (const size_t length : axes_) {
    size_ *= length;
    if (size_ > kMostRuns) throw UsageError(fmt::format("a sweep may have at most {} runs", kMostRuns));
  }
  for (const std::string& setting : options.request.settings) {
    const std::string name = without_spaces(setting.substr(0, setting.find('=')));
    if (std::ranges::count(names_, name) > 0) throw UsageError(name + " is both set and varied");
  }
}

void Designs::add_table(Sources& sources, const Options& options) {
  const Table table(sources, options.table_path, options.tables);
  axes_.push_back(table.rows());
  tsl::robin_set<std::string> top_names;
  const std::optional<FlatModel> model = with_parameters(table, options.request, top_names);
  std::vector<const Variable*> parameters(table.columns().size());
  if (model) {
    std::vector<VarId> listed;
    for (size_t i = 0; i < model->variables.size(); ++i) {
      if (model->variables[VarId(i)].variability <= Variability::Parameter) listed.emplace_back(i);
    }
    for (const auto& [id, column] : match_columns(table, *model, listed)) parameters[column] = &model->variables[id];
  }
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const std::string& name = table.columns()[column].name;
    if (name.empty()) continue;  // such as the row numbers that pandas and R write
    if (const Variable* parameter = parameters[column]) {
      add(parameter->name, expressions_in(table, column, parameter->unit));
    } else if (!model || top_names.contains(name.substr(0, name.find_first_of(".["))) || has_values(table, column)) {
      add(name, expressions_in(table, column, ""));
    } else {
      label_names_.push_back(name);
      labels_.emplace_back();
      for (size_t row = 0; row < table.rows(); ++row) labels_.back().emplace_back(table.text(row, column));
    }
  }
  if (names_.empty()) {
    throw Error(table.header(), fmt::format("none of the columns {} is a parameter", headings_in_words(table)));
  }
}

std::vector<std::string> Designs::labels(size_t design) const {
  std::vector<std::string> texts;
  texts.reserve(labels_.size());
  for (const std::vector<std::string>& column : labels_) texts.push_back(column[design / (size_ / axes_[0])]);
  return texts;
}

void Designs::add(const std::string& name, std::vector<std::string> values) {
  if (std::ranges::count(names_, without_spaces(name)) > 0) throw UsageError(name + " is varied twice");
  names_.push_back(without_spaces(name));
  const bool numeric =
      std::ranges::all_of(values, [](const std::string& value) { return plain_number(value).has_value(); });
  columns_.push_back({std::move(values), axes_.size() - 1, numeric});
}

std::vector<std::string> Designs::operator[](size_t design) const {
  std::vector<size_t> positions(axes_.size());
  for (size_t axis = axes_.size(); axis-- > 0; design /= axes_[axis]) positions[axis] = design % axes_[axis];
  std::vector<std::string> values;
  values.reserve(columns_.size());
  for (const Column& column : columns_) values.push_back(column.values[positions[column.axis]]);
  return values;
}

}  // namespace assur
