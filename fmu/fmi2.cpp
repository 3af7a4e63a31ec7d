// The functions of FMI 2.0, for model exchange and co-simulation: which of them each mode allows, and exceptions turned
// into statuses. The types have the layout of those in the standard's headers.
#include <initializer_list>

#include "fmu/instance.h"

// The export's own object file defines these.
extern "C" const assur::CompiledKernel assur_kernels[];  // NOLINT(readability-identifier-naming)
extern "C" const char assur_data[];                      // NOLINT(readability-identifier-naming)
extern "C" const size_t assur_data_size;                 // NOLINT(readability-identifier-naming)

namespace assur::fmu {

// NOLINTBEGIN(performance-enum-size)
enum class Status : int { Ok, Warning, Discard, Error, Fatal };
enum class Interface : int { ModelExchange, CoSimulation };
enum class StatusKind : int { DoStep, Pending, LastSuccessfulTime, Terminated };
// NOLINTEND(performance-enum-size)
using Boolean = int;
using ValueReference = unsigned int;

struct Callbacks {
  void (*logger)(void* environment, const char* instance, Status status, const char* category, const char* format, ...);
  void* allocate_memory;
  void* free_memory;
  void* step_finished;
  void* environment;
};

struct EventInfo {
  Boolean new_discrete_states_needed;
  Boolean terminate_simulation;
  Boolean nominals_changed;
  Boolean values_changed;
  Boolean next_event_time_defined;
  double next_event_time;
};

enum class Mode : uint8_t {
  Instantiated,
  Initialising,
  Event,
  Continuous,
  StepComplete,
  StepFailed,
  Terminated,
  Failed
};

struct Component {
  std::string name;
  Interface interface{};
  Callbacks callbacks{};
  Mode mode = Mode::Instantiated;
  std::optional<Instance> instance;

  // The logger takes a format, in which % and # are special.
  void log(Status status, std::string_view text) const {
    std::string format;
    for (const char character : text) format.append(character == '%' || character == '#' ? 2 : 1, character);
    const char* category = status == Status::Error ? "logStatusError" : "logStatusWarning";
    if (callbacks.logger != nullptr)
      callbacks.logger(callbacks.environment, name.c_str(), status, category, format.c_str());
  }

