// Words for a value that is not finite and for a violated check.
#pragma once

#include <optional>

#include "core/evaluator.h"
#include "symbolic/solution.h"

namespace assur {

// One solved system, at one point.
struct Snapshot {
  const Context& context;
  const System& system;
  Solution& solution;
  Evaluator& evaluate;
  std::string when;  // "at time 1.5"

  // `solved` comes from `solution`; `origin` is blamed if no equation is.
  std::optional<Diagnostic> explain_failure(Expr solved, const Origin& origin) const;
  Diagnostic explain_check(const Check& check) const;
};

}  // namespace assur
