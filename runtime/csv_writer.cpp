// CSV rows are formatted into one buffer, which is written whenever it fills.
#include "runtime/csv_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/diagnostic.h"
#include "runtime/output_file.h"

namespace assur {
namespace {

constexpr size_t kBlockSize = size_t{1} << 16;
constexpr size_t kLongestField = 32;  // a comma, a number and a line's end
constexpr std::string_view kLineEnd = "\r\n";

// Adding zero turns -0 into 0, which reads back as equal and spares the reader a puzzle.
char* write_number(char* out, double value) { return fmt::format_to(out, FMT_COMPILE("{}"), value + 0.0); }

}  // namespace

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

CsvWriter::CsvWriter(std::string path, std::span<const std::string> names)
    : path_(std::move(path)),
      file_(path_ == "-" ? stdout : open_for_overwriting(path_), path_ == "-" ? std::fflush : std::fclose) {
  if (!file_) fail();
  std::string header = "time";
  for (const std::string& name : names) header += ',' + csv_field(name);
  header += kLineEnd;
  used_ = header.size();
  buffer_.resize(std::max(used_, kBlockSize) + ((names.size() + 1) * kLongestField));
  std::ranges::copy(header, buffer_.begin());
}

CsvWriter::~CsvWriter() {
  if (file_) flush();
}

void CsvWriter::write(double time, std::span<const double> values) {
  char* out = write_number(buffer_.data() + used_, time);
  for (const double value : values) {
    *out++ = ',';
    out = write_number(out, value);
  }
  out = std::ranges::copy(kLineEnd, out).out;
  used_ = static_cast<size_t>(out - buffer_.data());
  if (used_ >= kBlockSize && !flush()) fail();
}

void CsvWriter::finish() {
  if (!flush() || file_.get_deleter()(file_.release()) != 0) fail();
}

bool CsvWriter::flush() {
  const size_t count = std::exchange(used_, 0);
  return std::fwrite(buffer_.data(), 1, count, file_.get()) == count;
}

void CsvWriter::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Error({}, fmt::format("cannot write {}: {}", path_ == "-" ? "to standard output" : path_, reason));
}

}  // namespace assur
