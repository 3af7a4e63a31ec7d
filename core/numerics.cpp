#include "core/numerics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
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

// Where the rest of an LU buffer lies, after the matrix.
template <class Size, class Number>
struct Factors {
  Factors(Size n, Number* a)
      : row_swaps(a + n * n), inverse(row_swaps + n), column_swaps(inverse + n), rank(column_swaps[n]) {}

  Number* row_swaps;
  Number* inverse;  // of the pivots
  Number* column_swaps;
  Number& rank;
};

size_t as_index(double number) { return static_cast<ptrdiff_t>(number); }
double as_number(size_t index) { return static_cast<double>(static_cast<ptrdiff_t>(index)); }

double difference_beyond_rounding(double a, double b) { return std::abs(a - b) <= 1e-14 * std::abs(b) ? 0 : a - b; }

// Brings to place k a column that still has a pivot, if there is one.
bool find_column(size_t n, double* a, size_t k) {
  for (size_t j = k; j < n; ++j) {
    for (size_t i = k; i < n; ++i) {
      if (a[i * n + j] == 0) continue;
      for (size_t row = 0; j != k && row < n; ++row) std::swap(a[row * n + k], a[row * n + j]);
      Factors(n, a).column_swaps[k] = as_number(j);
      return true;
    }
  }
  return false;
}

// Pivots are chosen relative to their row's largest entry, since equations arrive in any unit.
template <bool AnyRank = false, class Size>
void factor(Size n, double* a) {
  const Factors f(n, a);
  double* row_size = f.inverse;
  for (size_t i = 0; i < n; ++i) {
    double largest = 0;
    for (size_t j = 0; j < n; ++j) largest = std::max(largest, std::abs(a[i * n + j]));
    row_size[i] = largest == 0 ? 1 : largest;
  }
  size_t k = 0;
  for (; k < n && (!AnyRank || find_column(n, a, k)); ++k) {
    size_t best = k;
    for (size_t i = k + 1; i < n; ++i) {
      if (std::abs(a[i * n + k]) * row_size[best] > std::abs(a[best * n + k]) * row_size[i]) best = i;
    }
    f.row_swaps[k] = as_number(best);
    if (best != k) {
      std::swap_ranges(a + k * n, a + k * n + n, a + best * n);
      row_size[best] = row_size[k];
    }
    f.inverse[k] = 1 / a[k * n + k];
    for (size_t i = k + 1; i < n; ++i) {
      if (a[i * n + k] == 0) continue;
      const double multiplier = a[i * n + k] *= f.inverse[k];
      for (size_t j = k + 1; j < n; ++j) {
        double& entry = a[i * n + j];
        entry =
            AnyRank ? difference_beyond_rounding(entry, multiplier * a[k * n + j]) : entry - multiplier * a[k * n + j];
      }
    }
  }
  f.rank = as_number(k);
}

// With the first `rank` rows and columns of the factors.
template <class Size, class Rank>
void substitute(Size n, Rank rank, const double* a, double* x, auto&& between) {
  const Factors f(n, a);
  for (size_t i = 0; i < rank; ++i) {
    std::swap(x[i], x[as_index(f.row_swaps[i])]);
    double sum = x[i];
    for (size_t j = 0; j < i; ++j) sum -= a[i * n + j] * x[j];
    x[i] = sum;
  }
  between();
  for (size_t i = rank; i-- > 0;) {
    double sum = x[i];
    for (size_t j = i + 1; j < rank; ++j) sum -= a[i * n + j] * x[j];
    x[i] = sum * f.inverse[i];
  }
}

template <class Size>
void solve(Size n, const double* a, double* x) {
  substitute(n, n, a, x, [] {});
}

void solve_singular(size_t n, const double* a, double* x) {
  const Factors f(n, a);
  const size_t rank = as_index(f.rank);
  double largest = 0;
  for (size_t i = 0; i < n; ++i) largest = std::max(largest, std::abs(x[i]));
  bool consistent = true;
  substitute(n, rank, a, x, [&] {
    for (size_t i = rank; i < n; ++i) {
      for (size_t j = 0; j < rank; ++j) x[i] -= a[i * n + j] * x[j];
      consistent = consistent && std::abs(std::exchange(x[i], 0)) <= 1e-10 * (largest + 1e-2);
    }
  });
  for (size_t k = rank; k-- > 0;) std::swap(x[k], x[as_index(f.column_swaps[k])]);
  if (!consistent) std::fill_n(x, n, std::numeric_limits<double>::quiet_NaN());
}

// What an iteration remembers besides its vectors. It lives in a buffer of doubles.
enum Memo : uint8_t { Rounds, Restarts, StepSize, Damping, ShortOf, PastRoot, MemoCount };

// Newton's method with Deuflhard's natural monotonicity test: a step is good if the last Jacobian asks for a smaller
// correction after it than before. That needs no scale for the residuals. A step that has passed the root is
// bisected, which finds even the narrow linear range of a saturating amplifier.
template <class Size>
class Newton {
 public:
  Newton(Size n, double* buffer)
      : n_(n),
        x_(buffer),
        nominal_(x_ + n),
        residual_(buffer + 2 * n),
        jacobian_(residual_ + n),
        factors_(buffer + NewtonBuffer{n}.internal()),
        guess_(factors_ + lu_buffer_size(n)),
        base_(guess_ + n),
        step_(base_ + n),
        next_(step_ + n),
        memo_(next_ + n) {}

