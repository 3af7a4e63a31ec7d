// Ideal diodes and friction make the relations of an event a complementarity problem. Changing all wrong relations
// at once is fast but can cycle. Changing only the first is Murty's least-index rule, which ends if the problem has
// a P-matrix, as passive circuits and contacts do. Where it cycles too, relations that lie on their threshold may keep
// either value. Then comes a search, which a trigger with positive feedback needs to find its other state.
#include "runtime/event_iteration.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace assur {

EventIteration::EventIteration(Kernels& kernels, Checks& checks, Point& point)
    : kernels_(kernels),
      layout_(kernels.layout()),
      checks_(checks),
      point_(point),
      before_(point),
      crossroads_(point.memory),
      results_(layout_.relations.count + layout_.discrete.count + layout_.states() + layout_.checks + 1),
      landmark_(layout_.relations.count + layout_.discrete.count),
      has_changed_(point.memory.size()) {
  changes_.reserve(landmark_.size());
}

EventResult EventIteration::run(bool terminal) {
  before_ = point_;
  update();
  store_discrete();
  store_previous();
  // Step 1 only brings `previous` up to the instant before the event.
  for (const size_t place : changes_) has_changed_[place] = false;
  changes_.clear();
  if (terminal) point_.memory[layout_.terminal] = 1;

  const size_t unknowns = landmark_.size();
  bool states_jumped = false;
  int advances = 0;
  for (size_t round = 0; round < 1000 + unknowns; ++round) {
    if (!find_fixed_point(Pivoting::AllRelations) && !find_fixed_point(Pivoting::FirstRelation) &&
        !find_fixed_point(Pivoting::FirstClearRelation) && !search_nearby()) {
      if (!last_relation_changed_) break;
      constexpr int kMostAdvances = 3;
      ++advances;
      if (advances <= kMostAdvances && advance_previous()) continue;
      point_ = before_;
      return {.cycling_relation = last_relation_changed_};
    }
    checks_.act(computed(unknowns + layout_.states(), layout_.checks), point_);
    // An old value may stand in for a NaN while the relations settle, but must not hide it for good.
    if (!all_finite(computed(layout_.relations.count, layout_.discrete.count))) {
      throw make_failure(RunFailure::Kind::NotFinite, point_);
    }
    const bool jumped = take_states();
    states_jumped |= jumped;
    if (store_previous() || jumped) continue;
    return {.states_jumped = states_jumped, .changes = changes_, .next_time_event = results_.back()};
  }
  throw make_failure(RunFailure::Kind::EventsCycle, point_);
}

void EventIteration::update() {
  kernels_.call(kernels_.model().update, point_.time, point_.states.data(), nullptr, point_.memory.data(),
                results_.data());
}

// What comes out of a Newton iteration can differ in its last digits from one call to the next.
bool EventIteration::differ(double a, double b) const {
  const double noise = layout_.guesses.count > 0 ? 1e-13 * std::min(std::abs(a), std::abs(b)) : 0;
  return std::abs(a - b) > noise || std::isnan(a) != std::isnan(b);
}

void EventIteration::note_change(size_t place) {
  if (!has_changed_[place]) changes_.push_back(place);
  has_changed_[place] = true;
}

bool EventIteration::store_discrete() {
  bool changed = false;
  for (size_t i = 0; i < layout_.discrete.count; ++i) {
    const double value = results_[layout_.relations.count + i];
    const size_t place = layout_.discrete.first + i;
    if (std::isnan(value) || !differ(value, std::exchange(point_.memory[place], value))) continue;
    note_change(place);
    changed = true;
  }
  return changed;
}

bool EventIteration::store_relations(Pivoting pivoting) {
  bool changed = false;
  for (size_t i = 0; i < layout_.relations.count; ++i) {
    const size_t place = layout_.relations.first + i;
    const double value = std::floor(results_[i]);
    if (std::isnan(value) || value == point_.memory[place]) continue;
    if (pivoting == Pivoting::FirstClearRelation && value != results_[i]) continue;
    point_.memory[place] = value;
    note_change(place);
    last_relation_changed_ = i;
    changed = true;
    if (pivoting != Pivoting::AllRelations) break;
  }
  return changed;
}

