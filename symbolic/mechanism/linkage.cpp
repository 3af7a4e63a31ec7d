#include "symbolic/mechanism/linkage.h"

#include <algorithm>

namespace assur {

std::optional<FrameVariables> FrameVariables::of(const OverconstrainedConnector& connector) {
  if (connector.overconstrained.size() != 12 || connector.potentials.size() != 3 || connector.flows.size() != 6) {
    return std::nullopt;
  }
  FrameVariables frame;
  std::copy_n(connector.potentials.begin(), 3, frame.position.begin());
  std::copy_n(connector.overconstrained.begin(), 9, frame.axes.begin());
  std::copy_n(connector.overconstrained.begin() + 9, 3, frame.spin.begin());
  std::copy_n(connector.flows.begin(), 3, frame.force.begin());
  std::copy_n(connector.flows.begin() + 3, 3, frame.torque.begin());
  return frame;
}

std::vector<VarId> FrameVariables::potentials() const {
  std::vector<VarId> all(position.begin(), position.end());
  all.insert(all.end(), axes.begin(), axes.end());
  all.insert(all.end(), spin.begin(), spin.end());
  return all;
}

std::vector<VarId> FrameVariables::flows() const {
  return {force[0], force[1], force[2], torque[0], torque[1], torque[2]};
}

SymVec vector_of(Graph& graph, const std::array<VarId, 3>& variables) {
  return Vector<VarId>{variables[0], variables[1], variables[2]}.map(
      [&](VarId v) { return Sym(graph, graph.variable(v)); });
}

SymPose FrameVariables::pose(Graph& graph) const {
  const auto axis = [&](size_t i) { return vector_of(graph, {axes[3 * i], axes[3 * i + 1], axes[3 * i + 2]}); };
  return {{axis(0), axis(1), axis(2)}, vector_of(graph, position)};
}

}  // namespace assur
