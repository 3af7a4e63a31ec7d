// Calls functions and record constructors by running them symbolically: Modelica 3.6, chapter 12.
#include <fmt/core.h>

#include "core/derivative.h"
#include "frontend/interpreter.h"

namespace assur::frontend {

using syntax::Restriction;
using Form = syntax::Expression::Kind;

// Finding what to call.

Interpreter::Callee Interpreter::callee(const syntax::Name& name) {
  const Symbol first = name.parts[0].name;
  const bool built_in =
      name.parts.size() == 1 ? first < "Connections"_s || first == "rooted"_s : first == "Connections"_s;
  if (built_in && first <= "String"_s) return {};
  Tree::Found found = tree_.lookup(name, *at_.scope);
  if (found.member == nullptr && built_in) return {};
  if (found.member == nullptr) tree_.not_found(name, *at_.scope);

  Member* member = found.member;
  if (!member->is_class && found.part + 1 == name.parts.size()) {
    if (tree_.type_of(*member).kind != Kind::Function && built_in) return {};
    if (member->evaluation.local != nullptr && member->type->kind == Kind::Function) {
      const Value& function = local_value(*member);
      if (!function.is_scalar()) throw Error(name.location(), "an array of functions cannot be called");
      return {function.type, &heap_.fields(function.cell())};
    }
  }
  for (size_t k = found.part; k + 1 < name.parts.size(); ++k) {  // through components, as in world.gravityAcceleration
    Class& type = tree_.type_of(*member);
    const bool holds_operators = type.is(Restriction::Operator) || (type.operator_record && !member->is_class);
    if (type.definition == nullptr || holds_operators ||
        (!member->is_class && (!member->dimensions.empty() || type.kind != Kind::Record))) {
      throw Error(name.parts[k].location,
                  fmt::format("no function can be reached through '{}'", tree_.text(member->name)));
    }
    if (!member->is_class) is_usable(*member, name.parts[k], Access::Value);
    Object& holder = member->is_class                      ? tree_.contents(type)
                     : member->evaluation.local != nullptr ? tree_.prototype(*member)
                                                           : *objects_of(*member)[0];
    member = &tree_.public_member(holder, name.parts[k + 1]);
  }
  Class& type = tree_.type_of(*member);
  const bool callable = type.kind == Kind::Function || type.kind == Kind::Enumeration ||
                        type.kind == Kind::ExternalObject ||
                        (type.kind == Kind::Record && type.is(Restriction::Record));
  if (!member->is_class || !callable) {
    const std::string_view hint =
        member->is_class ? ""
        : !member->dimensions.empty()
            ? "; a subscript goes in square brackets"
            : "; a product needs '*', and an initial value is given by 'start' or under 'initial equation'";
    throw Error(name.location(), fmt::format("'{}' is not a function{}", tree_.text(name), hint));
  }
  if (type.kind != Kind::ExternalObject) return {&type};
  Class& constructor = tree_.type_of(tree_.public_member(tree_.contents(type), {"constructor"_s, name.location()}));
  if (constructor.kind != Kind::Function)
    throw Error(name.location(), "an external object's constructor must be a function");
  return {&constructor};
}

Value Interpreter::closure(Callee callee, Fields given) {
  if (callee.type == nullptr) refuse(at_.origin.location, "passing a built-in function as an argument");
  if (callee.given != nullptr) given.insert(given.end(), callee.given->begin(), callee.given->end());
  Value result = Value::scalar(Kind::Function, {}, Variability::Constant, callee.type);
  for (const NamedValue& argument : given) result.vary_with(argument.value);
  result.cells[0] = heap_.add(std::move(given));
  return result;
}

Fields Interpreter::arguments(const Expression& call) {
  Fields result;
  result.reserve(call.operands.size());
  for (const Expression* operand : call.operands) {
    const bool named = operand->kind == Form::Named;
    result.push_back(
        {named ? operand->symbol : Symbol(), evaluate(named ? *operand->operands[0] : *operand), operand->location});
  }
  return result;
}

Value Interpreter::call(const Expression& expression) {
  const Callee target = callee(expression.name);
  if (target.type == nullptr) return builtin(expression.name.parts.back().name, expression);
  if (target.type->kind == Kind::Enumeration) return to_enumeration(*target.type, expression);
  Fields given = arguments(expression);
  if (target.type->operator_record) {
    if (auto built = overloaded(*target.type, "'constructor'"_s, given, expression.location)) return *built;
  }
  std::vector<Value> outputs = invoke(target, std::move(given), expression.location);
  if (outputs.empty())
    throw Error(expression.location, fmt::format("'{}' returns no value", tree_.text(expression.name)));
  return std::move(outputs[0]);
}

std::vector<Value> Interpreter::outputs_of(const Expression& call) {
  const Callee target = call.kind == Form::Call ? callee(call.name) : Callee();
  if (target.type == nullptr || target.type->kind != Kind::Function) {
    throw Error(call.location, "a list in parentheses can only receive the outputs of a function");
  }
  return invoke(target, arguments(call), call.location);
}

Value Interpreter::apply(Class& function, std::initializer_list<Value> arguments) {
  const Location location = at_.origin.location;
  Fields given;
  for (const Value& argument : arguments) given.push_back({.value = argument, .location = location});
  std::vector<Value> outputs =
      function.kind == Kind::Function ? invoke({&function}, given, location) : std::vector<Value>();
  if (outputs.empty())
    throw Error(location, fmt::format("'{}' must be a function with an output", tree_.text(function.name)));
  return std::move(outputs[0]);
}

void Interpreter::perform(const Expression& call) {
  const Callee target = callee(call.name);
  const Symbol name = call.name.parts.back().name;
  if (target.type != nullptr && target.type->kind == Kind::Function) {
    invoke(target, arguments(call), call.location);
  } else if (target.type == nullptr && (name == "assert"_s || name == "terminate"_s)) {
    assertion(call);
  } else if (target.type == nullptr && name == "reinit"_s) {
    reinit(call);
  } else {
    evaluate(call);
  }
}

const Function& Interpreter::function(Object& object) {
  if (const auto found = functions_.find(&object); found != functions_.end()) return *found->second;
  const bool record = object.type->kind == Kind::Record;
  if (!record) tree_.check_function(object);
  Function result{.object = &object};
  bool takes_overconstrained = false;
  for (Member* component : tree_.components(object)) {
    Class& type = tree_.type_of(*component);
    const bool fixed = (component->declaration->final || component->variability == Variability::Constant) &&
                       binding_layer(*component) != nullptr;
    if (record ? !fixed : component->causality == Causality::Input) {
      result.inputs.push_back(component);
      takes_overconstrained = takes_overconstrained || (!record && tree_.equality_constraint(type) != nullptr);
    }
    if (component->causality == Causality::Output) result.outputs.push_back(component);
  }
  for_each_scope(*object.scope, [&](Scope& scope) {
    if (!scope.definition->sections.empty() || scope.definition->external != nullptr) result.body = &scope;
    for (const syntax::Argument* annotation : scope.definition->annotations) {
      const syntax::Expression* value = annotation->modification.binding;
      if (annotation->name == "GenerateEvents"_s) result.generates_events = value != nullptr && value->number != 0;
      const auto hides_input = [](const syntax::Argument* option) { return option->name == "noDerivative"_s; };
      if (annotation->name == "derivative"_s && value != nullptr && value->kind == Form::Reference &&
          !takes_overconstrained && std::ranges::any_of(annotation->modification.arguments, hides_input)) {
        result.derivative = annotation;
        result.derivative_scope = &scope;
      }
    }
  });
  if (result.body != nullptr && result.body->definition->external != nullptr) result.derivative = nullptr;
  return *(functions_[&object] = tree_.arena().make(std::move(result)));
}

// Passing arguments.

std::vector<Value> Interpreter::invoke(Callee callee, Fields arguments, Location location) {
  if (callee.type->partial) {
    throw Error(location, fmt::format("'{}' is partial and cannot be called", tree_.text(callee.type->name)));
  }
  if (callee.type->definition->form == syntax::Class::Form::Derivative) {
    return differentiated(*callee.type->definition, callee, std::move(arguments), location);
  }
  const Function& target = function(tree_.contents(*callee.type));
  const std::vector<Value*> inputs = match(target, callee, arguments, location);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->rank() > target.inputs[i]->dimensions.size()) {
      return vectorised(target, inputs, location);
    }
  }
  return run(target, inputs, location);
}

