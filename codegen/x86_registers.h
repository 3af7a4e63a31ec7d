// Register allocation in one pass, by Belady's rule: the value whose next use is farthest away gives up its register.
// Every value may have a home in memory. Registers hold nothing across a call or a join of control flow.
#pragma once

#include <xbyak/xbyak.h>

#include <algorithm>
#include <utility>

#include "codegen/linear.h"

namespace assur::codegen::x86 {

// The registers that point to a kernel's arrays, in the order of Array, and then to its constants and its stack frame.
enum class Base : uint8_t { States, Seeds, Memory, Results, Work, Constants, Frame, None };

struct Home {
  Base base = Base::None;
  uint32_t offset = 0;  // in doubles

  Home() = default;
  Home(Base base, size_t offset) : base(base), offset(static_cast<uint32_t>(offset)) {}
  Home(Place place) : Home(static_cast<Base>(place.array), place.offset) {}  // NOLINT(google-explicit-constructor)
};

inline Xbyak::Reg64 register_of(Base base) {
  using Reg = Xbyak::Operand;
  constexpr std::array kNumbers{Reg::R12, Reg::R13, Reg::R14, Reg::R15, Reg::RBX, Reg::RBP, Reg::RSP};
  return Xbyak::Reg64(kNumbers[static_cast<size_t>(base)]);
}
inline Xbyak::RegExp address_of(Home home) { return register_of(home.base) + (sizeof(double) * home.offset); }
inline Xbyak::Address memory_at(Home home) { return Xbyak::util::ptr[address_of(home)]; }

class Registers {
 public:
  static constexpr int kCount = 14;  // the other two are scratch

  Registers(Xbyak::CodeGenerator& code, std::span<const uint32_t> first_use, uint32_t work_size)
      : code_(code), values_(first_use.size()), work_size_(work_size) {
    for (size_t i = 0; i < values_.size(); ++i) values_[i].next_use = first_use[i];
  }

  uint32_t work_size() const { return work_size_; }
  Home reserve() { return {Base::Work, work_size_++}; }
  void set_home(ValueId id, Home home) { values_[id].home = home; }
  Home home(ValueId id) const { return values_[id].home; }
  bool holds(ValueId id) const { return values_[id].in >= 0; }

  Xbyak::Xmm load(ValueId id) {
    Value& value = values_[id];
    if (value.in < 0) {
      bind(id, vacate());
      code_.vmovsd(Xbyak::Xmm(value.in), memory_at(value.home));
    }
    return Xbyak::Xmm(value.in);
  }

  // Calls `use` with the value's register, or with its home unless it is wanted again soon.
  template <class Use>
  void with_operand(ValueId id, bool again_soon, const Use& use) {
    if (holds(id) || again_soon) {
      use(load(id));
    } else {
      use(memory_at(values_[id].home));
    }
  }

  // A register that holds the value and may be overwritten. It must go to `define` next.
  Xbyak::Xmm copy(ValueId id, bool is_last_use) {
    const int in = values_[id].in;
    if (in >= 0 && is_last_use) return Xbyak::Xmm(in);
    const Xbyak::Xmm target(vacate());
    if (in >= 0) code_.vmovaps(target, Xbyak::Xmm(in));
    if (in < 0) code_.vmovsd(target, memory_at(values_[id].home));
    return target;
  }

  // Frees the registers of the operands that die here. Their homes last until the next instruction.
  void consume(const Instruction& instruction) {
    for (size_t i = 0; i < instruction.arity; ++i) {
      Value& value = values_[instruction.operands[i]];
      if (value.next_use == kNoUse) continue;
      value.next_use = instruction.next_use[i];
      if (value.in >= 0) next_use_[value.in] = value.next_use;
      if (value.next_use != kNoUse) continue;
      value.in = -1;
      // The next round of a loop still needs what was computed before it.
      if (value.spilled) (value.depth < depth_ ? freed_in_loop_ : dying_).push_back(value.home.offset);
    }
  }
  void end_instruction() {
    free_slots_.insert(free_slots_.end(), dying_.begin(), dying_.end());
    dying_.clear();
  }

  Xbyak::Xmm define(ValueId id) { return define(id, Xbyak::Xmm(vacate())); }
  Xbyak::Xmm define(ValueId id, const Xbyak::Xmm& in) {
    values_[id].depth = depth_;
    bind(id, in.getIdx());
    return in;
  }

  void write_back() {
    for (int i = 0; i < kCount; ++i) {
      if (next_use_[i] != kNoUse) write_back(i);
    }
  }
  void clear() {
    for (int i = 0; i < kCount; ++i) evict(i);
  }

  void enter_loop() { ++depth_; }
  void leave_loop() {
    if (--depth_ == 0) dying_ = std::exchange(freed_in_loop_, {});
  }

 private:
  struct Value {
    Home home;
    uint32_t next_use = kNoUse;
    uint16_t depth = 0;  // of the loops around its definition
    bool spilled = false;
    int in = -1;  // the register
  };

  void bind(ValueId id, int in) {
    values_[id].in = in;
    content_[in] = id;
    next_use_[in] = values_[id].next_use;
  }

  void write_back(int in) {
    Value& value = values_[content_[in]];
    if (value.home.base != Base::None) return;
    value.spilled = true;
    value.home = free_slots_.empty() ? reserve() : Home(Base::Work, free_slots_.back());
    if (!free_slots_.empty()) free_slots_.pop_back();
    code_.vmovsd(memory_at(value.home), Xbyak::Xmm(in));
  }

  void evict(int in) {
    if (next_use_[in] == kNoUse) return;
    write_back(in);
    values_[content_[in]].in = -1;
    next_use_[in] = kNoUse;
  }

  int vacate() {
    const auto in = static_cast<int>(std::ranges::max_element(next_use_) - next_use_.begin());
    evict(in);
    return in;
  }

  static constexpr std::array<uint32_t, kCount> all_free() {
    std::array<uint32_t, kCount> uses{};
    uses.fill(kNoUse);
    return uses;
  }

  Xbyak::CodeGenerator& code_;
  std::vector<Value> values_;
  std::array<ValueId, kCount> content_{};
  std::array<uint32_t, kCount> next_use_ = all_free();  // kNoUse marks a free register
  std::vector<uint32_t> free_slots_;
  std::vector<uint32_t> dying_;
  std::vector<uint32_t> freed_in_loop_;
  uint32_t work_size_;
  uint16_t depth_ = 0;
};

}  // namespace assur::codegen::x86
