// A model whose importer integrates it. The events are still settled by the runtime's own iteration.
#pragma once

#include "runtime/event_iteration.h"
#include "runtime/monitor.h"

namespace assur::fmu {

// For one choice of states.
class Exchange {
 public:
  Exchange(CompiledPhase phase, Checks& checks, TimeSpan span)
      : point_(std::move(phase.start)),
        kernels_(std::move(phase.model)),
        monitor_(kernels_, checks, point_, span),
        events_(kernels_, checks, point_),
        holding_(point_.states.size()) {
    monitor_.refresh();
  }

  // The importer moves it.
  Point& point() { return point_; }
  Monitor& monitor() { return monitor_; }

  // Lets the monitor read the point. Returns whether an event is due there.
  bool read() {
    holding_.restart(point_.time, point_.states);
    monitor_.probe(holding_, point_.time);
    const bool crossed = monitor_.crossed_margin().has_value();
    monitor_.accept();
    return crossed || !monitor_.healthy();
  }

  EventResult settle(bool terminal) {
    const EventResult event = events_.run(terminal);
    if (event.cycling_relation) throw make_failure(RunFailure::Kind::RelationsCycle, point_, *event.cycling_relation);
    monitor_.refresh();
    return event;
  }

 private:
  Point point_;
  Kernels kernels_;
  Monitor monitor_;
  EventIteration events_;
  HoldingStepper holding_;
};

}  // namespace assur::fmu
