// The SI units and prefixes, and the grammar of unit expressions.
#include "frontend/unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>

namespace assur::frontend {
namespace {

constexpr std::array<std::string_view, 7> kBaseUnits{"kg", "m", "s", "A", "K", "mol", "cd"};

struct Derived {
  std::string_view symbol;
  std::string_view meaning;
  double scale = 1;
};

// clang-format off
constexpr auto kDerived = std::to_array<Derived>({
    {"g", "kg", 1e-3}, {"rad", "1"}, {"sr", "1"}, {"Hz", "s-1"}, {"N", "kg.m/s2"}, {"Pa", "N/m2"}, {"J", "N.m"},
    {"W", "J/s"}, {"C", "A.s"}, {"V", "W/A"}, {"F", "C/V"}, {"Ohm", "V/A"}, {"S", "A/V"}, {"Wb", "V.s"},
    {"T", "Wb/m2"}, {"H", "Wb/A"}, {"lm", "cd"}, {"lx", "cd/m2"}, {"min", "s", 60}, {"h", "s", 3600},
    {"d", "s", 86400}, {"l", "m3", 1e-3}, {"L", "m3", 1e-3}, {"bar", "Pa", 1e5}, {"t", "kg", 1e3},
    {"deg", "1", std::numbers::pi / 180}, {"rev", "1", 2 * std::numbers::pi}, {"rpm", "rev/min"}});
// clang-format on

std::optional<Unit> unprefixed(std::string_view symbol) {
  Unit unit;
  if (const auto* base = std::ranges::find(kBaseUnits, symbol); base != kBaseUnits.end()) {
    unit.powers[static_cast<size_t>(base - kBaseUnits.begin())] = 1;
    return unit;
  }
  const auto* derived = std::ranges::find(kDerived, symbol, &Derived::symbol);
  if (derived == kDerived.end()) return {};
  unit.scale = derived->scale;
  return unit * *parse_unit(derived->meaning);
}

std::optional<Unit> named(std::string_view symbol) {
  constexpr std::string_view kPrefixes = "TGMkhdcmunpf";
  constexpr std::array kScales{1e12, 1e9, 1e6, 1e3, 1e2, 1e-1, 1e-2, 1e-3, 1e-6, 1e-9, 1e-12, 1e-15};
  if (const std::optional<Unit> unit = unprefixed(symbol); unit || symbol.empty()) return unit;
  const size_t prefix = kPrefixes.find(symbol[0]);
  std::optional<Unit> unit = prefix != std::string_view::npos ? unprefixed(symbol.substr(1)) : std::nullopt;
  if (unit) unit->scale *= kScales[prefix];
  return unit;
}

bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<Unit> quotient(std::string_view& text);

std::optional<Unit> factor(std::string_view& text) {
  if (take(text, '1')) return Unit();
  if (take(text, '(')) {
    const std::optional<Unit> inner = quotient(text);
    return take(text, ')') ? inner : std::nullopt;
  }
  const auto* end = std::ranges::find_if_not(text, [](unsigned char c) { return std::isalpha(c) != 0; });
  const std::optional<Unit> unit = named({text.begin(), end});
  text = {end, text.end()};
  take(text, '+');
  int power = 1;
  text = {std::from_chars(text.data(), text.data() + text.size(), power).ptr, text.data() + text.size()};
  return unit ? std::optional(unit->to_the(power)) : std::nullopt;
}

std::optional<Unit> quotient(std::string_view& text) {
  std::optional<Unit> result = factor(text);
  while (result && (text.starts_with('.') || text.starts_with('/'))) {
    const bool divides = text[0] == '/';
    text.remove_prefix(1);
    const std::optional<Unit> next = factor(text);
    result = next ? std::optional(*result * next->to_the(divides ? -1 : 1)) : std::nullopt;
    if (divides) break;
  }
  return result;
}

}  // namespace

Unit Unit::operator*(const Unit& other) const {
  Unit result{.scale = scale * other.scale};
  std::ranges::transform(powers, other.powers, result.powers.begin(), std::plus());
  return result;
}

Unit Unit::to_the(double power) const {
  Unit result{.scale = std::pow(scale, power)};
  std::ranges::transform(powers, result.powers.begin(), [&](double own) { return own * power; });
  return result;
}

bool Unit::matches(const Unit& other) const {
  const auto close = [](double a, double b) { return std::abs(a - b) < 1e-9; };
  return std::ranges::equal(powers, other.powers, close) && close(scale / other.scale, 1);
}

std::string Unit::text() const {
  std::string result;
  for (size_t i = 0; i < powers.size(); ++i) {
    if (powers[i] == 0) continue;
    result += fmt::format("{}{}{}", result.empty() ? "" : ".", kBaseUnits[i],
                          powers[i] == 1 ? "" : fmt::format("{:g}", powers[i]));
  }
  if (std::abs(scale - 1) < 1e-9) return result.empty() ? "1" : result;
  return fmt::format("{:g}{}{}", scale, result.empty() ? "" : " ", result);
}

std::optional<Unit> parse_unit(std::string_view text) {
  constexpr size_t kLongest = 100;  // which also bounds the nesting
  const std::optional<Unit> unit = text.size() <= kLongest ? quotient(text) : std::nullopt;
  return text.empty() ? unit : std::nullopt;
}

}  // namespace assur::frontend
