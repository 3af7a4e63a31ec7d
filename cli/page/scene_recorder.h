// Records what a run's animation needs: the pose of each frame, and the sizes and colours that components declare.
#pragma once

#include <map>

#include "cli/page/scene.h"
#include "frontend/frontend.h"

namespace assur {

// A model or block, with those of its variables that say how it looks.
struct Component {
  std::string name;
  size_t parent = 0;           // it comes before its children
  std::vector<size_t> frames;  // in Recording::frames
  std::map<std::string, Samples, std::less<>> values;
  std::string shape_type;

  bool has(std::string_view variable) const { return values.contains(variable); }
  double value(std::string_view variable, size_t instant = 0) const {
    const auto found = values.find(variable);
    return found == values.end() ? 0 : sample(found->second, instant);
  }
  Vec vector(const std::string& variable, size_t instant = 0) const {
    return {value(variable + "[1]", instant), value(variable + "[2]", instant), value(variable + "[3]", instant)};
  }
};

struct Recording {
  std::vector<double> times;
  std::vector<Track> frames;
  std::vector<Component> components;
};

class SceneRecorder {
 public:
  // Makes the front end list the parameters that matter here. This must outlive the request.
  void ask_for_looks(ModelRequest& request);
  // Appends to the outputs; nothing if the model has no frames or shapes.
  void choose_outputs(const FlatModel& model, std::vector<VarId>& outputs);
  void add(double time, std::span<const double> outputs);
  Recording finish();

 private:
  struct Look {
    size_t component;
    std::string variable;
    size_t column;
  };

  void choose_frames(const FlatModel& model, std::vector<VarId>& outputs);

  std::map<std::string, std::string, std::less<>> texts_;
  Recording recording_;
  std::vector<Look> looks_;
  size_t frames_ = 0;
  size_t first_output_ = 0;
  size_t columns_ = 0;
  std::vector<std::vector<double>> rows_;
  double least_gap_ = 0;  // between kept rows; the last row is kept besides
};

}  // namespace assur
