// The flat model as Modelica-like text, for reading.
#include <fmt/core.h>

#include <cmath>

#include "core/print.h"
#include "frontend/frontend.h"

namespace assur {
namespace {

std::string string_literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) result += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return result + '"';
}

std::string declaration(const FlatModel& model, const Variable& variable) {
  constexpr std::array kVariabilities{"constant ", "parameter ", "discrete ", ""};
  constexpr std::array kCausalities{"", "input ", "output "};
  constexpr std::array kTypes{"Real", "Integer", "Boolean", "Integer"};
  constexpr std::array kStateSelects{"never", "avoid", "default", "prefer", "always"};
  std::string attributes;
  const auto add = [&](bool given, std::string_view name, const auto& value) {
    if (given) attributes += fmt::format("{}{} = {}", attributes.empty() ? "(" : ", ", name, value);
  };
  add(variable.start_rank > 0 || variable.start != Graph::kZero, "start", print(model, variable.start));
  add(variable.fixed || variable.variability == Variability::Parameter, "fixed", variable.fixed);
  add(variable.nominal != 1, "nominal", variable.nominal);
  add(std::isfinite(variable.min), "min", variable.min);
  add(std::isfinite(variable.max), "max", variable.max);
  add(variable.state_select != StateSelect::Default, "stateSelect",
      fmt::format("StateSelect.{}", kStateSelects[static_cast<size_t>(variable.state_select)]));
  add(!variable.unit.empty(), "unit", string_literal(variable.unit));
  return fmt::format("  {}{}{} {}{}{}{};\n", kVariabilities[static_cast<size_t>(variable.variability)],
                     kCausalities[static_cast<size_t>(variable.causality)], kTypes[static_cast<size_t>(variable.type)],
                     variable.name, attributes, attributes.empty() ? "" : ")",
                     variable.description.empty() ? "" : " " + string_literal(variable.description));
}

std::string section(const FlatModel& model, const std::vector<Equation>& equations, const std::vector<Check>& checks) {
  std::string text;
  for (const Equation& equation : equations) {
    text += fmt::format("  {} {} {};{}\n", print(model, equation.left),
                        equation.kind == EquationKind::Assignment ? ":=" : "=", print(model, equation.right),
                        equation.kind == EquationKind::Cut ? "  // closes a loop" : "");
  }
  for (const Check& check : checks) {
    std::string message;
    for (const Check::Piece& piece : check.message) {
      message +=
          string_literal(piece.text) + (piece.value ? fmt::format(" + String({}) + ", print(model, piece.value)) : "");
    }
    const std::string holds = print(model, check.holds);
    text += check.action == Check::Action::Terminate
                ? fmt::format("  when not ({}) then terminate({}); end when;\n", holds, message)
                : fmt::format("  assert({}, {}{});\n", holds, message,
                              check.action == Check::Action::Warn ? ", AssertionLevel.warning" : "");
  }
  return text;
}

}  // namespace

std::string emit_flat(const FlatModel& model) {
  std::string text = fmt::format("model {}\n", model.name);
  for (const Variable& variable : model.variables) text += declaration(model, variable);
  const std::string initial = section(model, model.initial_equations, model.initial_checks);
  if (!initial.empty()) text += "initial equation\n" + initial;
  text += "equation\n" + section(model, model.equations, model.checks);
  for (const Reinit& reinit : model.reinits) {
    text += fmt::format("  when {} then reinit({}, {}); end when;\n", print(model, reinit.fires),
                        model.variables[reinit.state].name, print(model, reinit.value));
  }
  return text + fmt::format("end {};\n", model.name);
}

}  // namespace assur
