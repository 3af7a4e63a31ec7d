// Rewrites a number in the plain form, which the standard library then reads.
#include "cli/tables/numbers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace assur {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t leading_digits(std::string_view text) { return std::min(text.find_first_not_of("0123456789"), text.size()); }

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> read_number(std::string_view text, char decimal_mark) {
  if (const auto plain = plain_number(text); plain && (decimal_mark == '.' || text.find('.') == text.npos))
    return plain;
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  std::string plain = take(text, "-") || take(text, "\u2212") ? "-" : "";
  if (plain.empty()) take(text, "+");

  size_t digits = leading_digits(text);
  const bool may_group = digits >= 1 && digits <= 3 && text[0] != '0';
  const auto take_separator = [&] {
    const std::array<std::string_view, 6> separators{other_mark, " ", "\u00A0", "\u202F", "'", "\u2019"};
    return may_group && std::ranges::any_of(separators, [&](std::string_view each) { return take(text, each); });
  };
  while (true) {
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    if (!take_separator()) break;
    digits = leading_digits(text);
    if (digits != 3) return std::nullopt;
  }
  if (text.find(other_mark) != text.npos || text.starts_with('-')) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, decimal_mark, '.');
  return plain_number(plain);
}

bool is_missing(std::string_view cell) {
  constexpr std::array kWords{"", "-", "nan", "na", "n/a", "#n/a", "#nv", "null", "none"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return equals_ignoring_case(cell, word); });
}

std::optional<double> read_truth(std::string_view cell) {
  if (equals_ignoring_case(cell, "true")) return 1;
  return equals_ignoring_case(cell, "false") ? std::optional(0.0) : std::nullopt;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

}  // namespace assur
