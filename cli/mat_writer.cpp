// The "Atrajectory 1.1 binTrans" layout: names and descriptions, an index called dataInfo, the constants in data_1 and
// one column of data_2 for each instant. libmatio writes the six matrices. It cannot extend one in this version of the
// format, so data_2 comes last and is written empty, and then grows at the end of the file.
#include "cli/mat_writer.h"

#include <dlfcn.h>
#include <matio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>

#include "cli/files.h"

namespace assur {
namespace {

// libmatio brings HDF5 and some thirty more libraries, so it is loaded only by the runs that need it.
class MatFile {
 public:
  explicit MatFile(const std::string& path) : path_(path), library_(dlopen(ASSUR_MATIO_LIBRARY, RTLD_LAZY)) {
    if (library_ == nullptr) cannot_write(path, std::string("libmatio is needed: ") + dlerror());
    file_ = find<decltype(Mat_CreateVer)>("Mat_CreateVer")(path.c_str(), nullptr, MAT_FT_MAT4);
    if (file_ == nullptr) cannot_write(path);
  }
  ~MatFile() { find<decltype(Mat_Close)>("Mat_Close")(file_); }
  MatFile(const MatFile&) = delete;
  MatFile& operator=(const MatFile&) = delete;

  // Column by column.
  template <class Value>
  void add(const char* name, size_t rows, std::vector<Value> values) {
    constexpr bool kText = std::is_same_v<Value, char>;
    constexpr bool kReal = std::is_same_v<Value, double>;
    constexpr matio_classes kClass = kText ? MAT_C_CHAR : (kReal ? MAT_C_DOUBLE : MAT_C_INT32);
    constexpr matio_types kType = kText ? MAT_T_UINT8 : (kReal ? MAT_T_DOUBLE : MAT_T_INT32);
    std::array<size_t, 2> sizes{rows, values.size() / rows};
    matvar_t* matrix = find<decltype(Mat_VarCreate)>("Mat_VarCreate")(name, kClass, kType, 2, sizes.data(),
                                                                      values.data(), MAT_F_DONT_COPY_DATA);
    const int status = find<decltype(Mat_VarWrite)>("Mat_VarWrite")(file_, matrix, MAT_COMPRESSION_NONE);
    find<decltype(Mat_VarFree)>("Mat_VarFree")(matrix);
    if (status != 0) cannot_write(path_);
    size_ += kHeaderBytes + std::strlen(name) + 1 + values.size() * sizeof(Value);
  }

  // One column for each text.
  void add_texts(const char* name, const std::vector<std::string>& texts) {
    const size_t longest = std::ranges::max(texts, {}, &std::string::size).size() + 1;
    std::vector<char> letters(longest * texts.size());
    for (size_t i = 0; i < texts.size(); ++i) std::ranges::copy(texts[i], &letters[i * longest]);
    add(name, longest, std::move(letters));
  }

  long size() const { return static_cast<long>(size_); }

 private:
  static constexpr size_t kHeaderBytes = 5 * sizeof(int32_t);  // type, rows, columns, complex, length of the name

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  const std::string& path_;
  void* library_;
  mat_t* file_ = nullptr;
  size_t size_ = 0;
};

// Unlike the other texts, these four lie in rows.
std::vector<char> layout_name() {
  constexpr std::array<std::string_view, 4> kLines{"Atrajectory", "1.1", "", "binTrans"};
  std::vector<char> letters;
  for (size_t i = 0; i < kLines[0].size(); ++i) {
    for (const std::string_view line : kLines) letters.push_back(i < line.size() ? line[i] : '\0');
  }
  return letters;
}

}  // namespace

MatWriter::MatWriter(std::string path, std::vector<MatColumn> columns, double start_time)
    : path_(std::move(path)), columns_(std::move(columns)), start_time_(start_time), last_time_(start_time) {}

void MatWriter::begin(std::span<const double> first_values) {
  std::vector<std::string> names{"time"};
  std::vector<std::string> descriptions{"Simulation time [s]"};
  std::vector<int32_t> index{0, 1, 0, -1};  // the matrix, the row in it, and how to interpolate and extrapolate
  std::vector<double> constants{start_time_};
  int32_t trajectories = 1;
  for (size_t i = 0; i < columns_.size(); ++i) {
    names.push_back(columns_[i].name);
    descriptions.push_back(columns_[i].description);
    if (columns_[i].constant) {
      constants.push_back(first_values[i]);
      index.insert(index.end(), {1, static_cast<int32_t>(constants.size()), 0, 0});
    } else {
      index.insert(index.end(), {2, ++trajectories, 0, -1});
    }
  }
  std::vector<double> at_both_ends = constants;
  at_both_ends.insert(at_both_ends.end(), constants.begin(), constants.end());

  long size = 0;
  {
    MatFile file(path_);
    file.add("Aclass", 4, layout_name());
    file.add_texts("name", names);
    file.add_texts("description", descriptions);
    file.add("dataInfo", 4, std::move(index));
    file.add("data_1", constants.size(), std::move(at_both_ends));
    stop_time_offset_ = file.size() - static_cast<long>(constants.size() * sizeof(double));
    row_count_offset_ = file.size() + static_cast<long>(2 * sizeof(int32_t));
    file.add("data_2", trajectories, std::vector<double>());
    size = file.size();
  }
  // libmatio does not report a short write.
  file_.reset(std::fopen(path_.c_str(), "r+b"));
  if (!file_ || std::fseek(file_.get(), 0, SEEK_END) != 0 || std::ftell(file_.get()) != size) cannot_write(path_);
}

void MatWriter::write(double time, std::span<const double> values) {
  if (!file_) begin(values);
  if (rows_ == std::numeric_limits<int32_t>::max()) cannot_write(path_, "the format allows no more rows");
  row_.assign(1, time);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!columns_[i].constant) row_.push_back(values[i]);
  }
  put(row_.data(), row_.size() * sizeof(double));
  ++rows_;
  last_time_ = time;
}

void MatWriter::finish() {
  if (!file_) begin(std::vector<double>(columns_.size(), std::numeric_limits<double>::quiet_NaN()));
  patch(stop_time_offset_, &last_time_, sizeof last_time_);
  patch(row_count_offset_, &rows_, sizeof rows_);
  if (std::fclose(file_.release()) != 0) cannot_write(path_);
}

void MatWriter::put(const void* data, size_t bytes) {
  if (std::fwrite(data, 1, bytes, file_.get()) != bytes) cannot_write(path_);
}

void MatWriter::patch(long offset, const void* data, size_t bytes) {
  if (std::fseek(file_.get(), offset, SEEK_SET) != 0) cannot_write(path_);
  put(data, bytes);
}

}  // namespace assur
