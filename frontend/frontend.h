// The front end: from Modelica text to flat scalar equations.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/flat_model.h"
#include "core/stopwatch.h"

namespace assur {

struct ModelRequest {
  std::string model;       // the path of a .mdl or .mo file, or the name of a class in the libraries
  std::string class_name;  // picks a class in that file; empty for the last one
  std::vector<std::filesystem::path> libraries;
  bool use_msl = false;               // the bundled packages' names mean their counterparts in MSL
  std::vector<std::string> settings;  // NAME=VALUE
  std::vector<std::string> slots;     // parameters to keep until run time
  // Which parameters and constants to list as Variability::Constant. None, if empty.
  std::function<bool(std::string_view name)> lists_constant;
  // Told the value of each String parameter or constant that `lists_constant` accepts.
  std::function<void(std::string_view name, std::string_view text)> sees_text;
};

// These throw Error. `sources` receives each file that is read, so that the caller can render it.
FlatModel flatten(Sources& sources, const ModelRequest& request, PassTimes& times);
// One self-contained file, with the bundled classes that the model uses, for other Modelica tools.
std::string emit_modelica(Sources& sources, const ModelRequest& request);
// The full names of the models with an experiment's StopTime, at any depth in the package that the request names.
std::vector<std::string> find_examples(Sources& sources, const ModelRequest& request);

// The flat model as text.
std::string emit_flat(const FlatModel& model);

}  // namespace assur
