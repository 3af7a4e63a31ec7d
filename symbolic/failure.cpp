#include "symbolic/failure.h"

#include <fmt/format.h>

#include <cmath>

#include "core/print.h"

namespace assur {
namespace {

std::string describe_operation(const Graph& graph, Evaluator& evaluate, Expr e, const std::string& unknowns) {
  const Op op = graph.op(e);
  if (op == Op::Result) {
    const Op list = graph.op(graph.operand(e, 0));
    if (list == Op::Root) return "Newton's method finds no solution for " + unknowns;
    return list == Op::Solve ? "the linear equations for " + unknowns + " are singular" : "a while loop does not end";
  }
  if (op == Op::Lookup) return fmt::format("index {} is outside its array", evaluate(graph.operand(e, 0)) + 1);
  if (is_leaf(op)) return "the solution has grown without bound";
  const double a = evaluate(graph.operand(e, 0));
  const std::string purpose = unknowns.empty() ? "" : ", in solving for " + unknowns;
  if (graph.arity(e) == 1) return fmt::format("{}({:.6g}) has no finite value{}", name_of(op), a, purpose);
  const double b = evaluate(graph.operand(e, 1));
  if (op == Op::Div && b == 0) return fmt::format("{:.6g} is divided by zero{}", a, purpose);
  return fmt::format("({:.6g}) {} ({:.6g}) has no finite value{}", a, name_of(op), b, purpose);
}

// The operation of an equation that fails, in the model's own variables, and their values.
std::vector<Note> describe_expression(const Snapshot& at, const Equation& equation) {
  constexpr size_t kWidest = 160;
  const Graph& graph = at.context.graph;
  const auto value_of = [&](Expr e) { return at.evaluate(at.solution(e)); };
  ExprSet is_local;  // to a loop, outside which it has no value
  for (const Expr e : reachable(graph, std::array{equation.left, equation.right})) {
    const std::vector<Expr> operands(graph.operands(e).begin(), graph.operands(e).end());
    if (graph.op(e) == Op::Bound || std::ranges::any_of(operands, [&](Expr it) { return is_local.contains(it); })) {
      is_local.insert(e);
    }
    if (is_local.contains(e) || !is_arithmetic(graph.op(e)) || std::isfinite(value_of(e))) continue;
    const auto has_value = [&](Expr it) { return std::isfinite(value_of(it)); };
    if (!std::ranges::all_of(operands, has_value)) continue;
    std::vector<std::string> values;
    for (const Expr leaf : reachable(graph, operands)) {
      const VarId v = graph.variable_of(leaf);
      if (v) values.push_back(fmt::format("{} = {:.9g}", at.context[v].name, value_of(leaf)));
    }
    const std::string where = values.empty() ? "" : ", where " + list_in_words(values);
    return {{{}, "the expression is " + print(at.context.model, e, kWidest) + where}};
  }
  return {};
}

}  // namespace

std::optional<Diagnostic> Snapshot::explain_failure(Expr solved, const Origin& origin) const {
  if (std::isfinite(evaluate(solved))) return std::nullopt;
  const Expr source = evaluate.source_of_failure(solved);
  const auto fails_alike = [&](Expr e) {
    return !std::isfinite(evaluate(e)) && evaluate.source_of_failure(e) == source;
  };
  for (const Watch& watch : system.watches) {
    if (!std::isfinite(evaluate(solution(watch.pivot))))
      return context.blame(watch.origin, when + ", " + watch.failure);
  }
  for (const Solution::Block& block : solution.blocks()) {
    if (block.method == Solution::Method::Unsolved) continue;
    for (size_t i = 0; i < block.unknowns.size(); ++i) {
      if (!fails_alike(solution(block.unknowns[i]))) continue;
      const std::string names = list_in_words(context.names(block.torn.empty() ? block.unknowns : block.torn));
      const Equation equation = solution.equation(block.equations[i]);
      Diagnostic failure =
          context.blame(equation.origin, when + ", " + describe_operation(context.graph, evaluate, source, names));
      for (Note& note : describe_expression(*this, equation)) failure.notes.push_back(std::move(note));
      return failure;
    }
  }
  return context.blame(origin, when + ", " + describe_operation(context.graph, evaluate, source, ""));
}

Diagnostic Snapshot::explain_check(const Check& check) const {
  std::string message = when + ": ";
  for (const Check::Piece& piece : check.message) {
    message += piece.text;
    if (piece.value) message += fmt::format("{:.6g}", evaluate(solution(piece.value)));
  }
  Diagnostic diagnostic = context.blame(check.origin, std::move(message));
  if (check.action != Check::Action::Fail) diagnostic.severity = Severity::Warning;
  return diagnostic;
}

}  // namespace assur
