// Rolls like assignments into loops over tables, so that a large regular model costs LLVM no more than a small one.
// The steps are cut into trees at their shared values. Trees of one shape, at one depth among the trees, cannot depend
// on each other, and become the rounds of a Batch.
#include <tsl/robin_map.h>

#include <algorithm>
#include <string>

#include "codegen/plan.h"

namespace assur::codegen {
namespace {

// Straight code keeps its values in registers and runs faster, as long as it fits the instruction cache.
constexpr size_t kFewestSteps = 12'000;
constexpr size_t kFewestRounds = 48;
constexpr uint32_t kLargestTree = 64;

class Roller {
 public:
  explicit Roller(Plan& plan) : plan_(plan), facts_(plan.steps.size()) {}

  void run() {
    cut_into_trees();
    std::vector<Group> groups = group_trees();
    std::erase_if(groups, [](const Group& group) { return group.size() < kFewestRounds; });
    if (groups.empty()) return;
    // Inputs first, so that a batch can read its inputs where other batches leave them.
    std::ranges::stable_sort(groups, {}, [&](const Group& group) { return facts_[group[0]].depth; });
    for (const Group& group : groups) roll(group);
    restore_order();
  }

 private:
  using Group = std::vector<StepId>;  // the roots of its trees
  struct Facts {
    uint32_t users = 0;
    uint32_t size = 1;
    uint32_t depth = 0;
    bool inner = false;  // part of its only user's tree
    StepId stored;       // the step that puts its value where batches can read it
  };

  bool can_roll(StepId id) const {
    const Step& step = plan_.steps[id];
    return !step.loop && (step.action == Action::Compute || step.action == Action::Store);
  }

  void cut_into_trees() {
    for (const StepId input : plan_.input_pool) ++facts_[input].users;
    for (const StepId id : plan_.order) {
      Facts& own = facts_[id];
      for (const StepId input : plan_.inputs(id)) {
        Facts& other = facts_[input];
        other.inner = can_roll(id) && can_roll(input) && other.users == 1 && own.size + other.size <= kLargestTree;
        if (other.inner) own.size += other.size;
        own.depth = std::max(own.depth, other.depth + (can_roll(input) && !other.inner ? 1 : 0));
      }
    }
  }

  // In postfix order, without the Store at the root.
  template <class Operation, class Leaf>
  void walk(StepId id, const Operation& operation, const Leaf& leaf) {
    for (size_t i = 0; i < plan_.inputs(id).size(); ++i) {
      const StepId input = plan_.inputs(id)[i];
      if (facts_[input].inner) {
        walk(input, operation, leaf);
      } else {
        leaf(input);
      }
    }
    if (plan_.steps[id].action == Action::Compute) operation(id);
  }

  // The array that holds a step's value or receives it.
  Array array_of(StepId id) const {
    const Step& step = plan_.steps[id];
    return step.action == Action::Load || step.action == Action::Store ? step.place.array : Array::Work;
  }
  Action source_of(StepId leaf) const { return std::min(plan_.steps[leaf].action, Action::Load); }

  std::vector<Group> group_trees() {
    std::vector<Group> groups;
    tsl::robin_map<std::string, size_t> group_of_shape;
    std::string shape;
    for (const StepId id : plan_.order) {
      if (!can_roll(id) || facts_[id].inner) continue;
      shape = std::to_string(facts_[id].depth);
      const auto note = [&](auto first, auto second) {
        shape += {static_cast<char>(first), static_cast<char>(second)};
      };
      note(Action::Store, array_of(id));
      walk(
          id, [&](StepId step) { note(Action::Compute, plan_.steps[step].op); },
          [&](StepId leaf) { note(source_of(leaf), array_of(leaf)); });
      const size_t group = group_of_shape.try_emplace(shape, groups.size()).first->second;
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back(id);
    }
    return groups;
  }

  // Where a batch finds a leaf's value, and what must run first.
  uint32_t offset_of(StepId leaf, std::vector<StepId>& needs) {
    if (plan_.steps[leaf].action != Action::Load) {
      if (!facts_[leaf].stored) {
        facts_[leaf].stored = plan_.steps.add({.action = Action::Store, .place = plan_.reserve(1)});
        plan_.set_inputs(facts_[leaf].stored, {&leaf, 1});
      }
      leaf = facts_[leaf].stored;
      needs.push_back(leaf);
    } else if (const auto after = plan_.inputs(leaf); !after.empty() && (needs.empty() || needs.back() != after[0])) {
      needs.push_back(after[0]);
    }
    return plan_.steps[leaf].place.offset;
  }

  void roll(const Group& group) {
    Batch batch{.result = {.action = Action::Store, .array = array_of(group[0])}};
    walk(
        group[0],
        [&](StepId id) { batch.terms.push_back({Action::Compute, plan_.steps[id].op, plan_.steps[id].input_count}); },
        [&](StepId leaf) { batch.terms.push_back({.action = source_of(leaf), .array = array_of(leaf)}); });

    const StepId step = plan_.steps.add({.action = Action::Batch, .size = static_cast<uint32_t>(plan_.batches.size())});
    std::vector<StepId> needs;
    for (const StepId root : group) {
      auto term = batch.terms.begin();
      walk(
          root, [&](StepId) { ++term; },
          [&](StepId leaf) {
            if (term->action == Action::Constant) term->constants.push_back(plan_.steps[leaf].constant);
            if (term->action == Action::Load) term->offsets.push_back(offset_of(leaf, needs));
            ++term;
          });
      const Place place = plan_.steps[root].action == Action::Store ? plan_.steps[root].place : plan_.reserve(1);
      batch.result.offsets.push_back(place.offset);
      plan_.steps[root] = {.action = Action::Load, .place = place};
      plan_.set_inputs(root, {&step, 1});
    }
    plan_.set_inputs(step, needs);
    plan_.batches.push_back(std::move(batch));
  }

  void restore_order() {
    plan_.order.clear();
    std::vector<bool> visited(plan_.steps.size());
    for (const StepId goal : plan_.goals) {
      depth_first(plan_, goal, visited, [](StepId) { return false; }, [&](StepId id) { plan_.order.push_back(id); });
    }
  }

  Plan& plan_;
  Store<StepId, Facts> facts_;
};

}  // namespace

void roll(Plan& plan) {
  if (plan.steps.size() >= kFewestSteps) Roller(plan).run();
}

}  // namespace assur::codegen
