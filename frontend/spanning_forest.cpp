// Grows the forest breadth first from the roots, so that kinematic chains stay short.
#include "frontend/spanning_forest.h"

#include <algorithm>
#include <deque>

#include "core/disjoint_sets.h"

namespace assur::frontend {
namespace {

using Use = SpanningForest::Use;

class Search {
 public:
  explicit Search(const ConnectionGraph& graph)
      : graph_(graph), branches_at_(graph.node_count), connections_at_(graph.node_count) {
    forest_.depths.resize(graph.node_count, SpanningForest::kUnreached);
    DisjointSets equal;
    for (uint32_t i = 0; i < graph.connections.size(); ++i) {
      const auto [a, b] = graph.connections[i];
      forest_.uses.push_back(equal.join(a, b) ? Use::Cut : Use::Redundant);
      if (forest_.uses.back() == Use::Redundant) continue;
      connections_at_[a].push_back(i);
      connections_at_[b].push_back(i);
    }
    DisjointSets rigid;
    for (const uint32_t root : graph.roots) rigid.join(graph.roots[0], root);
    for (uint32_t i = 0; i < graph.branches.size(); ++i) {
      const auto [a, b] = graph.branches[i];
      if (!rigid.join(a, b) && !forest_.stuck) forest_.stuck = i;
      branches_at_[a].push_back(b);
      branches_at_[b].push_back(a);
    }
  }

  SpanningForest run() {
    for (const uint32_t root : graph_.roots) claim(root, 0);
    grow();
    std::vector<ConnectionGraph::PotentialRoot> candidates = graph_.potential_roots;
    std::ranges::stable_sort(candidates, {}, &ConnectionGraph::PotentialRoot::priority);
    for (const ConnectionGraph::PotentialRoot& candidate : candidates) {
      claim(candidate.node, 0);
      grow();
    }
    return std::move(forest_);
  }

 private:
  // Takes a node and all that branches tie to it, before any connection can reach them another way.
  bool claim(uint32_t node, uint32_t depth) {
    if (forest_.depths[node] != SpanningForest::kUnreached) return false;
    forest_.depths[node] = depth;
    frontier_.push_back(node);
    for (size_t i = frontier_.size() - 1; i < frontier_.size(); ++i) {
      const uint32_t from = frontier_[i];
      for (const uint32_t next : branches_at_[from]) {
        if (forest_.depths[next] != SpanningForest::kUnreached) continue;
        forest_.depths[next] = forest_.depths[from] + 1;
        frontier_.push_back(next);
      }
    }
    return true;
  }

  void grow() {
    for (; !frontier_.empty(); frontier_.pop_front()) {
      const uint32_t from = frontier_.front();
      for (const uint32_t i : connections_at_[from]) {
        const auto [a, b] = graph_.connections[i];
        if (claim(a == from ? b : a, forest_.depths[from] + 1)) forest_.uses[i] = Use::Tree;
      }
    }
  }

  const ConnectionGraph& graph_;
  std::vector<std::vector<uint32_t>> branches_at_;
  std::vector<std::vector<uint32_t>> connections_at_;
  std::deque<uint32_t> frontier_;
  SpanningForest forest_;
};

}  // namespace

SpanningForest span(const ConnectionGraph& graph) { return Search(graph).run(); }

}  // namespace assur::frontend
