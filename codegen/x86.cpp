// Each instruction of the linear code becomes a few scalar AVX instructions, which Xbyak encodes. The results are those
// of emit.cpp, but for which products are fused.
#include "codegen/x86.h"

#ifdef __x86_64__

#include <bit>
#include <cmath>
#include <deque>
#include <map>

#include "codegen/support.h"
#include "codegen/x86_registers.h"

namespace assur::codegen {
namespace {

using namespace x86;
using namespace Xbyak::util;
using Xbyak::Label;
using Xbyak::Operand;
using Xbyak::Xmm;

constexpr auto kNear = Xbyak::CodeGenerator::T_NEAR;
constexpr std::array kSavedBases{Base::States, Base::Seeds, Base::Memory, Base::Results, Base::Work, Base::Constants};
// The frame holds the time, and a batch's round during a call. Its size keeps the stack aligned.
constexpr int kFrameBytes = 24;
// A value that is needed again within this many instructions is worth a register.
constexpr uint32_t kSoon = 12;

class Assembler {
 public:
  Assembler(Xbyak::CodeGenerator& code, const Graph& graph, const Plan& plan, const LinearCode& linear)
      : code_(code), graph_(graph), plan_(plan), linear_(linear), registers_(code, linear.first_use, plan.work_size) {
    for (const StepId id : plan.order) {
      const Step& step = plan.steps[id];
      if (step.action == Action::Load) registers_.set_home(id.index, step.place);
      if (step.action == Action::Time) registers_.set_home(id.index, time_);
      if (step.action == Action::Constant) registers_.set_home(id.index, constant(step.constant));
    }
  }

  // Returns the work size.
  size_t run() {
    Label constants;
    const std::array arguments{rdi, rsi, rdx, rcx, r8};
    for (const Base base : kSavedBases) code_.push(register_of(base));
    code_.sub(rsp, kFrameBytes);
    for (size_t i = 0; i < arguments.size(); ++i) code_.mov(register_of(kSavedBases[i]), arguments[i]);
    code_.lea(register_of(Base::Constants), ptr[rip + constants]);
    code_.vmovsd(memory_at(time_), xmm0);
    for (const Instruction& instruction : linear_.instructions) {
      emit(instruction);
      registers_.end_instruction();
      ++position_;
    }
    code_.add(rsp, kFrameBytes);
    for (size_t i = kSavedBases.size(); i-- > 0;) code_.pop(register_of(kSavedBases[i]));
    code_.ret();
    while (code_.getSize() % 64 != 0) code_.db(0);
    code_.L(constants);
    for (const uint64_t bits : constants_) code_.dq(bits);
    return registers_.work_size();
  }

 private:
  struct Region {
    Label head;
    Label end;
    Home rounds;  // of a Loop
  };

  Home constant(double value) { return constant_bits(std::bit_cast<uint64_t>(value)); }
  Home constant_bits(uint64_t bits) {
    constants_.push_back(bits);
    return {Base::Constants, constants_.size() - 1};
  }
  Home table(std::span<const double> values) {
    const Home first{Base::Constants, constants_.size()};
    for (const double value : values) constant(value);
    return first;
  }

  void emit(const Instruction& it) {
    switch (it.code) {
      case Code::Compute:
        return compute(it);
      case Code::Lookup:
        return lookup(it);
      case Code::Gather:
        return gather(it);
      case Code::Scatter: {
        const Xmm value = registers_.load(it.operands[0]);
        code_.vmovsd(in_this_round(*it.term), value);
        return registers_.consume(it);
      }
      case Code::Effect:
        return effect(it, plan_.steps[StepId(it.value)]);
      case Code::Begin:
        return begin(it, plan_.steps[StepId(it.value)]);
      case Code::Test:
        return test(plan_.steps[StepId(it.value)]);
      case Code::End:
        return end(plan_.steps[StepId(it.value)]);
      default:
        return fuse(it);
    }
  }

  // Arithmetic

  // The register for the result, which may be that of an operand.
  Xmm result(const Instruction& it) {
    registers_.consume(it);
    return registers_.define(it.value);
  }
  bool again_soon(const Instruction& it, size_t operand) const { return it.next_use[operand] <= position_ + kSoon; }

