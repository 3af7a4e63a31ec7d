// Respells a unit for the front end's parser, which gives its dimension and its scale.
#include "cli/units.h"

#include <algorithm>
#include <array>
#include <string>

#include "frontend/unit.h"

namespace assur {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

// The single bytes are those of Windows' Western code page, in which spreadsheets save.
// clang-format off
constexpr auto kSigns = std::to_array<Spelling>({
    {"°", "deg"}, {"µ", "u"}, {"μ", "u"}, {"²", "2"}, {"³", "3"}, {"·", "."}, {"*", "."}, {"^", ""}, {" ", "."},
    {"\xB0", "deg"}, {"\xB5", "u"}, {"\xB2", "2"}, {"\xB3", "3"}, {"seconds", "s"}, {"sec", "s"}, {"Nm", "N.m"},
    {"kph", "km/h"}, {"RPM", "rpm"}});
// clang-format on

struct Gauge {
  frontend::Unit unit;
  double zero = 0;  // in SI
};

// `other` is the unit on the other side, which settles two spellings.
std::optional<Gauge> gauge_of(std::string_view written, std::string_view other) {
  std::string text(written);
  for (const auto& [sign, plain] : kSigns) {
    for (size_t at = 0; (at = text.find(sign, at)) != std::string::npos; at += plain.size()) {
      text.replace(at, sign.size(), plain);
    }
  }
  const auto scaled = [](std::string_view unit, double scale, double zero = 0) {
    return Gauge{*frontend::parse_unit(unit) * frontend::Unit{.scale = scale}, zero};
  };
  if (text == "%") return scaled("1", 0.01);
  if (text == "in") return scaled("m", 0.0254);
  if (text == "degC") return scaled("K", 1, 273.15);
  if (text == "degF") return scaled("K", 5.0 / 9, 459.67 * 5 / 9);
  if (text == "g" && other == "m/s2") return scaled(other, 9.80665);
  if (text == "1/min" && other == "rad/s") return scaled("rpm", 1);
  if (text == "Hz" && other == "rad/s") return scaled("rev/s", 1);
  const std::optional<frontend::Unit> unit = frontend::parse_unit(text);
  return unit ? std::optional(Gauge{*unit}) : std::nullopt;
}

}  // namespace

bool is_unit(std::string_view text) { return gauge_of(text, "").has_value(); }

std::optional<Conversion> conversion_between(std::string_view from, std::string_view to) {
  if (from == to) return Conversion();
  const std::optional<Gauge> source = gauge_of(from, to);
  if (!source) return std::nullopt;
  const std::optional<Gauge> target = to.empty() ? Gauge{{source->unit.powers}} : gauge_of(to, from);
  if (!target || source->unit.powers != target->unit.powers) return std::nullopt;
  return Conversion{source->unit.scale / target->unit.scale, (source->zero - target->zero) / target->unit.scale};
}

}  // namespace assur
