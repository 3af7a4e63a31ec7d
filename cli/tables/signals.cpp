// A table's columns as signals of a model.
#include "cli/tables/signals.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>
#include <map>

#include "cli/selection.h"
#include "cli/units.h"

namespace assur {
namespace {

std::string in_lower_case(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return without_spaces(std::move(name));
}

}  // namespace

std::vector<std::pair<VarId, size_t>> match_columns(const Table& table, const FlatModel& model,
                                                    std::span<const VarId> candidates) {
  std::map<std::string, std::vector<VarId>> by_name;
  for (const VarId id : candidates) by_name[in_lower_case(model.variables[id].name)].push_back(id);
  std::vector<std::pair<VarId, size_t>> matches;
  tsl::robin_set<VarId> matched;
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const std::string name = without_spaces(table.columns()[column].name);
    const std::vector<VarId>& alike = by_name[in_lower_case(name)];
    for (const VarId id : alike) {
      if (alike.size() > 1 && model.variables[id].name != name) continue;
      if (!matched.insert(id).second) throw Error(table.header(), fmt::format("two columns are named {}", name));
      matches.emplace_back(id, column);
    }
  }
  return matches;
}

std::optional<size_t> time_column(const Table& table) {
  const std::vector<Table::Column>& columns = table.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (equals_ignoring_case(columns[i].name, "time")) return i;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == "t") return i;
  }
  return conversion_between(columns[0].unit, "s") ? std::optional<size_t>(0) : std::nullopt;
}

std::vector<double> values_in(const Table& table, size_t column, const std::string& unit) {
  std::vector<double> values = table.numbers(column);
  const auto& [name, written] = table.columns()[column];
  if (is_missing(written)) return values;
  const std::optional<Conversion> convert = conversion_between(written, unit);
  if (unit.empty() && convert && (convert->scale != 1 || convert->offset != 0)) {
    throw Error(table.header(),
                fmt::format("{} is in {} here, but the model gives it no unit to convert to", name, written),
                {{{}, fmt::format(R"(declare its unit, as in Real {}(unit="m"))", name)}});
  }
  if (!unit.empty() && !convert) {
    throw Error(table.header(),
                fmt::format("{} is in {} here, which cannot be converted to the model's {}", name, written, unit));
  }
  for (double& value : values) value = convert.value_or(Conversion())(value);
  return values;
}

std::vector<double> read_times(const Table& table, size_t column) {
  std::vector<double> times = values_in(table, column, "s");
  for (size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) throw Error(table.place_of(row), "this row has no time");
    if (row == 0 || times[row] >= times[row - 1]) continue;
    throw Error(table.place_of(row), fmt::format("the time goes back from {} to {}", times[row - 1], times[row]));
  }
  return times;
}

std::string headings_in_words(const Table& table) {
  std::vector<std::string> names;
  for (const Table::Column& column : table.columns()) names.push_back("'" + column.name + "'");
  return list_in_words(names);
}

}  // namespace assur
