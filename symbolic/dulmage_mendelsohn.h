// The coarse Dulmage-Mendelsohn decomposition (1958), and the messages that it allows.
// In: equations and unknowns. Out: the few of each that are in surplus.
#pragma once

#include <optional>
#include <span>

#include "symbolic/matching.h"
#include "symbolic/system.h"

namespace assur {

struct Imbalance {
  std::vector<uint32_t> surplus_rows;     // too many for...
  std::vector<uint32_t> crowded_columns;  // ...these
  std::vector<uint32_t> surplus_columns;  // too many for the rows that contain them; the unmatched ones come first
  size_t missing_rows = 0;
};

Imbalance dulmage_mendelsohn(const Adjacency& rows, std::span<const uint32_t> columns);
Imbalance dulmage_mendelsohn(const Adjacency& rows, std::span<const VarId> unknowns);

// The error for a system that has no perfect matching. The columns of `rows` are variables.
Error describe_imbalance(const Context& context, std::span<const Equation> equations, const Adjacency& rows,
                         std::span<const VarId> unknowns);

// A system's continuous equations, with each variable and its derivatives taken as one unknown.
struct FamilyIncidence {
  FamilyIncidence(const Context& context, const System& system);

  Adjacency rows;
  std::vector<VarId> unknowns;
};

// The error, unless each unknown can have an equation of its own.
std::optional<Error> find_imbalance(const Context& context, const System& system);

}  // namespace assur
