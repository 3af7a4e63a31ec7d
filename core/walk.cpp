#include "core/walk.h"

namespace assur {

std::vector<Expr> reachable(const Graph& graph, std::span<const Expr> roots) {
  std::vector<Expr> order;
  std::vector<bool> seen(graph.size());
  for (const Expr root : roots) {
    post_order(
        graph, root, [&](Expr e) -> bool { return seen[e.index]; },
        [&](Expr e) {
          seen[e.index] = true;
          order.push_back(e);
        });
  }
  return order;
}

Expr Rewriter::operator()(Expr root) {
  const auto done = [&](Expr e) {
    if (graph_.is_constant(e) || memo_.contains(e)) return true;
    const Expr replacement = rule_ ? rule_(e) : Expr();
    if (replacement) memo_[e] = replacement;
    return static_cast<bool>(replacement);
  };
  const auto rewritten = [&](Expr e) { return graph_.is_constant(e) ? e : memo_.at(e); };
  post_order(graph_, root, done, [&](Expr e) {
    const Expr rebuilt = rebuild(graph_, e, rewritten);
    memo_[e] = rebuilt;
  });
  return rewritten(root);
}

}  // namespace assur
