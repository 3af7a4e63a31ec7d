// Files and the standard streams.
#include "cli/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace assur {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  if (fs::exists(a, missing)) return fs::is_regular_file(a, missing) && fs::equivalent(a, b, missing);
  return fs::absolute(a, missing).lexically_normal() == fs::absolute(b, missing).lexically_normal();
}

[[noreturn]] void cannot_read(const std::string& path, const std::string& reason) {
  throw Error({}, fmt::format("cannot read '{}': {}", path, reason));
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
    const bool exists = fs::exists(path, missing);
    if (access(exists ? path.c_str() : (folder / ".").c_str(), W_OK) != 0) cannot_write(path);
    if (!exists) continue;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (same_file(path, sources[FileId(i)].path)) cannot_write(path, "that would overwrite one of the inputs");
    }
  }
}

std::string read_text(const std::string& path) {
  constexpr size_t kLargest = size_t{1} << 28;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) cannot_read(path, std::generic_category().message(errno));
  return read_rest(file.get(), path, kLargest);
}

std::string read_rest(std::FILE* file, const std::string& path, size_t most) {
  std::string text;
  std::vector<char> block(size_t{1} << 16);
  while (std::feof(file) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    if (std::ferror(file) != 0) cannot_read(path, std::generic_category().message(errno));
    if (text.size() > most) cannot_read(path, fmt::format("it passes the limit of {} MB", most >> 20U));
  }
  return text;
}

void write_text(const std::string& path, std::string_view text) {
  OutputStream file(path);
  file.write(text);
  file.close();
}

OutputStream::OutputStream(std::string path)
    : path_(std::move(path)),
      file_(path_ == "-" ? stdout : std::fopen(path_.c_str(), "wb"), path_ == "-" ? std::fflush : std::fclose) {
  if (!file_) cannot_write(path_);
}

void OutputStream::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) cannot_write(path_);
}

void OutputStream::close() {
  if (file_.get_deleter()(file_.release()) != 0) cannot_write(path_);
}

std::string in_one_line(const Sources& sources, const Diagnostic& diagnostic) {
  const std::string text = render(sources, diagnostic);
  return text.substr(0, text.find('\n'));
}

void tell(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

void tell(const Sources& sources, std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::string text = render(sources, diagnostic);
    tell(text.ends_with('\n') ? text : text + '\n');
  }
}

}  // namespace assur
