// What all of the interpreter shares: whom an error blames, and the limits on time and stack.
#include "frontend/interpreter.h"

#include <fmt/core.h>

#include <future>

namespace assur::frontend {

Interpreter::Interpreter(Tree& tree, FlatModel& model, const Sources& sources)
    : tree_(tree), model_(model), graph_(model.graph), sources_(sources), heap_(model.graph) {}

void Interpreter::move_to(Location location) {
  at_.origin.location = location;
  steps_before_ = steps_taken();
}

void Interpreter::attribute_blame(Error& error) {
  if (std::exchange(blamed_, std::current_exception()) == std::current_exception()) return;
  const Diagnostic raised = error.diagnostics().front();
  const bool called_by_user = tree_.in_library(raised.location) && !tree_.in_library(at_.origin.location);

  Diagnostic shown =
      blame(sources_, model_.instances, {called_by_user ? at_.origin.location : raised.location, at_.origin.instance},
            raised.message);
  constexpr size_t kLongestPath = 120;  // that into a recursive model has no end
  if (shown.message.size() > raised.message.size() + kLongestPath) shown.message = raised.message;
  if (called_by_user && raised.location) shown.notes.push_back({raised.location, "the library's line is"});
  shown.notes.insert(shown.notes.end(), raised.notes.begin(), raised.notes.end());
  error = Error({std::move(shown)});
}

void Interpreter::warn(Location location, std::string message) {
  constexpr size_t kMostWarnings = 20;
  if (tree_.in_library(location) || warned_.size() == kMostWarnings || !warned_.insert(location).second) return;
  model_.warnings.push_back({location, std::move(message), {}, Severity::Warning});
}

void Interpreter::refuse_more_steps(Location location) const {
  if (steps_taken() - steps_before_ < kMaxSteps / 2) {
    throw LimitExceeded(
        location,
        fmt::format("here the whole model passes the limit of {} steps of evaluation, and {} for each variable",
                    kMaxSteps, kStepsPerVariable));
  }
  throw LimitExceeded(location,
                      fmt::format("evaluating this passes the limit of {} steps; does it ever end?", kMaxSteps));
}

// A long chain of calls or of bindings continues on a new thread's stack, while this thread waits.
void Interpreter::with_stack(Location location, const std::function<void()>& work) {
  constexpr ptrdiff_t kSegmentBytes = ptrdiff_t{1} << 20U;
  const void* top = __builtin_frame_address(0);
  if (std::abs(static_cast<const char*>(stack_base_) - static_cast<const char*>(top)) < kSegmentBytes) return work();
  constexpr size_t kBindingsPerSegment = 200;  // a chain of bindings ends, so it may grow with its length
  if (stack_segments_ >= kMaxStackSegments + waiting_.size() / kBindingsPerSegment) {
    throw LimitExceeded(location, "calls or bindings are nested too deeply here; does the recursion ever end?");
  }
  tree_.arena().charge(stack_segments_ < most_stack_segments_ ? 0 : kSegmentBytes);
  most_stack_segments_ = std::max(most_stack_segments_, stack_segments_ + 1);
  const Scoped deeper(stack_segments_, stack_segments_ + 1);
  std::async(std::launch::async, [&] {
    const Scoped base(stack_base_, __builtin_frame_address(0));
    work();
  }).get();
}

}  // namespace assur::frontend