  void compute(const Instruction& it) {
    if (const char* name = library_function(it.op)) return call_function(it, name);
    if (it.op >= Op::Add && it.op <= Op::Div) return basic_operation(it);
    std::array<Xmm, 3> in;
    for (size_t i = 0; i < it.arity; ++i) in.at(i) = registers_.load(it.operands[i]);
    const auto& [a, b, c] = in;
    const Xmm out = result(it);
    switch (it.op) {
      case Op::Neg:
        return code_.vxorpd(out, a, memory_at(sign_bit_));
      case Op::Abs:
        return code_.vandpd(out, a, memory_at(other_bits_));
      case Op::Sqrt:
        return code_.vsqrtsd(out, a, a);
      case Op::Floor:
        return code_.vroundsd(out, a, a, 9);  // downwards, and without an exception
      case Op::Sign:
        // Zero and NaN stay as they are.
        code_.vandpd(xmm14, a, memory_at(sign_bit_));
        code_.vorpd(xmm14, xmm14, memory_at(one_));
        code_.vcmpneq_oqsd(xmm15, a, memory_at(zero_));
        return code_.vblendvpd(out, a, xmm14, xmm15);
      case Op::Min:
      case Op::Max:
        // With a NaN these give their second operand.
        it.op == Op::Min ? code_.vminsd(xmm14, a, b) : code_.vmaxsd(xmm14, a, b);
        code_.vcmpunordsd(xmm15, a, a);
        return code_.vblendvpd(out, xmm14, a, xmm15);
      case Op::Select:
        code_.vcmpneqsd(xmm15, a, memory_at(zero_));
        return code_.vblendvpd(out, c, b, xmm15);
      default:
        mask_of_condition(it.op, a, b);
        return code_.vandpd(out, xmm15, memory_at(one_));
    }
  }

  void mask_of_condition(Op op, const Xmm& a, const Xmm& b) {
    if (op == Op::Less) return code_.vcmpltsd(xmm15, a, b);
    if (op == Op::LessEqual) return code_.vcmplesd(xmm15, a, b);
    if (op == Op::Equal) return code_.vcmpeqsd(xmm15, a, b);
    if (op == Op::Not) return code_.vcmpeqsd(xmm15, a, memory_at(zero_));
    if (op != Op::And && op != Op::Or) throw std::logic_error("no code for " + std::string(name_of(op)));
    code_.vcmpneqsd(xmm14, a, memory_at(zero_));
    code_.vcmpneqsd(xmm15, b, memory_at(zero_));
    op == Op::And ? code_.vandpd(xmm15, xmm15, xmm14) : code_.vorpd(xmm15, xmm15, xmm14);
  }

  void basic_operation(const Instruction& it) {
    // Only the second operand can be in memory.
    const bool commutes = it.op == Op::Add || it.op == Op::Mul;
    const size_t second = commutes && !registers_.holds(it.operands[0]) && !again_soon(it, 0) ? 0 : 1;
    const Xmm a = registers_.load(it.operands[1 - second]);
    registers_.with_operand(it.operands[second], again_soon(it, second), [&](const Operand& b) {
      const Xmm out = result(it);
      if (it.op == Op::Add) code_.vaddsd(out, a, b);
      if (it.op == Op::Sub) code_.vsubsd(out, a, b);
      if (it.op == Op::Mul) code_.vmulsd(out, a, b);
      if (it.op == Op::Div) code_.vdivsd(out, a, b);
    });
  }

  // The result overwrites one operand, another is in a register, and the third may be in memory.
  void fuse(const Instruction& it) {
    using Encoder = void (Xbyak::CodeGenerator::*)(const Xmm&, const Xmm&, const Operand&);
    using G = Xbyak::CodeGenerator;
    // The digits name the two factors and then the addend, by their places among the three.
    static constexpr std::array<std::array<Encoder, 3>, 3> kEncoders{{
        {&G::vfmadd231sd, &G::vfmadd213sd, &G::vfmadd132sd},
        {&G::vfmsub231sd, &G::vfmsub213sd, &G::vfmsub132sd},
        {&G::vfnmadd231sd, &G::vfnmadd213sd, &G::vfnmadd132sd},
    }};
    const auto held = [&](size_t i) { return registers_.holds(it.operands[i]); };
    const auto dies = [&](size_t i) { return it.next_use[i] == kNoUse; };
    const auto is_spare = [&](size_t i) { return held(i) && dies(i); };
    size_t first = 2;
    if (!is_spare(2) && (is_spare(0) || is_spare(1))) first = is_spare(0) ? 0 : 1;
    size_t second = first == 2 ? 0 : 1 - first;
    size_t third = first == 2 ? 1 : 2;
    if (!held(second) && (held(third) || again_soon(it, third))) std::swap(second, third);
    const size_t form = first == 2 ? 0 : (third == 2 ? 1 : 2);
    const Encoder encode = kEncoders[static_cast<size_t>(it.code) - static_cast<size_t>(Code::MultiplyAdd)][form];

    const Xmm in_register = registers_.load(it.operands[second]);
    registers_.with_operand(it.operands[third], again_soon(it, third), [&](const Operand& anywhere) {
      const Xmm out = registers_.copy(it.operands[first], dies(first));
      registers_.consume(it);
      (code_.*encode)(registers_.define(it.value, out), in_register, anywhere);
    });
  }

