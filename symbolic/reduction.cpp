// The symbolic pipeline. Passes up to alias elimination run once; index reduction runs for each choice of a
// mechanism's coordinates, and the solving for each choice of states.
#include "symbolic/reduction.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "symbolic/alias_elimination.h"
#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/dummy_derivatives.h"
#include "symbolic/initialisation.h"
#include "symbolic/mechanism/lift.h"
#include "symbolic/mechanism/mechanism.h"
#include "symbolic/portable.h"
#include "symbolic/state_space.h"

namespace assur {

struct Reduction::Pipeline {
  struct Reduced {
    System system;
    Differentiations differentiations;
    std::optional<Initialisation> initial;
    std::map<std::vector<VarId>, std::unique_ptr<StateSpace>> by_states;
  };

  Pipeline(const Sources& sources, FlatModel& model, ReductionOptions chosen)
      : context(sources, model), options(std::move(chosen)) {
    for (const Reinit& reinit : model.reinits) context[reinit.state].state_select = StateSelect::Always;
    system = lower(context, options.outputs);
    lap("lower");
    report.flat_equations = model.equations.size();
    lift_mechanism();
    report.aliases = eliminate_aliases(context, system, mechanism ? mechanism->pinned() : std::vector<VarId>());
    offer_as_states(context, system);
    lap("aliases");
    if (mechanism) {
      mechanism->start(system, options.start_time);
      mechanism->describe(report);
      lap("loops");
    }
    first_phase = initialise();
    report.assumed_starts = context.names(reduce_index().initial->assumed());
    first_space = by_program.at(first_phase.program.get());
    first_space->flag_indeterminate(first_phase.start);
    lap("solve");
  }

  Phase initialise() {
    Reduced& reduced = reduce_index();
    if (!reduced.initial) {
      reduced.initial.emplace(context, reduced.system, reduced.differentiations, options.start_time, closed_forms(),
                              options.solver);
      lap("sort initial equations");
    }
    Initialisation& initial = *reduced.initial;
    initial.solve();
    lap("initialise");
    StateSpace& space = choose_states(reduced, options.start_time,
                                      [&](VarId v) { return initial.evaluate(context.graph.variable(v)); });
    Phase phase{space.program(), space.point_from(options.start_time, std::ref(initial))};
    lap("initialise");
    return phase;
  }

  std::optional<Phase> restart(std::span<const std::pair<VarId, double>> slots) {
    watch.lap();
    for (const auto& [v, value] : slots) context[system.slots.at(v)].start = context.graph.constant(value);
    if (mechanism && !mechanism->restart()) return std::nullopt;
    return initialise();
  }

  Portable portable(std::span<const VarId> slots) {
    std::vector<StateSpace*> spaces{first_space};
    Reduced* first = nullptr;
    for (const auto& [key, reduced] : by_plan) {
      for (const auto& [states, space] : reduced->by_states) {
        if (space.get() == first_space) first = reduced.get();
        if (space && space.get() != first_space) spaces.push_back(space.get());
      }
    }
    return make_portable(context, first->system, *first->initial, spaces, slots);
  }

  bool closed_forms() const { return options.loops == LoopMode::Analytic; }
  void lap(std::string_view pass) { times.add(pass, watch.lap()); }

  void lift_mechanism() {
    // Redundant constraints in a loop can upset the structure, so the verdict waits if there is a linkage.
    imbalance = find_imbalance(context, system);
    StartValues start(context, system, options.start_time);
    if (auto linkage = lift(context, system, start, report.mechanism.notes)) {
      mechanism.emplace(context, std::move(*linkage), closed_forms());
    } else if (imbalance) {
      throw Error(*imbalance);
    }
    lap("lift");
  }

  Reduced& reduce_index() {
    std::unique_ptr<Reduced>& reduced = by_plan[mechanism ? mechanism->key() : ""];
    if (reduced) return *reduced;
    reduced = std::make_unique<Reduced>();
    reduced->system = system;
    Differentiator time_derivative = context.time_differentiator();
    if (mechanism) {
      mechanism->write(reduced->system, time_derivative);
      lap("loops");
    }
    if (auto error = find_imbalance(context, reduced->system)) throw imbalance.value_or(*error);
    const size_t before = reduced->system.equations.size();
    reduced->differentiations = pantelides(context, reduced->system, time_derivative);
    if (by_plan.size() == 1) report.differentiated_equations = reduced->system.equations.size() - before;
    lap("index reduction");
    return *reduced;
  }

