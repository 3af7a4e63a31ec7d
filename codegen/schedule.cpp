// Puts steps in order and in blocks. Each step sinks to the innermost region that holds all its users, as in Click's
// global code motion (1995); a region is a loop's body or one side of a Select. Sides that cost less than a
// mispredicted jump are computed anyway. The order is depth first, taller input first, which keeps few values live.
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "codegen/plan.h"

namespace assur::codegen {
namespace {

constexpr size_t kCostOfJump = 24;  // in additions
// Deeper choices are computed on both sides, which keeps this pass linear and the later ones' recursion shallow.
constexpr uint32_t kDeepestBranch = 64;

size_t cost_of(const Step& step) {
  if (floats(step.action)) return 0;
  if (step.action == Action::Store || step.action == Action::Lookup) return 1;
  if (step.action != Action::Compute) return kCostOfJump;
  if (step.op == Op::Div || step.op == Op::Sqrt) return 6;
  const bool calls =
      (step.op >= Op::Exp && step.op <= Op::Tanh) || step.op == Op::Pow || step.op == Op::Atan2 || step.op == Op::Angle;
  return calls ? kCostOfJump : 1;
}

bool is_select(const Step& step) { return step.action == Action::Compute && step.op == Op::Select; }

class Scheduler {
 public:
  explicit Scheduler(Plan& plan) : plan_(plan), region_of_(plan.steps.size()), height_(plan.steps.size()) {}

  void run() {
    find_regions();
    dissolve_cheap_branches();
    for (const StepId id : plan_.order) {
      for (const StepId input : plan_.inputs(id)) height_[id] = std::max(height_[id], height_[input] + 1);
    }
    std::vector<bool> visited(plan_.steps.size());
    for (const StepId goal : plan_.goals) {
      depth_first(
          plan_, goal, visited, [&](StepId id) { return second_is_taller(id); }, [&](StepId id) { finish(id); });
    }
    plan_.entry = close(kOutermost);
  }

 private:
  using RegionId = Id<struct RegionTag>;
  static constexpr RegionId kOutermost{0};
  struct Region {
    RegionId parent;
    uint32_t depth = 0;
    StepId loop;
    StepId condition;  // of a branch
    bool side = false;
    size_t cost = 0;
    RegionId host;  // itself, unless it is dissolved
    Block pending;
  };

  using Owner = std::pair<RegionId, StepId>;
  struct OwnerHash {
    size_t operator()(Owner owner) const {
      return std::hash<RegionId>()(owner.first) * 31 + std::hash<StepId>()(owner.second);
    }
  };

  // The region in `parent` that belongs to one side of a condition, or to one of a loop's two blocks.
  RegionId child(RegionId parent, StepId owner, bool side) {
    RegionId& found = children_[side ? 1 : 0][{parent, owner}];
    if (!found) {
      const bool loop = iterates(plan_.steps[owner].action);
      found = regions_.add({.parent = parent,
                            .depth = regions_[parent].depth + 1,
                            .loop = loop ? owner : regions_[parent].loop,
                            .condition = loop ? StepId() : owner,
                            .side = side});
    }
    return found;
  }
  RegionId body_of(StepId loop) { return child(region_of_[loop], loop, false); }
  RegionId next_of(StepId loop) { return child(body_of(loop), loop, true); }

  // Where a step needs one of its inputs.
  RegionId region_of_use(StepId user, size_t i) {
    const Step& step = plan_.steps[user];
    const RegionId region = region_of_[user];
    const auto inputs = plan_.inputs(user);
    if (is_select(step) && i > 0 && regions_[region].depth < kDeepestBranch) return child(region, inputs[0], i == 1);
    if (!iterates(step.action) || plan_.steps[inputs[i]].loop != user) return region;
    return step.action == Action::Loop && i > step.size ? next_of(user) : body_of(user);
  }

  RegionId common_ancestor(RegionId a, RegionId b) const {
    while (a != b) {
      if (regions_[a].depth < regions_[b].depth) std::swap(a, b);
      a = regions_[a].parent;
    }
    return a;
  }

  void find_regions() {
    regions_.add({});
    for (const StepId goal : plan_.goals) region_of_[goal] = kOutermost;
    for (const StepId id : std::views::reverse(plan_.order)) {
      RegionId& region = region_of_[id];
      while (regions_[region].loop != plan_.steps[id].loop) region = regions_[region].parent;
      regions_[region].cost += cost_of(plan_.steps[id]);
      const auto inputs = plan_.inputs(id);
      for (size_t i = 0; i < inputs.size(); ++i) {
        const RegionId use = region_of_use(id, i);
        RegionId& shared = region_of_[inputs[i]];
        shared = shared ? common_ancestor(shared, use) : use;
      }
    }
  }

  void dissolve_cheap_branches() {
    for (const Region& region : std::views::reverse(regions_)) {
      if (region.parent) regions_[region.parent].cost += region.cost;
    }
    for (size_t i = 0; i < regions_.size(); ++i) {
      Region& region = regions_[RegionId(i)];
      region.host = region.condition && region.cost < kCostOfJump ? regions_[region.parent].host : RegionId(i);
    }
  }

  Block& pending(RegionId region) { return regions_[regions_[region].host].pending; }
  BlockId close(RegionId region) { return plan_.blocks.add(std::exchange(regions_[region].pending, {})); }

  // Whatever a side has gathered so far must run before the Select that is about to use it.
  void close_branches(StepId select) {
    for (const size_t side : {1, 2}) {
      const RegionId id = region_of_use(select, side);
      if (id == region_of_[select] || regions_[id].pending.empty()) continue;
      const StepId branch = plan_.steps.add({.action = Action::If, .flag = regions_[id].side, .body = close(id)});
      plan_.set_inputs(branch, {&regions_[id].condition, 1});
      pending(regions_[id].parent).push_back(branch);
    }
  }

  void finish(StepId id) {
    const Action action = plan_.steps[id].action;
    if (is_select(plan_.steps[id])) close_branches(id);
    if (iterates(action)) plan_.steps[id].body = close(body_of(id));
    if (action == Action::Loop) plan_.steps[id].next = close(next_of(id));
    if (!floats(action)) pending(region_of_[id]).push_back(id);
  }

  bool second_is_taller(StepId id) const {
    const auto inputs = plan_.inputs(id);
    return plan_.steps[id].action == Action::Compute && inputs.size() == 2 && height_[inputs[1]] > height_[inputs[0]];
  }

  Plan& plan_;
  Store<RegionId, Region> regions_;
  std::array<tsl::robin_map<Owner, RegionId, OwnerHash>, 2> children_;
  Store<StepId, RegionId> region_of_;
  Store<StepId, uint32_t> height_;
};

}  // namespace

void schedule(Plan& plan) { Scheduler(plan).run(); }

}  // namespace assur::codegen
