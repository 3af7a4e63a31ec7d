// The driver, for all solvers: take a step, walk through it in order of time, and handle the first event on the way.
#include "runtime/run.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <optional>
#include <utility>

#include "runtime/chatter_watch.h"
#include "runtime/dynamics.h"
#include "runtime/event_iteration.h"
#include "runtime/failure.h"
#include "runtime/monitor.h"
#include "runtime/recorder.h"
#include "runtime/rosenbrock.h"
#include "runtime/sundials_steppers.h"
#include "runtime/switching_stepper.h"

namespace assur {
namespace {

using Kind = RunFailure::Kind;

// Error control cannot see an input that falls between two evaluations, so even a model at rest takes this many steps.
constexpr double kFewestSteps = 50;
// A run gives up if, at the rate of its last steps, it needs this many more.
constexpr double kMostStepsLeft = 1e12;
constexpr uint64_t kStepWindow = 1 << 20;
constexpr int kMostPostponements = 20;
constexpr int kMostInstantTimeEvents = 1000;
constexpr int kMostUnhealthyPhases = 100;

std::unique_ptr<Stepper> make_stepper(const Settings& settings, Dynamics& dynamics) {
  if (dynamics.size() == 0) return std::make_unique<HoldingStepper>(0);
  const auto exact = [&] { return std::make_shared<Jacobian>(dynamics, Jacobian::Method::Tangent); };
  switch (settings.solver) {
    case Solver::Bdf:
      return make_bdf(dynamics, exact());
    case Solver::Adams:
      return make_adams(dynamics);
    case Solver::Erk:
      return make_erk(dynamics);
    case Solver::Ida:
      return make_ida(dynamics, exact());
    case Solver::Fixed:
      return make_rosenbrock(dynamics, settings.step);
    case Solver::Auto:
      break;
  }
  return make_switching_stepper(dynamics);
}

// Calls the observer's `progress` now and then.
class ProgressClock {
 public:
  explicit ProgressClock(const Observer& observer) : observer_(observer) {}

  bool keep_going(double time) {
    if (!observer_.progress || ++calls_ % 32 != 0) return true;
    const auto now = std::chrono::steady_clock::now();
    if (now - last_report_ < std::chrono::milliseconds(50)) return true;
    last_report_ = now;
    return observer_.progress(time);
  }

 private:
  const Observer& observer_;
  uint64_t calls_ = 0;
  std::chrono::steady_clock::time_point last_report_ = std::chrono::steady_clock::now();
};

// The processor time of this thread, which other processes do not add to.
double busy_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + (1e-9 * static_cast<double>(now.tv_nsec));
}

// Everything that depends on the choice of states.
struct PhaseState {
  PhaseState(CompiledPhase phase, const Settings& settings, TimeSpan span, Checks& checks, Delays& delays,
             Statistics& statistics)
      : point(std::move(phase.start)),
        kernels(std::move(phase.model), &delays),
        // A fixed step has no error control, and its tolerance only sizes the differences.
        dynamics(kernels, point, span, settings.solver == Solver::Fixed ? Settings().tolerance : settings.tolerance,
                 statistics),
        monitor(kernels, checks, point, span),
        events(kernels, checks, point),
        chatter(kernels.layout(), monitor, point, span),
        holding(dynamics.size()),
        stepper(make_stepper(settings, dynamics)) {}

  Point point;
  Kernels kernels;
  Dynamics dynamics;
  Monitor monitor;
  EventIteration events;
  ChatterWatch chatter;
  HoldingStepper holding;
  std::unique_ptr<Stepper> stepper;
  bool needs_restart = true;  // the stepper's history no longer leads to the point
};

class Driver {
 public:
  Driver(const Simulation& simulation, const Settings& settings, const Observer& observer)
      : simulation_(simulation),
        settings_(settings),
        span_{simulation.first_phase.start.time, settings.stop_time},
        checks_(simulation.check_actions, simulation.first_phase.model->layout.checks, observer),
        recorder_(simulation.first_phase.model->layout.outputs, span_, settings.interval, observer, statistics_),
        progress_(observer),
        delays_(simulation.first_phase.model->layout, simulation.first_phase.start, span_, settings.tolerance),
        phase_(make_phase(simulation.first_phase)),
        window_start_(span_.start) {
    statistics_.states = phase_->dynamics.size();
    if (settings.solver == Solver::Fixed) step_grid_.emplace(span_, settings.step);
    handle_start();
    if (step_grid_) begin_step();
  }

