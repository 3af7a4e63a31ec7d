// Walks over the expression graph. None recurses, so depth is no limit.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <functional>
#include <span>
#include <vector>

#include "core/graph.h"

namespace assur {

template <class Value>
using ExprMap = tsl::robin_map<Expr, Value>;
using ExprSet = tsl::robin_set<Expr>;

// Calls `finish` on `root` and all below it that is not `done`, operands first. `finish` must make its node `done`.
// Both may build nodes.
template <class Done, class Finish>
void post_order(const Graph& graph, Expr root, Done&& done, Finish&& finish) {
  if (done(root)) return;
  std::vector<std::pair<Expr, uint32_t>> stack{{root, 0}};
  while (!stack.empty()) {
    const auto [node, next] = stack.back();
    if (next == graph.arity(node)) {
      stack.pop_back();
      finish(node);
      continue;
    }
    ++stack.back().second;
    if (const Expr operand = graph.operand(node, next); !done(operand)) stack.emplace_back(operand, 0);
  }
}

// Every node that the roots reach, operands first.
std::vector<Expr> reachable(const Graph& graph, std::span<const Expr> roots);

// Rebuilds expressions with some nodes replaced, remembering all that it has rebuilt.
class Rewriter {
 public:
  // Asked about a node before its operands. It returns the final replacement, or nothing to have the node rebuilt.
  using Rule = std::function<Expr(Expr)>;

  explicit Rewriter(Graph& graph, Rule rule = {}) : graph_(graph), rule_(std::move(rule)) {}

  // Must precede the first rewriting of anything that contains `from`.
  void set(Expr from, Expr to) { memo_[from] = to; }
  Expr operator()(Expr e);

 private:
  Graph& graph_;
  Rule rule_;
  ExprMap<Expr> memo_;
};

// `e` with its operands replaced by `map(operand)`.
template <class Map>
Expr rebuild(Graph& graph, Expr e, Map&& map) {
  const size_t arity = graph.arity(e);
  std::array<Expr, 3> few;
  std::vector<Expr> many(arity > few.size() ? arity : 0);
  const std::span<Expr> operands = many.empty() ? std::span(few).first(arity) : std::span(many);
  bool changed = false;
  for (size_t i = 0; i < arity; ++i) {
    operands[i] = map(graph.operand(e, i));
    changed = changed || operands[i] != graph.operand(e, i);
  }
  return changed ? graph.make(graph.op(e), operands, graph.payload(e)) : e;
}

}  // namespace assur
