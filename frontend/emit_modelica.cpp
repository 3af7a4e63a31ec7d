// Writes a model as one file for other Modelica tools: the bundled packages that it uses, then the user's own text.
#include <fmt/core.h>

#include "frontend/flattener.h"
#include "frontend/limits.h"

namespace assur {
namespace {

namespace syntax = frontend::syntax;

std::string ending_in_newline(const std::string& text) { return text.ends_with('\n') ? text : text + '\n'; }

// NAME=VALUE for each --set, the last one winning, as the arguments of a modification.
std::string modifiers(const ModelRequest& request) {
  std::vector<std::string> names;
  std::string text;
  for (size_t i = request.settings.size(); i-- > 0;) {
    std::string name = request.settings[i].substr(0, request.settings[i].find('='));
    if (name.find('[') != std::string::npos) frontend::refuse({}, "--set of one array element with --emit modelica");
    std::erase(name, ' ');
    if (std::ranges::find(names, name) != names.end()) continue;
    names.push_back(name);
    text.insert(0, request.settings[i] + (text.empty() ? "" : ", "));
  }
  return text;
}

std::string extension(const FlatModel& model, std::string_view name, std::string_view base,
                      const ModelRequest& request) {
  std::string experiment;
  const auto add = [&](std::string_view entry, const std::optional<double>& value) {
    if (value) experiment += fmt::format("{}{} = {}", experiment.empty() ? "" : ", ", entry, *value);
  };
  add("StartTime", model.experiment.start_time);
  add("StopTime", model.experiment.stop_time);
  add("Interval", model.experiment.interval);
  add("Tolerance", model.experiment.tolerance);
  return fmt::format("model {0}\n  extends {1}({2});\n  annotation(experiment({3}));\nend {0};\n", name, base,
                     modifiers(request), experiment);
}

}  // namespace

std::string emit_modelica(Sources& sources, const ModelRequest& request) {
  frontend::Library library(sources, request);
  PassTimes unused;
  const FlatModel model = frontend::flatten_class(library, request, unused);
  const auto with_packages = [&](const std::string& own) {
    std::string text;
    for (const FileId package : library.bundled_behind(own)) text += ending_in_newline(sources[package].text) + "\n";
    return text + ending_in_newline(own);
  };

  const syntax::File& file = library.user_file();
  if (file.classes.empty() || !file.within.parts.empty()) {  // it stays in its library, which the other tool must load
    return with_packages(extension(model, model.name.substr(model.name.rfind('.') + 1), "." + model.name, request));
  }
  std::string own = sources[file.classes[0]->location.file].text;
  if (!request.settings.empty()) {  // the settings become modifiers, and the model that has them takes the name
    const auto found = std::ranges::find(file.classes, model.location, &syntax::Element::location);
    if (found == file.classes.end())
      frontend::refuse(model.location, "--set with --emit modelica, for a model inside a package,");
    const std::string base =
        model.name.ends_with('\'') ? "'Unmodified " + model.name.substr(1) : "Unmodified" + model.name;
    for (const Location place : {(*found)->definition->end_name, model.location}) {
      if (place) own.replace(place.offset, model.name.size(), base);
    }
    own = ending_in_newline(own) + "\n" + extension(model, model.name, base, request);
  }
  return with_packages(own.substr(file.start));
}

}  // namespace assur
