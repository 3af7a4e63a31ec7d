// No dependencies are stated, which the standard reads as "on everything".
#include "fmu/model_description.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>
#include <set>
#include <sstream>

namespace assur::fmu {
namespace {

using pugi::xml_node;

// XML 1.0 cannot hold control characters, and these attributes are normalised strings.
void set(xml_node node, const char* name, std::string text) {
  std::ranges::replace_if(text, [](unsigned char character) { return character < ' '; }, ' ');
  node.append_attribute(name) = text.c_str();
}

// The shortest digits that read back exactly.
void set_number(xml_node node, const char* name, double value) { set(node, name, fmt::format("{}", value)); }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// Quoted names and the compiler's own need not fit the standard's grammar.
bool is_structured(const ScalarVariable& variable) {
  std::string_view name = variable.name;
  if (name.starts_with("der(") && name.ends_with(')')) name = name.substr(4, name.size() - 5);
  return std::ranges::all_of(
      name, [](char c) { return is_word_character(c) || c == '.' || c == '[' || c == ',' || c == ']'; });
}

void add_interfaces(xml_node root, const Description& description, const std::string& identifier) {
  const auto add = [&](const char* kind) {
    xml_node node = root.append_child(kind);
    set(node, "modelIdentifier", identifier);
    set(node, "canNotUseMemoryManagementFunctions", "true");
    return node;
  };
  // The history of a delay needs a say in the steps.
  if (description.choices[0].layout.delayed.count == 0) add("ModelExchange");
  set(add("CoSimulation"), "canHandleVariableCommunicationStepSize", "true");
}

void add_units(xml_node root, const Exposure& exposure) {
  std::set<std::string> units;
  for (const ScalarVariable& variable : exposure.variables) units.insert(variable.unit);
  units.erase("");
  if (units.empty()) return;
  xml_node list = root.append_child("UnitDefinitions");
  for (const std::string& unit : units) set(list.append_child("Unit"), "name", unit);
}

void add_experiment(xml_node root, const Description& description) {
  const xml_node experiment = root.append_child("DefaultExperiment");
  set_number(experiment, "startTime", description.start_time);
  set_number(experiment, "stopTime", description.settings.stop_time);
  set_number(experiment, "tolerance", description.settings.tolerance);
  set_number(experiment, "stepSize", std::max(description.settings.interval, description.settings.step));
}

void add_variable(xml_node list, const Description& description, const ScalarVariable& variable, size_t number,
                  bool may_jump) {
  constexpr std::array kCausalities = {"output", "local", "local", "parameter", "input"};
  constexpr std::array kTypes = {"Real", "Integer", "Boolean"};
  const Reference reference = description.references[number];
  const bool is_parameter = reference.kind == Reference::Kind::Parameter;
  xml_node node = list.append_child("ScalarVariable");
  set(node, "name", variable.name);
  set(node, "valueReference", std::to_string(number));
  if (!variable.description.empty()) set(node, "description", variable.description);
  set(node, "causality", kCausalities.at(static_cast<size_t>(reference.kind)));
  set(node, "variability", is_parameter ? "fixed" : (variable.discrete ? "discrete" : "continuous"));

  const xml_node type = node.append_child(kTypes.at(static_cast<size_t>(reference.type)));
  if (!variable.unit.empty()) set(type, "unit", variable.unit);
  if (is_parameter || reference.kind == Reference::Kind::Input) {
    const double start = description.given[reference.index];
    if (reference.type == Reference::Type::Boolean) {
      set(type, "start", start != 0 ? "true" : "false");
    } else {
      set_number(type, "start", start);
    }
  }
  if (variable.derivative_of) set(type, "derivative", std::to_string(*variable.derivative_of + 1));
  if (may_jump) set(type, "reinit", "true");
}

void add_unknowns(xml_node structure, const char* name, const std::vector<size_t>& references) {
  if (references.empty()) return;
  xml_node list = structure.append_child(name);
  for (const size_t number : references) set(list.append_child("Unknown"), "index", std::to_string(number + 1));
}

}  // namespace

std::string model_identifier(std::string_view model_name) {
  std::string identifier(model_name.substr(0, 200));
  std::ranges::replace_if(identifier, std::not_fn(is_word_character), '_');
  return identifier;
}

std::string model_description(const Description& description, const Exposure& exposure) {
  pugi::xml_document document;
  xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  xml_node root = document.append_child("fmiModelDescription");
  set(root, "fmiVersion", "2.0");
  set(root, "modelName", exposure.model_name);
  set(root, "guid", description.guid);
  set(root, "generationTool", "Assur " ASSUR_VERSION);
  set(root, "variableNamingConvention", std::ranges::all_of(exposure.variables, is_structured) ? "structured" : "flat");
  set(root, "numberOfEventIndicators", std::to_string(description.event_indicators()));
  add_interfaces(root, description, model_identifier(exposure.model_name));
  add_units(root, exposure);
  xml_node categories = root.append_child("LogCategories");
  for (const char* name : {"logStatusWarning", "logStatusError"})
    set(categories.append_child("Category"), "name", name);
  add_experiment(root, description);

  std::set<size_t> states;
  for (const size_t number : exposure.derivatives) states.insert(*exposure.variables[number].derivative_of);
  const bool has_events = description.choices[0].layout.relations.count + description.event_indicators() > 0;
  const xml_node variables = root.append_child("ModelVariables");
  std::vector<size_t> outputs;
  std::vector<size_t> calculated;
  for (size_t number = 0; number < exposure.variables.size(); ++number) {
    add_variable(variables, description, exposure.variables[number], number, has_events && states.contains(number));
    const Reference::Kind kind = description.references[number].kind;
    if (kind == Reference::Kind::Output) outputs.push_back(number);
    if (kind < Reference::Kind::Parameter) calculated.push_back(number);
  }
  const xml_node structure = root.append_child("ModelStructure");
  add_unknowns(structure, "Outputs", outputs);
  add_unknowns(structure, "Derivatives", exposure.derivatives);
  add_unknowns(structure, "InitialUnknowns", calculated);

  std::ostringstream text;
  document.save(text, "  ");
  return std::move(text).str();
}

}  // namespace assur::fmu