  void begin() {
    std::copy_n(x_, n_, guess_);
    std::fill_n(memo_, MemoCount, 0);
  }

  bool advance() {
    constexpr double kMostRounds = 300;
    if (std::all_of(residual_, residual_ + n_, [](double r) { return r == 0; })) return false;
    ++memo_[Rounds];
    if (memo_[Rounds] == 1) return take_step();
    if (memo_[Rounds] > kMostRounds) return restart();

    std::copy_n(residual_, n_, next_);
    solve(n_, factors_, next_);
    const double before = memo_[StepSize];
    const double after = product(next_, next_);
    const double ahead = product(next_, step_) / before;
    double& damping = memo_[Damping];
    if (damping == 1 && after < kConverged && after * after < kConverged * kConverged * before) return finish(next_);
    const bool bracketed = memo_[PastRoot] > 0;
    const bool good = bracketed ? std::abs(ahead) < 0.3 || memo_[PastRoot] - memo_[ShortOf] < 1e-12 * damping
                                : after < (1 - damping / 4) * before;
    if (good && std::isfinite(after)) return take_step();
    if (before < kNoise && after < kNoise) return false;
    if (!(ahead >= 0) || bracketed) {
      memo_[ahead >= 0 ? ShortOf : PastRoot] = damping;
      damping = (memo_[ShortOf] + memo_[PastRoot]) / 2;
    } else {
      damping /= 4;
      if (damping < 1e-4) return restart();
    }
    return try_damping();
  }

 private:
  // Squared relative sizes of a correction. The error left after one is about its square.
  static constexpr double kConverged = 1e-16;
  static constexpr double kNoise = 1e-12;

  double product(const double* a, const double* b) const {
    double sum = 0;
    for (size_t i = 0; i < n_; ++i) {
      const double scale = std::abs(base_[i]) + 0.1 * std::abs(nominal_[i]);
      sum += a[i] * b[i] / (scale * scale);
    }
    return sum;
  }

  bool may_jump() const { return nominal_[0] < 0; }

  bool finish(const double* correction) {
    for (size_t i = 0; i < n_; ++i) x_[i] -= correction[i];
    return false;
  }

  bool take_step() {
    std::copy_n(jacobian_, n_ * n_, factors_);
    factor(n_, factors_);
    std::copy_n(residual_, n_, step_);
    solve(n_, factors_, step_);
    std::copy_n(x_, n_, base_);
    memo_[StepSize] = product(step_, step_);
    if (!std::isfinite(memo_[StepSize])) return restart();
    if (memo_[StepSize] < kConverged) return finish(step_);
    double longest = 1;
    for (size_t i = 0; i < n_ && !may_jump(); ++i) longest = std::max(longest, std::abs(step_[i]) / nominal_[i]);
    memo_[Damping] = 1 / longest;
    memo_[ShortOf] = memo_[PastRoot] = 0;
    return try_damping();
  }

  bool try_damping() {
    for (size_t i = 0; i < n_; ++i) x_[i] = base_[i] - memo_[Damping] * step_[i];
    return true;
  }

  // From further and further away, on alternate sides.
  bool restart() {
    constexpr int kMostRestarts = 16;
    const int count = static_cast<int>(memo_[Restarts]++);
    if (!may_jump() || count == kMostRestarts) {
      std::fill_n(x_, n_, std::numeric_limits<double>::quiet_NaN());
      return false;
    }
    for (size_t i = 0; i < n_; ++i) {
      const double side = (count + count / 2 * i) % 2 == 0 ? -1 : 1;
      x_[i] = guess_[i] +
              std::copysign(std::abs(guess_[i]) - nominal_[i], guess_[i]) * side * std::ldexp(1, count / 2 * 2 - 1);
    }
    memo_[Rounds] = 0;
    return true;
  }

  Size n_;
  double* x_;
  const double* nominal_;
  double* residual_;
  double* jacobian_;
  double* factors_;
  double* guess_;
  double* base_;
  double* step_;
  double* next_;
  double* memo_;
};

}  // namespace

void lu_factor(size_t n, double* buffer) {
  with_size(n, [&](auto size) { factor(size, buffer); });
}

void lu_factor_any_rank(size_t n, double* buffer) {
  with_size(n, [&](auto size) { factor<true>(size, buffer); });
}

void lu_solve(size_t n, const double* buffer, double* right) {
  if (as_index(Factors(n, buffer).rank) < n) {
    solve_singular(n, buffer, right);
    return;
  }
  with_size(n, [&](auto size) { solve(size, buffer, right); });
}

void lu_solve_transposed(size_t n, const double* buffer, double* right) {
  const Factors f(n, buffer);
  for (size_t i = 0; i < n; ++i) {
    right[i] *= f.inverse[i];
    for (size_t j = i + 1; j < n; ++j) right[j] -= buffer[i * n + j] * right[i];
  }
  for (size_t i = n; i-- > 0;) {
    for (size_t j = 0; j < i; ++j) right[j] -= buffer[i * n + j] * right[i];
  }
  for (size_t i = n; i-- > 0;) std::swap(right[i], right[as_index(f.row_swaps[i])]);
}

void newton_begin(size_t n, double* buffer) { Newton(n, buffer).begin(); }

bool newton_advance(size_t n, double* buffer) {
  return with_size(n, [&](auto size) { return Newton(size, buffer).advance(); });
}

}  // namespace assur
