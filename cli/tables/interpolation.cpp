// Smooth interpolation follows Akima (1970): cubics with a continuous slope that stay flat where the samples are.
#include "cli/tables/interpolation.h"

#include <cmath>

namespace assur {
namespace {

// The slope at each sample, from the chords between them.
std::vector<double> akima_slopes(std::vector<double> chords) {
  const size_t samples = chords.size() + 1;
  if (samples == 2) return {chords[0], chords[0]};
  for (int i = 0; i < 2; ++i) {
    chords.insert(chords.begin(), 2 * chords[0] - chords[1]);
    chords.push_back(2 * chords.back() - chords[chords.size() - 2]);
  }
  std::vector<double> slopes;
  for (size_t i = 0; i < samples; ++i) {
    const double left = std::abs(chords[i + 3] - chords[i + 2]);
    const double right = std::abs(chords[i + 1] - chords[i]);
    const double share = left + right > 0 ? left / (left + right) : 0.5;
    slopes.push_back(share * chords[i + 1] + (1 - share) * chords[i + 2]);
  }
  return slopes;
}

// A level that goes on needs no new piece, and so no event.
void append(std::vector<Piece>& pieces, const Piece& piece) {
  const bool level = piece.coefficients == std::array<double, 4>{piece.coefficients[0]};
  if (!level || piece.coefficients != pieces.back().coefficients) pieces.push_back(piece);
}

void add_stretch(std::vector<Piece>& pieces, std::span<const double> times, std::span<const double> values,
                 Interpolation method) {
  std::vector<double> chords;
  for (size_t i = 1; i < times.size(); ++i) chords.push_back((values[i] - values[i - 1]) / (times[i] - times[i - 1]));
  if (chords.empty()) return;
  const std::vector<double> slopes = method == Interpolation::Smooth ? akima_slopes(chords) : std::vector<double>();
  for (size_t i = 0; i < chords.size(); ++i) {
    Piece piece{times[i], {values[i], method == Interpolation::Hold ? 0 : chords[i]}};
    if (method == Interpolation::Smooth) {
      const double length = times[i + 1] - times[i];
      piece.coefficients = {values[i], slopes[i], (3 * chords[i] - 2 * slopes[i] - slopes[i + 1]) / length,
                            (slopes[i] + slopes[i + 1] - 2 * chords[i]) / (length * length)};
    }
    append(pieces, piece);
  }
}

}  // namespace

std::vector<Piece> interpolate(std::span<const double> times, std::span<const double> values, Interpolation method) {
  std::vector<Piece> pieces{{times.front(), {values.front()}}};
  for (size_t first = 0, end = 1; end <= times.size(); ++end) {
    if (end < times.size() && times[end] > times[end - 1]) continue;
    add_stretch(pieces, times.subspan(first, end - first), values.subspan(first, end - first), method);
    first = end;
  }
  append(pieces, {times.back(), {values.back()}});
  return pieces;
}

}  // namespace assur
