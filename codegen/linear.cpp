// A product that only one sum in its own block uses is fused into that sum.
#include "codegen/linear.h"

#include <algorithm>

namespace assur::codegen {
namespace {

class Lineariser {
 public:
  explicit Lineariser(const Plan& plan) : plan_(plan), users_(plan.steps.size()), position_(plan.steps.size(), kNoUse) {
    for (const StepId id : plan.order) {
      for (const StepId input : plan.inputs(id)) ++users_[input.index];
    }
    list_.reserve(plan.order.size());
    add(plan.entry);
  }

  LinearCode finish() {
    std::erase_if(list_, [](const Instruction& it) { return it.code == Code::Compute && it.arity == 0; });
    std::vector<uint32_t> next_use(users_.size(), kNoUse);
    for (size_t position = list_.size(); position-- > 0;) {
      Instruction& it = list_[position];
      for (size_t i = 0; i < it.arity; ++i) it.next_use[i] = next_use[it.operands[i]];
      for (size_t i = 0; i < it.arity; ++i) next_use[it.operands[i]] = position;
    }
    return {std::move(list_), std::move(next_use)};
  }

 private:
  void add(BlockId block) {
    for (const StepId id : plan_.blocks[block]) add(id);
  }

  void mark(Code code, StepId id) {
    list_.push_back({.code = code, .value = id.index});
    block_start_ = list_.size();
  }

  void add(StepId id) {
    const Step& step = plan_.steps[id];
    Instruction instruction{.op = step.op, .value = id.index};
    if (step.action <= Action::SinCos || step.action == Action::If) {
      for (const StepId input : plan_.inputs(id)) instruction.operands.at(instruction.arity++) = input.index;
    }
    if (step.action == Action::Compute) return add_computation(instruction);
    instruction.code = step.action == Action::Lookup ? Code::Lookup : Code::Effect;
    if (step.action >= Action::Root) instruction.code = Code::Begin;
    list_.push_back(instruction);
    if (instruction.code != Code::Begin) return;
    block_start_ = list_.size();
    if (step.action == Action::Batch) add(plan_.batches[step.size]);
    if (step.body) add(step.body);
    if (step.next) {
      mark(Code::Test, id);
      add(step.next);
    }
    mark(Code::End, id);
  }

  void add(const Batch& batch) {
    std::vector<ValueId> stack;
    for (const Batch::Term& term : batch.terms) {
      Instruction instruction{Code::Gather, term.op, static_cast<uint8_t>(term.arity),
                              static_cast<ValueId>(users_.size())};
      users_.push_back(1);
      position_.push_back(kNoUse);
      std::copy(stack.end() - term.arity, stack.end(), instruction.operands.begin());
      stack.resize(stack.size() - term.arity);
      stack.push_back(instruction.value);
      instruction.term = &term;
      if (term.action == Action::Compute) {
        add_computation(instruction);
      } else {
        list_.push_back(instruction);
      }
    }
    list_.push_back({.code = Code::Scatter, .arity = 1, .operands = {stack.back()}, .term = &batch.result});
  }

  void add_computation(Instruction instruction) {
    instruction.code = Code::Compute;
    if (instruction.op == Op::Add || instruction.op == Op::Sub) {
      if (!fuse(instruction, 1)) fuse(instruction, 0);
    }
    if (instruction.op == Op::Mul) position_[instruction.value] = list_.size();
    list_.push_back(instruction);
  }

  bool fuse(Instruction& sum, size_t side) {
    const uint32_t position = position_[sum.operands[side]];
    if (position == kNoUse || position < block_start_ || users_[sum.operands[side]] != 1) return false;
    Instruction& product = list_[position];
    sum.code = sum.op == Op::Add ? Code::MultiplyAdd : (side == 0 ? Code::MultiplySubtract : Code::SubtractProduct);
    sum.operands = {product.operands[0], product.operands[1], sum.operands[1 - side]};
    sum.arity = 3;
    product.arity = 0;
    return true;
  }

  const Plan& plan_;
  std::vector<uint32_t> users_;     // by value, like the next
  std::vector<uint32_t> position_;  // of a product
  std::vector<Instruction> list_;
  size_t block_start_ = 0;
};

}  // namespace

LinearCode linearise(const Plan& plan) { return Lineariser(plan).finish(); }

}  // namespace assur::codegen
