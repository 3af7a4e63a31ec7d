// Cody and Waite's reduction to an eighth of a turn, then both Taylor series at once in the two lanes of a vector.
// The C library takes three times as long, for the sake of the last bit.
#include "codegen/sine.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace assur::codegen {
namespace {

using Lanes = double __attribute__((vector_size(2 * sizeof(double))));

// Pi/2 in three parts. The first two have 33 bits, so their multiples are exact below kLargestAngle.
constexpr std::array kQuarterTurn{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
constexpr double kLargestAngle = 1e6;

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

// The magnitudes of the terms in r^(2k + 1) of the sine and in r^(2k) of the cosine.
template <int K>
constexpr Lanes kTerm{1 / factorial(2 * K + 1), 1 / factorial(2 * K)};

}  // namespace

void sine_and_cosine(double angle, double* pair) {
  if (!(std::abs(angle) < kLargestAngle)) {
    pair[0] = std::sin(angle);
    pair[1] = std::cos(angle);
    return;
  }
  constexpr double kRounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
  const double shifted = angle * (2 * std::numbers::inv_pi) + kRounder;
  const double quarters = shifted - kRounder;
  const double r = angle - quarters * kQuarterTurn[0] - quarters * kQuarterTurn[1] - quarters * kQuarterTurn[2];

  // Estrin's scheme, for a short chain of dependent operations.
  const Lanes z = Lanes{r, r} * r;
  const Lanes z2 = z * z;
  const Lanes low = (kTerm<1> - z * kTerm<2>)+z2 * (kTerm<3> - z * kTerm<4>);
  const Lanes high = (kTerm<5> - z * kTerm<6>)+z2 * (kTerm<7> - z * kTerm<8>);
  const Lanes first{r, 1};
  const Lanes reduced = first - first * z * (low + z2 * z2 * high);

  const std::array<double, 5> by_quarter{reduced[0], reduced[1], -reduced[0], -reduced[1], reduced[0]};
  const uint64_t quarter = std::bit_cast<uint64_t>(shifted) % 4;
  pair[0] = by_quarter[quarter];
  pair[1] = by_quarter[quarter + 1];
}

double sine(double angle) {
  std::array<double, 2> pair{};
  sine_and_cosine(angle, pair.data());
  return pair[0];
}

double cosine(double angle) {
  std::array<double, 2> pair{};
  sine_and_cosine(angle, pair.data());
  return pair[1];
}

}  // namespace assur::codegen
