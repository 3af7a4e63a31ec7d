// libcsv splits the text. What is left is to find the delimiter, the header among the lines above the values, and the
// decimal mark.
#include "cli/tables/table.h"

#include <csv.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <limits>

#include "cli/files.h"
#include "cli/units.h"

namespace assur {
namespace {

constexpr size_t kSampleRows = 400;

struct Row {
  std::vector<std::string> cells;  // without the empty ones at its end
  uint32_t offset = 0;

  std::string_view operator[](size_t i) const { return i < cells.size() ? cells[i] : std::string_view(); }
};

std::string_view trimmed(std::string_view text) {
  for (size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

// A spreadsheet's "Unicode text" is UTF-16 with a byte order mark.
std::string as_utf8(std::string bytes, const std::string& path) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    std::string text(2 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    size_t in_left = bytes.size();
    size_t out_left = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (in_left == 0) bytes = text.substr(0, text.size() - out_left);
  }
  if (bytes.find('\0') != std::string::npos) throw Error({}, fmt::format("'{}' is not text; save it as CSV", path));
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  return bytes;
}

// Visits the rows that are not blank, from `offset` on, until `visit` returns false.
// Returns where a row begins whose quote is never closed.
std::optional<uint32_t> split(std::string_view text, size_t offset, char delimiter,
                              const std::function<bool(const Row&)>& visit) {
  struct State {
    Row row;
    bool complete = false;
  } state;
  const auto on_cell = [](void* cell, size_t size, void* data) {
    static_cast<State*>(data)->row.cells.emplace_back(trimmed({static_cast<const char*>(cell), size}));
  };
  const auto on_row = [](int, void* data) { static_cast<State*>(data)->complete = true; };
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, delimiter);
  // Line by line, since libcsv does not say where a row begins.
  for (state.row.offset = offset; offset < text.size();) {
    const auto* line_end =
        std::find_if(text.begin() + offset, text.end(), [](char c) { return c == '\n' || c == '\r'; });
    const size_t end = std::min<size_t>(line_end - text.begin() + 1, text.size());
    csv_parse(&parser, text.data() + offset, end - offset, on_cell, on_row, &state);
    offset = end;
    if (offset == text.size()) {
      csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
      if (csv_fini(&parser, on_cell, on_row, &state) != 0) return state.row.offset;
    }
    if (!std::exchange(state.complete, false)) continue;
    std::vector<std::string>& cells = state.row.cells;
    if (delimiter == ' ') std::erase(cells, "");
    if (delimiter == ' ' && cells.size() > 1 && cells[0] == "#") cells.erase(cells.begin())->insert(0, "#");
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty() && !visit(state.row)) break;
    cells.clear();
    state.row.offset = offset;
  }
  return std::nullopt;
}

bool is_value(std::string_view cell) {
  if (cell.empty()) return false;
  if (cell.size() > 1 && std::string_view("+-.,{").find(cell[0]) != std::string_view::npos) return true;
  return std::isdigit(static_cast<unsigned char>(cell[0])) != 0 || cell.starts_with("\u2212") || read_truth(cell);
}

// A spreadsheet's errors, such as #DIV/0! and ####, begin like comments.
bool is_comment(const Row& row) {
  const std::string_view first = row[0];
  const bool is_error = (first.find(' ') == first.npos && (first.ends_with('!') || first.ends_with('?'))) ||
                        (row.cells.size() > 1 && first.find_first_not_of('#') == first.npos);
  return first.starts_with('#') && !is_error && !is_missing(first);
}

bool is_bracketed(std::string_view cell) {
  return (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
}

std::string unit_in(std::string_view cell) {
  return std::string(is_bracketed(cell) ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
}

// "road [mm]" and "road (mm)" have a unit; "r[2]" and "der(x)" have none.
Table::Column column_of(std::string_view heading) {
  if (heading.starts_with('#')) heading = trimmed(heading.substr(1));
  const size_t open = heading.ends_with(']') ? heading.rfind('[') : heading.find(" (");
  const size_t start = open == heading.npos && !heading.starts_with("der(") ? heading.find('(') : open;
  if (start == heading.npos || start == 0 || !is_bracketed(trimmed(heading.substr(start))))
    return {std::string(heading)};
  const std::string unit = unit_in(trimmed(heading.substr(start)));
  const bool attached = heading[start] == '[' && heading[start - 1] != ' ';
  const bool subscript = attached && !is_unit(unit);
  if (subscript || (attached && unit == "1")) return {std::string(heading)};
  return {std::string(trimmed(heading.substr(0, start))), unit};
}

// What the first rows look like with one delimiter.
class Dialect {
 public:
  Dialect(std::string_view text, char delimiter) : delimiter_(delimiter) {
    split(text, 0, delimiter, [&](const Row& row) {
      if (!row[0].starts_with("sep=")) rows_.push_back(row);
      return rows_.size() < kSampleRows;
    });
    find_value_columns();
    find_header();
  }

  char delimiter() const { return delimiter_; }
  bool has_header() const { return header_ < rows_.size(); }
  const Row& header() const { return rows_[header_]; }
  const Row* units() const { return body_ > header_ + 1 ? &rows_[header_ + 1] : nullptr; }
  size_t body_offset() const { return rows_[body_].offset; }

  // The share of the cells that are numbers. A delimiter that splits nothing counts least.
  double merit() const {
    if (!has_header()) return -1;
    double cells = 0;
    double numbers = 0;
    for (const Row& row : std::span(rows_).subspan(body_)) {
      for (const std::string& cell : row.cells) {
        cells += cell.empty() ? 0 : 1;
        numbers += read_number(cell, '.') || read_number(cell, ',') ? 1 : 0;
      }
    }
    const bool splits = header().cells.size() > 1 && (delimiter_ != ' ' || numbers == cells);
    return (splits ? 1 : 0) + (delimiter_ == ' ' && !splits ? -1 : numbers / cells);
  }

 private:
  // The last rows lie below any title.
  void find_value_columns() {
    size_t seen = 0;
    for (size_t i = rows_.size(); i > 0 && (seen == 0 || i > rows_.size() * 3 / 4); --i) {
      const Row& row = rows_[i - 1];
      if (is_comment(row) || std::ranges::none_of(row.cells, is_value)) continue;
      ++seen;
      for (size_t column = 0; column < row.cells.size(); ++column) {
        if (is_value(row[column])) value_columns_.push_back(column);
      }
    }
    std::ranges::sort(value_columns_);
    value_columns_.erase(std::ranges::unique(value_columns_).begin(), value_columns_.end());
  }

  bool could_be_header(const Row& row) const {
    if (value_columns_.empty()) return row.cells.size() == rows_.back().cells.size();
    const auto has_name = [&](size_t column) { return !row[column].empty(); };
    return std::ranges::none_of(row.cells, is_value) && (value_columns_.size() > 1 || has_name(value_columns_[0])) &&
           2 * static_cast<size_t>(std::ranges::count_if(value_columns_, has_name)) > value_columns_.size();
  }

  bool is_data(const Row& row) const {
    const auto fits = [&](size_t column) { return is_value(row[column]) || is_missing(row[column]); };
    return !is_comment(row) && std::ranges::all_of(value_columns_, fits);
  }

  static bool holds_units(const Row& row) {
    const auto is_word = [](const std::string& cell) { return !is_value(cell) && !is_missing(cell); };
    if (std::ranges::count(row.cells, "-") == std::ssize(row.cells)) return true;
    return std::ranges::any_of(row.cells, is_word) && std::ranges::all_of(row.cells, [&](const std::string& cell) {
             return is_missing(cell) || is_bracketed(cell) || (row.cells.size() > 1 && is_unit(cell));
           });
  }

  // The last row of names above the first row of values, since a logger's preamble has names too.
  void find_header() {
    size_t found = rows_.size();
    size_t body = 0;
    for (size_t i = 0; i + 1 < rows_.size(); ++i) {
      const bool follows_names = found + 1 == i && rows_[found].cells.size() >= rows_[i].cells.size();
      if (follows_names && holds_units(rows_[i])) {
        body = i + 1;
      } else if (found < i && is_data(rows_[i])) {
        break;
      } else if (could_be_header(rows_[i]) && (found > i || !is_comment(rows_[i]) || is_comment(rows_[found]))) {
        found = i;
        body = i + 1;
      }
    }
    header_ = found;
    body_ = body;
  }

  char delimiter_;
  std::vector<Row> rows_;
  std::vector<size_t> value_columns_;
  size_t header_ = 0;
  size_t body_ = 0;
};

Dialect find_dialect(std::string_view text) {
  std::vector<Dialect> dialects;
  for (const char delimiter : {';', '\t', ',', '|', ' '}) dialects.emplace_back(text, delimiter);
  return std::ranges::max(dialects, {}, &Dialect::merit);
}

std::vector<Table::Column> columns_of(const Dialect& dialect, const TableOptions& options) {
  std::vector<Table::Column> columns;
  for (const std::string& heading : dialect.header().cells) {
    Table::Column column = column_of(heading);
    if (const Row* units = dialect.units(); units != nullptr && !is_missing((*units)[columns.size()])) {
      column.unit = unit_in((*units)[columns.size()]);
    }
    const auto renames = [&](const auto& entry) { return entry.first == heading || entry.first == column.name; };
    if (const auto found = std::ranges::find_if(options.renames, renames); found != options.renames.end()) {
      const Table::Column renamed = column_of(found->second);
      column = {renamed.name, renamed.unit.empty() ? column.unit : renamed.unit};
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

Table::Table(Sources& sources, const std::string& path, const TableOptions& options)
    : path_(path), mark_(options.decimal_mark) {
  const FileId file = sources.add({path, as_utf8(read_text(path), path)});
  const std::string_view text = sources[file].text;
  const Dialect dialect = find_dialect(text);
  if (!dialect.has_header()) {
    throw Error({}, fmt::format("'{}' is no table: it needs a row of names with rows of values below it", path));
  }
  header_ = {file, dialect.header().offset};
  columns_ = columns_of(dialect, options);
  const std::optional<uint32_t> unclosed = split(text, dialect.body_offset(), dialect.delimiter(), [&](const Row& row) {
    if (is_comment(row) || row.cells == dialect.header().cells) return true;
    // Between spaces, nothing shows which cell is the missing one.
    if (row.cells.size() > columns_.size() || (dialect.delimiter() == ' ' && row.cells.size() < columns_.size())) {
      throw Error({file, row.offset},
                  fmt::format("this row has {} cells, but the header has {}", row.cells.size(), columns_.size()));
    }
    offsets_.push_back(row.offset);
    for (size_t i = 0; i < columns_.size(); ++i) ends_.push_back((cells_ += row[i]).size());
    return true;
  });
  if (unclosed) throw Error({file, *unclosed}, "a quote in this row is never closed");
  if (rows() == 0) throw Error(header_, "there are no values below this header");
  if (mark_ == 0) choose_decimal_mark(dialect.delimiter());
}

std::string_view Table::text(size_t row, size_t column) const {
  const size_t cell = row * columns_.size() + column;
  const size_t start = cell == 0 ? 0 : ends_[cell - 1];
  return std::string_view(cells_).substr(start, ends_[cell] - start);
}

// A number that only one mark can read decides. 1.234 and 1,234 can be read both ways, so unless the mark in them is
// the usual one for this delimiter, they need such a number beside them.
void Table::choose_decimal_mark(char delimiter) {
  const char usual = delimiter == ';' ? ',' : '.';
  const char unusual = delimiter == ';' ? '.' : ',';
  mark_ = usual;
  std::optional<std::pair<size_t, std::string_view>> doubtful;
  for (size_t row = 0; row < rows(); ++row) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      const std::string_view cell = text(row, column);
      const std::optional<double> as_usual = read_number(cell, usual);
      const std::optional<double> otherwise = read_number(cell, unusual);
      if (as_usual.has_value() != otherwise.has_value()) {
        mark_ = as_usual ? usual : unusual;
        return;
      }
      if (!doubtful && as_usual && cell.find(unusual) != cell.npos) doubtful = {row, cell};
    }
  }
  if (!doubtful) return;
  throw Error(place_of(doubtful->first),
              fmt::format("'{}' may be {} or {}; say which with --decimal point or --decimal comma", doubtful->second,
                          *read_number(doubtful->second, '.'), *read_number(doubtful->second, ',')));
}

std::vector<double> Table::numbers(size_t column) const {
  std::vector<double> values;
  values.reserve(rows());
  for (size_t row = 0; row < rows(); ++row) {
    const std::string_view cell = text(row, column);
    std::optional<double> value = number(row, column);
    if (!value) value = is_missing(cell) ? std::numeric_limits<double>::quiet_NaN() : read_truth(cell);
    if (value) {
      values.push_back(*value);
      continue;
    }
    std::string hint;
    if (read_number(cell, mark_ == '.' ? ',' : '.')) hint = fmt::format("; this file's decimal mark is '{}'", mark_);
    if (is_value(cell) && cell.find(':') != cell.npos) hint = "; give seconds in place of a time of day";
    throw Error(place_of(row), fmt::format("'{:.40}' under {} is not a number{}", cell, columns_[column].name, hint));
  }
  return values;
}

}  // namespace assur