  bool advance_to(double until) {
    if (step_grid_) step_began_ = busy_seconds();
    while (!checks_.termination() && !cancelled_) {
      const double next_event = std::min(next_time_event_, delays_.next_arrival());
      if (time() >= next_event) {
        handle_time_event();
      } else if (time() >= until) {
        return true;
      } else {
        write_due_rows();
        if (!phase_->monitor.healthy()) change_phase();
        if (step_grid_) {
          take_fixed_step(until, next_event);
        } else {
          take_step(std::min(until, next_event));
        }
      }
    }
    return false;
  }

  Outcome finish() {
    if (!cancelled_) handle_end();
    statistics_.loop_iterations += phase_->kernels.loop_iterations();
    using enum Outcome::Ending;
    const auto ending = checks_.termination() ? Terminated : Completed;
    return {cancelled_ ? Cancelled : ending, checks_.termination().value_or(0), std::move(phase_->point), statistics_};
  }

  Point& point() { return phase_->point; }

  // Handles an event whose time is not searched for.
  void handle_time_event() {
    // A fixed step ends past a crossing, where outputs need not exist with the old relations.
    const bool has_outputs = !settings_.event_rows || try_outputs();
    if (!has_outputs && !step_grid_) evaluate_outputs();
    delays_.arrive(time());
    refuse_cycle(settle());
    if (!has_outputs) evaluate_outputs();
    record_event();
    phase_->needs_restart = true;
    const double pause = std::min(next_time_event_, delays_.next_arrival()) - time();
    instant_time_events_ = pause <= span_.resolution(time()) ? instant_time_events_ + 1 : 0;
    if (instant_time_events_ > kMostInstantTimeEvents) throw make_failure(Kind::EventsCycle, phase_->point);
  }

 private:
  double time() const { return phase_->point.time; }

  std::unique_ptr<PhaseState> make_phase(CompiledPhase phase) {
    return std::make_unique<PhaseState>(std::move(phase), settings_, span_, checks_, delays_, statistics_);
  }

  // Stepping

  double least_stride() const { return phase_->chatter.blur() * span_.resolution(time()); }

  void take_step(double limit) {
    PhaseState& phase = *phase_;
    if (limit - time() <= 2 * span_.resolution(limit)) {
      hold(phase.point.states, limit);
      walk_through(phase.holding, limit);
      return;
    }
    begin_step();
    // The derivative follows its guesses too, so the pace bounds the step.
    const double longest = std::min({span_.length() / kFewestSteps, 0.8 * phase.monitor.reach(),
                                     phase.chatter.longest_step(), delays_.longest_step()});
    if (!phase.stepper->step(limit, std::max(longest, 2 * least_stride()))) {
      rescue_or_fail();
      return;
    }
    if (++statistics_.steps % kStepWindow == 0) require_headway();
    walk_through(*phase.stepper, limit);
    if (!phase.needs_restart && time() == phase.stepper->time()) phase.dynamics.pass_on_jumps(phase.point.memory);
    if (statistics_.rhs_evaluations >= kEvaluationsOfLongRun && !std::exchange(is_long_, true) &&
        simulation_.long_run) {
      simulation_.long_run();
      phase_->kernels.admit_all();
    }
  }

  void begin_step() {
    PhaseState& phase = *phase_;
    if (std::exchange(phase.needs_restart, false)) {
      phase.dynamics.take_memory();
      phase.stepper->restart(time(), phase.point.states);
    }
    phase.dynamics.begin_step();
  }

  // Nothing is searched for and nothing repeated: an event waits for the end of the step that it falls in.
  void take_fixed_step(double until, double next_event) {
    Stepper& stepper = *phase_->stepper;
    Monitor& monitor = phase_->monitor;
    const double resolution = span_.resolution(time() + settings_.step);
    while (step_grid_->next() <= time() + resolution) step_grid_->advance();
    double end = std::min(step_grid_->next(), time() + settings_.step + resolution);
    if (std::abs(next_event - end) <= resolution) end = next_event;
    if (until <= end + resolution) end = until;
    begin_step();
    if (!stepper.step(end, kNever)) {
      const Point* failure = phase_->dynamics.failure();
      throw make_failure(Kind::NotFinite, failure != nullptr ? *failure : phase_->point);
    }
    ++statistics_.steps;
    while (time() < end) {
      const double row = recorder_.next_grid_time();
      monitor.probe(stepper, row < end - resolution ? row : end);
      const bool crossed = monitor.crossed_margin().has_value();
      monitor.accept();
      if (crossed) next_time_event_ = std::min(next_time_event_, end);
      if (!crossed) monitor.act_on_checks();
      if (time() < end) write_due_rows();
    }
    cancelled_ = !progress_.keep_going(time());
    const double began = std::exchange(step_began_, busy_seconds());
    statistics_.longest_step_seconds = std::max(statistics_.longest_step_seconds, step_began_ - began);
  }