// function g = der(f, x, y): runs f on fresh leaves, differentiates by them, and puts the arguments in their place.
std::vector<Value> Interpreter::differentiated(const syntax::Class& definition, Callee callee, Fields arguments,
                                               Location location) {
  callee.type = &tree_.lookup_class(definition.base, *callee.type->declared_as->scope);
  if (callee.type->kind != Kind::Function) throw Error(definition.location, "only a function can be differentiated");
  const Function& target = function(tree_.contents(*callee.type));
  const std::vector<Value*> inputs = match(target, callee, arguments, location);
  Rewriter restore(graph_);
  std::vector<Expr> leaves;
  for (const syntax::NamePart& name : definition.literals) {
    const auto input = std::ranges::find_if(target.inputs, [&](const Member* m) { return m->name == name.name; });
    Value* value = input != target.inputs.end() ? inputs[static_cast<size_t>(input - target.inputs.begin())] : nullptr;
    if (value == nullptr || value->kind != Kind::Real || !value->is_scalar()) {
      throw Error(name.location, "this must be a scalar Real input, which the call gives");
    }
    if (std::ranges::find(leaves, value->cell()) == leaves.end()) {
      const Expr leaf = graph_.leaf(Op::Bound, graph_.new_binder(1));
      restore.set(leaf, std::exchange(value->cells[0], leaf));
    }
    leaves.push_back(value->cell());
  }
  std::vector<Check>& checks = at_.initial ? model_.initial_checks : model_.checks;
  const size_t first_check = checks.size();
  std::vector<Value> outputs = run(target, inputs, location);
  for (Check& check : std::span(checks).subspan(first_check)) {
    check.holds = restore(check.holds);
    for (Check::Piece& piece : check.message) piece.value = piece.value ? restore(piece.value) : Expr();
  }
  for (Value& output : outputs) {
    if (output.kind != Kind::Real) throw Error(definition.location, "only Real outputs can be differentiated");
    for (Expr& cell : output.cells) {
      for (const Expr leaf : leaves) cell = partial(graph_, cell, leaf);
      cell = restore(cell);
    }
  }
  return outputs;
}

