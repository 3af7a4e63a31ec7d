// Connection sets, and the equations of potentials, flows and overconstrained types.
#include "frontend/connections.h"

#include <fmt/core.h>

namespace assur::frontend {

using syntax::Restriction;
using Form = syntax::Expression::Kind;

namespace {

bool in_expandable(const Member& member) {
  for (const Object* around = member.parent; around->component != nullptr; around = around->parent) {
    if (around->type->expandable) return true;
  }
  return false;
}

std::vector<Member*> existing_fields(Interpreter& interpreter, Object& object) {
  std::vector<Member*> fields = interpreter.tree().components(object);
  fields.insert(fields.end(), object.added.begin(), object.added.end());
  std::erase_if(fields, [&](Member* field) { return !field->present || !interpreter.enabled(*field); });
  return fields;
}

}  // namespace

// Connectors.

void Connections::collect_variables(Member& component, std::vector<VarId>& potentials, std::vector<VarId>& flows) {
  if (component.is_parameter()) return;
  if (component.type->kind == Kind::Record) {
    if (component.type->is(Restriction::Connector)) return;  // it is added on its own
    for (Object* record : interpreter_.objects_of(component)) {
      for (Member* field : existing_fields(interpreter_, *record)) collect_variables(*field, potentials, flows);
    }
  } else if (lives_in_graph(component.type->kind)) {
    for (const Expr cell : interpreter_.value_of(component).cells) {
      (component.flow ? flows : potentials).push_back(model_.graph.variable_of(cell));
    }
    if (component.flow) flow_components_.push_back(&component);
  }
}

void Connections::add_connector(Object& connector) {
  require_balance(connector);
  OverconstrainedConnector entry;
  for (Member* field : existing_fields(interpreter_, connector)) {
    const bool overconstrained =
        !field->flow && !field->is_parameter() && tree_.equality_constraint(*field->type) != nullptr;
    collect_variables(*field, overconstrained ? entry.overconstrained : entry.potentials, entry.flows);
    if (!overconstrained) continue;
    const size_t count = cell_count(interpreter_.dims_of(*field), {});
    for (size_t i = 0; i < count; i += node_size(*field)) {
      nodes_[node_at({field, static_cast<uint32_t>(i)})].connector = static_cast<uint32_t>(model_.connectors.size());
    }
  }
  if (entry.overconstrained.empty()) return;
  entry.name = connector.path;
  entry.owner = connector.instance;
  model_.connectors.push_back(std::move(entry));
}

size_t Connections::equation_count(Member& component, bool flows) {
  if (component.is_parameter() || component.type->expandable) return 0;
  const size_t count = cell_count(interpreter_.dims_of(component), {});
  const bool counts = flows ? component.flow : !component.flow && component.causality == Causality::None;
  if (Member* constraint = component.flow ? nullptr : tree_.equality_constraint(*component.type)) {
    if (!counts || count == 0) return 0;
    const Value value = value_of({{&component, 0}});
    return count / node_size(component) * interpreter_.apply(tree_.type_of(*constraint), {value, value}).cells.size();
  }
  if (component.type->kind != Kind::Record) return counts ? count : 0;
  size_t sum = 0;
  for (Object* object : interpreter_.objects_of(component)) {
    for (Member* field : existing_fields(interpreter_, *object)) sum += equation_count(*field, flows);
  }
  return sum;
}

void Connections::require_balance(Object& connector) {
  const bool outermost = !connector.parent->type->is(Restriction::Connector);
  if (!outermost || connector.type->expandable || !balanced_.insert(connector.type).second) return;
  std::array<size_t, 2> counts{};
  for (Member* field : existing_fields(interpreter_, connector)) {
    counts[0] += equation_count(*field, false);
    counts[1] += equation_count(*field, true);
  }
  if (counts[0] == counts[1]) return;
  throw Error(
      connector.type->definition->location,
      fmt::format(
          "a connector needs one flow for each potential, but '{}' has {} for {}; a signal is an input or an output",
          tree_.text(connector.type->name), counts[1], counts[0]));
}

// Connects.

void Connections::add(const syntax::Clause& clause) {
  if (clause.kind == syntax::Clause::Kind::Connect) return connect(clause);
  add_to_graph(*clause.right);
}

Places Connections::connectors_named(const syntax::Expression& written, bool& outside, const Member*& removed) {
  if (written.kind != Form::Reference) throw Error(written.location, "expected a connector's name");
  const Reach reached = interpreter_.reach(written.name, Access::Connect);
  outside = reached.outside;
  removed = reached.removed;
  for (Member* member : reached.members) {
    size_t models = 0;  // between here and the connector
    bool in_connector = tree_.type_of(*member).is(Restriction::Connector);
    const Object* around = member->parent;
    for (size_t k = 0; k < reached.part && around->component != nullptr; ++k, around = around->parent) {
      in_connector = in_connector || around->type->is(Restriction::Connector);
      if (!around->type->is(Restriction::Connector) && !around->type->is(Restriction::Record)) ++models;
    }
    if (!in_connector) {
      const auto is_connector = [](const Member& inner) { return inner.type->is(Restriction::Connector); };
      const bool has_parts = member->type->kind == Kind::Record && !interpreter_.objects_of(*member).empty();
      const auto names = has_parts ? tree_.public_names(*interpreter_.objects_of(*member)[0], is_connector)
                                   : std::vector<std::string>();
      throw Error(written.location,
                  fmt::format("'{}' is not a connector{}", tree_.text(written.name),
                              names.empty() ? ""
                                            : fmt::format("; it has the connector{} {}", names.size() > 1 ? "s" : "",
                                                          list_in_words(names))));
    }
    if (models > 1) {
      throw Error(written.location, "only a model's own connectors and those of its components can be connected");
    }
  }
  return interpreter_.places(written.name, reached);
}

void Connections::connect(const syntax::Clause& clause) {
  std::array<const Member*, 2> removed{};
  End a;
  End b;
  const Places left = connectors_named(*clause.left, a.outside, removed[0]);
  const Places right = connectors_named(*clause.right, b.outside, removed[1]);
  const Member* gone = removed[removed[0] != nullptr ? 0 : 1];
  const bool both = removed[0] != nullptr && removed[1] != nullptr;
  // A library's optional connector that is left switched off, where the user meant to use it.
  if (gone != nullptr && !both && tree_.in_library(gone->location()) &&
      gone->parent != interpreter_.context().scope->object) {
    const syntax::Expression& condition = *gone->original->condition;
    interpreter_.warn(clause.location,
                      fmt::format("this connects nothing, because '{}' exists only if {} is true", tree_.path_of(*gone),
                                  condition.kind == Form::Reference ? tree_.text(condition.name) : "its condition"));
  }
  if (gone != nullptr || (left.items.empty() && right.items.empty())) return;
  if (left.dims != right.dims || left.items.size() != right.items.size()) {
    throw Error(clause.location, fmt::format("connectors of the sizes {} and {} cannot be connected",
                                             describe(left.dims), describe(right.dims)));
  }
  for (size_t i = 0; i < left.items.size(); ++i) {
    a.place = left.items[i];
    b.place = right.items[i];
    for (const End& end : {a, b}) ++cardinalities_[{end.place.member, end.place.element}];
    join(a, b);
  }
}

void Connections::join(End a, End b) {
  Member& x = *a.place.member;
  Member& y = *b.place.member;
  const auto reject = [&](std::string_view why) {
    throw Error(interpreter_.context().origin.location,
                fmt::format("'{}' and '{}' cannot be connected: {}", tree_.path_of(x), tree_.path_of(y), why));
  };
  if (x.type->kind != y.type->kind && (x.type->kind == Kind::Record || y.type->kind == Kind::Record) &&
      (x.causality == Causality::None) != (y.causality == Causality::None)) {
    reject("only one is a signal; a source or a sensor goes between them");
  }
  if (x.type->kind != y.type->kind || (x.type->kind == Kind::Enumeration && !same_literals(*x.type, *y.type)))
    reject("their types differ");
  if (x.type->expandable != y.type->expandable) reject("only one is expandable");
  if (x.flow != y.flow && x.type->kind != Kind::Record) reject("only one is a flow");
  if (!x.flow && !x.is_parameter() && tree_.equality_constraint(*x.type) != nullptr) {
    if (tree_.equality_constraint(*y.type) == nullptr) reject("only one is overconstrained");
    if (a.place.element % node_size(x) != 0) return;
    graph_.connections.push_back({node_at(a.place), node_at(b.place)});
    connection_links_.push_back({interpreter_.context().scope, interpreter_.context().origin});
  } else if (x.type->kind == Kind::Record) {
    if (x.flow && x.type->operator_record) require_flow_operators(*x.type);
    join_fields(a, b);
  } else {
    if (std::min(x.variability, Variability::Discrete) != std::min(y.variability, Variability::Discrete)) {
      reject("both or neither must be parameters, or constants");
    }
    if ((x.causality == Causality::None) != (y.causality == Causality::None) && !in_expandable(x) &&
        !in_expandable(y)) {
      reject("only one is an input or an output");
    }
    join_cells(a, b);
  }
}

void Connections::require_flow_operators(Class& record) {
  for (const char* name : {"'+'", "'-'", "'0'"}) {
    if (tree_.find(tree_.contents(record), tree_.library().symbols().intern(name)) != nullptr) continue;
    throw Error(interpreter_.context().origin.location,
                fmt::format("flows of the type '{}' cannot be summed, because it lacks the operator {}",
                            tree_.text(record.name), name));
  }
}

void Connections::join_fields(End a, End b) {
  Object& x = *interpreter_.objects_of(*a.place.member)[a.place.element];
  Object& y = *interpreter_.objects_of(*b.place.member)[b.place.element];
  const auto reject = [&](const std::string& why) {
    throw Error(
        interpreter_.context().origin.location,
        fmt::format("'{}' and '{}' are different kinds of connector and cannot be connected: {}", x.path, y.path, why));
  };
  const std::vector<Member*> fields = existing_fields(interpreter_, x);
  for (Member* field : fields) {
    Member* other = tree_.find(y, field->name);
    if (other == nullptr || other->is_class || !other->present || !interpreter_.enabled(*other)) {
      reject(fmt::format("only the first has '{}'", tree_.text(field->name)));
    }
    const Dims& dims = interpreter_.dims_of(*field);
    if (dims != interpreter_.dims_of(*other)) reject(fmt::format("'{}' differs in size", tree_.text(field->name)));
    const size_t count = cell_count(dims, {});
    for (uint32_t i = 0; i < count; ++i) join({{field, i}, a.outside}, {{other, i}, b.outside});
  }
  if (existing_fields(interpreter_, y).size() != fields.size()) reject("the second has more in it");
}

void Connections::join_cells(End a, End b) {
  const Value x = interpreter_.value_of(*a.place.member).element(a.place.element);
  const Value y = interpreter_.value_of(*b.place.member).element(b.place.element);
  const Origin origin = interpreter_.context().origin;

  if (a.place.member->is_parameter()) {
    const std::string message = fmt::format("'{}' and '{}' are connected, so they must be equal",
                                            tree_.path_of(*a.place.member), tree_.path_of(*b.place.member));
    return interpreter_.add_check(interpreter_.binary("=="_s, x, y, origin.location).cell(), Check::Action::Fail,
                                  {{message}}, origin.location);
  }
  if (!lives_in_graph(x.kind)) return equations_.equate(x, y);
  if (a.place.member->flow) {
    for (const End& end : {a, b}) flow_terms_.push_back({key_of(end), origin});
    flows_.join(key_of(a), key_of(b));
    return;
  }
  if (a.place.member->causality != Causality::None) require_one_source(a, b);
  if (potentials_.join(key_of(a) / 2, key_of(b) / 2)) {
    model_.equations.push_back({x.cell(), y.cell(), origin, EquationKind::Potential});
  }
}

// Twice the variable, plus one if its connector is seen from within the model that has it.
uint32_t Connections::key_of(End end) {
  const Expr cell = interpreter_.value_of(*end.place.member).cells[end.place.element];
  return 2 * model_.graph.variable_of(cell).index + (end.outside ? 1 : 0);
}

void Connections::require_one_source(End a, End b) {
  VarId source;
  const auto offer = [&](VarId candidate) {
    if (source && candidate && candidate != source) {
      throw Error(interpreter_.context().origin.location,
                  fmt::format("'{}' and '{}' would both drive one signal", model_.variables[source].name,
                              model_.variables[candidate].name));
    }
    if (candidate) source = candidate;
  };
  for (const End& end : {a, b}) {
    const Member& member = *end.place.member;
    const bool is_protected = member.is_protected || (member.parent->type->is(Restriction::Connector) &&
                                                      member.parent->component->is_protected);
    const bool drives =
        end.outside ? member.causality == Causality::Input && !is_protected : member.causality == Causality::Output;
    if (drives && !in_expandable(member)) offer(VarId(key_of(end) / 2));
    offer(signal_sources_[signals_.find(key_of(end))]);
  }
  signals_.join(key_of(a), key_of(b));
  signal_sources_[signals_.find(key_of(a))] = source;
}

void Connections::write_flow_equations() {
  Graph& graph = model_.graph;
  std::vector<bool> counted(2 * model_.variables.size());
  std::vector<uint32_t> equation_of(counted.size(), UINT32_MAX);
  for (const FlowTerm& term : flow_terms_) {
    if (counted[term.key]) continue;
    counted[term.key] = true;
    uint32_t& equation = equation_of[flows_.find(term.key)];
    if (equation == UINT32_MAX) {
      equation = static_cast<uint32_t>(model_.equations.size());
      model_.equations.push_back({Graph::kZero, Graph::kZero, term.origin, EquationKind::Flow});
    }
    Expr& sum = model_.equations[equation].left;
    sum = graph.make(term.key % 2 == 0 ? Op::Add : Op::Sub, sum, graph.variable(VarId(term.key / 2)));
  }
  for (Member* component : flow_components_) {
    // The equation stands for a connect that is missing from the model around the connector's owner.
    const InstanceId owner = component->parent->instance;
    const Instance& instance = model_.instances[owner];
    const Origin origin{instance.location, instance.parent ? instance.parent : owner};
    for (const Expr flow : interpreter_.value_of(*component).cells) {
      if (counted[size_t{2} * graph.variable_of(flow).index]) continue;
      model_.equations.push_back({flow, Graph::kZero, origin, EquationKind::Flow});
    }
  }
}

// Overconstrained types.

// How many of the component's elements make one value of its type: a quaternion is four.
size_t Connections::node_size(Member& component) {
  const Dims& dims = interpreter_.dims_of(component);
  return std::max<size_t>(1, cell_count(dims.from(dims.size() - component.type->dimensions.size()), {}));
}

uint32_t Connections::node_at(Place place) {
  const auto [entry, added] = node_numbers_.emplace(std::pair(place.member, place.element), nodes_.size());
  if (added) nodes_.push_back({place});
  return entry->second;
}

uint32_t Connections::node_named(const syntax::Expression& written) {
  const Places places = written.kind == Form::Reference
                            ? interpreter_.places(written.name, interpreter_.reach(written.name, Access::Value))
                            : Places();
  if (places.items.empty() || tree_.equality_constraint(*places.items[0].member->type) == nullptr ||
      places.items.size() != node_size(*places.items[0].member)) {
    throw Error(written.location, "expected one instance of a type or record that has an equalityConstraint");
  }
  return node_at(places.items[0]);
}

Value Connections::value_of(const Node& node) {
  Member& member = *node.place.member;
  if (member.type->kind == Kind::Record)
    return interpreter_.record_of(*interpreter_.objects_of(member)[node.place.element]);
  const Value& all = interpreter_.value_of(member);
  return slice(all, all.rank() - member.type->dimensions.size(), node.place.element / node_size(member));
}

void Connections::add_to_graph(const syntax::Expression& call) {
  const Symbol name = call.name.parts.back().name;
  if (name == "branch"_s) {
    const Interpreter::Operands ends = interpreter_.operands(call, 2, {{}, {}});
    graph_.branches.push_back({node_named(*ends[0]), node_named(*ends[1])});
    branch_origins_.push_back(interpreter_.context().origin);
    nodes_[graph_.branches.back().a].branch_to = graph_.branches.back().b;
  } else if (name == "root"_s) {
    graph_.roots.push_back(node_named(*interpreter_.operands(call, 1, {{}})[0]));
  } else {
    const Interpreter::Operands given = interpreter_.operands(call, 1, {{}, "priority"_s});
    graph_.potential_roots.push_back(
        {node_named(*given[0]), given[1] != nullptr ? interpreter_.known_integer(*given[1], "the priority") : 0});
  }
}

// A ball joint shows as a component that has a frame in the node's island and another outside it.
std::string Connections::why_unrooted(uint32_t node) const {
  DisjointSets islands;
  for (const auto* edges : {&graph_.branches, &graph_.connections}) {
    for (const ConnectionGraph::Edge& edge : *edges) islands.join(edge.a, edge.b);
  }
  std::map<InstanceId, std::array<bool, 2>> sides;  // whether a component has a frame outside, and inside
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    sides[nodes_[i].place.member->parent->instance][islands.find(i) == islands.find(node) ? 1 : 0] = true;
  }
  std::vector<std::string> balls;
  for (const auto& [instance, side] : sides) {
    if (side[0] && side[1] && instance != InstanceId(0)) balls.push_back("'" + model_.instances[instance].name + "'");
  }
  const std::string name = tree_.path_of(*nodes_[node].place.member);
  if (balls.size() < 2) {
    return fmt::format(
        "'{}' is not connected to a root: no chain of joints and parts leads from it to the world or a body", name);
  }
  return fmt::format(
      "'{}' is not connected to a root: the massless rod between {} can spin idly; give the rod a body, or use a rod "
      "with two balls as one joint, or put a universal joint at one end",
      name, list_in_words(balls));
}

