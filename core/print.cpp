#include "core/print.h"

#include <fmt/format.h>

#include <variant>
#include <vector>

namespace assur {
namespace {

enum Precedence : uint8_t { If, Or, And, Not, Relation, Sum, Product, Power, Atom };

Precedence precedence_of(const Graph& graph, Expr e) {
  // clang-format off
  switch (graph.op(e)) {
    case Op::Select: return If;
    case Op::Or: return Or;
    case Op::And: return And;
    case Op::Not: return Not;
    case Op::Less: case Op::LessEqual: case Op::Equal: return Relation;
    case Op::Add: case Op::Sub: case Op::Neg: return Sum;
    case Op::Mul: case Op::Div: return Product;
    case Op::Pow: return Power;
    case Op::Constant: return graph.value(e) < 0 ? Sum : Atom;
    default: return Atom;
  }
  // clang-format on
}

struct Operand {
  Expr e;
  int least = If;  // anything that binds less tightly needs parentheses
};
using Piece = std::variant<std::string, Operand>;

std::vector<Piece> pieces_of(const FlatModel& model, Operand operand) {
  const Graph& graph = model.graph;
  const Expr e = operand.e;
  const Op op = graph.op(e);
  const std::string name(name_of(op));
  const int own = precedence_of(graph, e);
  const auto at = [&](size_t i, int least) { return Operand{graph.operand(e, i), least}; };
  if (own < operand.least) return {"(", Operand{e}, ")"};
  if (op == Op::Constant) return {fmt::format("{}", graph.value(e))};
  if (op == Op::Variable) return {model.variables[graph.variable_of(e)].name};
  if (op == Op::Time) return {name};
  if (op == Op::Initial || op == Op::Terminal) return {name + "()"};
  if (is_leaf(op)) return {fmt::format("{}[{}]", name, graph.payload(e) + 1)};
  if (op == Op::Event || op == Op::Tracked) return {at(0, operand.least)};
  if (op == Op::Result) return {at(0, Atom), fmt::format("[{}]", graph.payload(e) + 1)};
  if (op == Op::Select) return {"if ", at(0, Or), " then ", at(1, Or), " else ", at(2, If)};
  if (op == Op::Neg || op == Op::Not) return {op == Op::Neg ? "-" : "not ", at(0, own + 1)};
  if (own < Atom) {
    return {at(0, own == Power ? Atom : own), own >= Product ? name : " " + name + " ", at(1, own + 1)};
  }
  std::vector<Piece> pieces{name + "("};
  for (size_t i = 0; i < graph.arity(e); ++i) {
    pieces.emplace_back(at(i, If));
    pieces.emplace_back(i + 1 < graph.arity(e) ? ", " : ")");
  }
  return pieces;
}

}  // namespace

std::string print(const FlatModel& model, Expr e, size_t limit) {
  std::string text;
  std::vector<Piece> stack{Operand{e}};
  while (!stack.empty()) {
    if (text.size() > limit) return text + "...";
    const Piece piece = std::move(stack.back());
    stack.pop_back();
    if (const auto* words = std::get_if<std::string>(&piece)) {
      text += *words;
    } else {
      const std::vector<Piece> pieces = pieces_of(model, std::get<Operand>(piece));
      stack.insert(stack.end(), pieces.rbegin(), pieces.rend());
    }
  }
  return text;
}

}  // namespace assur