// The argument for each input, or null where it takes its default.
std::vector<Value*> Interpreter::match(const Function& function, Callee callee, Fields& arguments, Location location) {
  const std::string_view name = tree_.text(callee.type->name);
  if (callee.given != nullptr) arguments.insert(arguments.end(), callee.given->begin(), callee.given->end());
  std::vector<Value*> inputs(function.inputs.size());
  const auto position_of = [&](const NamedValue& argument) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (function.inputs[i]->name == argument.name) return i;
    }
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const Member* input : function.inputs) names.emplace_back(tree_.text(input->name));
    throw Error(argument.location, fmt::format("'{}' has no input '{}'{}", name, tree_.text(argument.name),
                                               tree_.suggestion(argument.name, names)));
  };
  const auto give = [&](size_t i, NamedValue& argument) {
    if (i >= inputs.size()) {
      throw Error(argument.location, fmt::format("too many arguments: '{}' takes {}", name, inputs.size()));
    }
    Member& input = *function.inputs[i];
    if (inputs[i] != nullptr)
      throw Error(argument.location, fmt::format("'{}' is given twice", tree_.text(input.name)));
    if (argument.value.rank() < input.dimensions.size()) {
      throw Error(argument.location,
                  fmt::format("'{}' must be an array of {} dimensions, but this is {}", tree_.text(input.name),
                              input.dimensions.size(), describe(argument.value)));
    }
    convert(argument.value, *input.type, argument.location, input);
    inputs[i] = &argument.value;
  };
  const size_t written = arguments.size() - (callee.given != nullptr ? callee.given->size() : 0);
  for (size_t k = written; k < arguments.size(); ++k) give(position_of(arguments[k]), arguments[k]);
  size_t next = 0;
  for (size_t k = 0; k < written; ++k) {
    while (next < inputs.size() && inputs[next] != nullptr) ++next;
    give(arguments[k].name == Symbol() ? next : position_of(arguments[k]), arguments[k]);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    Member& input = *function.inputs[i];
    if (inputs[i] != nullptr || binding_layer(input) != nullptr) continue;
    LayerList start;
    if (callee.type->kind == Kind::Record) attribute_layers(input, "start"_s, start);
    if (start.empty() && (input.type->kind != Kind::Record || callee.type->kind != Kind::Record)) {
      throw Error(location, fmt::format("'{}' needs a value for '{}'", name, tree_.text(input.name)));
    }
  }
  return inputs;
}

