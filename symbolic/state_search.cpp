// Seeded walks in straight lines, each from where a choice of states began.
#include "symbolic/state_search.h"

#include <cmath>
#include <random>
#include <set>

#include "core/evaluator.h"

namespace assur {
namespace {

constexpr int kWalksPerChoice = 12;
constexpr int kStepsPerWalk = 160;
constexpr double kLongestStep = 0.04;  // of a state's size
constexpr size_t kMostChoices = 64;
constexpr size_t kMostOperations = 60'000;  // in all derivative kernels

// Moves the guesses along, as a call of the monitor would.
double read_health(const Graph& graph, const Program& program, Point& point) {
  const std::vector<double> memory = point.memory;
  Evaluator evaluate(graph, [&](Expr leaf) {
    if (graph.op(leaf) == Op::Time) return point.time;
    return (graph.op(leaf) == Op::State ? point.states : memory)[graph.payload(leaf)];
  });
  for (const Kernel::Keep& keep : program.monitor.keeps) {
    point.memory[keep.memory] = evaluate(keep.value);
    if (!std::isfinite(point.memory[keep.memory])) return NAN;
  }
  return evaluate(program.monitor.results[program.layout.margins + program.layout.checks]);
}

// Returns where health has run out, if it has.
std::optional<Point> walk(const Graph& graph, const Phase& from, double stop_time, std::minstd_rand& random) {
  const Layout& layout = from.program->layout;
  std::vector<double> direction(layout.states());
  for (size_t i = 0; i < direction.size(); ++i) {
    const double fraction = static_cast<double>(random()) / std::minstd_rand::max();
    const double size = layout.nominal[i] + std::abs(from.start.states[i]);
    direction[i] = layout.is_velocity[i] ? 0 : std::pow((2 * fraction) - 1, 3) * size;
  }
  Point point = from.start;
  double step = kLongestStep;
  for (int i = 0; i < kStepsPerWalk; ++i) {
    Point next = point;
    next.time = std::min(stop_time, next.time + (step / kLongestStep * (stop_time - from.start.time) / kStepsPerWalk));
    for (size_t state = 0; state < direction.size(); ++state) next.states[state] += step * direction[state];
    const double health = read_health(graph, *from.program, next);
    // A step may pass the limit of health, but not the singular point behind it.
    if (!(health > -0.5)) {
      step /= 2;
      continue;
    }
    if (health < 0) return next;
    point = std::move(next);
    step = std::min(1.5 * step, kLongestStep);
  }
  return std::nullopt;
}

}  // namespace

bool search_choices_of_states(const Graph& graph, Reduction& reduction, double stop_time) {
  constexpr int kMostRenewals = 4;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): each export must find the same
  std::vector<Phase> found{reduction.first_phase()};
  std::set<const Program*> known{found[0].program.get()};
  size_t operations = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    for (int attempt = 0; attempt < kWalksPerChoice && found[i].program->layout.watches_health; ++attempt) {
      Phase phase = found[i];
      for (int renewal = 0; renewal < kMostRenewals && phase.program == found[i].program; ++renewal) {
        const std::optional<Point> end = walk(graph, phase, stop_time, random);
        if (!end) break;
        try {
          phase = reduction.next_phase(*phase.program, *end);
        } catch (const Error&) {
          break;  // a run that came here would fail too
        }
      }
      if (!known.insert(phase.program.get()).second) continue;
      found.push_back(phase);
      operations += reachable(graph, phase.program->derivative.results).size();
      if (found.size() >= kMostChoices || operations >= kMostOperations) return false;
    }
  }
  return true;
}

}  // namespace assur
