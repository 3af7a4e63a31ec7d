// A component's condition, sizes, binding and value. Each is found once, when first asked for; a cycle is an error.
#include <fmt/core.h>

#include "frontend/interpreter.h"

namespace assur::frontend {

using Form = syntax::Expression::Kind;

namespace {

Origin origin_of(const Member& component) { return {component.location(), component.parent->instance}; }

}  // namespace

template <class Work>
void Interpreter::settle(Member& component, Progress& progress, Work&& work) {
  if (progress == Progress::Done) return;
  if (component.evaluation.failure != nullptr) {
    blamed_ = *component.evaluation.failure;
    std::rethrow_exception(blamed_);
  }
  if (progress == Progress::Busy) report_cycle(component);
  progress = Progress::Busy;
  waiting_.push_back(&component);
  try {
    with_stack(component.location(), [&] { within(*component.scope, origin_of(component), true, work); });
  } catch (const Error&) {
    waiting_.pop_back();
    progress = Progress::Pending;
    component.evaluation.failure = tree_.arena().make(std::current_exception());
    throw;
  }
  waiting_.pop_back();
  progress = Progress::Done;
}

void Interpreter::report_cycle(const Member& component) const {
  std::vector<std::string> names;
  const Member* last = nullptr;
  for (auto waiting = std::ranges::find(waiting_, &component); waiting != waiting_.end(); last = *waiting++) {
    if (*waiting != last) names.push_back("'" + tree_.path_of(**waiting) + "'");
  }
  throw Error(component.location(), names.size() > 1
                                        ? list_in_words(names) + " are defined in terms of each other"
                                        : "'" + tree_.path_of(component) + "' is defined in terms of itself");
}

bool Interpreter::enabled(Member& component) {
  const Expression* written = component.original->condition;
  if (written == nullptr) return true;
  settle(component, component.evaluation.condition, [&] {
    at_.scope = component.original_scope;
    component.evaluation.enabled = known(condition(*written), written->location, "a component's condition") != 0;
  });
  return component.evaluation.enabled;
}

// Sizes.

const Dims& Interpreter::dims_of(Member& component) {
  Evaluation& state = component.evaluation;
  if (!state.sized) {
    tree_.type_of(component);
    for (size_t k = 0; k < component.dimensions.size(); ++k) size_of(component, k);
    cell_count(state.value.dims, component.location());
    state.sized = true;
  }
  return state.value.dims;
}

uint32_t Interpreter::size_of(Member& component, size_t dimension) {
  Dims& dims = component.evaluation.value.dims;
  if (dims.empty()) dims.resize(component.dimensions.size(), Evaluation::kUnknownSize);
  if (dims[dimension] < Evaluation::kBusySize) return dims[dimension];
  const Expression& written = *component.dimensions[dimension].size;
  if (written.kind == Form::Integer && written.number <= kMaxArraySize) {
    return dims[dimension] = static_cast<uint32_t>(written.number);
  }
  Progress progress = dims[dimension] == Evaluation::kBusySize ? Progress::Busy : Progress::Pending;
  dims[dimension] = Evaluation::kBusySize;
  settle(component, progress, [&] {
    if (written.kind != Form::Colon) {
      dims[dimension] = written_size(component, dimension);
      return;
    }
    LayerList start;
    const Layer* source = binding_layer(component);
    if (source == nullptr) {
      attribute_layers(component, "start"_s, start);
      if (!start.empty() && start[0].binding() != nullptr) source = start.data();
    }
    if (source == nullptr) {
      throw Error(written.location,
                  fmt::format("'{}' needs a value to take its size from", tree_.text(component.name)));
    }
    const Value value = share_of(whole_value(*source), source->path, source->location);
    if (value.rank() != dims.size()) {
      throw Error(source->binding()->location, fmt::format("'{}' has {} dimensions, but this is {}",
                                                           tree_.text(component.name), dims.size(), describe(value)));
    }
    dims[dimension] = value.dims[dimension];
  });
  return dims[dimension];
}

uint32_t Interpreter::written_size(Member& component, size_t dimension) {
  const Expression& written = *component.dimensions[dimension].size;
  const Scoped scope(at_.scope, component.dimensions[dimension].scope);
  if (Class* type = index_type(written)) {
    Class**& types = component.evaluation.index_types;
    if (types == nullptr) types = tree_.arena().array<Class*>(component.dimensions.size()).data();
    types[dimension] = type;
    return type->kind == Kind::Boolean ? 2 : static_cast<uint32_t>(type->literals.size());
  }
  const int64_t size = known_integer(written, "the size of an array");
  if (size < 0) {
    throw Error(written.location, fmt::format("'{}' cannot have the size {}", tree_.text(component.name), size));
  }
  return static_cast<uint32_t>(size);
}

std::span<Object*> Interpreter::objects_of(Member& component) {
  Evaluation& state = component.evaluation;
  if (state.progress == Progress::Done) return state.objects;
  const Dims& dims = dims_of(component);
  settle(component, state.progress, [&] {
    state.objects = tree_.arena().array<Object*>(cell_count(dims, component.location()));
    std::vector<Picks> meant;  // the elements that each layer of --set names
    for (const Layer& layer : component.layers) {
      if (layer.element.empty()) continue;
      const Scoped scope(at_.scope, layer.scope);
      meant.push_back(pick(graph_, dims, subscripts(layer.element, dims, &component)));
      if (!meant.back().dims.empty()) throw Error(layer.location, "--set needs one element of this array");
    }
    for (size_t i = 0; i < state.objects.size(); ++i) {
      LayerList layers;
      auto next = meant.begin();
      for (const Layer& layer : component.layers) {
        if (layer.element.empty() || (next++)->offsets[0] == i) layers.push_back(layer);
      }
      state.objects[i] = &tree_.instantiate(component, layers, dims, i);
    }
  });
  return state.objects;
}

// Bindings.

const Layer* Interpreter::binding_layer(const Member& component) {
  for (const Layer& layer : component.layers) {
    if (layer.modification->unbinds) break;
    if (layer.binding() != nullptr && layer.element.empty()) return &layer;
  }
  return nullptr;
}

// A binding that many elements or fields share is evaluated once.
const Value& Interpreter::whole_value(const Layer& layer) {
  const std::pair key(layer.binding(), layer.scope);
  if (const auto found = shared_bindings_.find(key); found != shared_bindings_.end()) return found->second;
  Layer whole = layer;
  whole.path = nullptr;
  Value value = value_of(whole, false);
  return shared_bindings_.emplace(key, std::move(value)).first->second;
}

Value Interpreter::value_of(const Layer& layer, bool initial) {
  if (layer.path != nullptr) return share_of(whole_value(layer), layer.path, layer.binding()->location);
  const InstanceId instance = layer.scope->object->instance;
  return within(*layer.scope, {layer.binding()->location, instance ? instance : at_.origin.instance}, initial,
                [&] { return evaluate(*layer.binding()); });
}

Value Interpreter::share_of(const Value& whole, const Selector* path, Location location) {
  if (path == nullptr) return whole;
  const Value outer = path->outer != nullptr ? share_of(whole, path->outer, location) : Value();
  const Value& value = path->outer != nullptr ? outer : whole;
  if (path->field == Symbol()) {
    if (!value.is_scalar() && value.dims[0] == path->size) return slice(value, 1, path->index);
    throw Error(location,
                fmt::format("this modifies {} components and needs a value for each, but it is {}{}", path->size,
                            describe(value), value.is_scalar() ? "; 'each' gives them all the same" : ""));
  }
  const Value* field =
      value.kind == Kind::Record && value.is_scalar() ? heap_.field(value.cell(), path->field) : nullptr;
  if (field == nullptr) {
    throw Error(location, fmt::format("this must be a record with the field '{}', but it is {}",
                                      tree_.text(path->field), describe(value)));
  }
  Value result = *field;
  result.variability = std::min(result.variability, value.variability);
  return result;
}

std::optional<Value> Interpreter::binding_of(Member& component) {
  const Layer* layer = binding_layer(component);
  if (layer == nullptr) return {};
  const bool gave_size =
      std::ranges::any_of(component.dimensions, [](Dimension d) { return d.size->kind == Form::Colon; });
  const Dims& dims = dims_of(component);
  const Location location = layer->binding()->location;
  Value value =
      gave_size ? share_of(whole_value(*layer), layer->path, location) : value_of(*layer, component.is_parameter());
  if (value.dims != dims && value.cells.empty() && cell_count(dims, location) == 0) value.dims = dims;
  if (value.dims != dims) {
    const bool bracketed = dims.size() == 1 && layer->binding()->kind == Form::Matrix;
    throw Error(location, fmt::format("'{}' {}, but this is {}{}", tree_.text(component.name),
                                      dims.empty() ? "is a scalar" : "has the size " + describe(dims), describe(value),
                                      bracketed ? "; a vector is written in braces, as {1, 2, 3}" : ""));
  }
  convert(value, *component.type, location, component);
  set_elements(component, component.layers.first(static_cast<size_t>(layer - component.layers.data())), value);
  return value;
}

// Applies each --set of single elements among `layers`.
void Interpreter::set_elements(Member& component, Layers layers, Value& value) {
  for (size_t i = layers.size(); i-- > 0;) {
    const Layer& layer = layers[i];
    if (layer.element.empty() || layer.binding() == nullptr) continue;
    const Dims& dims = dims_of(component);
    const Scoped scope(at_.scope, layer.scope);
    const Picks picks = pick(graph_, dims, subscripts(layer.element, dims, &component));
    Value given = value_of(layer, true);
    if (given.dims != picks.dims) throw Error(layer.binding()->location, "this value has the wrong size");
    if (value.dims != dims) value = filled(value, Dims(dims.from(0).first(dims.size() - value.rank())), layer.location);
    unify(value, given, layer.binding()->location);
    for (size_t k = 0; k < picks.offsets.size(); ++k) value.cells[picks.offsets[k]] = given.cells[k];
    if (value.kind == Kind::Real && component.type->kind == Kind::Integer)
      convert(value, *component.type, layer.location, component);
  }
}

void Interpreter::attribute_layers(Member& component, Symbol name, LayerList& into) {
  for (const Layer& layer : component.layers) {
    tree_.descend(layer, name, into);
    if (!into.empty() && !layer.element.empty() &&
        into.back().modification == &layer.modification->arguments[0]->modification) {
      into.back().element = layer.element;
    }
  }
  for (const Layer& layer : component.type->layers) tree_.descend(layer, name, into);
  if (into.size() > 1) tree_.require_not_final(into, component, name);
}

std::optional<Value> Interpreter::attribute_of(Member& component, Symbol name, const Layer** source,
                                               LayerList* layers) {
  LayerList own;
  if (layers == nullptr) attribute_layers(component, name, own);
  const Layers all = layers != nullptr ? *layers : own;
  const auto first = std::ranges::find_if(all, [](const Layer& layer) { return layer.binding() != nullptr; });
  if (first == all.end()) return {};
  if (source != nullptr) *source = &*first;
  const auto whole =
      std::find_if(first, all.end(), [](const Layer& l) { return l.binding() != nullptr && l.element.empty(); });

  Class& type = name == "fixed"_s || name == "unbounded"_s ? tree_.predefined("Boolean"_s)
                : name == "stateSelect"_s                  ? tree_.predefined("StateSelect"_s)
                : name == "unit"_s || name == "displayUnit"_s || name == "quantity"_s ? tree_.predefined("String"_s)
                                                                                      : *component.type;
  const Location location = first->binding()->location;
  Value value =
      Value::scalar(type.kind, name == "fixed"_s && component.is_parameter() ? Graph::kOne : Graph::kZero, {}, &type);
  if (whole != all.end()) {
    value = value_of(*whole, true);
  } else if (name != "start"_s && name != "fixed"_s) {
    throw Error(location, "--set can change one element of this attribute only if the model gives the others");
  }
  const Dims& dims = dims_of(component);
  if (value.rank() > dims.size() || value.dims != Dims(dims.from(dims.size() - value.rank()))) {
    throw Error(location, fmt::format("'{}' {}, but its {} is {}", tree_.text(component.name),
                                      dims.empty() ? "is a scalar" : "has the size " + describe(dims), tree_.text(name),
                                      describe(value)));
  }
  set_elements(component, {first, whole}, value);
  if (value.kind != type.kind || type.kind == Kind::Enumeration) convert(value, type, location, Member{.name = name});
  const auto is_constant = [&](Expr cell) { return !lives_in_graph(value.kind) || graph_.is_constant(cell); };
  if (value.variability > Variability::Parameter && !std::ranges::all_of(value.cells, is_constant)) {
    throw Error(location, fmt::format("'{}' can depend only on parameters and constants", tree_.text(name)));
  }
  return value;
}

// Values.

const Value& Interpreter::value_of(Member& component) {
  Evaluation& state = component.evaluation;
  if (state.progress == Progress::Done) return state.value;
  dims_of(component);
  settle(component, state.progress, [&] {
    const bool compile_time_only = !lives_in_graph(component.type->kind) && binding_layer(component) != nullptr;
    if (component.is_parameter() || compile_time_only) {
      state.value = parameter_value(component);
    } else if (component.parent->instance) {
      state.value = variables(component);
    } else {
      throw Error(component.location(),
                  fmt::format("'{}' is used outside a model, so it must be a constant", tree_.path_of(component)));
    }
  });
  return state.value;
}

// Only where the user could have given it: in their own declaration, or on a component that they declared.
void Interpreter::warn_of_start_as_value(const Member& parameter, const Value& start) {
  const Member* owner = tree_.in_library(parameter.location()) ? parameter.parent->component : &parameter;
  if (owner == nullptr || !is_number(start.kind) || !start.is_scalar() || !graph_.is_constant(start.cell())) return;
  if (std::ranges::any_of(parameter.layers, &Layer::setting)) return;
  warn(owner->location(), fmt::format("the parameter '{}' has no value, so it takes its start value, {}",
                                      tree_.path_of(parameter), graph_.value(start.cell())));
}

Value Interpreter::parameter_value(Member& component) {
  const Evaluation& state = component.evaluation;
  const Class& type = *component.type;
  const bool parameter = component.variability == Variability::Parameter;
  const std::optional<Value> fixed =
      parameter && lives_in_graph(type.kind) ? attribute_of(component, "fixed"_s) : std::nullopt;
  const auto is_free = [&](size_t i) { return fixed && fixed->cells[i % fixed->cells.size()] == Graph::kZero; };
  const size_t count = cell_count(state.value.dims, component.location());
  bool all_free = true;
  for (size_t i = 0; i < count && all_free; ++i) all_free = is_free(i);

  std::optional<Value> value = binding_of(component);
  const bool bound = value.has_value();
  const Location location = bound ? binding_layer(component)->binding()->location : component.location();
  if (bound && value->variability > component.variability && (!all_free || !parameter)) {
    throw Error(location, fmt::format("'{}' is a {}, so its value cannot depend on a {}", tree_.text(component.name),
                                      parameter ? "parameter" : "constant",
                                      value->variability == Variability::Parameter ? "parameter" : "variable"));
  }
  if (!bound && parameter) value = attribute_of(component, "start"_s);
  if (!bound && value && !all_free) warn_of_start_as_value(component, *value);
  if (!value && !all_free) {
    const std::string message =
        fmt::format("the {} '{}' has no value", parameter ? "parameter" : "constant", tree_.text(component.name));
    if (parameter) throw Unavailable(location, message);
    throw Error(location, message);
  }
  if (!value) value = Value::scalar(type.kind, Graph::kZero, {}, component.type);
  if (!bound) {
    const Dims& dims = state.value.dims;
    value = filled(*value, Dims(dims.from(0).first(dims.size() - value->rank())), location);
    set_elements(component, component.layers, *value);
  }
  if (component.is_parameter()) value->variability = component.variability;
  if (!lives_in_graph(type.kind)) return *value;

  spend(count, location);
  for (size_t i = 0; i < count; ++i) {
    Expr& cell = value->cells[i];
    if (!is_free(i) && graph_.is_constant(cell) && (state.slots == nullptr || !state.slots[i])) continue;
    const Expr slot = new_variable(component, i, tree_.path_of(component));
    if (graph_.is_constant(cell)) model_.variables.back().start = cell;
    if (bound || !is_free(i)) {
      model_.initial_equations.push_back(
          {slot, cell, {location, component.parent->instance, static_cast<uint32_t>(i)}, EquationKind::Assignment});
    }
    cell = slot;
  }
  return *value;
}

Value Interpreter::variables(Member& component) {
  Class& type = *component.type;
  Value value{type.kind, type.kind == Kind::Real ? component.variability : Variability::Discrete, &type,
              component.evaluation.value.dims};
  if (type.kind > Kind::String) {
    throw Error(component.location(), fmt::format("'{}' needs a value", tree_.text(component.name)));
  }
  const size_t count = cell_count(value.dims, component.location());
  if (model_.variables.size() + count > kMaxVariables) {
    throw LimitExceeded(component.location(), fmt::format("the model passes the limit of {} variables", kMaxVariables));
  }
  for (size_t i = 0; i < count; ++i) {
    value.cells.push_back(type.kind == Kind::String ? heap_.add(Text{.state = Text::State::Undefined})
                                                    : new_variable(component, i, tree_.path_of(component)));
  }
  return value;
}

Expr Interpreter::new_variable(Member& component, size_t element, std::string name) {
  const Kind kind = component.type->kind;
  append_subscripts(name, tree_, component, element);
  return graph_.variable(add_variable({
      .name = std::move(name),
      .type = static_cast<Type>(kind),
      .variability =
          kind == Kind::Real ? component.variability : std::min(component.variability, Variability::Discrete),
      .start = kind == Kind::Enumeration ? Graph::kOne : Graph::kZero,
      .owner = component.parent->instance,
      .location = component.location(),
  }));
}

VarId Interpreter::add_variable(Variable variable) {
  tree_.arena().charge(sizeof(Variable) + variable.name.size());
  return model_.variables.add(std::move(variable));
}

void Interpreter::keep_until_run_time(const syntax::Name& parameter) {
  Member* member = nullptr;
  Object* object = at_.scope->object;
  Picks picks;
  for (const syntax::NamePart& part : parameter.parts) {  // unlike a reference, it may pass what is protected
    if (object == nullptr) throw Error(part.location, fmt::format("'{}' has no such element", tree_.path_of(*member)));
    member = tree_.find(*object, part.name);
    if (member == nullptr) tree_.no_such_member(*object, part);
    member = &tree_.actual(*member);
    is_usable(*member, part, Access::Value);
    const Dims& dims = dims_of(*member);
    picks = pick(graph_, dims, subscripts(part.subscripts, dims, member));
    const bool one_object = member->type->kind == Kind::Record && picks.dims.empty();
    object = one_object ? objects_of(*member)[picks.offsets[0]] : nullptr;
  }
  const auto reject = [&](std::string_view why) {
    throw Error(parameter.location(), fmt::format("'{}' cannot be varied, because it {}", tree_.path_of(*member), why));
  };
  Evaluation& state = member->evaluation;
  if (member->variability != Variability::Parameter || !lives_in_graph(member->type->kind))
    reject("is no numeric parameter");
  if (member->declaration->final || std::ranges::any_of(member->layers, &Layer::final)) reject("is final");
  if (state.progress == Progress::Done) reject("decides the model's structure");
  if (state.slots == nullptr) state.slots = tree_.arena().array<bool>(cell_count(state.value.dims, {})).data();
  for (const uint32_t offset : picks.offsets) state.slots[offset] = true;
}

}  // namespace assur::frontend
