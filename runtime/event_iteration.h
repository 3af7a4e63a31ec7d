// Settles one event, by the four steps in core/kernel.h.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/checks.h"
#include "runtime/kernels.h"

namespace assur {

struct EventResult {
  bool states_jumped = false;
  // The places in memory of the relations and discrete values that changed.
  std::span<const size_t> changes;
  double next_time_event = 0;
  // A relation that keeps changing. If there is one, the point is as it was before the event.
  std::optional<size_t> cycling_relation;

  bool changed() const { return states_jumped || !changes.empty(); }
};

class EventIteration {
 public:
  EventIteration(Kernels& kernels, Checks& checks, Point& point);

  // Throws RunFailure. The result lasts until the next call.
  EventResult run(bool terminal);

 private:
  enum class Pivoting : uint8_t { AllRelations, FirstRelation, FirstClearRelation };

  void update();
  std::span<const double> computed(size_t first, size_t count) const { return {results_.data() + first, count}; }
  bool differ(double a, double b) const;
  bool store_discrete();
  bool store_relations(Pivoting pivoting);
  bool find_fixed_point(Pivoting pivoting);
  bool search_nearby();
  bool settles_after_flipping(size_t first, size_t second);
  bool advance_previous();
  bool take_states();
  bool store_previous();
  void note_change(size_t place);

  Kernels& kernels_;
  const Layout& layout_;
  Checks& checks_;
  Point& point_;
  Point before_;
  std::vector<double> crossroads_;  // the memory from which a search sets out
  std::vector<double> results_;
  std::vector<double> landmark_;  // earlier relations, to recognise a cycle by
  std::vector<size_t> changes_;
  std::vector<bool> has_changed_;  // by place in memory
  std::optional<size_t> last_relation_changed_;
};

}  // namespace assur
