// What the runtime needs to find and to handle events, as core/kernel.h describes it.
// A relation between time and discrete values is scheduled exactly; any other is watched through a margin.
#pragma once

#include <span>

#include "symbolic/solution.h"

namespace assur {

struct EventExpressions {
  std::vector<Expr> relations;
  std::vector<Expr> margins;
  std::vector<Origin> margin_origins;
  Expr next_time;
  std::vector<Expr> delays;  // each one's input, duration and longest duration
  bool delay_times_vary = false;
  std::vector<Expr> discrete;  // the next value of each of `held`
  std::vector<Expr> states;    // after any reinit
};

// `held` lists the discrete variables, and the continuous ones whose pre() is used.
EventExpressions solve_events(Context& context, const System& system, Solution& solution, std::span<const VarId> states,
                              std::span<const VarId> held);

}  // namespace assur
