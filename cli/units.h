// Conversion between units, as Modelica spells them or as people do.
#pragma once

#include <optional>
#include <string_view>

namespace assur {

struct Conversion {
  double scale = 1;
  double offset = 0;

  double operator()(double value) const { return scale * value + offset; }
};

bool is_unit(std::string_view text);

// Nothing unless both measure the same thing. An empty `to` stands for SI.
std::optional<Conversion> conversion_between(std::string_view from, std::string_view to);

}  // namespace assur