void Connections::write_overconstrained_equations() {
  const auto connectors_of = [&](ConnectionGraph::Edge edge, std::vector<ConnectorPair>& into) {
    const ConnectorPair pair{nodes_[edge.a].connector, nodes_[edge.b].connector};
    if (pair.a != kNoConnector && pair.b != kNoConnector) into.push_back(pair);
  };
  for (const ConnectionGraph::Edge& branch : graph_.branches) connectors_of(branch, model_.branches);
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (forest_->depths[i] == 0 && nodes_[i].connector != kNoConnector)
      model_.connectors[nodes_[i].connector].root = true;
  }
  for (size_t i = 0; i < graph_.connections.size(); ++i) {
    const ConnectionGraph::Edge edge = graph_.connections[i];
    connectors_of(edge, model_.connections);
    if (forest_->uses[i] == SpanningForest::Use::Redundant) continue;
    interpreter_.within(*connection_links_[i].scope, connection_links_[i].origin, false, [&] {
      const Value a = value_of(nodes_[edge.a]);
      const Value b = value_of(nodes_[edge.b]);
      if (forest_->depths[edge.a] == SpanningForest::kUnreached) {
        throw Error(connection_links_[i].origin.location, why_unrooted(edge.a));
      }
      if (forest_->uses[i] == SpanningForest::Use::Tree) return equations_.equate(a, b, EquationKind::Potential);
      const Value residues =
          interpreter_.apply(tree_.type_of(*tree_.equality_constraint(*nodes_[edge.a].place.member->type)), {a, b});
      equations_.equate(residues, filled(Value::scalar(Kind::Real, Graph::kZero), residues.dims, {}),
                        EquationKind::Cut);
    });
  }
}

