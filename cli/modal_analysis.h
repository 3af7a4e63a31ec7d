// The dense linear algebra behind assur linearize.
#pragma once

#include <span>

#include "cli/linearization.h"

namespace assur {

// In each shape, the largest of the `shown` states is 1. Throws Error if the eigenvalues do not converge.
std::vector<Mode> find_modes(const Rows& a, std::span<const size_t> shown);

// Each takes the accelerations (rows) that some forces (columns) cause. It gives nothing unless a symmetric, positive
// definite mass matrix explains them.
// Here `motions` has a row for each force: how fast its point of attack moves with each coordinate.
std::optional<Rows> mass_by_virtual_work(const Rows& accelerations, const Rows& motions);
// Here each force acts on one of the coordinates, in an unknown order and with an unknown sign.
std::optional<Rows> mass_by_inversion(const Rows& accelerations);

// Without a mass matrix, the identity.
SecondOrderForm second_order_form(const Linearization& linear, const std::optional<Rows>& mass, std::string basis);

// From one input to each of the first outputs: C (iω - A)⁻¹ B + D at each ω.
std::vector<std::vector<std::complex<double>>> frequency_responses(const Linearization& linear, size_t input,
                                                                   size_t outputs, std::span<const double> frequencies);

}  // namespace assur