  void hold(std::span<const double> states, double until) {
    phase_->holding.restart(until, states);
    phase_->needs_restart = true;
  }

  void require_headway() {
    const double covered = time() - std::exchange(window_start_, time());
    if (kStepWindow * span_.left(time()) > kMostStepsLeft * covered) fail_stuck();
  }

  [[noreturn]] void fail_stuck() {
    throw make_failure(Kind::SolverStuck, phase_->point, phase_->stepper->worst_state());
  }

  // The integrator has closed in on the edge of the model's domain. An event or a check may be waiting just there,
  // as in `if h > 0 then sqrt(h) else 0`.
  void rescue_or_fail() {
    const Point* failure = phase_->dynamics.failure();
    if (failure == nullptr) fail_stuck();
    if (failure->time - time() <= 16 * span_.resolution(time()) && all_finite(failure->states)) {
      hold(failure->states, std::max(failure->time, time()));
      phase_->monitor.probe(phase_->holding, phase_->holding.time());
      if (phase_->monitor.blocked() && cross_obstacle()) return;
    }
    throw make_failure(Kind::NotFinite, *failure);
  }

  // Visits the grid points in the last step and then its end, unless something on the way ends the step early.
  void walk_through(Stepper& stepper, double limit) {
    const double end = stepper.time();
    // A grid point at the limit waits for what happens there.
    const double last_row = std::min(end, limit - span_.resolution(limit));
    while (recorder_.next_grid_time() <= last_row) {
      if (!walk_to(stepper, recorder_.next_grid_time(), true)) return;
    }
    walk_to(stepper, end, false);
  }

  // Returns whether the step is still good beyond the target.
  bool walk_to(Stepper& stepper, double target, bool writes_row) {
    Monitor& monitor = phase_->monitor;
    double stride = kNever;
    bool closing_in = false;
    while (time() < target) {
      // A little less than the reach leaves room for the pace to rise.
      const double wanted = std::min({stride, 0.9 * monitor.reach(), monitor.caution()});
      monitor.probe(stepper, std::min(time() + std::max(wanted, least_stride()), target));
      const double distance = monitor.probe_time() - time();
      const bool can_halve = distance > 2 * least_stride();

      bool too_far = can_halve && (monitor.outran_pace() || monitor.outran_delays());
      if (!too_far && monitor.blocked()) {
        monitor.locate(stepper, phase_->chatter.blur());
        if (cross_obstacle()) return false;
        if (writes_row) write_due_rows();
        continue;
      }
      // Halving the way to outputs that fail either leads an iteration there or finds when they begin to fail.
      const bool at_row = writes_row && monitor.probe_time() == target;
      if (!too_far && (at_row || closing_in) && !evaluate_outputs_at_probe()) {
        if (!can_halve) fail_at_probe();
        too_far = closing_in = true;
      }
      if (too_far) {
        monitor.retract();
        stride = distance / 2;
        continue;
      }
      monitor.accept();
      stride *= 2;
      if (!pass_point(at_row)) return false;
    }
    return true;
  }

  bool pass_point(bool at_row) {
    phase_->chatter.note_time();
    phase_->monitor.act_on_checks();
    if (at_row) recorder_.write_grid_up_to(time());
    cancelled_ = !progress_.keep_going(time());
    return !cancelled_ && phase_->monitor.healthy();
  }

  void change_phase() {
    ++statistics_.state_changes;
    statistics_.loop_iterations += phase_->kernels.loop_iterations();
    if (!simulation_.next_phase) throw make_failure(Kind::NoHealthyStates, phase_->point);
    phase_ = make_phase(simulation_.next_phase(phase_->point));
    phase_->monitor.refresh();
    unhealthy_phases_ = phase_->monitor.healthy() ? 0 : unhealthy_phases_ + 1;
    if (unhealthy_phases_ > kMostUnhealthyPhases) throw make_failure(Kind::NoHealthyStates, phase_->point);
  }

  // Rows

  bool evaluate_outputs_at_probe() {
    const Monitor& monitor = phase_->monitor;
    return recorder_.evaluate(phase_->kernels, monitor.probe_time(), monitor.probe_states(), phase_->point.memory);
  }

  [[noreturn]] void fail_at_probe() {
    phase_->monitor.retract();
    phase_->monitor.accept();
    throw make_failure(Kind::NotFinite, phase_->point);
  }

