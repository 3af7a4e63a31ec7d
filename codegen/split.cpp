// Cuts long blocks into functions, because LLVM's time grows faster than a function's size and because functions can
// be compiled side by side. Then gives a slot in `work` to each value that is used outside its function or block.
#include "codegen/plan.h"

namespace assur::codegen {
namespace {

constexpr size_t kFunctionWeight = 400;
constexpr size_t kLoopWeight = 20;

class Splitter {
 public:
  explicit Splitter(Plan& plan) : plan_(plan), weight_(plan.steps.size(), 1) {}

  // Returns the weight that is left in the block.
  size_t shorten(BlockId block) {
    size_t total = 0;
    // NOLINTNEXTLINE(modernize-loop-convert): the store of blocks grows meanwhile
    for (size_t i = 0; i < plan_.blocks[block].size(); ++i) {
      const StepId id = plan_.blocks[block][i];
      for (const BlockId inner : {plan_.steps[id].body, plan_.steps[id].next}) {
        const size_t weight = inner ? shorten(inner) : 0;
        weight_[id] += weight;
      }
      if (plan_.steps[id].action == Action::Batch) {
        weight_[id] = kLoopWeight + plan_.batches[plan_.steps[id].size].terms.size();
      }
      total += weight_[id];
    }
    while (total > kFunctionWeight) total = outline(block, total);
    return total;
  }

 private:
  // Replaces the block's steps by calls to functions of about equal weight.
  size_t outline(BlockId block, size_t total) {
    const size_t share = total / (total / kFunctionWeight + 1) + 1;
    const Block steps = std::move(plan_.blocks[block]);
    Block calls;
    Block part;
    size_t weight = 0;
    for (const StepId id : steps) {
      part.push_back(id);
      weight += weight_[id];
      if (weight < share && id != steps.back()) continue;
      const BlockId body = plan_.blocks.add(std::exchange(part, {}));
      plan_.functions.push_back({body, std::exchange(weight, 0)});
      calls.push_back(plan_.steps.add({.action = Action::Call, .body = body}));
      weight_.push_back(1);
    }
    plan_.blocks[block] = std::move(calls);
    return plan_.blocks[block].size();
  }

  Plan& plan_;
  Store<StepId, size_t> weight_;
};

class SlotFinder {
 public:
  explicit SlotFinder(Plan& plan) : plan_(plan), in_reach_(plan.steps.size()) {}

  void visit(BlockId block) {
    for (const StepId id : plan_.blocks[block]) {
      const Step& step = plan_.steps[id];
      if (step.action == Action::Call) continue;
      if (step.action <= Action::SinCos || step.action == Action::If) {
        for (const StepId input : plan_.inputs(id)) use(input);
      }
      if (step.body) visit(step.body);
      if (step.next) visit(step.next);
      in_reach_[id.index] = true;
    }
    for (const StepId id : plan_.blocks[block]) in_reach_[id.index] = false;
  }

 private:
  void use(StepId id) {
    Step& step = plan_.steps[id];
    if (!floats(step.action) && !in_reach_[id.index] && step.slot == 0) step.slot = plan_.reserve(1).offset;
  }

  Plan& plan_;
  std::vector<bool> in_reach_;
};

}  // namespace

void split(Plan& plan) {
  const size_t weight = Splitter(plan).shorten(plan.entry);
  plan.functions.push_back({plan.entry, weight});
  SlotFinder finder(plan);
  for (const Function& function : plan.functions) finder.visit(function.block);
}

}  // namespace assur::codegen
