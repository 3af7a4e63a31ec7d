// A gives the stiffness and the damping only per unit of mass. To find the mass, push the model and watch it
// accelerate: at its flanges and frames if it has any, and otherwise in the equations that hold the accelerations.
// That needs no knowledge of the components, and holds with gears and closed loops alike.
#include "cli/mass_matrix.h"

#include <map>
#include <set>

#include "cli/modal_analysis.h"
#include "cli/probed_model.h"
#include "core/walk.h"

namespace assur {
namespace {

// The outputs from which a trial force's motion follows.
struct Attack {
  enum class Kind : uint8_t { Flange, FrameForce, FrameTorque };

  Kind kind = Kind::Flange;
  size_t motion = 0;     // a position; the first of three for a frame's force; a spin for a frame's torque
  size_t direction = 0;  // of a frame's force: the first of three
};

std::string_view connector_of(const Variable& variable) {
  return std::string_view(variable.name).substr(0, variable.name.rfind('.') + 1);
}

// One trial force in each mechanical set of connections that touches the owner of a coordinate.
class TrialForces {
 public:
  TrialForces(FlatModel& model, std::vector<VarId>& outputs, Probes& probes, const std::set<std::string>& positions)
      : model_(model), outputs_(outputs), probes_(probes) {
    outputs.clear();
    for (size_t i = 0; i < model.variables.size(); ++i) {
      const Variable& variable = model.variables[VarId(i)];
      if (positions.contains(variable.name)) owners_.insert(variable.owner);
      if (variable.variability > Variability::Parameter) members_[std::string(connector_of(variable))].emplace_back(i);
    }
    for (const OverconstrainedConnector& frame : model.connectors) {
      // A position, a rotation matrix with its angular velocity, and a force and a torque in the frame's own axes.
      if (frame.potentials.size() != 3 || frame.overconstrained.size() != 12 || frame.flows.size() != 6) continue;
      for (size_t i = 0; i < frame.flows.size(); ++i) frame_of_[frame.flows[i]] = {&frame, i};
    }
    for (size_t i = 0, count = model.equations.size(); i < count; ++i) {
      if (model.equations[i].kind == EquationKind::Flow) push(i);
    }
  }

  std::vector<Attack> attacks;

 private:
  size_t watch(std::span<const VarId> variables) {
    outputs_.insert(outputs_.end(), variables.begin(), variables.end());
    return outputs_.size() - variables.size();
  }

  std::optional<Attack> attack_at(VarId flow) {
    if (const auto found = frame_of_.find(flow); found != frame_of_.end()) {
      const auto [frame, i] = found->second;
      const std::span orientation(frame->overconstrained);
      if (i >= 3) return Attack{Attack::Kind::FrameTorque, watch(orientation.subspan(9 + i - 3, 1))};
      return Attack{Attack::Kind::FrameForce, watch(frame->potentials), watch(orientation.subspan(3 * i, 3))};
    }
    const Variable& variable = model_.variables[flow];
    const std::vector<VarId>& members = members_[std::string(connector_of(variable))];
    if (members.size() != 2) return std::nullopt;
    return Attack{Attack::Kind::Flange, watch({&members[members[0] == flow ? 1 : 0], 1})};
  }

  void push(size_t index) {
    const Equation equation = model_.equations[index];
    for (const Expr e : reachable(model_.graph, {&equation.left, 1})) {
      const VarId flow = model_.graph.variable_of(e);
      if (!flow || !(owners_.contains(model_.variables[flow].owner) || owners_.contains(InstanceId(0)))) continue;
      if (const auto attack = attack_at(flow)) {
        attacks.push_back(*attack);
        const Expr force = probes_.add(model_, equation.origin);
        model_.equations[index].left = model_.graph.sub(equation.left, force);
      }
      return;
    }
  }

