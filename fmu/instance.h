// One instance of an FMU. Its callers keep to the standard's order of calls, and every fault is an exception.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>

#include "fmu/exchange.h"
#include "fmu/packed_model.h"
#include "runtime/run.h"

namespace assur::fmu {

struct EventOutcome {
  bool terminated = false;
  bool states_jumped = false;
  bool states_changed = false;  // they stand for other variables now
  double next_time_event = kNever;
};

// A value that the model cannot compute at this point. The importer may try another.
class NoValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Instance {
 public:
  Instance(Description description, const CompiledKernel* table, std::function<void(const std::string&)> warn);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() = default;

  const Description& description() const { return model_.description(); }
  void set_up(double start_time, std::optional<double> stop_time, std::optional<double> tolerance);
  // Ends initialisation, after which the parameters are fixed.
  void begin(bool co_simulation);
  void terminate();
  double time() { return point().time; }

  double get(Reference reference);
  void set(Reference reference, double value);

  // Model exchange
  size_t states() const { return model_.choice().visible_states.size(); }
  void set_time(double time);
  void set_states(std::span<const double> states);
  void get_nominals(std::span<double> nominals) const;
  void get_event_indicators(std::span<double> indicators);
  // Returns whether an event is due.
  bool complete_step();
  EventOutcome settle_event();
  bool terminated() const { return checks_.termination().has_value(); }

  // Co-simulation. Returns false if the model has ended the run.
  bool advance_to(double time);

 private:
  Point& point();
  void evaluate(const CompiledKernel& kernel, std::vector<double>& results, size_t count);
  void forget_values();

  PackedModel model_;
  Settings settings_;
  TimeSpan span_;
  std::vector<double> given_;
  Observer observer_;
  Checks checks_;
  Simulation simulation_;
  double last_time_ = kNever;  // that the importer has announced
  bool begun_ = false;
  bool inputs_changed_ = false;
  std::optional<Exchange> exchange_;  // also serves a co-simulation while it is being initialised
  std::optional<Run> run_;
  std::optional<Kernels> kernels_;
  std::vector<double> outputs_;  // these two are empty until they are asked for
  std::vector<double> rates_;
};

}  // namespace assur::fmu
