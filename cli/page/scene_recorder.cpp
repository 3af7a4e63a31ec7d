// Looks are known by the names that the Modelica Standard Library gives them, in whatever class they appear.
#include "cli/page/scene_recorder.h"

#include <algorithm>

#include "core/disjoint_sets.h"
#include "symbolic/mechanism/linkage.h"

namespace assur {
namespace {

constexpr size_t kPoseNumbers = 12;
constexpr size_t kMostInstants = 4200;
constexpr size_t kMostNumbers = size_t{1} << 24;

constexpr auto kOfShapes = std::to_array<std::string_view>(
    {"r_shape", "lengthDirection", "widthDirection", "length", "width", "height", "extra", "color", "R.T", "r"});
constexpr auto kParameters = std::to_array<std::string_view>(
    {"shapeType", "diameter", "innerDiameter", "animation", "enableAnimation", "numberOfWindings", "m", "r_CM", "I_11",
     "I_22", "I_33", "I_21", "I_31", "I_32", "n", "s_rel0", "d"});

std::string_view without_subscripts(std::string_view name) {
  return name.ends_with(']') ? name.substr(0, name.rfind('[')) : name;
}

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::count(names, without_subscripts(name)) > 0;
}

std::string_view name_within(const FlatModel& model, const Variable& variable) {
  const size_t prefix = model.instances[variable.owner].name.size();
  return std::string_view(variable.name).substr(std::min(variable.name.size(), prefix == 0 ? 0 : prefix + 1));
}

}  // namespace

void SceneRecorder::ask_for_looks(ModelRequest& request) {
  request.lists_constant = [](std::string_view name) {
    const std::string_view last = name.substr(name.rfind('.') + 1);
    return is_among(kOfShapes, last) || is_among(kParameters, last);
  };
  request.sees_text = [this](std::string_view name, std::string_view text) { texts_.emplace(name, text); };
}

// Connected frames are recorded once.
void SceneRecorder::choose_frames(const FlatModel& model, std::vector<VarId>& outputs) {
  DisjointSets connected;
  for (const auto& [a, b] : model.connections) connected.join(a, b);
  std::map<uint32_t, size_t> frame_of;
  for (uint32_t i = 0; i < model.connectors.size(); ++i) {
    const std::optional<FrameVariables> frame = FrameVariables::of(model.connectors[i]);
    if (!frame) continue;
    const auto [entry, is_new] = frame_of.try_emplace(connected.find(i), frames_);
    recording_.components[model.connectors[i].owner.index].frames.push_back(entry->second);
    if (!is_new) continue;
    ++frames_;
    outputs.insert(outputs.end(), frame->position.begin(), frame->position.end());
    outputs.insert(outputs.end(), frame->axes.begin(), frame->axes.end());
  }
}

void SceneRecorder::choose_outputs(const FlatModel& model, std::vector<VarId>& outputs) {
  std::vector<Component>& components = recording_.components;
  for (const Instance& instance : model.instances) {
    const auto type = texts_.find(instance.name + ".shapeType");
    components.push_back({.name = instance.name,
                          .parent = instance.parent ? instance.parent.index : 0,
                          .shape_type = type == texts_.end() ? "" : type->second});
  }
  first_output_ = outputs.size();
  choose_frames(model, outputs);
  for (size_t i = 0; i < model.variables.size(); ++i) {
    const Variable& variable = model.variables[VarId(i)];
    if (!variable.owner || variable.generated) continue;
    Component& component = components[variable.owner.index];
    const std::string_view name = name_within(model, variable);
    if (variable.variability == Variability::Constant) {
      component.values[std::string(name)] = {model.graph.value(variable.start)};
    } else if (name == "e_rel_0[1]") {
      component.values[std::string(name)] = {0};  // only its presence matters: it marks a line force
    } else if ((!component.shape_type.empty() && is_among(kOfShapes, name)) || (frames_ > 0 && name == "s_rel")) {
      looks_.push_back({variable.owner.index, std::string(name), outputs.size() - first_output_});
      outputs.emplace_back(i);
    }
  }
  columns_ = outputs.size() - first_output_;
}

void SceneRecorder::add(double time, std::span<const double> outputs) {
  if (columns_ == 0) return;
  std::vector<double>& times = recording_.times;
  if (times.size() > std::clamp<size_t>(kMostNumbers / columns_, 100, kMostInstants)) {
    const size_t kept = (times.size() + 1) / 2;
    for (size_t i = 1; i < kept; ++i) {
      times[i] = times[2 * i];
      rows_[i].swap(rows_[2 * i]);
    }
    times.resize(kept);
    rows_.resize(kept);
    least_gap_ = 0.99 * (times.back() - times.front()) / static_cast<double>(kept - 1);
  }
  if (times.size() < 2 || times.back() - times[times.size() - 2] > least_gap_) {
    times.emplace_back();
    rows_.emplace_back();
  }
  times.back() = time;
  rows_.back().assign(outputs.begin() + first_output_, outputs.end());
}

Recording SceneRecorder::finish() {
  if (rows_.empty()) return {};
  recording_.frames.resize(frames_);
  for (size_t frame = 0; frame < frames_; ++frame) {
    for (const std::vector<double>& row : rows_) {
      const double* v = &row[frame * kPoseNumbers];
      recording_.frames[frame].push_back(
          {{Vec{v[3], v[4], v[5]}, Vec{v[6], v[7], v[8]}, Vec{v[9], v[10], v[11]}}, {v[0], v[1], v[2]}});
    }
  }
  for (const Look& look : looks_) {
    Samples& samples = recording_.components[look.component].values[look.variable];
    for (const std::vector<double>& row : rows_) samples.push_back(row[look.column]);
    if (std::ranges::count(samples, samples[0]) == std::ssize(samples)) samples.resize(1);
  }
  rows_ = {};
  return std::move(recording_);
}

}  // namespace assur
