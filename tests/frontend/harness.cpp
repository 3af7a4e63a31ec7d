#include "tests/frontend/harness.h"

#include <cstdlib>
#include <fstream>

#include "core/evaluator.h"

namespace assur::test {
namespace {

FlatModel flatten_text(Sources& sources, const std::string& text, ModelRequest request) {
  const Scratch scratch;
  const bool whole = text.find("\nend") != std::string::npos;
  if (request.model.empty()) request.model = scratch.write("m.mdl", whole ? text : "model M " + text + "\nend M;");
  PassTimes times;
  return flatten(sources, request, times);
}

}  // namespace

Scratch::Scratch() {
  std::string pattern = (std::filesystem::temp_directory_path() / "assur-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() { std::filesystem::remove_all(path_); }

std::string Scratch::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << text;
  return (path_ / name).string();
}

Flat::Flat(const std::string& text, ModelRequest request) : model_(flatten_text(sources_, text, std::move(request))) {}

bool Flat::has(const std::string& name) const {
  return std::ranges::find(model_.variables, name, &Variable::name) != model_.variables.end();
}

const Variable& Flat::variable(const std::string& name) const {
  if (!has(name)) throw std::runtime_error("no variable " + name);
  return *std::ranges::find(model_.variables, name, &Variable::name);
}

double Flat::value(const std::string& name, const Given& given) const {
  if (given.contains(name)) return given.at(name);
  for (const auto* equations : {&model_.equations, &model_.initial_equations}) {
    for (const Equation& equation : *equations) {
      const VarId left = model_.graph.variable_of(equation.left);
      if (left && model_.variables[left].name == name) return value(equation.right, given);
    }
  }
  throw std::runtime_error("no equation gives " + name);
}

double Flat::value(Expr expression, const Given& given) const {
  const Graph& graph = model_.graph;
  const auto name_of = [&](Expr variable) { return model_.variables[graph.variable_of(variable)].name; };
  const auto or_zero = [&](const std::string& key) { return given.contains(key) ? given.at(key) : 0; };
  return Evaluator(graph, [&](Expr leaf) {
    if (graph.op(leaf) == Op::Variable) return value(name_of(leaf), given);
    if (graph.op(leaf) == Op::Pre) return or_zero("pre(" + name_of(graph.operand(leaf, 0)) + ")");
    if (graph.op(leaf) == Op::Der) return or_zero("der(" + name_of(graph.operand(leaf, 0)) + ")");
    return or_zero(graph.op(leaf) == Op::Time ? "time" : graph.op(leaf) == Op::Initial ? "initial" : "terminal");
  })(expression);
}

size_t Flat::count(EquationKind kind) const { return std::ranges::count(model_.equations, kind, &Equation::kind); }

size_t Flat::count(Op op) const {
  std::vector<Expr> roots;
  for (const Equation& equation : model_.equations) roots.insert(roots.end(), {equation.left, equation.right});
  for (const Check& check : model_.checks) roots.push_back(check.holds);
  return std::ranges::count_if(reachable(model_.graph, roots), [&](Expr e) { return model_.graph.op(e) == op; });
}

bool Flat::balanced() const {
  const auto unknown = [](const Variable& variable) { return variable.variability >= Variability::Discrete; };
  return std::cmp_equal(std::ranges::count_if(model_.variables, unknown), model_.equations.size());
}

std::string Flat::warnings() const {
  std::string text;
  for (const Diagnostic& warning : model_.warnings) text += render(sources_, warning);
  return text;
}

double value_of(const std::string& expression, const std::string& declarations) {
  return Flat(declarations + " Real result = " + expression + ";").value("result");
}

std::string error_of(const std::string& text, ModelRequest request) {
  Sources sources;
  try {
    flatten_text(sources, text, std::move(request));
  } catch (const Error& error) {
    std::string messages;
    for (const Diagnostic& diagnostic : error.diagnostics()) messages += render(sources, diagnostic);
    return messages;
  }
  return "no error";
}

void check_error(const std::string& text, const std::string& expected, const ModelRequest& request) {
  const std::string messages = error_of(text, request);
  INFO(text.substr(0, 300) << "\nexpected: " << expected << "\nfound: " << messages.substr(0, 600));
  CHECK(messages.find(expected) != std::string::npos);
}

}  // namespace assur::test
