// Streams rows as RFC 4180 CSV, each number in the shortest form that reads back exactly.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace assur {

// In quotes if it holds anything that a spreadsheet may split at.
std::string csv_field(const std::string& text);

// Throws Error, naming the file and the reason, when it cannot open or write it.
class CsvWriter {
 public:
  // The path "-" means standard output. Writes the header: `time`, then the names.
  CsvWriter(std::string path, std::span<const std::string> names);
  // Writes what is left without reporting errors, so that a failed run keeps its rows.
  ~CsvWriter();
  CsvWriter(const CsvWriter&) = delete;
  CsvWriter& operator=(const CsvWriter&) = delete;

  void write(double time, std::span<const double> values);
  // Writes what is left and closes the file. No row may follow.
  void finish();

 private:
  bool flush();
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<char> buffer_;
  size_t used_ = 0;
};

}  // namespace assur
