// Units of measurement, read from the strings of Modelica 3.6, chapter 19.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace assur::frontend {

struct Unit {
  std::array<double, 7> powers{};  // of kg, m, s, A, K, mol and cd
  double scale = 1;

  Unit operator*(const Unit& other) const;
  Unit to_the(double power) const;
  bool matches(const Unit& other) const;
  // In base units: "kg.m.s-2".
  std::string text() const;
};

// Nothing for an empty string, a malformed one, or one with a symbol that is not known.
std::optional<Unit> parse_unit(std::string_view text);

}  // namespace assur::frontend
