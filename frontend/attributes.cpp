// start, fixed, nominal, min, max, stateSelect and the units: Modelica 3.6, section 4.9.
#include "frontend/attributes.h"

#include <fmt/core.h>

namespace assur::frontend {
namespace {

bool is_hidden(const Member& component) {
  for (const Member* member = &component; member != nullptr; member = member->parent->component) {
    if (member->is_protected) return true;
  }
  return false;
}

// See Variable::start_rank.
uint8_t start_rank(const Tree& tree, const Layer& source, const Member& component) {
  constexpr uint8_t kOwnClass = 1;
  constexpr uint8_t kLibrary = 2;
  constexpr uint8_t kUser = 3;
  const InstanceId written_in = source.scope->object->instance;
  if (source.setting) return kUser;
  if (source.from_type || !written_in) return kOwnClass;
  const bool in_simulated_model = source.scope->object->component == nullptr;
  if (written_in == component.parent->instance && !in_simulated_model) return kOwnClass;
  return in_simulated_model || !tree.in_library(source.location) ? kUser : kLibrary;
}

// The attributes that some modifier names, as bits counted from `start`.
uint32_t given_attributes(const Member& component) {
  uint32_t bits = 0;
  for (const Layers layers : {component.layers, component.type->layers}) {
    for (const Layer& layer : layers) {
      if (layer.from_record) continue;
      for (const syntax::Argument* argument : layer.modification->arguments) bits |= 1U << (argument->name - "start"_s);
    }
  }
  return bits;
}

// Each element of an array has its own copy, so a long text counts against the limit on memory.
void set_text(Interpreter& interpreter, std::string& field, std::string_view text) {
  constexpr size_t kLong = 100;
  if (text.size() > kLong) interpreter.tree().arena().charge(text.size());
  field = text;
}

void set_attribute(Interpreter& interpreter, FlatModel& model, Member& component, Symbol name,
                   std::span<const VarId> ids) {
  const Graph& graph = model.graph;
  LayerList layers;
  interpreter.attribute_layers(component, name, layers);
  const auto text_field = name == "unit"_s          ? &Variable::unit
                          : name == "displayUnit"_s ? &Variable::display_unit
                                                    : nullptr;

  const syntax::Expression* first = layers.empty() ? nullptr : layers[0].binding();
  const bool textual = text_field != nullptr || name == "quantity"_s;
  if (textual && first != nullptr && first->kind == syntax::Expression::Kind::String && layers[0].element.empty()) {
    for (const VarId id : ids) {  // nearly always, and cheaper than a trip through the heap
      if (id && text_field != nullptr) set_text(interpreter, model.variables[id].*text_field, first->text);
    }
    return;
  }

  const Layer* source = nullptr;
  const std::optional<Value> value = interpreter.attribute_of(component, name, &source, &layers);
  for (size_t i = 0; value && i < ids.size(); ++i) {
    if (!ids[i]) continue;
    Variable& variable = model.variables[ids[i]];
    const Expr cell = value->cells[i % value->cells.size()];
    const Location location = source->binding()->location;
    if (text_field != nullptr) set_text(interpreter, variable.*text_field, interpreter.heap().string(cell, location));
    if (name == "start"_s && (!component.is_parameter() || variable.start == Graph::kZero)) {
      variable.start = cell;
      variable.start_rank = start_rank(interpreter.tree(), *source, component);
    }
    if (name == "fixed"_s && !component.is_parameter())
      variable.fixed = interpreter.known(cell, location, "'fixed'") != 0;
    if (name == "stateSelect"_s) {
      variable.state_select =
          static_cast<StateSelect>(static_cast<int>(interpreter.known(cell, location, "'stateSelect'")) - 1);
    }
    if (textual || !graph.is_constant(cell))
      continue;  // scales and bounds are hints, so those of slots can be left out
    if (name == "nominal"_s && cell != Graph::kZero) variable.nominal = std::abs(graph.value(cell));
    if (name == "min"_s) variable.min = graph.value(cell);
    if (name == "max"_s) variable.max = graph.value(cell);
  }
}

// `ids` has one entry for each cell, which may be empty.
void describe_all(Interpreter& interpreter, FlatModel& model, Member& component, std::span<const VarId> ids) {
  const bool hidden = is_hidden(component);
  const bool exposed = is_top_level(component);
  for (const VarId id : ids) {
    if (!id) continue;
    Variable& variable = model.variables[id];
    variable.is_protected = hidden;
    variable.causality = exposed ? component.causality : Causality::None;
    set_text(interpreter, variable.description, component.declaration->description);
  }
  const uint32_t given = given_attributes(component);
  for (uint32_t name = "start"_s; name <= "unbounded"_s; ++name) {
    if (((given >> (name - "start"_s)) & 1U) != 0) set_attribute(interpreter, model, component, {name}, ids);
  }
}

}  // namespace

bool is_top_level(const Member& component) {
  return component.parent->instance == InstanceId(0) && !is_hidden(component);
}

void describe_variables(Interpreter& interpreter, FlatModel& model, Member& component) {
  const Value& value = interpreter.value_of(component);
  if (!lives_in_graph(value.kind)) return;
  SmallVector<VarId, 10> ids;
  for (const Expr cell : value.cells) ids.push_back(model.graph.variable_of(cell));
  // A folded parameter in a library needs no attributes; in the user's file they are still checked.
  const bool folded = std::ranges::none_of(ids, [](VarId id) { return static_cast<bool>(id); });
  if (!folded || !interpreter.tree().in_library(component.location())) describe_all(interpreter, model, component, ids);
}

void list_constants(Interpreter& interpreter, FlatModel& model, Member& parameter, const ModelRequest& request) {
  const Value& value = interpreter.value_of(parameter);
  if (!lives_in_graph(value.kind) && (value.kind != Kind::String || !request.sees_text)) return;
  SmallVector<VarId, 10> ids;
  bool any = false;
  for (size_t i = 0; i < value.cells.size(); ++i) {
    std::string name = interpreter.tree().path_of(parameter);
    append_subscripts(name, interpreter.tree(), parameter, i);
    ids.push_back({});
    if (value.kind == Kind::String) {
      const Text& text = interpreter.heap().text(value.cells[i]);
      if (text.state == Text::State::Known && request.lists_constant(name))
        request.sees_text(name, text.pieces[0].text);
      continue;
    }
    if (!model.graph.is_constant(value.cells[i]) || !request.lists_constant(name)) continue;
    any = true;
    ids.back() = model.variables.add({.name = std::move(name),
                                      .type = static_cast<Type>(value.kind),
                                      .variability = Variability::Constant,
                                      .owner = parameter.parent->instance,
                                      .location = parameter.location()});
  }
  if (any) describe_all(interpreter, model, parameter, ids);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i]) model.variables[ids[i]].start = value.cells[i];
  }
}

}  // namespace assur::frontend
