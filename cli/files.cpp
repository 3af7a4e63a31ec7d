// Files and the standard streams.
#include "cli/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace assur {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  if (fs::exists(a, missing)) return fs::is_regular_file(a, missing) && fs::equivalent(a, b, missing);
  return fs::absolute(a, missing).lexically_normal() == fs::absolute(b, missing).lexically_normal();
}

}  // namespace

void cannot_write(const std::string& path, std::string reason) {
  if (reason.empty()) reason = std::generic_category().message(errno);
  throw Error({}, fmt::format("cannot write {}: {}", path == "-" ? "to standard output" : "'" + path + "'", reason));
}

std::string extension_of(const std::string& path) {
  std::string extension = fs::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

void check_destinations(const Sources& sources, std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    if (path.empty() || path == "-") continue;
    std::error_code missing;
    const fs::path folder = fs::path(path).parent_path();
    if (!folder.empty() && !fs::is_directory(folder, missing))
      cannot_write(path, "there is no folder '" + folder.string() + "'");
    if (fs::is_directory(path, missing)) cannot_write(path, "it is a folder");
    for (const std::string* other = paths.data(); other != &path; ++other) {
      if (same_file(path, *other)) cannot_write(path, "two outputs would share it");
    }
    if (!fs::exists(path, missing)) continue;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (same_file(path, sources[FileId(i)].path)) cannot_write(path, "that would overwrite a source of the model");
    }
  }
}

std::string read_text(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error({}, fmt::format("cannot read '{}': {}", path, std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

void write_text(const std::string& path, std::string_view text) {
  std::FILE* file = path == "-" ? stdout : std::fopen(path.c_str(), "wb");
  bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && (file == stdout ? std::fflush(file) : std::fclose(file)) != 0) written = false;
  if (!written) cannot_write(path);
}

void tell(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

void tell(const Sources& sources, std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::string text = render(sources, diagnostic);
    tell(text.ends_with('\n') ? text : text + '\n');
  }
}

}  // namespace assur