  FlatModel& model_;
  std::vector<VarId>& outputs_;
  Probes& probes_;
  std::set<InstanceId> owners_;
  std::map<std::string, std::vector<VarId>> members_;
  std::map<VarId, std::pair<const OverconstrainedConnector*, size_t>> frame_of_;
};

double motion_of(const Attack& attack, const Coordinate& coordinate, const Sensitivities& found) {
  if (attack.kind == Attack::Kind::Flange) return found.of_outputs[attack.motion][coordinate.position];
  if (attack.kind == Attack::Kind::FrameTorque) return found.of_outputs[attack.motion][coordinate.velocity];
  double along = 0;
  for (size_t i = 0; i < 3; ++i) {
    along += found.output_values[attack.direction + i] * found.of_outputs[attack.motion + i][coordinate.position];
  }
  return along;
}

Rows accelerations_of(const Sensitivities& found) {
  Rows rows;
  for (const Coordinate& coordinate : found.coordinates) {
    const std::vector<double>& row = found.of_rates[coordinate.velocity];
    rows.emplace_back(row.begin() + found.states.size(), row.end());
  }
  return rows;
}

std::set<std::string> names_of(const Linearization& linear, size_t Coordinate::* which) {
  std::set<std::string> names;
  for (const Coordinate& coordinate : linear.coordinates) names.insert(linear.states[coordinate.*which]);
  return names;
}

// Nothing, if the model cannot bear the trial or chooses other states under it.
std::optional<Sensitivities> try_probing(Sources& sources, const Options& options, const Linearization& linear,
                                         const ProbeEdit& edit) {
  try {
    Sensitivities found = ProbedModel(sources, options, edit).differentiate();
    if (found.states == linear.states && found.coordinates.size() == linear.coordinates.size()) return found;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Rows> mass_at_connectors(Sources& sources, const Options& options, const Linearization& linear) {
  std::vector<Attack> attacks;
  const auto found = try_probing(sources, options, linear, [&](FlatModel& model, auto& outputs, Probes& probes) {
    attacks = TrialForces(model, outputs, probes, names_of(linear, &Coordinate::position)).attacks;
  });
  if (!found) return std::nullopt;
  Rows motions;
  for (const Attack& attack : attacks) {
    std::vector<double>& row = motions.emplace_back();
    for (const Coordinate& coordinate : found->coordinates) row.push_back(motion_of(attack, coordinate, *found));
  }
  return mass_by_virtual_work(accelerations_of(*found), motions);
}

std::optional<Rows> mass_as_written(Sources& sources, const Options& options, const Linearization& linear) {
  const std::set<std::string> velocities = names_of(linear, &Coordinate::velocity);
  const auto found = try_probing(sources, options, linear, [&](FlatModel& model, auto& outputs, Probes& probes) {
    outputs.clear();
    Graph& graph = model.graph;
    const auto is_acceleration = [&](Expr e) {
      if (graph.op(e) != Op::Der) return false;
      const VarId variable = graph.variable_of(graph.operand(e, 0));
      return variable ? velocities.contains(model.variables[variable].name) : graph.op(graph.operand(e, 0)) == Op::Der;
    };
    for (size_t i = 0, count = model.equations.size(); i < count; ++i) {
      const Equation equation = model.equations[i];
      if (equation.origin.instance != InstanceId(0)) continue;
      if (std::ranges::none_of(reachable(graph, std::array{equation.left, equation.right}), is_acceleration)) continue;
      const Expr force = probes.add(model, equation.origin);
      model.equations[i].right = graph.add(equation.right, force);
    }
  });
  return found ? mass_by_inversion(accelerations_of(*found)) : std::nullopt;
}

}  // namespace

SecondOrderForm find_second_order_form(Sources& sources, const Options& options, const Linearization& linear) {
  Options plain = options;
  plain.variables.clear();
  if (const auto mass = mass_at_connectors(sources, plain, linear)) {
    return second_order_form(linear, mass, "generalised forces");
  }
  const auto mass = mass_as_written(sources, plain, linear);
  return second_order_form(linear, mass, mass ? "the equations as written" : "accelerations");
}

}  // namespace assur
