// Decides how a linkage's dependent coordinates follow from its independent ones: in closed form where a rule
// applies, and by Newton's method on the fewest unknowns where none does.
// In: an assembled posture. Out: every joint's coordinate as an expression, valid around that posture.
#pragma once

#include <map>

#include "symbolic/mechanism/arcs.h"
#include "symbolic/mechanism/mobility.h"
#include "symbolic/report.h"

namespace assur {

// Variables of the mechanism's own, which keep their identity from one plan to the next.
class NamedVariables {
 public:
  explicit NamedVariables(Context& context) : context_(context) {}
  VarId operator()(const std::string& name);

 private:
  Context& context_;
  std::map<std::string, VarId> variables_;
};

struct Plan {
  ArcGraph graph;                     // its first arcs are the linkage's joints
  std::vector<uint32_t> order;        // the arcs with a coordinate, as they became known
  std::vector<uint32_t> independent;  // arcs
  std::vector<Watch> watches;
  std::vector<LoopReport> loops;
  size_t iterated = 0;   // coordinates
  bool is_wary = false;  // near a posture where two assemblies meet
  std::string key;       // equal for plans that give the same equations
};

struct PlanRequest {
  const SpanningTree& tree;
  const Posture& posture;
  const Mobility& mobility;             // with the independent joints fixed
  const std::vector<uint32_t>& inputs;  // those joints
  const std::vector<bool>& planar;      // the PointOnLine joints that move as revolutes
  Values parameters;
  bool closed_forms;
};

Plan make_plan(Context& context, NamedVariables& variables, const PlanRequest& request);

}  // namespace assur
