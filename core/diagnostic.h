// Source text, places in it, and messages about them.
#pragma once

#include <deque>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/id.h"

namespace assur {

struct Location {
  FileId file;
  uint32_t offset = 0;  // in bytes

  explicit operator bool() const { return static_cast<bool>(file); }
  friend auto operator<=>(Location, Location) = default;
};

struct SourceFile {
  std::string path;
  std::string text;  // UTF-8
  bool library = false;
};

struct LineAndColumn {
  size_t line = 0;    // from 1
  size_t column = 0;  // from 1, in characters
  std::string_view text;
};

// Files never move once added, so views into their text stay valid.
class Sources {
 public:
  FileId add(SourceFile file);
  const SourceFile& operator[](FileId file) const { return files_[file.index]; }
  size_t size() const { return files_.size(); }
  LineAndColumn locate(Location location) const;

 private:
  std::deque<SourceFile> files_;
};

enum class Severity : uint8_t { Warning, Error };

struct Note {
  Location location;  // optional
  std::string message;
};

struct Diagnostic {
  Location location;  // optional
  std::string message;
  std::vector<Note> notes;
  Severity severity = Severity::Error;
};

// A fault in the user's model or run.
class Error : public std::exception {
 public:
  explicit Error(std::vector<Diagnostic> diagnostics) : diagnostics_(std::move(diagnostics)) {}
  Error(Location location, std::string message, std::vector<Note> notes = {})
      : diagnostics_{{location, std::move(message), std::move(notes)}} {}

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  const char* what() const noexcept override { return diagnostics_.front().message.c_str(); }

 private:
  std::vector<Diagnostic> diagnostics_;
};

// "file:line:column: error: message", the source line, a caret, and the same for each note.
std::string render(const Sources& sources, const Diagnostic& diagnostic);

// "a, b and c", cut short with a count when there are many.
std::string list_in_words(std::span<const std::string> names);

// The candidate that `name` is most likely a misspelling of, or an empty string.
std::string closest_spelling(std::string_view name, std::span<const std::string> candidates);

}  // namespace assur
