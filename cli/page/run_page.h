// The page of assur simulate: curves, the animation and any measurements.
#pragma once

#include "cli/page/page.h"
#include "cli/page/scene_recorder.h"

namespace assur {

class RunPage {
 public:
  // Asks for a grid that is fine enough to animate, and for the model's looks. This must outlive the options.
  explicit RunPage(Options& options);

  // Adds to the outputs: variables to browse unless --vars has chosen, and then what the animation needs.
  void choose_outputs(const FlatModel& model, std::vector<VarId>& outputs);
  void add(double time, std::span<const double> outputs);
  void write(const std::string& path, const ReducedModel& model, const Measured* measured,
             std::vector<std::string> facts, std::string failure);

 private:
  bool browses_;
  size_t signals_ = 0;
  std::optional<CurveRecorder> curves_;
  SceneRecorder scene_;
};

}  // namespace assur
