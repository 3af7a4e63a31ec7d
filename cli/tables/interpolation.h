// Samples as a piecewise polynomial of time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace assur {

enum class Interpolation : uint8_t { Linear, Smooth, Hold };

struct Piece {
  double start = 0;
  std::array<double, 4> coefficients{};  // of the powers of the time since its start
};

// Times never fall, and one that repeats is a jump. The first piece holds the first value until the samples begin, and
// the last holds the last value. The starts of all but the first rise strictly.
std::vector<Piece> interpolate(std::span<const double> times, std::span<const double> values, Interpolation method);

}  // namespace assur
