#include "core/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace assur {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

void render_place(std::string& out, const Sources& sources, Location location, std::string_view label,
                  std::string_view message) {
  constexpr size_t kContext = 100;  // characters shown on either side of the caret
  if (!location) {
    out += fmt::format("{}: {}\n", label, message);
    return;
  }
  const auto [line, column, text] = sources.locate(location);
  std::string shown;
  std::string indent;
  size_t position = 0;
  for (const char byte : text) {
    position += starts_character(byte) ? 1 : 0;
    if (position + kContext < column || position > column + kContext) continue;
    shown += byte != '\t' && std::iscntrl(static_cast<unsigned char>(byte)) != 0 ? ' ' : byte;
    if (position < column && starts_character(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  out += fmt::format("{}:{}:{}: {}: {}\n  {}\n  {}^\n", sources[location.file].path, line, column, label, message,
                     shown, indent);
}

// Edits between two names, where swapping neighbours is one edit and a change of case is none.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

FileId Sources::add(SourceFile file) {
  files_.push_back(std::move(file));
  return FileId(files_.size() - 1);
}

LineAndColumn Sources::locate(Location location) const {
  const std::string_view text = (*this)[location.file].text;
  const std::string_view before = text.substr(0, location.offset);
  const size_t start = before.rfind('\n') + 1;
  std::string_view line = text.substr(start, text.find('\n', start) - start);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return {static_cast<size_t>(1 + std::ranges::count(before, '\n')),
          static_cast<size_t>(1 + std::ranges::count_if(before.substr(start), starts_character)), line};
}

std::string render(const Sources& sources, const Diagnostic& diagnostic) {
  std::string out;
  render_place(out, sources, diagnostic.location, diagnostic.severity == Severity::Error ? "error" : "warning",
               diagnostic.message);
  for (const Note& note : diagnostic.notes) render_place(out, sources, note.location, "note", note.message);
  return out;
}

std::string list_in_words(std::span<const std::string> names) {
  constexpr size_t kMostShown = 8;
  if (names.size() < 2) return names.empty() ? "" : names[0];
  if (names.size() > kMostShown + 1) {
    return fmt::format("{} and {} more", fmt::join(names.first(kMostShown), ", "), names.size() - kMostShown);
  }
  return fmt::format("{} and {}", fmt::join(names.first(names.size() - 1), ", "), names.back());
}

std::string closest_spelling(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kLongestName = 300;
  if (name.size() > kLongestName) return "";
  std::string best;
  size_t bound = std::min<size_t>(name.size() / 3, 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + bound || name.size() >= candidate.size() + bound) continue;
    if (const size_t distance = edit_distance(name, candidate); distance < bound && candidate != name) {
      bound = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace assur
