// A reduced model that runs without the compiler: its initialisation and its changes of states, as kernels too.
//
// Two vectors serve these kernels in place of the states. The *given* values are the slots, and the guesses and held
// relations of initialisation. The *carried* values describe an instant, whichever states are chosen.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/program.h"
#include "symbolic/context.h"

namespace assur {

class Initialisation;
class StateSpace;
struct System;

struct Portable {
  struct Choice {
    std::shared_ptr<const Program> program;
    Kernel enter;  // from the carried values: the states, then the memory
    Kernel leave;  // the carried values, with a NaN for each that this choice does not know
  };

  std::vector<double> given;  // as they are for the slots' own values; the slots come first
  // From the given values: those again with the relations updated, the carried values, and last a 0 if an initial
  // condition or assertion fails.
  Kernel initial;
  std::vector<double> nominal;  // of each carried value that is a state of some choice; 0 for the others
  std::vector<Choice> choices;
};

// `system` is the one that `initial` solved, and the first space is the one of the start.
Portable make_portable(Context& context, const System& system, Initialisation& initial,
                       std::span<StateSpace* const> spaces, std::span<const VarId> slots);

}  // namespace assur
