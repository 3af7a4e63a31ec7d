// The solver for initialisation, on equations with known roots.
#include "runtime/kinsol.h"

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "tests/catch.h"

namespace assur {
namespace {

using Function = std::function<double(double)>;

std::optional<double> root(const Function& value, const Function& slope, double guess, double nominal = 1) {
  const NonlinearSystem system{{&nominal, 1}, [&](auto x, auto residual, auto jacobian) {
                                 residual[0] = value(x[0]);
                                 if (!jacobian.empty()) jacobian[0] = slope(x[0]);
                               }};
  return solve_with_kinsol(system, {&guess, 1}) ? std::optional(guess) : std::nullopt;
}

std::optional<double> square_root(double of, double guess, double nominal = 1) {
  return root([=](double x) { return (x * x) - of; }, [](double x) { return 2 * x; }, guess, nominal);
}

Approx exactly(double value) { return Approx(value).epsilon(1e-15); }

TEST_CASE("roots are found to rounding level, whatever their size") {
  CHECK(square_root(2, -1) == exactly(-std::numbers::sqrt2));
  CHECK(square_root(1e24, 1) == exactly(1e12));
  CHECK(square_root(1e-24, 1e-10, 1e-12) == exactly(1e-12));
  CHECK(square_root(0, 1) == Approx(0).margin(1e-12));
}

TEST_CASE("the root nearest the guess is preferred") {
  const auto sine = [](double x) { return std::sin(x); };
  const auto cosine = [](double x) { return std::cos(x); };
  for (int tenths = -130; tenths <= 130; ++tenths) {
    const double guess = tenths / 10.0;
    CHECK(root(sine, cosine, guess) == Approx(guess - std::remainder(guess, std::numbers::pi)).margin(1e-14));
  }
}

TEST_CASE("a singular Jacobian at the guess is overcome") {
  CHECK(square_root(4, 0) == exactly(2));
  // A circle and a line, from the circle's centre.
  const std::vector<double> nominal = {1, 1};
  const NonlinearSystem system{nominal, [](auto x, auto residual, auto jacobian) {
                                 std::ranges::copy(std::array{(x[0] * x[0]) + (x[1] * x[1]) - 25, x[0] - 3},
                                                   residual.begin());
                                 if (!jacobian.empty())
                                   std::ranges::copy(std::array{2 * x[0], 2 * x[1], 1.0, 0.0}, jacobian.begin());
                               }};
  std::vector<double> x = {0, 0};
  REQUIRE(solve_with_kinsol(system, x));
  CHECK(x[0] == exactly(3));
  CHECK(x[1] == exactly(4));
}

TEST_CASE("trial points and guesses may lie outside the domain") {
  const double guess = GENERATE(30.0, 0.4, 0.0, -0.5);
  CHECK(root([](double x) { return std::log(x) + 10; }, [](double x) { return 1 / x; }, guess) ==
        Approx(std::exp(-10)).epsilon(1e-11));
}

TEST_CASE("a diode's exponential converges from either side") {
  const double guess = GENERATE(0.0, 3.0);
  CHECK(root([](double v) { return (1e-12 * std::expm1(40 * v)) - 1; },
             [](double v) { return 4e-11 * std::exp(40 * v); }, guess) == Approx(std::log1p(1e12) / 40).epsilon(1e-14));
}

TEST_CASE("no root is claimed where there is none") {
  CHECK(!square_root(-1, 1));
  CHECK(!root([](double x) { return std::sqrt(x) + 1; }, [](double x) { return 0.5 / std::sqrt(x); }, 1));
  CHECK(!root([](double) { return NAN; }, [](double) { return NAN; }, 1));
  CHECK(!root([](double x) { return std::atan(x) - 2; }, [](double x) { return 1 / (1 + (x * x)); }, 1));
}

}  // namespace
}  // namespace assur
