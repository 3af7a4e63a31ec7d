// The formats are those that the documentation of Modelica.Blocks.Tables gives.
#include "frontend/table_file.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "frontend/arrays.h"

namespace assur::frontend {
namespace {

// `part` lies within the file's text.
Location place_of(const Sources& sources, FileId file, std::string_view part) {
  return {file, static_cast<uint32_t>(part.data() - sources[file].text.data())};
}

std::vector<std::string> csv_fields(std::string_view line, char delimiter) {
  std::vector<std::string> fields;
  const auto add = [](void* text, size_t size, void* into) {
    static_cast<std::vector<std::string>*>(into)->emplace_back(std::string_view(static_cast<char*>(text), size));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  csv_parse(&parser, line.data(), line.size(), add, nullptr, &fields);
  csv_fini(&parser, add, nullptr, &fields);
  csv_free(&parser);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();  // a spreadsheet's unused cells
  return fields;
}

// Takes the next word from `text`, passing separators and comments. Empty at the end.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSeparators = " \t\n,;()#";
  while (!text.empty() && kSeparators.find(text[0]) != std::string_view::npos) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find('\n'), text.size()) : 1);
  }
  const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

double parse_number(std::string_view text, Location location) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  const char* last = digits.data() + digits.size();
  double value = 0;
  const auto [end, error] = std::from_chars(&*digits.begin(), last, value);
  if (error == std::errc() && end == last && std::isfinite(value)) return value;
  throw Error(location, fmt::format("expected a number such as -1.5e3, but found '{:.40}'", text));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

Table read_csv_table(const Sources& sources, FileId file, char delimiter, size_t header_lines) {
  Table table;
  std::string_view rest = sources[file].text;
  for (size_t i = 0; i < header_lines && !rest.empty(); ++i) take_line(rest);
  while (!rest.empty()) {
    const std::string_view line = take_line(rest);
    const Location location = place_of(sources, file, line);
    const std::vector<std::string> fields = csv_fields(line, delimiter);
    if (fields.empty()) continue;
    if (table.columns == 0) table.columns = fields.size();
    if (fields.size() != table.columns) {
      throw Error(location, fmt::format("this row has {} fields, but the first has {}", fields.size(), table.columns));
    }
    cell_count(Dims{static_cast<uint32_t>(table.numbers.size() + fields.size())}, location);
    try {
      for (const std::string& field : fields) table.numbers.push_back(parse_number(field, location));
    } catch (const Error& error) {
      throw Error(location, fmt::format("{}; the table's delimiter is '{}', and its nHeaderLines is {}", error.what(),
                                        delimiter, header_lines));
    }
  }
  return table;
}

Table read_named_table(const Sources& sources, FileId file, std::string_view name) {
  std::string_view rest = sources[file].text;
  std::vector<std::string> names;
  while (names.empty() || names.back() != name) {
    const std::string_view word = take_word(rest);
    if (word.empty()) {
      throw Error({file, 0}, fmt::format("this file has no table '{}'; it has {}", name,
                                         names.empty() ? "none" : list_in_words(names)));
    }
    if (word == "double" || word == "float") names.emplace_back(take_word(rest));
  }
  const auto take_number = [&] {
    const std::string_view word = take_word(rest);
    return parse_number(word, place_of(sources, file, word));
  };
  const Location location = place_of(sources, file, rest);
  Dims dims{0, 0};
  for (uint32_t& size : dims) size = static_cast<uint32_t>(std::clamp<double>(take_number(), 0, UINT32_MAX));
  Table table{dims[1], std::vector<double>(cell_count(dims, location))};
  std::ranges::generate(table.numbers, take_number);
  return table;
}

}  // namespace assur::frontend
