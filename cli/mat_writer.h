// Streams rows into a MATLAB 4 file, in the layout that Dymola and OpenModelica write.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace assur {

struct MatColumn {
  std::string name;
  std::string description;
  bool constant = false;  // stored once, not in each row
};

// Throws Error, naming the file and the reason, when it cannot open or write it.
class MatWriter {
 public:
  MatWriter(std::string path, std::vector<MatColumn> columns, double start_time);

  void write(double time, std::span<const double> values);
  // No row may follow.
  void finish();

 private:
  void begin(std::span<const double> first_values);
  void put(const void* data, size_t bytes);
  void patch(long offset, const void* data, size_t bytes);

  std::string path_;
  std::vector<MatColumn> columns_;
  double start_time_;
  double last_time_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::vector<double> row_;
  int32_t rows_ = 0;
  long stop_time_offset_ = 0;
  long row_count_offset_ = 0;
};

}  // namespace assur
