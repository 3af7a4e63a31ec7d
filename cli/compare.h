// What assur compare finds.
#pragma once

#include "cli/simulator.h"
#include "cli/trajectories.h"

namespace assur {

struct Comparison {
  struct Mode {
    Measurements measurements;  // with the median of each time
    double rhs_seconds = 0;
  };

  std::string model;
  Settings settings;
  size_t runs = 0;  // of each mode
  Mode analytic;
  Mode numeric;
  Difference largest;
  std::optional<Difference> unexplained;  // by the error of integration
};

}  // namespace assur
