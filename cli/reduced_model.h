// A model taken through the front end and the symbolic passes, as the command line asks.
#pragma once

#include <functional>

#include "cli/options.h"
#include "cli/selection.h"

namespace assur {

// May change the equations and the outputs before the symbolic passes see them.
using ModelEdit = std::function<void(FlatModel& model, std::vector<VarId>& outputs)>;

class ReducedModel {
 public:
  // Throws Error.
  ReducedModel(Sources& sources, const Options& options);
  ReducedModel(Sources& sources, const Options& options, Selection selection, const ModelEdit& edit = {});

  const Options& options() const { return options_; }
  const Sources& sources() const { return sources_; }
  FlatModel& flat() { return flat_; }
  const FlatModel& flat() const { return flat_; }
  Reduction& reduction() { return *reduction_; }
  const Reduction& reduction() const { return *reduction_; }
  const Program& program() const { return *reduction_->first_phase().program; }
  // Empty if the outputs are the states.
  const std::vector<VarId>& outputs() const { return outputs_; }
  // One for each output. Of one that the model does not declare, only the name is known.
  std::vector<Variable> output_variables() const;
  std::vector<Diagnostic> warnings() const;
  // Throws unless the rows of the output grid hold at most this many numbers.
  void limit_result(double numbers) const;

  // The experiment annotation with the options laid over it.
  double start_time() const { return flat_.experiment.start_time.value_or(0); }
  const Settings& settings() const { return settings_; }

  // Later stages add theirs.
  PassTimes& times() { return times_; }
  const PassTimes& times() const { return times_; }
  double compile_seconds() const { return compile_seconds_; }
  double initialise_seconds() const { return initialise_seconds_; }

 private:
  Settings choose_settings(const Options& options) const;

  const Sources& sources_;
  Options options_;
  PassTimes times_;
  FlatModel flat_;
  std::vector<VarId> outputs_;
  Settings settings_;
  std::optional<Reduction> reduction_;
  double compile_seconds_ = 0;
  double initialise_seconds_ = 0;
};

// Throws Error if there are too many for dense matrices, whose eigenvalues take cubic time.
void require_few_states(const ReducedModel& model);

}  // namespace assur
