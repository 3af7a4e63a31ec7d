// The virtual connection graph of overconstrained connectors, and the forest that decides which connections are cut.
// Modelica 3.6, section 9.4. It sees numbers only.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace assur::frontend {

struct ConnectionGraph {
  struct Edge {
    uint32_t a = 0;
    uint32_t b = 0;
  };
  struct PotentialRoot {
    uint32_t node = 0;
    int64_t priority = 0;
  };

  size_t node_count = 0;
  std::vector<Edge> branches;     // cannot be cut
  std::vector<Edge> connections;  // can be
  std::vector<uint32_t> roots;
  std::vector<PotentialRoot> potential_roots;
};

struct SpanningForest {
  static constexpr uint32_t kUnreached = UINT32_MAX;
  // A Redundant connection joins two nodes that other connections have made equal.
  enum class Use : uint8_t { Tree, Cut, Redundant };

  std::vector<Use> uses;          // of each connection
  std::vector<uint32_t> depths;   // of each node; 0 for a root
  std::optional<uint32_t> stuck;  // a branch that closes a loop of branches, or joins two roots
};

SpanningForest span(const ConnectionGraph& graph);

}  // namespace assur::frontend
