#include "symbolic/context.h"

namespace assur {

Context::Context(const Sources& sources, FlatModel& model)
    : sources(sources), model(model), graph(model.graph), warnings(model.warnings) {
  for (const Variable& variable : model.variables) {
    const bool continuous = variable.variability == Variability::Continuous;
    const bool discrete = variable.variability == Variability::Discrete;
    links_.add({continuous ? Role::Continuous : (discrete ? Role::Discrete : Role::Parameter)});
  }
}

VarId Context::add(std::string name, Role role, VarId subject) {
  Variable variable{.name = std::move(name), .generated = true, .owner = InstanceId(0), .location = model.location};
  if (subject) {
    variable.nominal = (*this)[subject].nominal;
    variable.owner = (*this)[subject].owner;
    variable.location = (*this)[subject].location;
  }
  links_.add({.role = role, .subject = subject});
  return model.variables.add(std::move(variable));
}

VarId Context::make_derivative(VarId v) {
  if (!derivative(v)) link(v, add("der(" + (*this)[v].name + ")", Role::Continuous, v));
  return derivative(v);
}

VarId Context::make_previous(VarId v) {
  if (!links_[v].previous) {
    const VarId previous = add("pre(" + (*this)[v].name + ")", Role::Previous, v);
    (*this)[previous].start = (*this)[v].start;
    links_[v].previous = previous;
  }
  return links_[v].previous;
}

Expr Context::guess(VarId v, bool is_angle) {
  if (!links_[v].guess) {
    const VarId guess = add("last(" + (*this)[v].name + ")", Role::Guess, v);
    links_[v].guess = guess;
  }
  if (is_angle) links_[links_[v].guess].is_angle = true;
  return graph.variable(links_[v].guess);
}

Expr Context::setting(std::string name, Expr value) {
  const VarId v = add(std::move(name), Role::Setting);
  (*this)[v].start = value;
  return graph.variable(v);
}

void Context::link(VarId v, VarId derivative) {
  links_[v].derivative = derivative;
  links_[derivative].integral = v;
}

void Context::unlink(VarId v) { links_[v].derivative = links_[v].integral = VarId(); }

Differentiator Context::time_differentiator() {
  const auto rule = [this](Expr leaf) {
    if (graph.op(leaf) == Op::Time) return Graph::kOne;
    const VarId v = graph.variable_of(leaf);
    if (v && role(v) == Role::Delayed) fail(origin(v), "the derivative of a delay is not supported");
    return v && role(v) == Role::Continuous ? graph.variable(make_derivative(v)) : Graph::kZero;
  };
  return {graph, rule, Differentiator::Along::Time};
}

Diagnostic Context::blame(const Origin& origin, std::string message) const {
  Diagnostic diagnostic = assur::blame(sources, model.instances, origin, std::move(message));
  if (!diagnostic.location) diagnostic.location = model.location;
  return diagnostic;
}

void Context::warn(const Origin& origin, std::string message) {
  warnings.push_back(blame(origin, std::move(message)));
  warnings.back().severity = Severity::Warning;
}

void Context::fail(const Origin& origin, std::string message, std::vector<Note> notes) const {
  Diagnostic diagnostic = blame(origin, std::move(message));
  diagnostic.notes.insert(diagnostic.notes.end(), notes.begin(), notes.end());
  throw Error({std::move(diagnostic)});
}

std::vector<std::string> Context::names(std::span<const VarId> variables) const {
  std::vector<std::string> result;
  result.reserve(variables.size());
  for (const VarId v : variables) result.push_back((*this)[v].name);
  return result;
}

}  // namespace assur
