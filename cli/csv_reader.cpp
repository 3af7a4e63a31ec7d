// Reads a result from a CSV file, through libcsv.
#include "cli/csv_reader.h"

#include <csv.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "cli/files.h"

namespace assur {
namespace {

// libcsv calls back through C, so a fault is noted and not thrown.
struct Table {
  Trajectories result;
  size_t row = 0;
  size_t column = 0;
  std::string fault;

  void fail(const std::string& why) {
    if (fault.empty()) fault = fmt::format("row {}: {}", row + 1, why);
  }

  void take_field(std::string_view text) {
    const bool is_time = column++ == 0;
    if (row == 0) {
      if (!is_time) result.names.emplace_back(text);
      return;
    }
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
      fail(fmt::format("'{:.40}' is not a finite number", text));
    }
    if (is_time && !result.times.empty() && value < result.times.back()) fail("the time goes backwards");
    (is_time ? result.times : result.values).push_back(value);
  }

  void end_row() {
    if (column != result.names.size() + 1) fail(fmt::format("{} fields, not {}", column, result.names.size() + 1));
    column = 0;
    ++row;
  }
};

void on_field(void* text, size_t size, void* table) {
  static_cast<Table*>(table)->take_field({static_cast<const char*>(text), size});
}
void on_row(int /*terminator*/, void* table) { static_cast<Table*>(table)->end_row(); }

}  // namespace

Trajectories read_csv(const std::string& path) {
  const std::string text = read_text(path);
  Table table;
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_parse(&parser, text.data(), text.size(), on_field, on_row, &table);
  csv_fini(&parser, on_field, on_row, &table);
  csv_free(&parser);
  if (table.result.times.empty()) table.fail("there are no numbers");
  if (!table.fault.empty()) throw Error({}, fmt::format("cannot read '{}': {}", path, table.fault));
  return std::move(table.result);
}

}  // namespace assur
