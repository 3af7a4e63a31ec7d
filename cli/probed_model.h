// A model with probes in it, and its exact sensitivities at one point of a run.
// A probe is a discrete variable that stays zero. Added to an equation, it changes no result and no choice of states,
// yet it reaches the kernels as a leaf that they can be differentiated by.
#pragma once

#include "cli/linearization.h"
#include "cli/reduced_model.h"

namespace assur {

class Probes {
 public:
  Expr add(FlatModel& model, const Origin& origin);
  const std::vector<VarId>& variables() const { return variables_; }

 private:
  std::vector<VarId> variables_;
};

struct Sensitivities {
  Point point;
  std::vector<std::string> states;
  std::vector<std::string> outputs;
  std::vector<double> nominal;  // of each state
  std::vector<Coordinate> coordinates;
  std::vector<double> rates;
  std::vector<double> output_values;
  // Each row has a column for each state, then one for each probe.
  Rows of_rates;
  Rows of_outputs;
};

using ProbeEdit = std::function<void(FlatModel& model, std::vector<VarId>& outputs, Probes& probes)>;

class ProbedModel {
 public:
  // Both throw Error.
  ProbedModel(Sources& sources, const Options& options, const ProbeEdit& edit);
  // At the start, or after a run to the time that the options give.
  Sensitivities differentiate();

  ReducedModel& model() { return model_; }

 private:
  const Options& options_;
  Probes probes_;
  ReducedModel model_;
};

}  // namespace assur
