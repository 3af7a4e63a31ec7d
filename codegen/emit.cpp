// From a plan to LLVM IR, step by step. The only licence given to LLVM is to fuse a product into a sum.
#include "codegen/emit.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "codegen/support.h"

namespace assur::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Value;

constexpr llvm::Align kAlignment = llvm::Align::Constant<alignof(double)>();

class Emitter {
 public:
  Emitter(llvm::Module& module, const Graph& graph, const Plan& plan, const std::string& kernel_name)
      : module_(module), graph_(graph), plan_(plan), kernel_name_(kernel_name), ir_(module.getContext()) {
    llvm::FastMathFlags flags;
    flags.setAllowContract();
    ir_.setFastMathFlags(flags);
  }

  void define(BlockId block) {
    function_ = declare(block);
    ir_.SetInsertPoint(new_block("entry"));
    emit(block);
    ir_.CreateRetVoid();
  }

 private:
  llvm::Function* declare(BlockId block) {
    const std::string name = block == plan_.entry ? kernel_name_ : kernel_name_ + "." + std::to_string(block.index);
    if (llvm::Function* known = module_.getFunction(name)) return known;
    llvm::Type* array = ir_.getPtrTy();
    auto* type = llvm::FunctionType::get(ir_.getVoidTy(), {real(), array, array, array, array, array}, false);
    auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module_);
    function->setDoesNotThrow();
    const std::array names{"time", "states", "seeds", "memory", "results", "work"};
    for (llvm::Argument& argument : function->args()) {
      argument.setName(names.at(argument.getArgNo()));
      if (argument.getType() == array) argument.addAttr(llvm::Attribute::NoAlias);
    }
    return function;
  }

  llvm::Type* real() { return ir_.getDoubleTy(); }
  Value* number(double value) { return llvm::ConstantFP::get(real(), value); }
  BasicBlock* new_block(const char* name) { return BasicBlock::Create(ir_.getContext(), name, function_); }

  Value* address(Place place) {
    return ir_.CreateConstInBoundsGEP1_64(real(), function_->getArg(1 + static_cast<unsigned>(place.array)),
                                          place.offset);
  }
  Value* load(Place place) { return ir_.CreateAlignedLoad(real(), address(place), kAlignment); }
  void store(Value* value, Place place) { ir_.CreateAlignedStore(value, address(place), kAlignment); }

  llvm::CallInst* call(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
    llvm::SmallVector<llvm::Type*, 3> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    llvm::CallInst* call =
        ir_.CreateCall(module_.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
    call->setDoesNotThrow();
    call->addFnAttr(llvm::Attribute::NoBuiltin);
    return call;
  }

  void remember(StepId id, Value* value) {
    values_[id] = value;
    remembered_.push_back(id);
  }

  Value* value_of(StepId id) {
    const Step& step = plan_.steps[id];
    if (step.action == Action::Constant) return number(step.constant);
    if (step.action == Action::Time) return function_->getArg(0);
    if (const auto found = values_.find(id); found != values_.end()) return found->second;
    Value* value = load(step.action == Action::Load ? step.place : Place{Array::Work, step.slot});
    remember(id, value);
    return value;
  }
  Value* input(StepId id, size_t i = 0) { return value_of(plan_.inputs(id)[i]); }

  Value* boolean(Value* truth) { return ir_.CreateSelect(truth, number(1), number(0)); }
  Value* truth(Value* value) {
    auto* select = llvm::dyn_cast<llvm::SelectInst>(value);
    if (select != nullptr && select->getTrueValue() == number(1) && select->getFalseValue() == number(0)) {
      return select->getCondition();
    }
    return ir_.CreateFCmpUNE(value, number(0));
  }
  Value* is_nan(Value* value) { return ir_.CreateFCmpUNO(value, value); }

  Value* compute(Op op, llvm::ArrayRef<Value*> in) {
    switch (op) {
      case Op::Neg:
        return ir_.CreateFNeg(in[0]);
      case Op::Abs:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, in[0]);
      case Op::Sqrt:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, in[0]);
      case Op::Floor:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, in[0]);
      case Op::Sign: {
        Value* unless_positive = ir_.CreateSelect(ir_.CreateFCmpOLT(in[0], number(0)), number(-1), in[0]);
        return ir_.CreateSelect(ir_.CreateFCmpOGT(in[0], number(0)), number(1), unless_positive);
      }
      case Op::Not:
        return boolean(ir_.CreateNot(truth(in[0])));
      case Op::Add:
        return ir_.CreateFAdd(in[0], in[1]);
      case Op::Sub:
        return ir_.CreateFSub(in[0], in[1]);
      case Op::Mul:
        return ir_.CreateFMul(in[0], in[1]);
      case Op::Div:
        return ir_.CreateFDiv(in[0], in[1]);
      case Op::Min:
      case Op::Max: {
        Value* first_wins = op == Op::Min ? ir_.CreateFCmpOLT(in[0], in[1]) : ir_.CreateFCmpOGT(in[0], in[1]);
        Value* unless_nan = ir_.CreateSelect(first_wins, in[0], in[1]);
        return ir_.CreateSelect(is_nan(in[0]), in[0], unless_nan);
      }
      case Op::Less:
        return boolean(ir_.CreateFCmpOLT(in[0], in[1]));
      case Op::LessEqual:
        return boolean(ir_.CreateFCmpOLE(in[0], in[1]));
      case Op::Equal:
        return boolean(ir_.CreateFCmpOEQ(in[0], in[1]));
      case Op::And:
      case Op::Or: {
        Value* first = truth(in[0]);
        return boolean(
            ir_.CreateBinOp(op == Op::And ? llvm::Instruction::And : llvm::Instruction::Or, first, truth(in[1])));
      }
      case Op::Select:
        return ir_.CreateSelect(truth(in[0]), in[1], in[2]);
      default: {
        if (library_function(op) == nullptr) throw std::logic_error("no code for " + std::string(name_of(op)));
        llvm::CallInst* result = call(library_function(op), real(), in);
        result->setDoesNotAccessMemory();
        return result;
      }
    }
  }

  template <class Entry>
  llvm::GlobalVariable* define_table(const std::vector<Entry>& entries, const std::string& name = "") {
    llvm::Constant* data = llvm::ConstantDataArray::get(ir_.getContext(), entries);
    return new llvm::GlobalVariable(module_, data->getType(), true, llvm::GlobalValue::PrivateLinkage, data, name);
  }
  Value* load_entry(llvm::Type* type, Value* table, Value* position) {
    return ir_.CreateLoad(type, ir_.CreateInBoundsGEP(type, table, position));
  }

  // The table ends in a NaN, which is where an index outside it leads.
  Value* lookup(uint32_t number_of_table, Value* index) {
    const auto entries = graph_.table(number_of_table);
    const std::string name = "table." + std::to_string(number_of_table);
    llvm::GlobalVariable* table = module_.getNamedGlobal(name);
    if (table == nullptr) {
      std::vector<double> padded(entries.begin(), entries.end());
      padded.push_back(std::numeric_limits<double>::quiet_NaN());
      table = define_table(padded, name);
    }
    Value* size = number(static_cast<double>(entries.size()));
    Value* from_zero = ir_.CreateFCmpOGE(index, number(0));
    Value* inside = ir_.CreateAnd(from_zero, ir_.CreateFCmpOLT(index, size));
    Value* position = ir_.CreateFPToSI(ir_.CreateSelect(inside, index, size), ir_.getInt64Ty());
    return load_entry(real(), table, position);
  }

  void keep(Value* value, Place place) {
    Value* size = ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value);
    Value* finite = ir_.CreateFCmpOLT(size, number(std::numeric_limits<double>::infinity()));
    store(ir_.CreateSelect(finite, value, load(place)), place);
  }

  void emit_if(const Step& step, Value* condition) {
    BasicBlock* taken = new_block("then");
    BasicBlock* after = new_block("endif");
    ir_.CreateCondBr(truth(condition), step.flag ? taken : after, step.flag ? after : taken);
    ir_.SetInsertPoint(taken);
    emit(step.body);
    ir_.CreateBr(after);
    ir_.SetInsertPoint(after);
  }

  void emit_root(const Step& step) {
    const std::array<Value*, 2> arguments{ir_.getInt64(step.size), address(step.place)};
    call("assur_newton_begin", ir_.getVoidTy(), arguments);
    BasicBlock* again = new_block("newton");
    BasicBlock* after = new_block("solved");
    ir_.CreateBr(again);
    ir_.SetInsertPoint(again);
    emit(step.body);
    const Place iterations{Array::Work, 0};
    store(ir_.CreateFAdd(load(iterations), number(1)), iterations);
    ir_.CreateCondBr(ir_.CreateIsNotNull(call("assur_newton_advance", ir_.getInt8Ty(), arguments)), again, after);
    ir_.SetInsertPoint(after);
  }

  void emit_loop(const Step& step) {
    const LoopBuffer buffer{step.size};
    Value* values = address(step.place + LoopBuffer::values());
    const size_t bytes = step.size * sizeof(double);
    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* head = new_block("while");
    BasicBlock* limit = new_block("limit");
    BasicBlock* round = new_block("round");
    BasicBlock* endless = new_block("endless");
    BasicBlock* after = new_block("endwhile");
    ir_.CreateBr(head);

    ir_.SetInsertPoint(head);
    llvm::PHINode* rounds = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    rounds->addIncoming(ir_.getInt64(0), before);
    emit(step.body);
    ir_.CreateCondBr(truth(load(step.place + buffer.condition())), limit, after);

    ir_.SetInsertPoint(limit);
    ir_.CreateCondBr(ir_.CreateICmpULT(rounds, ir_.getInt64(kLoopLimit)), round, endless);

    ir_.SetInsertPoint(round);
    emit(step.next);
    ir_.CreateMemCpy(values, kAlignment, address(step.place + buffer.next()), kAlignment, bytes);
    rounds->addIncoming(ir_.CreateAdd(rounds, ir_.getInt64(1)), ir_.GetInsertBlock());
    ir_.CreateBr(head);

    ir_.SetInsertPoint(endless);
    ir_.CreateMemSet(values, ir_.getInt8(0xFF), bytes, kAlignment);  // all ones is a NaN
    ir_.CreateBr(after);
    ir_.SetInsertPoint(after);
  }

  // Evenly spaced offsets need no table.
  Value* address(const Batch::Term& term, Value* round) {
    const std::vector<uint32_t>& offsets = term.offsets;
    if (const std::optional<int64_t> stride = term.stride()) {
      return ir_.CreateInBoundsGEP(real(), address({term.array, offsets[0]}),
                                   ir_.CreateMul(round, ir_.getInt64(*stride)));
    }
    Value* offset = ir_.CreateZExt(load_entry(ir_.getInt32Ty(), define_table(offsets), round), ir_.getInt64Ty());
    return ir_.CreateInBoundsGEP(real(), address({term.array, 0}), offset);
  }

  Value* leaf_value(const Batch::Term& term, Value* round) {
    if (term.action == Action::Time) return function_->getArg(0);
    if (term.action == Action::Load) return ir_.CreateAlignedLoad(real(), address(term, round), kAlignment);
    return term.is_uniform() ? number(term.constants[0]) : load_entry(real(), define_table(term.constants), round);
  }

  void emit_batch(const Batch& batch) {
    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* body = new_block("batch");
    BasicBlock* after = new_block("endbatch");
    ir_.CreateBr(body);
    ir_.SetInsertPoint(body);
    llvm::PHINode* round = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    llvm::SmallVector<Value*> stack;
    for (const Batch::Term& term : batch.terms) {
      Value* value = term.action == Action::Compute ? compute(term.op, llvm::ArrayRef(stack).take_back(term.arity))
                                                    : leaf_value(term, round);
      stack.pop_back_n(term.arity);
      stack.push_back(value);
    }
    ir_.CreateAlignedStore(stack.back(), address(batch.result, round), kAlignment);
    Value* next = ir_.CreateNUWAdd(round, ir_.getInt64(1));
    round->addIncoming(ir_.getInt64(0), before);
    round->addIncoming(next, body);
    ir_.CreateCondBr(ir_.CreateICmpEQ(next, ir_.getInt64(batch.result.offsets.size())), after, body);
    ir_.SetInsertPoint(after);
  }

  void emit_value(StepId id) {
    const Step& step = plan_.steps[id];
    llvm::SmallVector<Value*, 3> inputs;
    for (const StepId each : plan_.inputs(id)) inputs.push_back(value_of(each));
    Value* value = step.action == Action::Lookup ? lookup(step.size, inputs[0]) : compute(step.op, inputs);
    remember(id, value);
    if (step.slot != 0) store(value, {Array::Work, step.slot});
  }

  void emit(StepId id) {
    const Step& step = plan_.steps[id];
    switch (step.action) {
      case Action::Store:
        store(input(id), step.place);
        break;
      case Action::Keep:
        keep(input(id), step.place);
        break;
      case Action::SinCos:
        call("assur_sincos", ir_.getVoidTy(), {input(id), address(step.place)});
        break;
      case Action::Factor:
        call(linear_function(step), ir_.getVoidTy(), {ir_.getInt64(step.size), address(step.place)});
        break;
      case Action::Solve:
        call(linear_function(step), ir_.getVoidTy(),
             {ir_.getInt64(step.size), address(plan_.steps[plan_.inputs(id)[0]].place), address(step.place)});
        break;
      case Action::Root:
        emit_root(step);
        break;
      case Action::Loop:
        emit_loop(step);
        break;
      case Action::Batch:
        emit_batch(plan_.batches[step.size]);
        break;
      case Action::If:
        emit_if(step, input(id));
        break;
      case Action::Call: {
        const llvm::SmallVector<Value*, 6> arguments(llvm::make_pointer_range(function_->args()));
        ir_.CreateCall(declare(step.body), arguments);
        break;
      }
      default:
        emit_value(id);
    }
  }

  // What a block computes or loads is forgotten at its end.
  void emit(BlockId block) {
    const size_t outer = remembered_.size();
    for (const StepId id : plan_.blocks[block]) emit(id);
    for (; remembered_.size() > outer; remembered_.pop_back()) values_.erase(remembered_.back());
  }

  llvm::Module& module_;
  const Graph& graph_;
  const Plan& plan_;
  const std::string& kernel_name_;
  llvm::IRBuilder<> ir_;
  llvm::Function* function_ = nullptr;
  tsl::robin_map<StepId, Value*> values_;
  std::vector<StepId> remembered_;
};

}  // namespace

void emit_function(llvm::Module& module, const Graph& graph, const Plan& plan, const std::string& kernel_name,
                   BlockId function) {
  Emitter(module, graph, plan, kernel_name).define(function);
}

}  // namespace assur::codegen
