#include "symbolic/state_space.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/print.h"
#include "symbolic/failure.h"
#include "symbolic/mapped.h"

namespace assur {
namespace {

// States are chosen anew when a pivot has fallen to this share of what it was when they were chosen.
constexpr double kPivotShare = 0.3;

std::vector<VarId> all_but(const std::vector<VarId>& variables, std::span<const VarId> states) {
  const tsl::robin_set<VarId> excluded(states.begin(), states.end());
  std::vector<VarId> result = variables;
  std::erase_if(result, [&](VarId v) { return excluded.contains(v); });
  return result;
}

template <class Value>
void append(std::vector<Value>& list, const std::vector<Value>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

const char* name_of(Solution::Method method) {
  return std::array{"unused", "assignment", "linear", "closed form", "Newton"}[static_cast<size_t>(method)];
}

std::string as_text(const FlatModel& model, const Equation& equation) {
  constexpr size_t kWidest = 400;
  return print(model, equation.left, kWidest) + " = " + print(model, equation.right, kWidest);
}

std::string at_time(const Point& point) { return fmt::format("at time {:.9g}", point.time); }

}  // namespace

StateSpace::StateSpace(Context& context, const System& system, const Differentiations& differentiations,
                       std::vector<VarId> states, std::span<const VarId> outputs, bool closed_forms)
    : context_(context),
      graph_(context.graph),
      system_(system),
      states_(std::move(states)),
      outputs_(outputs.begin(), outputs.end()),
      held_(system.discrete),
      solution_(context, system, system.equations, all_but(system.unknowns, states_), {.closed_forms = closed_forms}),
      program_(std::make_shared<Program>()) {
  for (const VarId previous : system.previous) {
    if (context.role(context.subject(previous)) == Role::Continuous) held_.push_back(context.subject(previous));
  }
  for (const VarId v : states_) derivatives_.push_back(solution_(context.derivative(v)));
  for (const Solution::Block& block : solution_.blocks())
    drives_states_.push_back(block.method != Solution::Method::Unsolved);
  events_ = solve_events(context, system, solution_, states_, held_);
  for (const VarId v : outputs_) solution_(v);
  watch_pivots(differentiations);
  build_program();
}

void StateSpace::watch_pivots(const Differentiations& differentiations) {
  if (states_.empty() && system_.watches.empty()) return;
  auto pivots = mapped(system_.watches, [&](const Watch& watch) { return solution_(watch.pivot); });
  for (const Solution::Block& block : solution_.blocks()) {
    const auto is_first_constraint = [&](uint32_t i) {
      return differentiations.is_constraint(i) && differentiations.integral[i] == Matching::kNone;
    };
    if (states_.empty() || std::ranges::none_of(block.equations, is_first_constraint)) continue;
    append(pivots, block.pivots);
    append(held_slopes_, block.held_slopes);
  }
  // A pivot that depends on no state is no better with other states.
  auto moving = mapped(states_, [&](VarId v) { return graph_.variable(v); });
  if (!system_.watches.empty()) moving.push_back(graph_.time());
  Openness moves(graph_, moving);
  ExprSet seen;
  for (const Expr pivot : pivots) {
    if (!moves(pivot) || !seen.insert(pivot).second) continue;
    const Expr limit = context_.setting("limit", graph_.div(graph_.constant(1 / kPivotShare), pivot));
    limits_.emplace_back(pivot, graph_.variable_of(limit));
  }
}

// The guesses that the roots read. Their subjects are solved with what the roots already need.
std::vector<VarId> StateSpace::guesses_in(std::span<const Expr> roots) const {
  std::vector<VarId> guesses;
  for (const Expr e : reachable(graph_, roots)) {
    const VarId v = graph_.variable_of(e);
    if (v && context_.role(v) == Role::Guess) guesses.push_back(v);
  }
  return guesses;
}

Expr StateSpace::pace_of(std::span<const VarId> guesses) {
  ExprMap<Expr> rates{{graph_.time(), Graph::kOne}};
  for (size_t i = 0; i < states_.size(); ++i) rates[graph_.variable(states_[i])] = derivatives_[i];
  Differentiator along_motion(graph_, [&](Expr leaf) { return rates.contains(leaf) ? rates.at(leaf) : Graph::kZero; });
  Expr pace = Graph::kZero;
  const auto keep_up_with = [&](Expr rate) {
    const Expr speed = graph_.make(Op::Abs, rate);
    pace = pace == Graph::kZero ? speed : graph_.make(Op::Max, pace, speed);
  };
  for (const VarId guess : guesses) {
    if (!context_.is_angle(guess)) continue;
    const VarId angle = context_.subject(guess);
    const VarId rate = context_.derivative(angle);
    const bool has_rate =
        solution_.is_unknown(rate) || (system_.eliminated.contains(angle) && system_.eliminated.contains(rate));
    keep_up_with(has_rate ? solution_(rate) : along_motion(solution_(angle)));
  }
  for (const Expr slope : held_slopes_) keep_up_with(graph_.div(along_motion(slope), slope));
  for (const Watch& watch : system_.watches) {
    if (watch.rate) keep_up_with(graph_.div(solution_(watch.rate), solution_(watch.pivot)));
  }
  return pace;
}

void StateSpace::build_program() {
  auto outputs = mapped(outputs_, [&](VarId v) { return solution_(v); });
  auto checks = mapped(system_.checks, [&](const Check& check) { return solution_(check.holds); });
  Expr health = Graph::kOne;
  for (const auto& [pivot, limit] : limits_) {
    health = graph_.make(Op::Min, health, graph_.sub(graph_.mul(pivot, graph_.variable(limit)), Graph::kOne));
  }
  std::vector<Expr> monitor = events_.margins;
  append(monitor, checks);
  monitor.push_back(health);
  std::vector<Expr> update = events_.relations;
  for (const auto* part : {&events_.discrete, &events_.states, &checks}) append(update, *part);
  update.push_back(events_.next_time);

  // The monitor keeps every guess, since it alone is called in order of time. Keeping one may read another.
  std::vector<Expr> all = derivatives_;
  for (const auto* part : {&outputs, &events_.delays, &monitor, &update}) append(all, *part);
  std::vector<VarId> guesses;
  Expr pace = pace_of(guesses);
  all.push_back(pace);
  for (std::vector<VarId> found; (found = guesses_in(all)).size() > guesses.size();) {
    guesses = std::move(found);
    pace = pace_of(guesses);
    all.push_back(pace);
    for (const VarId guess : guesses) all.push_back(solution_(context_.subject(guess)));
  }
  monitor.push_back(pace);
  append(monitor, events_.delays);

  Layout& layout = program_->layout;
  const auto reserve = [&](const std::vector<VarId>& variables) {
    const Range range{memory_.size(), variables.size()};
    for (const VarId v : variables) {
      if (v && context_.role(v) != Role::Continuous) place_[v] = graph_.leaf(Op::Memory, memory_.size());
      memory_.push_back(v);
    }
    return range;
  };
  layout.relations = reserve(mapped(system_.relations, [](const Relation& relation) { return relation.held; }));
  layout.discrete = reserve(held_);
  layout.previous = reserve(mapped(held_, [&](VarId v) { return context_.previous(v); }));
  layout.guesses = reserve(guesses);
  layout.delayed = reserve(mapped(system_.delays, [](const Delay& delay) { return delay.output; }));
  layout.terminal = reserve({VarId()}).first;
  reserve(system_.parameters);
  for (size_t i = 0; i < states_.size(); ++i) {
    place_[states_[i]] = graph_.leaf(Op::State, i);
    layout.is_velocity.push_back(context_.integral(states_[i]) && !solution_.is_unknown(context_.integral(states_[i])));
    layout.nominal.push_back(std::abs(context_[states_[i]].nominal));
  }
  Rewriter to_arrays(graph_, [&](Expr e) {
    if (graph_.op(e) == Op::Terminal) layout.uses_terminal = true;
    if (graph_.op(e) == Op::Terminal) return graph_.leaf(Op::Memory, layout.terminal);
    const VarId v = graph_.variable_of(e);
    if (v && !place_.contains(v)) reserve({v});
    return v ? place_.at(v) : Expr();
  });
  program_->derivative = bind(to_arrays, derivatives_, guesses_in(derivatives_));
  program_->monitor = bind(to_arrays, monitor, guesses);
  program_->update = bind(to_arrays, update, guesses_in(update));
  program_->output = bind(to_arrays, outputs, guesses_in(outputs));
  program_->state_names = context_.names(states_);
  program_->output_names = context_.names(outputs_);
  layout.memory_size = memory_.size();
  layout.margins = events_.margins.size();
  layout.checks = checks.size();
  layout.outputs = outputs.size();
  layout.watches_health = !limits_.empty();
  layout.has_pace = pace != Graph::kZero;
  layout.delay_times_vary = events_.delay_times_vary;
}

Kernel StateSpace::bind(Rewriter& to_arrays, std::span<const Expr> results, std::span<const VarId> guesses) {
  Kernel kernel;
  for (const Expr e : results) kernel.results.push_back(to_arrays(e));
  for (const VarId guess : guesses) {
    kernel.keeps.push_back({graph_.payload(place_.at(guess)), to_arrays(solution_(context_.subject(guess)))});
  }
  return kernel;
}

Point StateSpace::point_from(double time, const Values& values) {
  Point point{time};
  std::function<double(VarId)> value_of;
  Evaluator evaluate(graph_, [&](Expr e) { return graph_.op(e) == Op::Time ? time : value_of(graph_.variable_of(e)); });
  value_of = [&](VarId v) {
    if (!v) return 0.0;
    const Role role = context_.role(v);
    if (role == Role::Setting) return evaluate(context_[v].start);
    return values(role == Role::Guess || role == Role::Previous ? context_.subject(v) : v);
  };
  for (const VarId v : states_) point.states.push_back(value_of(v));
  for (const VarId v : memory_) point.memory.push_back(value_of(v));
  const Layout& layout = program_->layout;
  std::copy_n(&point.memory[layout.discrete.first], layout.discrete.count, &point.memory[layout.previous.first]);
  return point;
}

void StateSpace::keep_limits(const Point& before, Point& after) {
  for (const auto& entry : limits_) {
    const size_t cell = graph_.payload(place_.at(entry.second));
    if (before.memory[cell] / after.memory[cell] > 1.5 * kPivotShare) after.memory[cell] = before.memory[cell];
  }
}

Evaluator StateSpace::evaluator_at(const Point& point) const {
  return {graph_, [this, &point](Expr e) {
            if (graph_.op(e) == Op::Time) return point.time;
            const VarId v = graph_.variable_of(e);
            const auto found = place_.find(v);
            // Nothing counts the turns of an angle whose guess is not kept, so any will do.
            if (found == place_.end())
              return !v || (context_.role(v) == Role::Guess && context_.is_angle(v)) ? 0 : std::nan("");
            return (graph_.op(found->second) == Op::State ? point.states : point.memory)[graph_.payload(found->second)];
          }};
}

Values StateSpace::values_at(const Point& point) {
  return [this, evaluate = evaluator_at(point)](VarId v) mutable { return evaluate(solution_(v)); };
}

std::vector<std::vector<double>> StateSpace::slopes_at(const Point& point, std::span<const VarId> variables) {
  Evaluator evaluate = evaluator_at(point);
  return mapped(states_, [&](VarId state) {
    Openness open(graph_, {graph_.variable(state)});
    Differentiator derivative = open_partial(graph_, open, graph_.variable(state));
    return mapped(variables, [&](VarId v) { return evaluate(derivative(solution_(v))); });
  });
}

void StateSpace::flag_indeterminate(const Point& point) {
  constexpr double kRounding = 1e-7;
  Evaluator evaluate = evaluator_at(point);
  tsl::robin_set<VarId> flagged;
  for (const auto& [setting, joint] : system_.indeterminate) {
    Openness open(graph_, {setting});
    Differentiator derivative = open_partial(graph_, open, setting);
    const auto varies = [&](VarId v) { return std::abs(evaluate(derivative(solution_(v)))) > kRounding; };
    const std::string cause = " is statically indeterminate in the loop that " + joint + " closes";
    for (const VarId v : states_) {
      if (!varies(context_.derivative(v))) continue;
      context_.fail(context_.origin(v), context_[v].name + " depends on a reaction that" + cause +
                                            ": free a joint, or make a part compliant");
    }
    std::vector<VarId> outputs = outputs_;
    std::erase_if(outputs, [&](VarId v) { return !varies(v) || !flagged.insert(v).second; });
    if (outputs.empty()) continue;
    context_.warn(context_.origin(outputs[0]), list_in_words(context_.names(outputs)) + ": this reaction" + cause +
                                                   ". The values given assume no stress locked into that joint");
  }
}

std::optional<Diagnostic> StateSpace::explain_failure(const Point& point) {
  Evaluator evaluate = evaluator_at(point);
  const Snapshot snapshot{context_, system_, solution_, evaluate, at_time(point)};
  auto suspects =
      mapped(states_, [&](VarId v) { return std::pair(solution_(context_.derivative(v)), context_.origin(v)); });
  for (const VarId v : outputs_) suspects.emplace_back(solution_(v), context_.origin(v));
  for (const Watch& watch : system_.watches) suspects.emplace_back(solution_(watch.pivot), watch.origin);
  for (size_t i = 0; i < events_.margins.size(); ++i)
    suspects.emplace_back(events_.margins[i], events_.margin_origins[i]);
  for (size_t i = 0; i < held_.size(); ++i) suspects.emplace_back(events_.discrete[i], context_.origin(held_[i]));
  for (size_t i = 0; i < states_.size(); ++i) suspects.emplace_back(events_.states[i], context_.origin(states_[i]));
  for (const auto& [e, origin] : suspects) {
    if (auto failure = snapshot.explain_failure(e, origin)) return failure;
  }
  return std::nullopt;
}

Diagnostic StateSpace::explain_check(const Point& point, size_t check) {
  Evaluator evaluate = evaluator_at(point);
  return Snapshot{context_, system_, solution_, evaluate, at_time(point)}.explain_check(system_.checks[check]);
}

void StateSpace::describe(Report& report) const {
  report.states = program_->state_names;
  report.states_can_change = !limits_.empty() && !states_.empty();
  for (size_t i = 0; i < solution_.blocks().size(); ++i) {
    const Solution::Block& block = solution_.blocks()[i];
    if (block.method == Solution::Method::Assignment) ++report.assignments;
    if (block.method <= Solution::Method::Assignment) continue;
    report.blocks.push_back(
        {name_of(block.method), context_.names(block.unknowns), context_.names(block.torn), drives_states_[i]});
  }
}

SortedSystem StateSpace::sorted_system() const {
  SortedSystem sorted;
  tsl::robin_map<uint32_t, uint32_t> position;
  for (const Solution::Block& block : solution_.blocks()) {
    sorted.blocks.push_back({name_of(block.method), block.unknowns.size()});
    for (const VarId v : block.unknowns) {
      position[v.index] = sorted.unknowns.size();
      sorted.unknowns.push_back(context_[v].name);
    }
    for (const uint32_t i : block.equations) {
      sorted.equations.push_back(as_text(context_.model, solution_.equation(i)));
      for (uint32_t& column : sorted.reads.emplace_back(solution_.reads(i))) column = position.at(column);
    }
  }
  return sorted;
}

std::string StateSpace::sorted_equations() {
  std::string text = fmt::format("// states: {}\n", fmt::join(program_->state_names, ", "));
  const auto write = [&](const Equation& equation) { text += "  " + as_text(context_.model, equation) + ";\n"; };
  for (const Solution::Block& block : solution_.blocks()) {
    const bool unused = block.method == Solution::Method::Unsolved;
    text +=
        fmt::format("// for {}{}\n", fmt::join(context_.names(block.unknowns), ", "), unused ? " (not needed)" : "");
    for (const uint32_t i : block.equations) write(solution_.equation(i));
  }
  if (!system_.relations.empty() || !system_.discrete.empty()) text += "// at events\n";
  for (const Relation& relation : system_.relations) {
    write({graph_.variable(relation.held),
           graph_.make(relation.op, relation.left, relation.op == Op::Floor ? Expr() : relation.right)});
  }
  for (const Equation& equation : system_.discrete_equations) write(equation);
  return text;
}

}  // namespace assur