  // The table ends in a NaN, which is where an index outside it leads.
  void lookup(const Instruction& it) {
    const uint32_t number = plan_.steps[StepId(it.value)].size;
    const std::span<const double> entries = graph_.table(number);
    const auto [known, is_new] = tables_.try_emplace(number);
    if (is_new) {
      known->second = table(entries);
      constant(NAN);
    }
    const Xmm index = registers_.load(it.operands[0]);
    code_.vmovsd(xmm14, memory_at(constant(static_cast<double>(entries.size()))));
    code_.vcmpgesd(xmm15, index, memory_at(zero_));
    code_.vblendvpd(xmm15, xmm14, index, xmm15);
    code_.vminsd(xmm15, xmm15, xmm14);
    code_.vcvttsd2si(rax, xmm15);
    code_.vmovsd(result(it), ptr[address_of(known->second) + rax * sizeof(double)]);
  }

  // Calls

  void call(std::string_view name) {
    code_.mov(rax, support_address(name));
    code_.call(rax);
  }

  void pass_operands(const Instruction& it) {
    if (it.arity == 1) {
      code_.vmovaps(xmm15, registers_.load(it.operands[0]));
      registers_.consume(it);
      registers_.clear();
      return code_.vmovaps(xmm0, xmm15);
    }
    registers_.clear();
    for (int i = 0; i < it.arity; ++i) code_.vmovsd(Xmm(i), memory_at(registers_.home(it.operands[i])));
    registers_.consume(it);
  }

  void call_function(const Instruction& it, const char* name) {
    pass_operands(it);
    if (it.term != nullptr) code_.mov(memory_at(saved_round_), rcx);
    call(name);
    if (it.term != nullptr) code_.mov(rcx, memory_at(saved_round_));
    registers_.define(it.value, xmm0);
  }

  void call_on_buffer(std::string_view name, const Step& step, Place buffer) {
    registers_.clear();
    code_.mov(edi, step.size);
    code_.lea(rsi, memory_at(buffer));
    call(name);
  }

  void effect(const Instruction& it, const Step& step) {
    switch (step.action) {
      case Action::Store:
        code_.vmovsd(memory_at(step.place), registers_.load(it.operands[0]));
        return registers_.consume(it);
      case Action::Keep: {
        const Xmm value = registers_.load(it.operands[0]);
        code_.vsubsd(xmm15, value, value);  // NaN unless it is finite
        code_.vcmpordsd(xmm15, xmm15, xmm15);
        code_.vmovsd(xmm14, memory_at(step.place));
        code_.vblendvpd(xmm14, xmm14, value, xmm15);
        code_.vmovsd(memory_at(step.place), xmm14);
        return registers_.consume(it);
      }
      case Action::SinCos:
        pass_operands(it);
        code_.lea(rdi, memory_at(step.place));
        return call("assur_sincos");
      case Action::Factor:
        return call_on_buffer(linear_function(step), step, step.place);
      default:
        code_.lea(rdx, memory_at(step.place));
        return call_on_buffer(linear_function(step), step, plan_.steps[plan_.inputs(StepId(it.value))[0]].place);
    }
  }

  // Batches, whose round is in rcx

  Xbyak::Address in_this_round(const Batch::Term& term) {
    const std::vector<uint32_t>& offsets = term.offsets;
    const std::optional<int64_t> stride = term.stride();
    const Xbyak::RegExp first = address_of(Place{term.array, stride ? offsets[0] : 0});
    if (stride == 0) return ptr[first];
    if (stride == 1) return ptr[first + rcx * sizeof(double)];
    if (stride) {
      code_.imul(rax, rcx, static_cast<int>(*stride));
    } else {
      const Home packed{Base::Constants, constants_.size()};
      for (size_t i = 0; i < offsets.size(); i += 2) {
        constant_bits(offsets[i] | (uint64_t{offsets[std::min(i + 1, offsets.size() - 1)]} << 32));
      }
      code_.mov(eax, ptr[address_of(packed) + rcx * sizeof(uint32_t)]);
    }
    return ptr[first + rax * sizeof(double)];
  }

  void gather(const Instruction& it) {
    const Batch::Term& term = *it.term;
    if (term.action == Action::Time) return registers_.set_home(it.value, time_);
    if (term.action == Action::Load) return code_.vmovsd(result(it), in_this_round(term));
    if (term.is_uniform()) return registers_.set_home(it.value, constant(term.constants[0]));
    code_.vmovsd(result(it), ptr[address_of(table(term.constants)) + rcx * sizeof(double)]);
  }

