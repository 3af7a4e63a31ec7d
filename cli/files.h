// Files and the standard streams. The path "-" means standard output, and a failure is an Error.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/diagnostic.h"

namespace assur {

// In lower case, with its dot.
std::string extension_of(const std::string& path);

// Refuses paths that are a source, or each other, or in no folder. An empty path stands for no output.
void check_destinations(const Sources& sources, std::span<const std::string> paths);

// Without a reason, it gives the one in errno.
[[noreturn]] void cannot_write(const std::string& path, std::string reason = {});

std::string read_text(const std::string& path);
// From where the file stands to its end, which must come within `most` bytes.
std::string read_rest(std::FILE* file, const std::string& path, size_t most);
void write_text(const std::string& path, std::string_view text);

class OutputStream {
 public:
  explicit OutputStream(std::string path);
  void write(std::string_view text);
  void close();

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// With its place, but without the source line and the notes.
std::string in_one_line(const Sources& sources, const Diagnostic& diagnostic);

// To standard error, where a failure cannot be reported.
void tell(std::string_view text);
void tell(const Sources& sources, std::span<const Diagnostic> diagnostics);

}  // namespace assur
