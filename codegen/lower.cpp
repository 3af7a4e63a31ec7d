// From graph nodes to steps. Lists become buffers in `work`, and a sine and cosine of one angle become one call.
// A node belongs to the innermost Root or Loop whose variables it uses, so whatever uses none is hoisted. Two loops
// that share a binder may share such a node, and then each gets a step of its own.
#include <algorithm>
#include <stdexcept>

#include "codegen/plan.h"
#include "core/numerics.h"
#include "core/walk.h"

namespace assur::codegen {
namespace {

bool binds(Op op) { return op == Op::Root || op == Op::Loop; }

// The operands before this one are evaluated once, outside the iteration.
size_t first_repeated_operand(const Graph& graph, Expr binder) {
  return graph.dimension(binder) * (graph.op(binder) == Op::Root ? 2 : 1);
}

// The payloads of the Bound leaves that each node uses without binding them.
class FreeVariables {
 public:
  // Operands must be visited first.
  void visit(const Graph& graph, Expr e) {
    if (graph.op(e) == Op::Bound) set_of_[e] = keep({graph.payload(e)});
    if (set_of_.empty()) return;
    const size_t repeated = binds(graph.op(e)) ? first_repeated_operand(graph, e) : graph.arity(e);
    std::vector<uint32_t> all;
    for (size_t i = 0; i < graph.arity(e); ++i) {
      const size_t bound = i < repeated ? 0 : graph.dimension(e);
      for (const uint32_t variable : of(graph.operand(e, i))) {
        if (variable - graph.payload(e) >= bound) all.push_back(variable);
      }
    }
    if (all.empty()) return;
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    set_of_[e] = keep(std::move(all));
  }

  std::span<const uint32_t> of(Expr e) const {
    if (set_of_.empty()) return {};
    const auto found = set_of_.find(e);
    return found == set_of_.end() ? std::span<const uint32_t>() : sets_[found->second];
  }

 private:
  size_t keep(std::vector<uint32_t> set) {
    if (sets_.empty() || sets_.back() != set) sets_.push_back(std::move(set));
    return sets_.size() - 1;
  }

  std::vector<std::vector<uint32_t>> sets_;
  ExprMap<size_t> set_of_;
};

class Lowering {
 public:
  Lowering(const Graph& graph, const Kernel& kernel) : graph_(graph), outermost_(graph.size()) {
    std::vector<Expr> roots = kernel.results;
    for (const Kernel::Keep& keep : kernel.keeps) roots.push_back(keep.value);
    const std::vector<Expr> nodes = reachable(graph, roots);
    for (const Expr e : nodes) {
      free_.visit(graph, e);
      if (graph.op(e) == Op::Sin) under_sine_.insert(graph.operand(e, 0));
      if (graph.op(e) == Op::Cos) under_cosine_.insert(graph.operand(e, 0));
    }
    plan_.steps.reserve(nodes.size() + 3 * roots.size());

    for (size_t i = 0; i < kernel.results.size(); ++i) {
      plan_.goals.push_back(store(translate(kernel.results[i]), Place{Array::Results} + i, {}));
    }
    // Every guess is read before any is overwritten.
    std::vector<StepId> keeps;
    for (const Kernel::Keep& keep : kernel.keeps) {
      const Place staged = plan_.reserve(1);
      plan_.goals.push_back(store(translate(keep.value), staged, {}));
      const StepId value = add({.action = Action::Load, .place = staged}, {});
      keeps.push_back(add({.action = Action::Keep, .place = Place{Array::Memory} + keep.memory}, {&value, 1}));
    }
    plan_.goals.insert(plan_.goals.end(), keeps.begin(), keeps.end());
  }

  Plan take() { return std::move(plan_); }

 private:
  using ScopeId = Id<struct ScopeTag>;  // none stands for the kernel itself
  struct Scope {
    ScopeId parent;
    Expr binder;
    StepId step;
    ExprMap<StepId> known;
  };
  struct Frame {
    Expr node;
    ScopeId home;
    ScopeId inner;  // if the node binds variables
    size_t first_done = 0;
  };

  StepId add(const Step& step, std::span<const StepId> inputs) { return complete(plan_.steps.add(step), inputs); }

  StepId complete(StepId id, std::span<const StepId> inputs) {
    plan_.set_inputs(id, inputs);
    plan_.order.push_back(id);
    return id;
  }

  StepId store(StepId value, Place place, StepId loop) {
    return add({.action = Action::Store, .place = place, .loop = loop}, {&value, 1});
  }

  StepId loop_of(ScopeId scope) const { return scope ? scopes_[scope].step : StepId(); }

  ScopeId home_of(Expr e, ScopeId scope) const {
    const auto variables = free_.of(e);
    if (variables.empty()) return {};
    for (; scope; scope = scopes_[scope].parent) {
      const uint32_t first = graph_.payload(scopes_[scope].binder);
      const auto found = std::ranges::lower_bound(variables, first);
      if (found != variables.end() && *found - first < graph_.dimension(scopes_[scope].binder)) return scope;
    }
    throw std::logic_error("a kernel uses a loop's variable outside that loop");
  }

  StepId& known(Expr e, ScopeId home) { return home ? scopes_[home].known[e] : outermost_[e]; }

