// Our sine and cosine against the C library's in extended precision.
#include "codegen/sine.h"

#include <cmath>
#include <numbers>
#include <random>

#include "tests/catch.h"

namespace assur::codegen {
namespace {

double units_in_last_place(double got, long double wanted) {
  return static_cast<double>(std::abs(got - wanted)) / std::ldexp(1.0, std::ilogb(static_cast<double>(wanted)) - 52);
}

TEST_CASE("sine and cosine are right to rounding, near their zeros too") {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  double worst = 0;
  for (int i = 0; i < 200'000; ++i) {
    const double angle = unit(random) * std::pow(10, 3 + 4 * unit(random));
    for (const double x : {angle, (i + 1) * std::numbers::pi / 2}) {
      worst = std::max({worst, units_in_last_place(sine(x), std::sin(static_cast<long double>(x))),
                        units_in_last_place(cosine(x), std::cos(static_cast<long double>(x)))});
    }
  }
  CHECK(worst < 3);
  CHECK(sine(0) == 0);
  CHECK(cosine(0) == 1);
  CHECK(sine(std::numbers::pi / 2) == 1);
}

}  // namespace
}  // namespace assur::codegen