  StateSpace& choose_states(Reduced& reduced, double time, const Values& values) {
    Evaluator at_point(context.graph, [&](Expr leaf) {
      const VarId v = context.graph.variable_of(leaf);
      if (!v) return context.graph.op(leaf) == Op::Time ? time : 0;
      return values(context.role(v) == Role::Guess ? context.subject(v) : v);
    });
    const std::vector<VarId> states = select_states(context, reduced.system, reduced.differentiations, at_point);
    lap("state selection");
    if (options.outputs.empty()) options.outputs = states;
    std::unique_ptr<StateSpace>& space = reduced.by_states[states];
    if (!space) {
      space = std::make_unique<StateSpace>(context, reduced.system, reduced.differentiations, states, options.outputs,
                                           closed_forms());
      by_program[space->program().get()] = space.get();
      lap("solve");
    }
    return *space;
  }

  Phase next_phase(StateSpace& old, const Point& point) {
    watch.lap();
    // A variable that the old states do not give can only be wanted as a guess.
    Values values = [known = std::make_shared<Values>(old.values_at(point))](VarId v) {
      const double value = (*known)(v);
      return std::isnan(value) ? 0 : value;
    };
    if (mechanism) values = mechanism->resume(point.time, values);
    StateSpace& space = choose_states(reduce_index(), point.time, values);
    Phase phase{space.program(), space.point_from(point.time, values)};
    if (&space == &old) space.keep_limits(point, phase.start);
    return phase;
  }

  // The states that move the bases, beyond those that the joints have.
  void add_freedoms_of_bases(std::vector<std::string>& independent) {
    const std::vector<VarId> poses = mechanism ? mechanism->base_poses() : std::vector<VarId>();
    if (poses.empty()) return;
    const std::vector<std::string> names = context.names(first_space->states());
    Rows slopes = first_space->slopes_at(first_phase.start, poses);
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(independent, names[i]) > 0) std::ranges::fill(slopes[i], 0);
    }
    std::vector<size_t> rows = RowSpace(slopes, poses.size()).independent;
    std::ranges::sort(rows);
    for (const size_t i : rows) independent.push_back(names[i]);
  }

  Context context;
  ReductionOptions options;
  Stopwatch watch;
  PassTimes times;
  Report report;
  System system;
  std::optional<Mechanism> mechanism;
  std::optional<Error> imbalance;  // in the names that the user wrote
  std::map<std::string, std::unique_ptr<Reduced>> by_plan;
  std::map<const Program*, StateSpace*> by_program;
  StateSpace* first_space = nullptr;
  Phase first_phase;
};

Reduction::Reduction(const Sources& sources, FlatModel& model, ReductionOptions options)
    : pipeline_(std::make_unique<Pipeline>(sources, model, std::move(options))) {}

Reduction::~Reduction() = default;

const Phase& Reduction::first_phase() const { return pipeline_->first_phase; }

std::optional<Phase> Reduction::restart(std::span<const std::pair<VarId, double>> slots) {
  return pipeline_->restart(slots);
}

Portable Reduction::portable(std::span<const VarId> slots) { return pipeline_->portable(slots); }

Phase Reduction::next_phase(const Program& program, const Point& point) {
  return pipeline_->next_phase(*pipeline_->by_program.at(&program), point);
}

std::optional<Diagnostic> Reduction::explain_failure(const Program& program, const Point& point) const {
  return pipeline_->by_program.at(&program)->explain_failure(point);
}

Diagnostic Reduction::explain_check(const Program& program, const Point& point, size_t check) const {
  return pipeline_->by_program.at(&program)->explain_check(point, check);
}

Origin Reduction::origin_of_margin(const Program& program, size_t margin) const {
  return pipeline_->by_program.at(&program)->origin_of_margin(margin);
}

Origin Reduction::origin_of_relation(const Program& program, size_t relation) const {
  return pipeline_->by_program.at(&program)->system().relations[relation].origin;
}

Report Reduction::report() const {
  Report report = pipeline_->report;
  pipeline_->first_space->describe(report);
  pipeline_->add_freedoms_of_bases(report.mechanism.independent);
  return report;
}

std::string Reduction::sorted_equations() const { return pipeline_->first_space->sorted_equations(); }
SortedSystem Reduction::sorted_system() const { return pipeline_->first_space->sorted_system(); }
const std::vector<Diagnostic>& Reduction::warnings() const { return pipeline_->context.warnings; }
const PassTimes& Reduction::times() const { return pipeline_->times; }

}  // namespace assur