std::vector<Value> Interpreter::vectorised(const Function& function, std::span<Value* const> inputs,
                                           Location location) {
  const auto excess = [&](size_t i) {
    return inputs[i] != nullptr ? inputs[i]->rank() - function.inputs[i]->dimensions.size() : 0;
  };
  Dims outer;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (excess(i) == 0) continue;
    const Dims own(inputs[i]->dims.from(0).first(excess(i)));
    if ((!outer.empty() && own != outer) ||
        (function.outputs.size() != 1 && function.object->type->kind != Kind::Record)) {
      throw Error(location,
                  fmt::format("'{}' cannot be {}", tree_.text(function.inputs[i]->name), describe(*inputs[i])));
    }
    outer = own;
  }
  Stack stack(location);
  std::vector<Value> slices(inputs.size());
  std::vector<Value*> pointers(inputs.size());
  for (size_t element = 0; element < cell_count(outer, location); ++element) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr) pointers[i] = &(slices[i] = slice(*inputs[i], excess(i), excess(i) > 0 ? element : 0));
    }
    stack.push(run(function, pointers, location)[0]);
  }
  return {stack.take(outer)};
}

// Running.

std::vector<Value> Interpreter::run(const Function& function, std::span<Value* const> inputs, Location location,
                                    size_t first_differentiated) {
  constexpr size_t kMaxGuardedRecursion = 40;
  const Scoped recursion(function.guarded_depth, function.guarded_depth + (at_.guard != Graph::kOne ? 1 : 0));
  if (function.guarded_depth > kMaxGuardedRecursion)
    refuse(location, "recursion whose depth is known only at run time");
  Object& object = *function.object;
  const std::vector<Member*>& components = tree_.components(object);
  spend(components.size() + 8, location);

  std::vector<Value> outputs;
  Fields tracked;
  Variability variability = Variability::Constant;
  with_stack(location, [&] {
    const Frame frame(components);
    Execution execution;
    const Scoped context(at_, {.scope = object.scope,
                               .origin = at_.origin,
                               .execution = &execution,
                               .guard = at_.guard,
                               .events = at_.events && function.generates_events,
                               .initial = at_.initial,
                               .in_when = at_.in_when,
                               .in_function = true});
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr) continue;
      function.inputs[i]->evaluation.local->value = std::move(*inputs[i]);
      function.inputs[i]->evaluation.local->progress = Progress::Done;
    }
    for (Member* component : components) variability = std::max(variability, local_value(*component).variability);
    for (Member* input : function.inputs) {
      require_declared_size(*input, local_value(*input), location);
      if (function.derivative != nullptr) tracked.push_back({.value = local_value(*input), .location = location});
    }
    if (object.type->kind == Kind::Record) {
      Fields fields;
      fields.reserve(components.size());
      for (Member* field : components) fields.push_back({field->name, std::move(local_value(*field))});
      outputs.push_back(Value::scalar(Kind::Record, heap_.add(std::move(fields)), variability, object.type));
      return;
    }
    if (function.body != nullptr) {
      at_.scope = function.body;
      if (function.body->definition->external != nullptr) {
        run_external(function);
      } else {
        execute(function.body->definition->sections[0].clauses);
      }
    }
    for (Member* output : function.outputs)
      outputs.emplace_back(std::move(local_value(*output))).variability = variability;
  });
  if (function.derivative != nullptr && variability == Variability::Continuous) {
    with_stack(location, [&] { track(function, std::move(tracked), outputs, first_differentiated); });
  }
  return outputs;
}

