// Every JSON document that the commands write.
#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "cli/explain.h"
#include "cli/files.h"

namespace assur {
namespace {

using Json = nlohmann::ordered_json;

// A path need not be UTF-8, which JSON must be.
std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json json_of(const Measurements& measured) {
  const Statistics& counts = measured.counts;
  Json passes = Json::object();
  for (const auto& [pass, seconds] : measured.passes.entries) passes[pass] = seconds;
  return {{"compile_seconds", measured.compile_seconds},
          {"simulate_seconds", measured.simulate_seconds},
          {"states", counts.states},
          {"steps", counts.steps},
          {"rejected_steps", counts.rejected_steps},
          {"rhs_evaluations", counts.rhs_evaluations},
          {"jacobian_evaluations", counts.jacobian_evaluations},
          {"events", counts.events},
          {"loop_iterations", counts.loop_iterations},
          {"state_changes", counts.state_changes},
          {"solver_changes", counts.solver_changes},
          {"rows", counts.rows},
          {"longest_step_seconds", counts.longest_step_seconds},
          {"pass_seconds", passes}};
}

Json json_of(const Comparison::Mode& mode) {
  Json json = json_of(mode.measurements);
  json["rhs_nanoseconds"] = mode.rhs_seconds * 1e9;
  return json;
}

Json json_of(const Sources& sources, Location location, const std::string& message) {
  if (!location) return {{"message", message}};
  const LineAndColumn place = sources.locate(location);
  return {{"message", message}, {"file", sources[location.file].path}, {"line", place.line}, {"column", place.column}};
}

Json json_of(std::complex<double> z) { return Json::array({z.real(), z.imag()}); }

Json json_of(const Mode& mode) {
  Json shape = Json::array();
  for (const std::complex<double> part : mode.shape) shape.push_back(json_of(part));
  return {{"eigenvalue", json_of(mode.eigenvalue)},
          {"frequency_hz", mode.frequency()},
          {"frequency_rad_s", mode.angular_frequency()},
          {"damping_ratio", mode.damping_ratio()},
          {"shape", shape}};
}

}  // namespace

void write_stats(const std::string& path, const Measurements& measurements, const Measured* against) {
  if (path.empty()) return;
  Json json = json_of(measurements);
  for (size_t i = 0; against != nullptr && i < against->signals().size(); ++i) {
    const MeasuredSignal& signal = against->signals()[i];
    Json& entry = json["against"][signal.name] = {{"points", signal.points}};
    if (signal.points == 0) continue;
    entry["mean_error"] = signal.mean_error;
    entry["rms_error"] = signal.rms_error;
    entry["largest_error"] = signal.largest_error;
    entry["largest_at"] = signal.largest_at;
  }
  write_text(path, text_of(json));
}

void write_sweep_stats(const std::string& path, const Measurements& sums, const Sizes& counts) {
  Json json = json_of(sums);
  for (const auto& [what, count] : counts) json[what] = count;
  if (!path.empty()) write_text(path, text_of(json));
}

std::string comparison_json(const Comparison& comparison) {
  return text_of({{"model", comparison.model},
                  {"runs", comparison.runs},
                  {"analytic", json_of(comparison.analytic)},
                  {"numeric", json_of(comparison.numeric)},
                  {"speedup", comparison.numeric.measurements.simulate_seconds /
                                  comparison.analytic.measurements.simulate_seconds},
                  {"max_difference", comparison.largest.relative},
                  {"max_difference_variable", comparison.largest.name},
                  {"max_difference_time", comparison.largest.time},
                  {"agree", !comparison.unexplained}});
}

std::string check_json(const Sources& sources, std::span<const Diagnostic> diagnostics) {
  Json list = Json::array();
  bool ok = true;
  for (const Diagnostic& diagnostic : diagnostics) {
    ok = ok && diagnostic.severity != Severity::Error;
    Json& entry = list.emplace_back(json_of(sources, diagnostic.location, diagnostic.message));
    entry["severity"] = diagnostic.severity == Severity::Error ? "error" : "warning";
    entry["notes"] = Json::array();
    for (const Note& note : diagnostic.notes) entry["notes"].push_back(json_of(sources, note.location, note.message));
  }
  return text_of({{"ok", ok}, {"diagnostics", list}});
}

std::string report_json(const Report& report, bool matrices) { return text_of(explain_json(report, matrices)); }

std::string compilation_json(const Sizes& sizes, const Measurements& measurements) {
  Json json = json_of(measurements);
  for (const auto& [what, size] : sizes) json["sizes"][what] = size;
  return text_of(json);
}

std::string linearization_json(const Linearization& linear) {
  Json json{{"model", linear.model},
            {"time", linear.time},
            {"at_rest", linear.moving.empty()},
            {"states", linear.states},
            {"inputs", linear.inputs},
            {"outputs", linear.outputs},
            {"state_values", linear.state_values},
            {"state_rates", linear.state_rates},
            {"A", linear.a},
            {"B", linear.b},
            {"C", linear.c},
            {"D", linear.d},
            {"eigenvalues", Json::array()},
            {"modes", Json::array()}};
  for (const Mode& mode : linear.modes) {
    json["modes"].push_back(json_of(mode));
    json["eigenvalues"].push_back(json_of(mode.eigenvalue));
    if (mode.eigenvalue.imag() != 0) json["eigenvalues"].push_back(json_of(std::conj(mode.eigenvalue)));
  }
  if (const auto& form = linear.second_order) {
    Json positions = Json::array();
    for (const Coordinate& coordinate : linear.coordinates) positions.push_back(linear.states[coordinate.position]);
    json["second_order"] = {{"coordinates", positions},
                            {"rows", form->basis},
                            {"mass", form->mass},
                            {"damping", form->damping},
                            {"stiffness", form->stiffness}};
  }
  return text_of(json);
}

}  // namespace assur
