// A run that its caller advances piece by piece, as a co-simulation does.
#pragma once

#include <memory>

#include "runtime/simulate.h"

namespace assur {

// The arguments must outlive it. All but `point` throw RunFailure.
class Run {
 public:
  // Settles the events at the start.
  Run(const Simulation& simulation, const Settings& settings, const Observer& observer);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // The time may lie past the stop time. Returns false if the run has been terminated or cancelled.
  bool advance_to(double time);
  Outcome finish();

  // After writing to its states, call `note_change`, which is an event.
  Point& point();
  void note_change();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assur
