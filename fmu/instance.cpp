// Values are computed when they are asked for, and the start when something first needs it.
#include "fmu/instance.h"

#include <cmath>
#include <utility>

#include "runtime/steady_state.h"

namespace assur::fmu {

Instance::Instance(Description description, const CompiledKernel* table, std::function<void(const std::string&)> warn)
    : model_(std::move(description), table),
      settings_(model_.description().settings),
      span_{model_.description().start_time, settings_.stop_time},
      given_(model_.description().given),
      observer_{.warning = [this, warn = std::move(warn)](
                               size_t check, const Point&) { warn(model_.description().check_messages[check]); }},
      checks_(model_.description().check_actions, model_.choice().layout.checks, observer_),
      simulation_{.check_actions = model_.description().check_actions,
                  .next_phase = [this](const Point& point) { return model_.next_phase(point); }} {
  settings_.interval = kNever;
  settings_.event_rows = false;
}

// Without a stop time, the length of the model's own experiment sets the scale of time.
void Instance::set_up(double start_time, std::optional<double> stop_time, std::optional<double> tolerance) {
  span_ = {start_time, stop_time.value_or(start_time + span_.length())};
  if (!(span_.length() >= 0) || !(tolerance.value_or(1) > 0)) {
    throw std::runtime_error("the stop time must not precede the start time, and the tolerance must be positive");
  }
  if (!std::isnormal(span_.length())) span_.stop = start_time + 1;
  settings_.stop_time = span_.stop;
  last_time_ = stop_time.value_or(kNever);
  settings_.tolerance = tolerance.value_or(settings_.tolerance);
  exchange_.reset();
  forget_values();
}

Point& Instance::point() {
  if (run_) return run_->point();
  if (!exchange_) {
    simulation_.first_phase = model_.start(span_.start, given_);
    if (settings_.steady) simulation_.first_phase = find_steady_state(simulation_);
    exchange_.emplace(simulation_.first_phase, checks_, span_);
  }
  return exchange_->point();
}

void Instance::begin(bool co_simulation) {
  point();
  begun_ = true;
  if (co_simulation) run_.emplace(simulation_, settings_, observer_);
  forget_values();
}

void Instance::terminate() {
  if (!model_.choice().layout.uses_terminal) return;
  if (run_) {
    run_->point() = run_->finish().end;
  } else {
    exchange_->settle(true);
  }
  forget_values();
}

void Instance::forget_values() {
  outputs_.clear();
  rates_.clear();
}

void Instance::evaluate(const CompiledKernel& kernel, std::vector<double>& results, size_t count) {
  if (!results.empty()) return;
  if (!kernels_ || &kernels_->model() != model_.code().get()) kernels_.emplace(model_.code());
  Point& at = point();
  results.resize(count);
  kernels_->call(kernel, at.time, at.states.data(), nullptr, at.memory.data(), results.data());
  if (all_finite(results)) return;
  results.clear();
  throw NoValue(make_failure(RunFailure::Kind::NotFinite, at).what());
}

double Instance::get(Reference reference) {
  using enum Reference::Kind;
  if (reference.kind == Parameter || reference.kind == Input) return given_[reference.index];
  if (run_ && std::exchange(inputs_changed_, false)) run_->note_change();
  const Point& at = point();
  const CompiledModel& code = *model_.code();
  if (reference.kind == Output) {
    evaluate(code.output, outputs_, code.layout.outputs);
    return outputs_[reference.index];
  }
  const size_t state = model_.choice().visible_states[reference.index];
  if (reference.kind == State) return at.states[state];
  evaluate(code.derivative, rates_, code.layout.states());
  return rates_[state];
}

void Instance::set(Reference reference, double value) {
  if (reference.is_state && begun_ && !run_) {
    point().states[model_.choice().visible_states[reference.state]] = value;
    return forget_values();
  }
  const bool is_input = reference.kind == Reference::Kind::Input;
  if (!is_input && (reference.kind != Reference::Kind::Parameter || begun_)) {
    throw std::runtime_error("the variable cannot be set, or no longer");
  }
  if (!std::isfinite(value)) throw std::runtime_error("a value to set is not finite");
  if (std::exchange(given_[reference.index], value) == value) return;
  forget_values();
  if (!begun_) {
    exchange_.reset();
    return;
  }
  point().states[model_.choice().input_states[reference.index]] = value;
  inputs_changed_ = true;
}

void Instance::set_time(double time) {
  point().time = time;
  forget_values();
}

void Instance::set_states(std::span<const double> states) {
  for (size_t i = 0; i < states.size(); ++i) point().states[model_.choice().visible_states[i]] = states[i];
  forget_values();
}

void Instance::get_nominals(std::span<double> nominals) const {
  const Description::Choice& choice = model_.choice();
  for (size_t i = 0; i < nominals.size(); ++i) {
    const double nominal = choice.layout.nominal[choice.visible_states[i]];
    nominals[i] = std::isnormal(nominal) ? nominal : 1;
  }
}

// An indicator is positive while no event is due. Where the model has no value, one is: the importer then closes in.
void Instance::get_event_indicators(std::span<double> indicators) {
  point();
  exchange_->read();
  const Monitor& monitor = exchange_->monitor();
  const size_t margins = model_.choice().layout.margins;
  for (size_t i = 0; i < indicators.size(); ++i) {
    const double value = i < margins ? monitor.margin(i) : (i == margins ? monitor.health() : 1);
    indicators[i] = std::isnan(value) ? -1 : std::clamp(value, -1e100, 1e100);
  }
}

bool Instance::complete_step() {
  if (exchange_->read()) return true;
  exchange_->monitor().act_on_checks();
  return false;
}

EventOutcome Instance::settle_event() {
  forget_values();
  const EventResult event = exchange_->settle(false);
  EventOutcome outcome{.terminated = terminated(), .states_jumped = event.states_jumped};
  if (event.next_time_event > time()) outcome.next_time_event = event.next_time_event;
  // An importer stops where health is zero or below.
  if (exchange_->monitor().health() <= 0) {
    exchange_.emplace(model_.next_phase(point()), checks_, span_);
    outcome.states_jumped = outcome.states_changed = true;
  }
  return outcome;
}

bool Instance::advance_to(double time) {
  if (time > last_time_ + (1e-9 * span_.length())) throw std::runtime_error("the step ends after the stop time");
  forget_values();
  if (std::exchange(inputs_changed_, false)) run_->note_change();
  return run_->advance_to(time);
}

}  // namespace assur::fmu
