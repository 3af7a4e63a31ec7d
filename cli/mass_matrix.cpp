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

// Trial forces at each flange and frame of the components that own the coordinates.
class TrialForces {
 public:
  TrialForces(FlatModel& model, std::vector<VarId>& outputs, Probes& probes, const std::set<std::string>& positions)
      : model_(model), graph_(model.graph), outputs_(outputs), probes_(probes) {
    outputs.clear();
    std::map<std::string, std::vector<VarId>> members;
    for (size_t i = 0; i < model.variables.size(); ++i) {
      const Variable& variable = model.variables[VarId(i)];
      if (positions.contains(variable.name)) owners_.insert(variable.owner);
      if (variable.variability > Variability::Parameter) members[std::string(connector_of(variable))].emplace_back(i);
    }
    for (size_t i = 0; i < model.equations.size(); ++i) {
      if (model.equations[i].kind != EquationKind::Flow) continue;
      for (const Expr e : reachable(graph_, {&model.equations[i].left, 1})) sum_of_.emplace(graph_.variable_of(e), i);
    }
    for (const auto& [connector, pair] : members) {
      if (pair.size() != 2 || sum_of_.contains(pair[0]) == sum_of_.contains(pair[1])) continue;
      const size_t flow = sum_of_.contains(pair[0]) ? 0 : 1;
      if (is_wanted(pair[flow])) push_flange(pair[1 - flow], pair[flow]);
    }
    for (size_t i = 0, count = model.connectors.size(); i < count; ++i) {
      // A position, a rotation matrix with its angular velocity, and a force and a torque in the frame's own axes.
      const OverconstrainedConnector& frame = model.connectors[i];
      const bool is_frame =
          frame.potentials.size() == 3 && frame.overconstrained.size() == 12 && frame.flows.size() == 6;
      if (is_frame && std::ranges::all_of(frame.flows, [&](VarId flow) { return is_wanted(flow); })) push_frame(i);
    }
  }

  std::vector<Attack> attacks;

 private:
  // A coordinate of the model's own may be an alias of anything.
  bool is_wanted(VarId flow) const {
    return sum_of_.contains(flow) &&
           (owners_.contains(model_.variables[flow].owner) || owners_.contains(InstanceId(0)));
  }

  size_t watch(std::span<const VarId> variables) {
    outputs_.insert(outputs_.end(), variables.begin(), variables.end());
    return outputs_.size() - variables.size();
  }

  void add_to_sum(VarId flow, Expr term) {
    Expr& sum = model_.equations[sum_of_.at(flow)].left;
    sum = graph_.add(sum, term);
  }

  void push_flange(VarId position, VarId flow) {
    attacks.push_back({Attack::Kind::Flange, watch({&position, 1})});
    add_to_sum(flow, graph_.neg(probes_.add(model_, {model_.variables[flow].location})));
  }

  // The forces come from a component of their own, so that the mechanism is recognised as before.
  void push_frame(uint32_t index) {
    const OverconstrainedConnector frame = model_.connectors[index];
    const Location location = model_.variables[frame.flows[0]].location;
    const Origin origin{location, model_.instances.add({"trial force on " + frame.name, InstanceId(0), location})};
    const auto twin_of = [&](VarId id) {
      return model_.variables.add({.name = "trial " + model_.variables[id].name,
                                   .generated = true,
                                   .owner = origin.instance,
                                   .location = location});
    };
    const auto connect = [&](const std::vector<VarId>& potentials) {
      std::vector<VarId> twins;
      for (const VarId id : potentials) {
        twins.push_back(twin_of(id));
        model_.equations.push_back(
            {graph_.variable(twins.back()), graph_.variable(id), {location, InstanceId(0)}, EquationKind::Potential});
      }
      return twins;
    };
    OverconstrainedConnector source{"trial " + frame.name, origin.instance, connect(frame.overconstrained),
                                    connect(frame.potentials)};
    for (const VarId flow : frame.flows) {
      source.flows.push_back(twin_of(flow));
      const Expr taken = graph_.variable(source.flows.back());
      const Expr force = probes_.add(model_, origin);
      model_.equations.push_back({taken, graph_.neg(force), origin});
      add_to_sum(flow, taken);
    }
    model_.connections.push_back({index, static_cast<uint32_t>(model_.connectors.size())});
    model_.connectors.push_back(std::move(source));

    const size_t position = watch(frame.potentials);
    const size_t axes = watch(frame.overconstrained);
    for (size_t i = 0; i < 3; ++i) attacks.push_back({Attack::Kind::FrameForce, position, axes + 3 * i});
    for (size_t i = 0; i < 3; ++i) attacks.push_back({Attack::Kind::FrameTorque, axes + 9 + i});
  }

  FlatModel& model_;
  Graph& graph_;
  std::vector<VarId>& outputs_;
  Probes& probes_;
  std::set<InstanceId> owners_;
  std::map<VarId, size_t> sum_of_;  // the first flow equation that holds each variable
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

// A filter or a controller may have further states, but the mechanism may not.
bool moves_with_other_states(const Sensitivities& found) {
  std::vector<bool> paired(found.states.size());
  for (const Coordinate& coordinate : found.coordinates)
    paired[coordinate.position] = paired[coordinate.velocity] = true;
  for (const std::vector<double>& row : found.of_outputs) {
    for (size_t state = 0; state < paired.size(); ++state) {
      if (!paired[state] && row[state] != 0) return true;
    }
  }
  return false;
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
  if (!found || moves_with_other_states(*found)) return std::nullopt;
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

std::optional<SecondOrderForm> find_second_order_form(Sources& sources, const Options& options,
                                                      const Linearization& linear) {
  if (linear.coordinates.empty()) return std::nullopt;
  Options plain = options;
  plain.variables.clear();
  if (const auto mass = mass_at_connectors(sources, plain, linear)) {
    return second_order_form(linear, mass, "generalised forces");
  }
  if (!linear.all_states_pair_off()) return std::nullopt;
  const auto mass = mass_as_written(sources, plain, linear);
  return second_order_form(linear, mass, mass ? "the equations as written" : "accelerations");
}

}  // namespace assur