// A `noDerivative` input holds the derivatives themselves, so only the annotated function knows the outputs' rates.
void Interpreter::track(const Function& function, Fields inputs, std::vector<Value>& outputs,
                        size_t first_differentiated) {
  const syntax::Modification& annotation = function.derivative->modification;
  const Location location = function.derivative->location;
  const size_t count = inputs.size();
  for (size_t i = first_differentiated; i < count; ++i) {
    const auto names_it = [&](const syntax::Argument* option) {
      const Expression* named = option->modification.binding;
      return option->name != "order"_s && named != nullptr && named->name.is(function.inputs[i]->name);
    };
    if (std::ranges::any_of(annotation.arguments, names_it)) continue;
    NamedValue rate = inputs[i];
    if (rate.value.kind != Kind::Real && rate.value.kind != Kind::Record) continue;
    for (Expr& cell : rate.value.cells) {
      cell = heap_.map_nodes(rate.value.kind, cell, [&](Expr node) { return graph_.make(Op::Der, node); });
    }
    inputs.push_back(std::move(rate));
  }
  Class& type = tree_.lookup_class(annotation.binding->name, *function.derivative_scope);
  if (type.kind != Kind::Function) throw Error(location, "a derivative must be a function");
  const Function& derivative = this->function(tree_.contents(type));
  const std::vector<Value> rates = run(derivative, match(derivative, {&type}, inputs, location), location, count);
  auto rate = rates.begin();
  for (Value& output : outputs) {
    if (output.kind == Kind::Record) refuse(location, "'noDerivative' on a function that returns a record");
    if (output.kind != Kind::Real) continue;
    if (rate == rates.end() || rate->dims != output.dims || rate->kind != Kind::Real) {
      throw Error(location, "the derivative's outputs do not match the function's");
    }
    for (size_t i = 0; i < output.cells.size(); ++i)
      output.cells[i] = graph_.make(Op::Tracked, output.cells[i], rate->cells[i]);
    ++rate;
  }
}

// Local variables.

Value& Interpreter::local_value(Member& component) {
  Local& local = *component.evaluation.local;
  if (local.progress == Progress::Busy) report_cycle(component);
  if (local.progress == Progress::Pending) {
    local.progress = Progress::Busy;
    with_stack(component.location(), [&] { local.value = initial_value(component); });
    local.progress = Progress::Done;
  }
  return local.value;
}

Value Interpreter::initial_value(Member& component) {
  Class& type = tree_.type_of(component);
  LayerList start;
  const Layer* layer = binding_layer(component);
  if (layer == nullptr && component.parent->type->kind == Kind::Record && type.kind != Kind::Record) {
    attribute_layers(component, "start"_s, start);
    if (!start.empty() && start[0].binding() != nullptr && component.dimensions.empty()) layer = start.data();
  }
  if (layer != nullptr) {
    const Scoped scope(at_.scope, layer->scope);
    const Location location = layer->binding()->location;
    Value value = share_of(evaluate(*layer->binding()), layer->path, location);
    convert(value, type, location, component);
    require_declared_size(component, value, location);
    return value;
  }
  Dims dims;
  for (size_t k = 0; k < component.dimensions.size(); ++k) {
    dims.push_back(component.dimensions[k].size->kind == Form::Colon ? 0 : written_size(component, k));
  }
  Value blank = Value::scalar(type.kind, type.kind == Kind::Enumeration ? Graph::kOne : Graph::kZero, {}, &type);
  if (type.kind == Kind::String) blank.cells[0] = heap_.add(std::string());
  if (type.kind == Kind::Record) blank = default_record(tree_.prototype(component));
  if (type.kind == Kind::ExternalObject) blank = Value::scalar(Kind::Record, heap_.add(Fields()), {}, &type);
  if (type.kind == Kind::Function) throw Error(component.location(), "only an input can be a function");
  spend(cell_count(dims, component.location()) / 4, component.location());
  return dims.empty() ? blank : filled(blank, dims, component.location());
}

void Interpreter::require_declared_size(Member& component, const Value& value, Location location) {
  Dims declared = value.dims;
  declared.resize(component.dimensions.size());
  for (size_t k = 0; k < declared.size(); ++k) {
    if (component.dimensions[k].size->kind != Form::Colon) declared[k] = written_size(component, k);
  }
  if (declared == value.dims) return;
  throw Error(location,
              fmt::format("'{}' of '{}' must {}, but it is given {}", tree_.text(component.name),
                          tree_.text(component.parent->type->name),
                          declared.empty() ? "be a scalar" : "have the size " + describe(declared), describe(value)));
}

Value Interpreter::default_record(Object& record) {
  const std::vector<Member*>& components = tree_.components(record);
  const Frame frame(components);
  Fields fields;
  fields.reserve(components.size());
  for (Member* field : components) fields.push_back({field->name, local_value(*field)});
  Value result = Value::scalar(Kind::Record, {}, Variability::Constant, record.type);
  for (const NamedValue& field : fields) result.vary_with(field.value);
  result.cells[0] = heap_.add(std::move(fields));
  return result;
}

}  // namespace assur::frontend