  // Leaves the step of `e` on `done_`, or a frame that will.
  void enter(Expr e, ScopeId scope) {
    const ScopeId home = home_of(e, scope);
    if (const StepId step = known(e, home)) {
      done_.push_back(step);
      return;
    }
    ScopeId inner;
    if (binds(graph_.op(e))) {
      const size_t n = graph_.dimension(e);
      const bool root = graph_.op(e) == Op::Root;
      const StepId step = plan_.steps.add({.action = root ? Action::Root : Action::Loop,
                                           .size = static_cast<uint32_t>(n),
                                           .place = plan_.reserve(root ? NewtonBuffer{n}.size() : LoopBuffer{n}.size()),
                                           .loop = loop_of(home)});
      inner = scopes_.add({home, e, step, {}});
    }
    frames_.push_back({e, home, inner, done_.size()});
  }

  StepId translate(Expr root) {
    done_.clear();
    enter(root, {});
    while (!frames_.empty()) {
      const Frame frame = frames_.back();
      const size_t next = done_.size() - frame.first_done;
      if (next < graph_.arity(frame.node)) {
        const bool repeated = frame.inner && next >= first_repeated_operand(graph_, frame.node);
        enter(graph_.operand(frame.node, next), repeated ? frame.inner : frame.home);
        continue;
      }
      const StepId step = make_step(frame, std::span(done_).subspan(frame.first_done));
      known(frame.node, frame.home) = step;
      done_.resize(frame.first_done);
      done_.push_back(step);
      frames_.pop_back();
    }
    return done_.back();
  }

  StepId load(Place place, StepId loop, std::span<const StepId> after = {}) {
    return add({.action = Action::Load, .place = place, .loop = loop}, after);
  }

  StepId make_step(const Frame& frame, std::span<StepId> inputs) {
    const Expr e = frame.node;
    const Op op = graph_.op(e);
    const StepId loop = loop_of(frame.home);
    const uint32_t payload = graph_.payload(e);
    switch (op) {
      case Op::Constant:
        return add({.action = Action::Constant, .constant = graph_.value(e)}, {});
      case Op::Time:
        return add({.action = Action::Time}, {});
      case Op::State:
        return load({Array::States, payload}, loop);
      case Op::Seed:
        return load({Array::Seeds, payload}, loop);
      case Op::Memory:
        return load({Array::Memory, payload}, loop);
      case Op::Bound:
        return load(plan_.steps[loop].place + (payload - graph_.payload(scopes_[frame.home].binder)), loop);
      case Op::Result:
        return load(plan_.steps[inputs[0]].place + payload, loop, inputs);
      case Op::Lookup:
        return add({.action = Action::Lookup, .size = payload, .loop = loop}, inputs);
      case Op::Factor:
      case Op::Solve:
        return make_linear(e, inputs, loop);
      case Op::Root:
      case Op::Loop:
        return make_iteration(scopes_[frame.inner], inputs);
      default:
        break;
    }
    if (!is_arithmetic(op)) throw std::logic_error("a kernel contains " + std::string(name_of(op)));
    if ((op == Op::Sin && under_cosine_.contains(graph_.operand(e, 0))) ||
        (op == Op::Cos && under_sine_.contains(graph_.operand(e, 0)))) {
      StepId& pair = pair_of_angle_[inputs[0]];
      if (!pair) pair = add({.action = Action::SinCos, .place = plan_.reserve(2), .loop = loop}, inputs);
      return load(plan_.steps[pair].place + (op == Op::Cos ? 1 : 0), loop, {&pair, 1});
    }
    return add({.action = Action::Compute, .op = op, .loop = loop}, inputs);
  }

  StepId make_linear(Expr e, std::span<StepId> inputs, StepId loop) {
    const size_t n = graph_.dimension(e);
    const bool solve = graph_.op(e) == Op::Solve;
    const Place buffer = plan_.reserve(solve ? n : lu_buffer_size(n));
    const auto entries = inputs.subspan(solve ? 1 : 0);
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = store(entries[i], buffer + i, loop);
    return add({.action = solve ? Action::Solve : Action::Factor,
                .flag = graph_.payload(e) == 1,
                .size = static_cast<uint32_t>(n),
                .place = buffer,
                .loop = loop},
               inputs);
  }

  StepId make_iteration(const Scope& scope, std::span<StepId> inputs) {
    const Step step = plan_.steps[scope.step];
    const size_t n = step.size;
    // A Newton buffer starts like the operands of its Root.
    static_assert(NewtonBuffer{5}.x() == 0 && NewtonBuffer{5}.nominal() == 5 && NewtonBuffer{5}.residual() == 10 &&
                  NewtonBuffer{5}.jacobian() == 15);
    const auto offset = [&](size_t i) {
      if (step.action == Action::Root || i < n) return i;
      return i == n ? LoopBuffer{n}.condition() : LoopBuffer{n}.next() + (i - n - 1);
    };
    const size_t repeated = first_repeated_operand(graph_, scope.binder);
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = store(inputs[i], step.place + offset(i), i < repeated ? step.loop : scope.step);
    }
    return complete(scope.step, inputs);
  }

  const Graph& graph_;
  Plan plan_;
  FreeVariables free_;
  ExprSet under_sine_;
  ExprSet under_cosine_;
  tsl::robin_map<StepId, StepId> pair_of_angle_;
  Store<Expr, StepId> outermost_;
  Store<ScopeId, Scope> scopes_;
  std::vector<Frame> frames_;
  std::vector<StepId> done_;
};

}  // namespace

Plan lower(const Graph& graph, const Kernel& kernel) { return Lowering(graph, kernel).take(); }

}  // namespace assur::codegen