void Connections::finish() {
  graph_.node_count = nodes_.size();
  forest_ = span(graph_);
  if (forest_->stuck) {
    throw Error({interpreter_.blamed(branch_origins_[*forest_->stuck],
                                     "this branch closes a loop of branches, or joins two roots")});
  }
  write_overconstrained_equations();
  write_flow_equations();
}

Value Connections::answer(Symbol question, const syntax::Expression& subject) {
  if (!forest_) throw Error(subject.location, "the connections are not complete here, so this cannot be known");
  if (question == "cardinality"_s) {
    bool outside = false;
    const Member* removed = nullptr;
    const Places places = connectors_named(subject, outside, removed);
    if (!places.dims.empty()) throw Error(subject.location, "'cardinality' takes one connector, not an array");
    const size_t count = places.items.empty() ? 0 : cardinalities_[{places.items[0].member, places.items[0].element}];
    return Value::scalar(Kind::Integer, model_.graph.constant(static_cast<double>(count)), Variability::Parameter);
  }
  const uint32_t node = node_named(subject);
  const auto depth = [&](uint32_t at) {
    return at < forest_->depths.size() ? forest_->depths[at] : SpanningForest::kUnreached;
  };
  if (question == "rooted"_s && nodes_[node].branch_to == UINT32_MAX) {
    throw Error(subject.location, "'rooted' takes the first end of a Connections.branch");
  }
  const bool yes = question == "isRoot"_s ? depth(node) == 0 : depth(node) <= depth(nodes_[node].branch_to);
  return Value::scalar(Kind::Boolean, yes ? Graph::kOne : Graph::kZero, Variability::Parameter);
}

}  // namespace assur::frontend