  // Control flow

  // Sets the zero flag if the double in rax is false.
  void test_truth() { code_.add(rax, rax); }

  void begin(const Instruction& it, const Step& step) {
    Region& region = regions_.emplace_back();
    if (step.action == Action::If) {
      code_.vmovq(rax, registers_.load(it.operands[0]));
      registers_.consume(it);
      registers_.write_back();
      test_truth();
      return step.flag ? code_.jz(region.end, kNear) : code_.jnz(region.end, kNear);
    }
    registers_.clear();
    registers_.enter_loop();
    if (step.action == Action::Root) call_on_buffer("assur_newton_begin", step, step.place);
    if (step.action == Action::Batch) code_.xor_(ecx, ecx);
    if (step.action == Action::Loop) {
      region.rounds = registers_.reserve();
      code_.mov(qword[address_of(region.rounds)], 0);
    }
    code_.L(region.head);
  }

  void test(const Step& step) {
    Region& region = regions_.back();
    const LoopBuffer buffer{step.size};
    Label goes_on;
    registers_.clear();
    code_.mov(rax, memory_at(step.place + buffer.condition()));
    test_truth();
    code_.jz(region.end, kNear);
    code_.add(qword[address_of(region.rounds)], 1);
    code_.cmp(qword[address_of(region.rounds)], kLoopLimit);
    code_.jbe(goes_on);
    code_.lea(rdi, memory_at(step.place + LoopBuffer::values()));
    code_.mov(esi, 0xFF);  // all ones is a NaN
    code_.mov(edx, step.size * sizeof(double));
    call("memset");
    code_.jmp(region.end, kNear);
    code_.L(goes_on);
  }

  void end(const Step& step) {
    Region& region = regions_.back();
    registers_.clear();
    if (step.action == Action::Root) {
      const Home iterations{Base::Work, 0};
      code_.vmovsd(xmm15, memory_at(iterations));
      code_.vaddsd(xmm15, xmm15, memory_at(one_));
      code_.vmovsd(memory_at(iterations), xmm15);
      call_on_buffer("assur_newton_advance", step, step.place);
      code_.test(al, al);
      code_.jnz(region.head, kNear);
    } else if (step.action == Action::Batch) {
      code_.inc(rcx);
      code_.cmp(rcx, static_cast<uint32_t>(plan_.batches[step.size].result.offsets.size()));
      code_.jne(region.head, kNear);
    } else if (step.action == Action::Loop) {
      for (size_t i = 0; i < step.size; ++i) {
        code_.mov(rax, memory_at(step.place + (LoopBuffer{step.size}.next() + i)));
        code_.mov(memory_at(step.place + (LoopBuffer::values() + i)), rax);
      }
      code_.jmp(region.head, kNear);
    }
    if (step.action != Action::If) registers_.leave_loop();
    code_.L(region.end);
    regions_.pop_back();
  }

  Xbyak::CodeGenerator& code_;
  const Graph& graph_;
  const Plan& plan_;
  const LinearCode& linear_;
  Registers registers_;
  uint32_t position_ = 0;
  std::deque<Region> regions_;
  std::map<uint32_t, Home> tables_;
  std::vector<uint64_t> constants_;
  // A mask is read with the double after it, so none of these is the last.
  const Home sign_bit_ = constant(-0.0);
  const Home other_bits_ = constant_bits(~uint64_t{0} >> 1);
  const Home one_ = constant(1);
  const Home zero_ = constant(0);
  const Home time_{Base::Frame, 0};
  const Home saved_round_{Base::Frame, 1};
};

}  // namespace

bool can_assemble() { return __builtin_cpu_supports("avx") != 0 && __builtin_cpu_supports("fma") != 0; }

Assembled assemble(const Graph& graph, const Plan& plan) {
  constexpr size_t kUsualBytesPerInstruction = 16;
  const LinearCode linear = linearise(plan);
  const size_t room = (kUsualBytesPerInstruction * linear.instructions.size()) + Xbyak::DEFAULT_MAX_CODE_SIZE;
  const auto code = std::make_shared<Xbyak::CodeGenerator>(room, Xbyak::AutoGrow);
  const size_t work_size = Assembler(*code, graph, plan, linear).run();
  code->readyRE();
  return {{code->getCode<KernelFunction>(), work_size}, code->getSize(), code};
}

}  // namespace assur::codegen

#else

namespace assur::codegen {

bool can_assemble() { return false; }
Assembled assemble(const Graph& /*graph*/, const Plan& /*plan*/) { return {}; }

}  // namespace assur::codegen

#endif
