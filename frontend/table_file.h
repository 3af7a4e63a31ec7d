// Reads a table of numbers from a CSV file, or from the text format of Modelica's table blocks.
#pragma once

#include <string_view>
#include <vector>

#include "core/diagnostic.h"

namespace assur::frontend {

struct Table {
  size_t columns = 0;
  std::vector<double> numbers;  // row by row
};

Table read_csv_table(const Sources& sources, FileId file, char delimiter, size_t header_lines);
// The table that a line such as "double name(3,2)" introduces.
Table read_named_table(const Sources& sources, FileId file, std::string_view name);

// The whole of `text` as a finite number, which may have a sign.
double parse_number(std::string_view text, Location location);
// Takes the first line from `text`.
std::string_view take_line(std::string_view& text);

}  // namespace assur::frontend