// Step 2. A cycle shows as a return to a landmark that is moved at every power of two (Brent 1980).
bool EventIteration::find_fixed_point(Pivoting pivoting) {
  const std::span<const double> relations = slice(point_.memory, layout_.relations);
  const std::span<const double> discrete = slice(point_.memory, layout_.discrete);
  const std::span<double> old_relations = std::span(landmark_).first(relations.size());
  const std::span<double> old_discrete = std::span(landmark_).last(discrete.size());
  last_relation_changed_.reset();
  for (size_t pass = 1; pass < 1000 + (20 * landmark_.size()); ++pass) {
    update();
    const bool discrete_changed = store_discrete();
    // One at a time means that each change shows in the discrete values before the next is judged.
    const bool waits = discrete_changed && pivoting != Pivoting::AllRelations;
    if (!waits && !store_relations(pivoting) && !discrete_changed) return true;
    if (pass > 1 && std::ranges::equal(relations, old_relations) && std::ranges::equal(discrete, old_discrete)) break;
    if (std::has_single_bit(pass)) {
      std::ranges::copy(relations, old_relations.begin());
      std::ranges::copy(discrete, old_discrete.begin());
    }
  }
  return false;
}

bool EventIteration::settles_after_flipping(size_t first, size_t second) {
  std::ranges::copy(crossroads_, point_.memory.begin());
  for (const size_t i : {first, second}) {
    const size_t place = layout_.relations.first + i;
    point_.memory[place] = crossroads_[place] == 0 ? 1 : 0;
    note_change(place);
  }
  return find_fixed_point(Pivoting::FirstClearRelation) && all_finite(computed(0, landmark_.size()));
}

// Sets out again from each choice that differs in one relation, and then in two, of which this event changed one.
bool EventIteration::search_nearby() {
  constexpr size_t kMostPairs = 500;
  const std::optional<size_t> culprit = last_relation_changed_;
  if (!culprit) return false;
  std::ranges::copy(point_.memory, crossroads_.begin());
  const size_t count = layout_.relations.count;
  for (size_t i = 0; i < count; ++i) {
    if (settles_after_flipping(i, i)) return true;
  }
  size_t pairs = 0;
  for (size_t i = 0; i < count; ++i) {
    if (crossroads_[layout_.relations.first + i] == before_.memory[layout_.relations.first + i] && i != culprit)
      continue;
    for (size_t j = 0; j < count && pairs < kMostPairs; ++j, ++pairs) {
      if (j != i && settles_after_flipping(i, j)) return true;
    }
  }
  last_relation_changed_ = culprit;
  return false;
}

// A mode may hold only once it has been entered, as `start = force > peak or pre(start) and force > level` does. So a
// cycle's first discrete values that differ from the previous ones become the previous ones.
bool EventIteration::advance_previous() {
  const std::optional<size_t> culprit = last_relation_changed_;
  std::ranges::copy(crossroads_, point_.memory.begin());
  bool advanced = false;
  for (size_t pass = 0; pass < landmark_.size() + 4 && !advanced; ++pass) {
    update();
    if (!store_discrete()) store_relations(Pivoting::FirstRelation);
    advanced = store_previous();
  }
  last_relation_changed_ = culprit;
  return advanced;
}

bool EventIteration::take_states() {
  const std::span<const double> states = computed(landmark_.size(), layout_.states());
  if (!all_finite(states)) throw make_failure(RunFailure::Kind::NotFinite, point_);
  if (std::ranges::equal(states, point_.states)) return false;
  std::ranges::copy(states, point_.states.begin());
  return true;
}

bool EventIteration::store_previous() {
  bool changed = false;
  for (size_t i = 0; i < layout_.discrete.count; ++i) {
    const double value = point_.memory[layout_.discrete.first + i];
    changed |= differ(value, std::exchange(point_.memory[layout_.previous.first + i], value));
  }
  return changed;
}

}  // namespace assur
