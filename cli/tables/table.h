// A table of text as a spreadsheet or a logger saved it. docs/measurements.md lists the forms that are read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/tables/numbers.h"
#include "core/diagnostic.h"

namespace assur {

struct TableOptions {
  char decimal_mark = 0;                                     // 0 leaves it to the file
  std::vector<std::pair<std::string, std::string>> renames;  // a header, and the name that it stands for
};

class Table {
 public:
  struct Column {
    std::string name;
    std::string unit;  // as written; may be empty
  };

  // Adds the file to `sources`, so that messages can show its lines. Throws Error.
  Table(Sources& sources, const std::string& path, const TableOptions& options = {});

  const std::string& path() const { return path_; }
  const std::vector<Column>& columns() const { return columns_; }
  size_t rows() const { return offsets_.size(); }
  Location header() const { return header_; }
  Location place_of(size_t row) const { return {header_.file, offsets_[row]}; }

  std::string_view text(size_t row, size_t column) const;
  // Nothing unless the cell is a finite number.
  std::optional<double> number(size_t row, size_t column) const { return read_number(text(row, column), mark_); }
  // NaN where a value is missing. Throws Error at a cell that is neither that nor a number.
  std::vector<double> numbers(size_t column) const;

 private:
  void choose_decimal_mark(char delimiter);

  std::string path_;
  Location header_;
  std::vector<Column> columns_;
  std::string cells_;           // one after another, row by row
  std::vector<uint32_t> ends_;  // of each cell in them
  std::vector<uint32_t> offsets_;
  char mark_;
};

}  // namespace assur
