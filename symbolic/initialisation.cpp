#include "symbolic/initialisation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/print.h"
#include "symbolic/dulmage_mendelsohn.h"
#include "symbolic/dummy_derivatives.h"
#include "symbolic/failure.h"
#include "symbolic/mapped.h"

namespace assur {
namespace {

bool has_homotopy(const Graph& graph) {
  for (Expr e(0); e.index < graph.size(); ++e.index) {
    if (graph.op(e) == Op::Homotopy) return true;
  }
  return false;
}

NonlinearSolver remembering(NonlinearSolver solver, std::vector<double>& last) {
  if (!solver) return {};
  return [solver = std::move(solver), &last](const NonlinearSystem& system, std::span<double> x) {
    const bool found = solver(system, x);
    last.assign(x.begin(), x.end());
    return found;
  };
}

// Guesses between a variable's bounds, ever further from the first one.
double other_guess(const Variable& variable, double first, int attempt) {
  if (std::isfinite(variable.max - variable.min)) {
    const double share = std::fmod(0.5 + 0.618034 * attempt, 1);
    return std::lerp(variable.min, variable.max, share);
  }
  const double inside = std::clamp(first, variable.min, variable.max);
  const double reach = (std::abs(variable.nominal) + std::abs(inside)) * std::pow(2, attempt - 2);
  const double guess = attempt % 2 == 0 ? inside + reach : inside - reach;
  return guess < variable.min || guess > variable.max
             ? std::midpoint(inside, std::clamp(2 * inside - guess, variable.min, variable.max))
             : guess;
}

}  // namespace

Initialisation::Initialisation(Context& context, const System& system, const Differentiations& differentiations,
                               double time, bool closed_forms, NonlinearSolver solver)
    : context_(context),
      system_(system),
      time_(time),
      start_(context, system, time),
      evaluate_(context.graph, [this](Expr e) { return leaf(e); }, remembering(std::move(solver), last_iterate_)) {
  SolveOptions options{.closed_forms = closed_forms, .initial = true};
  if (has_homotopy(context.graph)) {
    options.homotopy = context.setting("homotopy", Graph::kOne);
    homotopy_ = context.graph.variable_of(options.homotopy);
  }
  std::vector<VarId> unknowns;
  for (const auto* list : {&system.previous, &system.unknowns, &system.discrete, &system.parameters}) {
    unknowns.insert(unknowns.end(), list->begin(), list->end());
  }
  for (const Delay& delay : system.delays) unknowns.push_back(delay.output);
  solution_.emplace(context, system, choose_equations(differentiations, unknowns, options), unknowns, options);
}

void Initialisation::solve() {
  start_.forget();
  evaluate_.forget();
  memory_.clear();
  for (const Relation& relation : system_.relations) {
    const double held = start_(relation.held);
    memory_[relation.held] = std::isfinite(held) ? held : 0;
  }
  if (homotopy_) follow_homotopy();
  if (!settle_relations() || (keep_within_bounds() && !settle_relations())) {
    context_.fail(system_.relations[0].origin, "no choice of the conditions in this model is consistent at the start");
  }
  verify();
}

std::vector<Equation> Initialisation::choose_equations(const Differentiations& differentiations,
                                                       std::span<const VarId> unknowns, const SolveOptions& options) {
  Graph& graph = context_.graph;
  Specialiser specialise(graph, options);
  IncidenceFinder finder(graph);
  std::vector<Equation> chosen;
  Adjacency rows;
  Matching matching(rows);
  const auto offer = [&](Equation equation) {
    // A when clause that is not active says v = pre(v), which may determine either.
    if (graph.op(equation.right) == Op::Variable) equation.kind = EquationKind::Plain;
    rows.emplace_back();
    for (const VarId v : finder(equation).solvable) {
      if (context_.role(v) <= Role::Previous || context_.role(v) == Role::Delayed) rows.back().push_back(v.index);
    }
    // Taking the highest derivative first leaves the states free for their initial conditions.
    std::ranges::stable_partition(rows.back(), [&](uint32_t v) { return !context_.derivative(VarId(v)); });
    const bool needed = matching.augment(rows.size() - 1);
    if (needed) chosen.push_back(equation);
    if (!needed) rows.pop_back();
    return needed;
  };
  for (const Delay& delay : system_.delays)
    offer(specialise({graph.variable(delay.output), delay.input, delay.origin}));
  for (const auto* list : {&system_.equations, &system_.discrete_equations, &system_.initial_equations}) {
    for (const Equation& equation : *list) {
      if (!offer(specialise(equation))) redundant_.push_back(equation);
    }
  }

  const std::vector<uint32_t> free =
      chosen.size() < unknowns.size() ? dulmage_mendelsohn(rows, unknowns).surplus_columns : std::vector<uint32_t>();
  std::vector<VarId> candidates(free.begin(), free.end());
  // Among equals the largest is left to follow from the others, which suits a constraint on a sum of squares.
  std::ranges::sort(candidates, std::greater(), [&](VarId v) {
    const bool could_be_state = static_cast<bool>(context_.derivative(v));
    return std::tuple(context_.role(v) == Role::Previous, could_be_state, context_.role(v) == Role::Parameter,
                      state_merit(context_, differentiations, v), context_[v].start_rank, -std::abs(start_(v)),
                      ~v.index);
  });
  for (const VarId v : candidates) {
    if (chosen.size() == unknowns.size()) break;
    // With other values in the slots, a mechanism's assembly gives other start values.
    const bool may_move = !system_.slots.empty() && graph.is_constant(context_[v].start);
    const Expr start = may_move ? context_.guess(v, false) : context_[v].start;
    if (!offer({graph.variable(v), start, context_.origin(v)})) continue;
    if (context_.role(v) == Role::Continuous) assumed_.push_back(v);
    if (context_.role(v) != Role::Parameter) continue;
    context_.warn(context_.origin(v),
                  "no initial equation determines " + context_[v].name + ", so it keeps its start value");
  }
  return chosen;
}

double Initialisation::leaf(Expr e) {
  const VarId v = context_.graph.variable_of(e);
  if (!v) return time_;
  if (const auto found = memory_.find(v); found != memory_.end()) return found->second;
  return context_.role(v) == Role::Setting ? evaluate_(context_[v].start) : start_(v);
}

// Holds the relations, solves, and updates them until they agree. If that cycles, it changes one at a time.
bool Initialisation::settle_relations() {
  constexpr size_t kTogether = 12;
  for (size_t round = 0; round < kTogether + 20 * system_.relations.size(); ++round) {
    std::vector<std::pair<VarId, double>> changes;
    for (const Relation& relation : system_.relations) {
      const double value = value_of(relation, evaluate(relation.left), evaluate(relation.right));
      if (!std::isnan(value) && value != memory_.at(relation.held)) changes.emplace_back(relation.held, value);
    }
    if (changes.empty()) return true;
    if (round >= kTogether) changes.resize(1);
    for (const auto& [held, value] : changes) memory_[held] = value;
    evaluate_.forget();
  }
  return false;
}

// If all that is iterated on has a value, that becomes its guess.
bool Initialisation::is_solved() {
  std::vector<std::pair<VarId, double>> found;
  for (const Solution::Block& block : solution_->blocks()) {
    if (block.method < Solution::Method::ClosedForm) continue;
    for (const VarId v : block.torn) found.emplace_back(v, evaluate(context_.graph.variable(v)));
  }
  if (!std::ranges::all_of(found, [](const auto& entry) { return std::isfinite(entry.second); })) return false;
  for (const auto& [v, value] : found) memory_[context_.graph.variable_of(context_.guess(v, false))] = value;
  return true;
}

// Walks from the simplified model to the actual one, in steps that shrink where they fail.
void Initialisation::follow_homotopy() {
  constexpr double kShortestStep = 1e-4;
  for (const VarId v : system_.unknowns) (*solution_)(v);
  double reached = 0;
  double step = 0;
  do {
    memory_[homotopy_] = std::min(1.0, reached + step);
    evaluate_.forget();
    const bool solved = settle_relations() && is_solved();
    if (solved) reached = memory_.at(homotopy_);
    step = solved ? std::clamp(2 * step, 0.05, 0.25) : step / 4;
  } while (reached < 1 && step > kShortestStep);
  memory_[homotopy_] = 1;
  evaluate_.forget();
}

bool Initialisation::is_within_bounds(const Solution::Block& block) {
  return std::ranges::all_of(block.unknowns, [&](VarId v) {
    const double value = evaluate(context_.graph.variable(v));
    const double rounding = 1e-9 * (std::abs(context_[v].nominal) + std::abs(value));
    return value >= context_[v].min - rounding && value <= context_[v].max + rounding;
  });
}

// Where a root breaks a min or a max, looks for another that does not. Returns whether any guess changed.
bool Initialisation::keep_within_bounds() {
  constexpr int kAttempts = 12;
  const auto is_bounded = [&](VarId v) { return std::isfinite(context_[v].min) || std::isfinite(context_[v].max); };
  bool changed = false;
  for (const Solution::Block& block : solution_->blocks()) {
    if (std::ranges::none_of(block.unknowns, is_bounded)) continue;
    (*solution_)(block.unknowns[0]);
    if (block.method < Solution::Method::ClosedForm || is_within_bounds(block)) continue;
    const auto guesses = mapped(block.torn, [&](VarId v) { return context_.guess(v, false); });
    const auto first = mapped(guesses, [&](Expr guess) { return leaf(guess); });
    for (int attempt = 0; attempt <= kAttempts; ++attempt) {
      for (size_t i = 0; i < guesses.size(); ++i) {
        memory_[context_.graph.variable_of(guesses[i])] =
            attempt == kAttempts ? first[i] : other_guess(context_[block.torn[i]], first[i], attempt);
      }
      evaluate_.forget();
      if (attempt == kAttempts || !is_within_bounds(block)) continue;
      changed = true;
      break;
    }
  }
  return changed;
}

// If `failed` has no value because an iteration found no root: how far it came.
std::vector<Note> Initialisation::largest_residuals(Expr failed) {
  constexpr size_t kShown = 3;
  Graph& graph = context_.graph;
  const Expr source = evaluate_.source_of_failure(failed);
  if (graph.op(source) != Op::Result || graph.op(graph.operand(source, 0)) != Op::Root) return {};
  const Expr root = graph.operand(source, 0);
  evaluate_.forget();
  evaluate_(source);
  if (last_iterate_.size() != graph.dimension(root)) return {};
  Rewriter at_best(graph);
  for (size_t i = 0; i < last_iterate_.size(); ++i)
    at_best.set(graph.result(root, i), graph.constant(last_iterate_[i]));

  const auto& blocks = solution_->blocks();
  const auto block = std::ranges::find_if(blocks, [&](const Solution::Block& b) {
    return std::ranges::any_of(b.torn, [&](VarId v) { return (*solution_)(v) == source; });
  });
  if (block == blocks.end()) return {};
  const auto value_of = [&](Expr e) { return evaluate_(at_best((*solution_)(e))); };
  auto residuals = mapped(block->equations, [&](uint32_t i) {
    return std::pair(std::abs(value_of(residual(graph, solution_->equation(i)))), i);
  });
  std::erase_if(residuals, [](const auto& entry) { return !(entry.first > 0); });
  std::ranges::sort(residuals, std::greater());
  const auto values = mapped(
      block->torn, [&](VarId v) { return fmt::format("{} = {:.6g}", context_[v].name, value_of(graph.variable(v))); });
  std::vector<Note> notes{{{}, "it came nearest at " + list_in_words(values) + "; other start values may help"}};
  for (const auto& [size, i] : std::span(residuals).first(std::min(kShown, residuals.size()))) {
    if (size < 1e-9 * residuals[0].first) break;
    const Diagnostic place =
        context_.blame(solution_->equation(i).origin, fmt::format("this equation is off by {:.3g} there", size));
    notes.push_back({place.location, place.message});
  }
  return notes;
}

void Initialisation::verify() {
  constexpr double kAgreement = 1e-6;
  const Snapshot snapshot{context_, system_, *solution_, evaluate_, "at the start"};
  for (const Equation& equation : redundant_) {
    const double left = finite(equation.left, equation.origin);
    const double right = finite(equation.right, equation.origin);
    const VarId v = context_.graph.variable_of(equation.left);
    if (std::abs(left - right) <=
        kAgreement * (std::abs(left) + std::abs(right) + 1e-3 * (v ? context_[v].nominal : 1)))
      continue;
    context_.fail(
        equation.origin,
        fmt::format("this initial condition conflicts with the others: they give {:.9g}, and it asks for {:.9g}", left,
                    right));
  }
  for (const auto* list : {&system_.initial_checks, &system_.checks}) {
    for (const Check& check : *list) {
      const bool left_to_the_run = list == &system_.checks && check.action != Check::Action::Fail;
      if (left_to_the_run || check.action == Check::Action::Terminate || evaluate(check.holds) != 0) continue;
      // A check may fail only because what it tests has no value.
      for (const VarId v : IncidenceFinder(context_.graph).variables_in(check.holds)) (*this)(v);
      if (check.action == Check::Action::Fail) throw Error({snapshot.explain_check(check)});
      context_.warnings.push_back(snapshot.explain_check(check));
    }
  }
}

double Initialisation::finite(Expr e, const Origin& origin) {
  const double value = evaluate(e);
  if (std::isfinite(value)) return value;
  const Snapshot snapshot{context_, system_, *solution_, evaluate_, "at the start"};
  std::optional<Diagnostic> failure = snapshot.explain_failure((*solution_)(e), origin);
  if (!failure) return value;
  for (Note& note : largest_residuals((*solution_)(e))) failure->notes.push_back(std::move(note));
  throw Error({std::move(*failure)});
}

double Initialisation::operator()(VarId v) { return finite(context_.graph.variable(v), context_.origin(v)); }

}  // namespace assur
