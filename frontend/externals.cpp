// External functions. No foreign code is loaded: a C function has a meaning only if it is one of the mathematical
// ones, or if externals/ defines it in Modelica. So a model cannot run a command or change a file.
#include <fmt/core.h>

#include "frontend/interpreter.h"

namespace assur::frontend {

void Interpreter::run_external(const Function& function) {
  const syntax::External& external = *function.body->definition->external;
  const Symbol name =
      external.call != nullptr ? external.call->name.parts.back().name : function.body->definition->name;
  const auto output_named = [&](const Expression& argument) -> Member* {
    const auto found = std::ranges::find_if(function.outputs, [&](Member* output) {
      return argument.kind == Expression::Kind::Reference && argument.name.is(output->name);
    });
    return found != function.outputs.end() ? *found : nullptr;
  };

  // What the C function writes, by its result or through a pointer, is an output of the one in Modelica.
  std::vector<Member*> targets;
  Fields inputs;
  if (external.call == nullptr) {
    targets = function.outputs;
    for (Member* input : function.inputs)
      inputs.push_back({.value = local_value(*input), .location = external.location});
  } else {
    if (external.result != nullptr) targets.push_back(output_named(*external.result));
    if (!targets.empty() && targets[0] == nullptr) throw Error(external.result->location, "this must be an output");
    for (const Expression* argument : external.call->operands) {
      Member* output = output_named(*argument);
      if (output != nullptr) targets.push_back(output);
      if (output == nullptr || binding_layer(*output) != nullptr) {  // an output with a value is read too
        inputs.push_back({.value = evaluate(*argument), .location = argument->location});
        if (inputs.back().value.kind == Kind::Enumeration) inputs.back().value.kind = Kind::Integer;
      }
    }
  }

  std::vector<Value> results;
  const bool numeric = std::ranges::all_of(inputs, [](const NamedValue& input) { return is_number(input.value.kind); });
  if (name == "atan2"_s && inputs.size() == 2 && numeric) {
    results.push_back(mathematical(name, inputs[0].value, inputs[1].value, external.location));
  } else if (name >= "abs"_s && name <= "log10"_s && name != "atan2"_s && inputs.size() == 1 && numeric) {
    results.push_back(mathematical(name, inputs[0].value, external.location));
  } else if (in_externals_) {
    results.push_back(primitive(tree_.text(name), inputs, external.location));
  } else if (Member* own = tree_.external_function(name, external.language)) {
    const Scoped inside(in_externals_, true);
    const std::vector<Member*>& wanted = this->function(tree_.contents(tree_.type_of(*own))).inputs;
    for (size_t i = 0; i < std::min(inputs.size(), wanted.size()); ++i) {  // a vector lies in memory as a column does
      if (inputs[i].value.rank() == 1) inputs[i].value = promoted(inputs[i].value, wanted[i]->dimensions.size());
    }
    results = invoke({&tree_.type_of(*own)}, std::move(inputs), external.location);
  } else {
    refuse(external.location, fmt::format("the external {} function '{}'", external.language, tree_.text(name)));
  }
  if (results.size() < targets.size()) throw Error(external.location, "this external function has fewer results");
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i]->type->kind == Kind::Enumeration && results[i].kind == Kind::Integer) {
      results[i].kind = Kind::Enumeration;
      results[i].type = targets[i]->type;
    }
    if (targets[i]->dimensions.size() == 1 && results[i].rank() == 2 && results[i].dims[1] == 1)
      results[i].dims.resize(1);
    convert(results[i], *targets[i]->type, external.location, *targets[i]);
    require_declared_size(*targets[i], results[i], external.location);
    local_value(*targets[i]) = std::move(results[i]);
  }
}

}  // namespace assur::frontend
