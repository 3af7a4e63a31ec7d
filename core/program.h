// A reduced model as expressions, ready for code generation. Layout says what each kernel's results mean.
#pragma once

#include <string>
#include <vector>

#include "core/graph.h"
#include "core/kernel.h"

namespace assur {

// Its only leaves are Constant, Time, State, Memory, Seed and Bound, and it has none of Modelica's operators.
struct Kernel {
  // A guess to keep for the next call. It is written last, and only if it is finite.
  struct Keep {
    size_t memory = 0;
    Expr value;
  };

  std::vector<Expr> results;
  std::vector<Keep> keeps;
};

struct Program {
  Layout layout;
  Kernel derivative;
  Kernel monitor;
  Kernel update;
  Kernel output;
  std::vector<std::string> state_names;
  std::vector<std::string> output_names;
};

}  // namespace assur