  bool try_outputs() { return recorder_.evaluate(phase_->kernels, time(), point().states, point().memory); }

  void evaluate_outputs() {
    if (try_outputs()) return;
    // A failed assertion explains more than the value that it was meant to prevent.
    phase_->monitor.refresh();
    phase_->monitor.act_on_checks();
    throw make_failure(Kind::NotFinite, point());
  }

  void write_due_rows() {
    if (recorder_.next_grid_time() > time()) return;
    evaluate_outputs();
    recorder_.write_grid_up_to(time());
  }

  // Events

  // Settles an event at the point. The caller deals with a cycle.
  EventResult settle(bool terminal = false) {
    const EventResult event = phase_->events.run(terminal);
    phase_->monitor.refresh();
    if (event.cycling_relation) return event;
    // Time moves on, even if the kernel names the present again.
    next_time_event_ = std::isnan(event.next_time_event) ? kNever : event.next_time_event;
    next_time_event_ = std::max(next_time_event_, std::nextafter(time(), kNever));
    return event;
  }

  void refuse_cycle(const EventResult& event) {
    if (event.cycling_relation) throw make_failure(Kind::RelationsCycle, phase_->point, *event.cycling_relation);
  }

  // The recorder holds the outputs from just before the event.
  void record_event() {
    ++statistics_.events;
    if (!settings_.event_rows) return;
    recorder_.write_grid_up_to(time());
    if (!recorder_.has_row_at(time())) recorder_.write(time());
    evaluate_outputs();
    recorder_.write(time());
  }

  // Values that hold only while initial() is true do not show.
  void handle_start() {
    refuse_cycle(settle());
    write_due_rows();
  }

  // The last event is a formality, unless it shows in the outputs.
  void handle_terminal_event() {
    recorder_.keep_values();
    refuse_cycle(settle(true));
    if (!settings_.event_rows) return;
    evaluate_outputs();
    if (recorder_.values_changed()) recorder_.write(time());
  }

  void handle_end() {
    const auto write_last_row = [&] {
      evaluate_outputs();
      recorder_.write_grid_up_to(time());
      if (!recorder_.has_row_at(time())) recorder_.write(time());
    };
    if (settings_.event_rows) write_last_row();
    if (phase_->kernels.layout().uses_terminal) handle_terminal_event();
    if (!settings_.event_rows) write_last_row();
  }

  // Moves to a blocked probe just ahead and handles what blocks it. Returns whether that ends the step.
  bool cross_obstacle() {
    Monitor& monitor = phase_->monitor;
    const std::optional<size_t> margin = monitor.crossed_margin();
    // With the old relations, outputs need not exist past the crossing.
    if (margin && settings_.event_rows && !evaluate_outputs_at_probe()) evaluate_outputs();
    monitor.accept();
    if (!margin) {
      monitor.act_on_checks();
      return true;
    }
    const double peak = monitor.take_peak(*margin);
    const double time_event = next_time_event_;
    const EventResult event = settle();
    // At the very crossing, noise can make both values of a relation look wrong. A little later one of them is right.
    postponements_ = event.cycling_relation ? postponements_ + 1 : 0;
    if (postponements_ > kMostPostponements) refuse_cycle(event);
    if (event.changed()) {
      record_event();
      phase_->chatter.note_event(*margin, peak, event);
    }
    cancelled_ = !progress_.keep_going(time());
    phase_->needs_restart |= event.changed() || next_time_event_ != time_event;
    return phase_->needs_restart || checks_.termination() || cancelled_;
  }

  const Simulation& simulation_;
  const Settings& settings_;
  TimeSpan span_;
  Statistics statistics_;
  Checks checks_;
  Recorder recorder_;
  ProgressClock progress_;
  Delays delays_;
  std::unique_ptr<PhaseState> phase_;
  std::optional<OutputGrid> step_grid_;  // of the fixed solver
  double step_began_ = 0;                // in processor time
  double next_time_event_ = kNever;
  double window_start_;
  int postponements_ = 0;
  int instant_time_events_ = 0;
  int unhealthy_phases_ = 0;
  bool is_long_ = false;
  bool cancelled_ = false;
};

}  // namespace

struct Run::State : Driver {
  using Driver::Driver;
};

Run::Run(const Simulation& simulation, const Settings& settings, const Observer& observer)
    : state_(std::make_unique<State>(simulation, settings, observer)) {}

Run::~Run() = default;

bool Run::advance_to(double time) { return state_->advance_to(time); }
Outcome Run::finish() { return state_->finish(); }
Point& Run::point() { return state_->point(); }
void Run::note_change() { state_->handle_time_event(); }

}  // namespace assur
