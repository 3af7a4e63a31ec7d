// ext4 sends a file to disk as it is closed if it was cut to no length before, and the next run then waits for that
// write: milliseconds, which is longer than a small simulation. A file cut to one byte stays in the cache.
#include "runtime/output_file.h"

#include <filesystem>

namespace assur {

std::FILE* open_for_overwriting(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) {
    std::filesystem::resize_file(path, 1, error);
    if (std::FILE* file = error ? nullptr : std::fopen(path.c_str(), "r+b")) return file;
  }
  return std::fopen(path.c_str(), "wb");
}

}  // namespace assur
