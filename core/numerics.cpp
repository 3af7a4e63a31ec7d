#include "core/numerics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

namespace assur {
namespace {

// Calls `work` with a small size as a compile-time constant, so that its loops unroll.
template <class Work>
auto with_size(size_t n, Work&& work) {
  // clang-format off
  switch (n) {
    case 1: return work(std::integral_constant<size_t, 1>());
    case 2: return work(std::integral_constant<size_t, 2>());
    case 3: return work(std::integral_constant<size_t, 3>());
    case 4: return work(std::integral_constant<size_t, 4>());
    default: return work(n);
  }
  // clang-format on
}

// After the matrix come the row swaps and the reciprocals of the pivots. Pivots are chosen relative to their row's
// largest entry, since equations arrive in any unit.
template <class Size>
void factor(Size n, double* a) {
  double* swaps = a + n * n;
  double* inverse = swaps + n;
  for (size_t i = 0; i < n; ++i) {
    double largest = 0;
    for (size_t j = 0; j < n; ++j) largest = std::max(largest, std::abs(a[i * n + j]));
    inverse[i] = largest;
  }
  for (size_t k = 0; k < n; ++k) {
    size_t best = k;
    for (size_t i = k + 1; i < n; ++i) {
      if (std::abs(a[i * n + k]) * inverse[best] > std::abs(a[best * n + k]) * inverse[i]) best = i;
    }
    swaps[k] = static_cast<double>(static_cast<ptrdiff_t>(best));
    if (best != k) {
      std::swap_ranges(a + k * n, a + k * n + n, a + best * n);
      inverse[best] = inverse[k];
    }
    inverse[k] = 1 / a[k * n + k];
    for (size_t i = k + 1; i < n; ++i) {
      if (a[i * n + k] == 0) continue;
      const double multiplier = a[i * n + k] *= inverse[k];
      for (size_t j = k + 1; j < n; ++j) a[i * n + j] -= multiplier * a[k * n + j];
    }
  }
}

template <class Size>
void solve(Size n, const double* a, double* x) {
  const double* swaps = a + n * n;
  const double* inverse = swaps + n;
  for (size_t i = 0; i < n; ++i) {
    std::swap(x[i], x[static_cast<ptrdiff_t>(swaps[i])]);
    double sum = x[i];
    for (size_t j = 0; j < i; ++j) sum -= a[i * n + j] * x[j];
    x[i] = sum;
  }
  for (size_t i = n; i-- > 0;) {
    double sum = x[i];
    for (size_t j = i + 1; j < n; ++j) sum -= a[i * n + j] * x[j];
    x[i] = sum * inverse[i];
  }
}

// Newton's method, damped by Deuflhard's natural monotonicity test in its simplest form: a step is kept if the
// correction after it is smaller than the one before. That needs no scale for the residuals.
template <class Size>
bool advance(Size n, double* buffer) {
  constexpr double kConverged = 1e-8;  // the error left is about its square
  constexpr double kNoise = 1e-6;      // below it, a correction that will not shrink is rounding
  constexpr double kMostRounds = 100;
  const NewtonBuffer at{n};
  double* x = buffer + at.x();
  const double* nominal = buffer + at.nominal();
  double* correction = buffer + at.residual();
  double* base = buffer + at.internal();
  double* direction = base + n;
  double& rounds = direction[n];
  double& last_size = direction[n + 1];
  double& damping = direction[n + 2];

  if (std::all_of(correction, correction + n, [](double r) { return r == 0; })) return false;
  factor(n, buffer + at.jacobian());
  solve(n, buffer + at.jacobian(), correction);
  double size = 0;
  for (size_t i = 0; i < n; ++i) {
    size += std::abs(correction[i]) / (nominal[i] + std::abs(rounds == 0 ? x[i] : base[i]));
  }
  // A full step that gains little ground is still kept: exponentials are descended that way.
  const bool improved = size < last_size * (damping == 1 ? 1.001 : 1);
  if (size < kConverged || (size < kNoise && size > 0.9 * last_size)) {
    for (size_t i = 0; i < n; ++i) x[i] -= correction[i];
    return false;
  }
  if (++rounds > kMostRounds || (!improved && rounds == 1)) {
    std::fill_n(x, n, std::numeric_limits<double>::quiet_NaN());
    return false;
  }
  if (improved || (damping < 1e-2 && std::isfinite(size))) {
    std::copy_n(x, n, base);
    std::copy_n(correction, n, direction);
    last_size = 0;
    for (size_t i = 0; i < n; ++i) last_size += std::abs(correction[i]) / (nominal[i] + std::abs(x[i]));
    damping = std::min(1.0, 2 / last_size * static_cast<double>(n) * rounds);
  } else {
    damping /= 2;
  }
  for (size_t i = 0; i < n; ++i) x[i] = base[i] - damping * direction[i];
  return true;
}

}  // namespace

void lu_factor(size_t n, double* buffer) {
  with_size(n, [&](auto size) { factor(size, buffer); });
}

void lu_solve(size_t n, const double* buffer, double* right) {
  with_size(n, [&](auto size) { solve(size, buffer, right); });
}

void lu_solve_transposed(size_t n, const double* buffer, double* right) {
  const double* swaps = buffer + n * n;
  const double* inverse = swaps + n;
  for (size_t i = 0; i < n; ++i) {
    right[i] *= inverse[i];
    for (size_t j = i + 1; j < n; ++j) right[j] -= buffer[i * n + j] * right[i];
  }
  for (size_t i = n; i-- > 0;) {
    for (size_t j = 0; j < i; ++j) right[j] -= buffer[i * n + j] * right[i];
  }
  for (size_t i = n; i-- > 0;) std::swap(right[i], right[static_cast<ptrdiff_t>(swaps[i])]);
}

void newton_begin(size_t n, double* buffer) {
  double* scalars = buffer + NewtonBuffer{n}.internal() + 2 * n;
  scalars[0] = 0;
  scalars[1] = std::numeric_limits<double>::infinity();
  scalars[2] = 1;
}

bool newton_advance(size_t n, double* buffer) {
  return with_size(n, [&](auto size) { return advance(size, buffer); });
}

}  // namespace assur