  void reset() {
    instance.emplace(unpack({assur_data, assur_data_size}), assur_kernels,
                     [this](const std::string& text) { log(Status::Warning, text); });
    mode = Mode::Instantiated;
  }
};

namespace {

using Modes = std::initializer_list<Mode>;
using enum Mode;

constexpr Modes kAnyMode = {Instantiated, Initialising, Event,      Continuous,
                            StepComplete, StepFailed,   Terminated, Failed};
constexpr Modes kModesWithStates = {Initialising, Event, Continuous, Terminated, Failed};
constexpr Modes kModesWithStatus = {StepComplete, StepFailed, Terminated};
// The standard allows only continuous inputs in continuous time, but FMPy sets the others too. They wait for an event.
constexpr Modes kModesOfInput = {Instantiated, Initialising, Event, Continuous, StepComplete};

void require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

// `action` takes the instance, and returns a status or nothing.
template <class Action>
Status perform(Component* component, const char* function, Modes allowed, const Action& action) {
  if (component == nullptr) return Status::Error;
  const auto fail = [&](const std::string& text) {
    component->mode = Failed;
    component->log(Status::Error, std::string(function) + ": " + text);
    return Status::Error;
  };
  try {
    require(std::ranges::count(allowed, component->mode) > 0, "the standard does not allow this call now");
    if constexpr (std::is_void_v<std::invoke_result_t<Action, Instance&>>) {
      action(*component->instance);
      return Status::Ok;
    } else {
      return action(*component->instance);
    }
  } catch (const NoValue& problem) {
    // An integrator can take a shorter step.
    return component->mode == Continuous ? Status::Discard : fail(problem.what());
  } catch (const RunFailure& failure) {
    if (failure.kind != RunFailure::Kind::CheckViolated) return fail(failure.what());
    return fail(failure.what() + (": " + component->instance->description().check_messages[failure.index]));
  } catch (const std::exception& problem) {
    return fail(problem.what());
  }
}

Status refuse(Component* component, const char* function) {
  return perform(component, function, kAnyMode,
                 [](Instance&) { require(false, "this FMU does not support the call"); });
}

Reference look_up(const Instance& instance, ValueReference number, Reference::Type type) {
  const std::vector<Reference>& references = instance.description().references;
  require(number < references.size() && references[number].type == type, "no variable of this type has the reference");
  return references[number];
}

// Start values can be read even before initialisation, as many importers expect.
template <class Value>
Status get(Component* component, const char* function, const ValueReference* references, size_t count,
           Reference::Type type, Value* values) {
  return perform(component, function, kAnyMode, [&](Instance& instance) {
    for (size_t i = 0; i < count; ++i)
      values[i] = static_cast<Value>(instance.get(look_up(instance, references[i], type)));
  });
}

template <class Value>
Status set(Component* component, const char* function, const ValueReference* references, size_t count,
           Reference::Type type, const Value* values) {
  return perform(component, function, kModesOfInput, [&](Instance& instance) {
    for (size_t i = 0; i < count; ++i) {
      const double value = type == Reference::Type::Boolean ? values[i] != 0 : values[i];
      instance.set(look_up(instance, references[i], type), value);
    }
  });
}

template <class Action>
Status on_states(Component* component, const char* function, Modes allowed, size_t count, const Action& action) {
  return perform(component, function, allowed, [&](Instance& instance) {
    require(component->interface == Interface::ModelExchange, "this call is for model exchange");
    require(count == instance.states(), "the number of states is wrong");
    action(instance);
  });
}

Status get_of_states(Component* component, const char* function, Reference::Kind kind, double* values, size_t count) {
  return on_states(component, function, kModesWithStates, count, [&](Instance& instance) {
    for (size_t i = 0; i < count; ++i) values[i] = instance.get({.kind = kind, .index = i});
  });
}

Status change_mode(Component* component, const char* function, Modes allowed, Mode mode) {
  return perform(component, function, allowed, [&](Instance&) { component->mode = mode; });
}

Status without_status(Component* component, const char* function) {
  return perform(component, function, kModesWithStatus, [](Instance&) { return Status::Discard; });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* fmi2GetTypesPlatform() { return "default"; }
const char* fmi2GetVersion() { return "2.0"; }

Component* fmi2Instantiate(const char* name, Interface interface, const char* guid, const char* /*resources*/,
                           const Callbacks* callbacks, Boolean /*visible*/, Boolean /*logging*/) {
  if (name == nullptr || callbacks == nullptr) return nullptr;
  std::unique_ptr<Component> component;
  try {
    component = std::make_unique<Component>();
    component->name = name;
    component->interface = interface;
    component->callbacks = *callbacks;
    component->reset();
    const Description& description = component->instance->description();
    require(guid != nullptr && description.guid == guid, "the GUID is not the one that this binary was made with");
    require(interface == Interface::CoSimulation || description.choices[0].layout.delayed.count == 0,
            "a model with delay is for co-simulation only");
    return component.release();
  } catch (const std::exception& problem) {
    if (component) component->log(Status::Error, problem.what());
    return nullptr;
  }
}

void fmi2FreeInstance(Component* component) { delete component; }

// Only warnings and errors are logged, and those always.
Status fmi2SetDebugLogging(Component* c, Boolean /*on*/, size_t /*count*/, const char* const* /*categories*/) {
  return perform(c, __func__, kAnyMode, [](Instance&) {});
}

Status fmi2SetupExperiment(Component* c, Boolean has_tolerance, double tolerance, double start, Boolean has_stop,
                           double stop) {
  const auto if_given = [](Boolean given, double value) { return given != 0 ? std::optional(value) : std::nullopt; };
  return perform(c, __func__, {Instantiated}, [&](Instance& instance) {
    instance.set_up(start, if_given(has_stop, stop), if_given(has_tolerance, tolerance));
  });
}

Status fmi2EnterInitializationMode(Component* c) { return change_mode(c, __func__, {Instantiated}, Initialising); }

Status fmi2ExitInitializationMode(Component* c) {
  return perform(c, __func__, {Initialising}, [&](Instance& instance) {
    instance.begin(c->interface == Interface::CoSimulation);
    c->mode = c->interface == Interface::CoSimulation ? StepComplete : Event;
  });
}

Status fmi2Terminate(Component* c) {
  return perform(c, __func__, {Event, Continuous, StepComplete, StepFailed}, [&](Instance& instance) {
    instance.terminate();
    c->mode = Terminated;
  });
}

Status fmi2Reset(Component* c) {
  return perform(c, __func__, kAnyMode, [&](Instance&) { c->reset(); });
}

Status fmi2GetReal(Component* c, const ValueReference* references, size_t count, double* values) {
  return get(c, __func__, references, count, Reference::Type::Real, values);
}
Status fmi2GetInteger(Component* c, const ValueReference* references, size_t count, int* values) {
  return get(c, __func__, references, count, Reference::Type::Integer, values);
}
Status fmi2GetBoolean(Component* c, const ValueReference* references, size_t count, Boolean* values) {
  return get(c, __func__, references, count, Reference::Type::Boolean, values);
}
Status fmi2GetString(Component* c, const ValueReference* /*references*/, size_t count, const char** /*values*/) {
  return perform(c, __func__, kAnyMode, [&](Instance&) { require(count == 0, "no variable is a string"); });
}

Status fmi2SetReal(Component* c, const ValueReference* references, size_t count, const double* values) {
  return set(c, __func__, references, count, Reference::Type::Real, values);
}
Status fmi2SetInteger(Component* c, const ValueReference* references, size_t count, const int* values) {
  return set(c, __func__, references, count, Reference::Type::Integer, values);
}
Status fmi2SetBoolean(Component* c, const ValueReference* references, size_t count, const Boolean* values) {
  return set(c, __func__, references, count, Reference::Type::Boolean, values);
}
Status fmi2SetString(Component* c, const ValueReference* /*references*/, size_t count, const char* const* /*values*/) {
  return perform(c, __func__, kModesOfInput, [&](Instance&) { require(count == 0, "no variable is a string"); });
}

// Model exchange

Status fmi2EnterEventMode(Component* c) { return change_mode(c, __func__, {Event, Continuous}, Event); }
Status fmi2EnterContinuousTimeMode(Component* c) { return change_mode(c, __func__, {Event}, Continuous); }

Status fmi2NewDiscreteStates(Component* c, EventInfo* info) {
  return perform(c, __func__, {Event}, [&](Instance& instance) {
    const EventOutcome outcome = instance.settle_event();
    *info = {.terminate_simulation = outcome.terminated,
             .nominals_changed = outcome.states_changed,
             .values_changed = outcome.states_jumped,
             .next_event_time_defined = outcome.next_time_event < kNever,
             .next_event_time = outcome.next_time_event};
  });
}

Status fmi2CompletedIntegratorStep(Component* c, Boolean /*no_rollback*/, Boolean* event_due, Boolean* terminated) {
  return perform(c, __func__, {Continuous}, [&](Instance& instance) {
    *event_due = instance.complete_step();
    *terminated = instance.terminated();
  });
}

Status fmi2SetTime(Component* c, double time) {
  return perform(c, __func__, {Event, Continuous}, [&](Instance& instance) { instance.set_time(time); });
}
Status fmi2SetContinuousStates(Component* c, const double* states, size_t count) {
  return on_states(c, __func__, {Continuous}, count, [&](Instance& instance) { instance.set_states({states, count}); });
}
Status fmi2GetContinuousStates(Component* c, double* states, size_t count) {
  return get_of_states(c, __func__, Reference::Kind::State, states, count);
}
Status fmi2GetDerivatives(Component* c, double* rates, size_t count) {
  return get_of_states(c, __func__, Reference::Kind::Derivative, rates, count);
}
Status fmi2GetNominalsOfContinuousStates(Component* c, double* nominals, size_t count) {
  return on_states(c, __func__, kAnyMode, count, [&](Instance& instance) { instance.get_nominals({nominals, count}); });
}

Status fmi2GetEventIndicators(Component* c, double* indicators, size_t count) {
  return perform(c, __func__, kModesWithStates, [&](Instance& instance) {
    require(c->interface == Interface::ModelExchange, "this call is for model exchange");
    require(count == instance.description().event_indicators(), "the number of event indicators is wrong");
    instance.get_event_indicators({indicators, count});
  });
}

// Co-simulation

Status fmi2DoStep(Component* c, double from, double step, Boolean /*no_rollback*/) {
  return perform(c, __func__, {StepComplete}, [&](Instance& instance) {
    require(step > 0 && std::isfinite(step), "the step must be positive");
    require(std::abs(from - instance.time()) <= 1e-6 * step + 1e-12 * std::abs(from),
            "a step must start where the last one ended");
    if (instance.advance_to(from + step)) return Status::Ok;
    c->mode = StepFailed;
    return Status::Discard;
  });
}

Status fmi2GetRealStatus(Component* c, StatusKind kind, double* value) {
  if (kind != StatusKind::LastSuccessfulTime) return without_status(c, __func__);
  return perform(c, __func__, kModesWithStatus, [&](Instance& instance) { *value = instance.time(); });
}
Status fmi2GetBooleanStatus(Component* c, StatusKind kind, Boolean* value) {
  if (kind != StatusKind::Terminated) return without_status(c, __func__);
  return perform(c, __func__, kModesWithStatus, [&](Instance&) { *value = c->mode != StepComplete; });
}
Status fmi2GetStatus(Component* c, StatusKind, Status*) { return without_status(c, __func__); }
Status fmi2GetIntegerStatus(Component* c, StatusKind, int*) { return without_status(c, __func__); }
Status fmi2GetStringStatus(Component* c, StatusKind, const char**) { return without_status(c, __func__); }

// The model description denies these capabilities, but importers look their functions up all the same.

Status fmi2GetFMUstate(Component* c, void**) { return refuse(c, __func__); }
Status fmi2SetFMUstate(Component* c, void*) { return refuse(c, __func__); }
Status fmi2FreeFMUstate(Component* c, void**) { return refuse(c, __func__); }
Status fmi2SerializedFMUstateSize(Component* c, void*, size_t*) { return refuse(c, __func__); }
Status fmi2SerializeFMUstate(Component* c, void*, char*, size_t) { return refuse(c, __func__); }
Status fmi2DeSerializeFMUstate(Component* c, const char*, size_t, void**) { return refuse(c, __func__); }
Status fmi2GetDirectionalDerivative(Component* c, const ValueReference*, size_t, const ValueReference*, size_t,
                                    const double*, double*) {
  return refuse(c, __func__);
}
Status fmi2SetRealInputDerivatives(Component* c, const ValueReference*, size_t, const int*, const double*) {
  return refuse(c, __func__);
}
Status fmi2GetRealOutputDerivatives(Component* c, const ValueReference*, size_t, const int*, double*) {
  return refuse(c, __func__);
}
Status fmi2CancelStep(Component* c) { return refuse(c, __func__); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace assur::fmu
