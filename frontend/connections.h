// Turns connects into equations: Modelica 3.6, chapter 9.
#pragma once

#include <map>
#include <vector>

#include "core/disjoint_sets.h"
#include "frontend/equations.h"
#include "frontend/spanning_forest.h"

namespace assur::frontend {

class Connections {
 public:
  Connections(Interpreter& interpreter, Equations& equations, FlatModel& model)
      : interpreter_(interpreter), tree_(interpreter.tree()), equations_(equations), model_(model) {}

  // Every connector of the model, connected or not.
  void add_connector(Object& connector);
  // A connect, or a call of Connections.branch, root or potentialRoot.
  void add(const syntax::Clause& clause);
  // Writes the equations. From then on it can answer.
  void finish();
  // cardinality, isRoot or rooted.
  Value answer(Symbol question, const syntax::Expression& subject);

 private:
  static constexpr uint32_t kNoConnector = UINT32_MAX;

  struct End {
    Place place;
    bool outside = false;
  };
  struct Node {
    Place place;
    uint32_t connector = kNoConnector;
    uint32_t branch_to = UINT32_MAX;  // the other end of the branch that starts here
  };
  struct FlowTerm {
    uint32_t key = 0;
    Origin origin;
  };
  struct Link {
    Scope* scope = nullptr;
    Origin origin;
  };

  Places connectors_named(const syntax::Expression& written, bool& outside, const Member*& removed);
  void connect(const syntax::Clause& clause);
  void join(End a, End b);
  void require_flow_operators(Class& record);
  void join_fields(End a, End b);
  void join_cells(End a, End b);
  void require_one_source(End a, End b);
  uint32_t key_of(End end);
  void add_to_graph(const syntax::Expression& call);
  void collect_variables(Member& component, std::vector<VarId>& potentials, std::vector<VarId>& flows);
  void require_balance(Object& connector);
  size_t equation_count(Member& component, bool flows);

  size_t node_size(Member& component);
  uint32_t node_at(Place place);
  uint32_t node_named(const syntax::Expression& written);
  Value value_of(const Node& node);
  std::string why_unrooted(uint32_t node) const;
  void write_flow_equations();
  void write_overconstrained_equations();

  Interpreter& interpreter_;
  Tree& tree_;
  Equations& equations_;
  FlatModel& model_;

  DisjointSets potentials_;
  DisjointSets flows_;
  DisjointSets signals_;                            // keyed like the flows
  tsl::robin_map<uint32_t, VarId> signal_sources_;  // of each set that has one
  std::vector<FlowTerm> flow_terms_;
  std::vector<Member*> flow_components_;
  std::map<std::pair<const Member*, uint32_t>, size_t> cardinalities_;
  tsl::robin_set<const Class*> balanced_;

  std::vector<Node> nodes_;
  std::map<std::pair<const Member*, uint32_t>, uint32_t> node_numbers_;
  ConnectionGraph graph_;
  std::vector<Link> connection_links_;
  std::vector<Origin> branch_origins_;
  std::optional<SpanningForest> forest_;
};

// Gives expandable connectors what this connect asks of them. True if that changed anything.
bool augment(Interpreter& interpreter, const syntax::Clause& connect);

}  // namespace assur::frontend
