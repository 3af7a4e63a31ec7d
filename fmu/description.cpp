// One list of each structure's members serves for both writing and reading.
#include "fmu/description.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace assur::fmu {
namespace {

// `move(address, size)` copies bytes one way or the other.
template <class Move>
struct Transfer {
  Move move;

  template <class... Members>
  void all(Members&... members) {
    (one(members), ...);
  }

  template <class Value>
  void one(Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_enum_v<Value>) {
      move(&value, sizeof value);
    } else {
      size_t size = value.size();
      one(size);
      value.resize(size);
      for (size_t i = 0; i < size; ++i) {
        typename Value::value_type element = std::move(value[i]);
        one(element);
        value[i] = std::move(element);
      }
    }
  }

  void one(Range& it) { all(it.first, it.count); }
  void one(Reference& it) { all(it.kind, it.type, it.index, it.is_state, it.state); }
  void one(Sparsity& it) { all(it.column_starts, it.rows, it.colour_of_column, it.colours); }
  void one(Settings& it) { all(it.stop_time, it.tolerance, it.solver, it.steady, it.step); }
  void one(Description::Choice& it) { all(it.layout, it.sparsity, it.input_states, it.visible_states); }
  // The binding stops compiling if a member is added to Layout and not here.
  void one(Layout& it) {
    auto& [nominal, is_velocity, memory_size, relations, discrete, previous, guesses, delayed, terminal, uses_terminal,
           margins, checks, outputs, watches_health, has_pace, delay_times_vary] = it;
    all(nominal, is_velocity, memory_size, relations, discrete, previous, guesses, delayed, terminal, uses_terminal,
        margins, checks, outputs, watches_health, has_pace, delay_times_vary);
  }
  void one(Description& it) {
    all(it.guid, it.start_time, it.settings, it.given, it.carried_nominal, it.choices, it.check_actions,
        it.check_messages, it.references);
  }
};

template <class Move>
void transfer(Description& description, Move move) {
  Transfer<Move>{move}.one(description);
}

}  // namespace

size_t Description::event_indicators() const {
  size_t count = 0;
  for (const Choice& choice : choices) {
    // An importer reads indicators in order of time, which also keeps the followed angles on their turn.
    const bool has_last = choice.layout.watches_health || choice.layout.has_pace;
    count = std::max(count, choice.layout.margins + (has_last ? 1 : 0));
  }
  return count;
}

std::string pack(Description description) {
  std::string bytes;
  transfer(description, [&](void* value, size_t size) { bytes.append(static_cast<const char*>(value), size); });
  return bytes;
}

Description unpack(std::string_view bytes) {
  Description description;
  transfer(description, [&](void* value, size_t size) {
    std::memcpy(value, bytes.data(), size);
    bytes.remove_prefix(size);
  });
  return description;
}

}  // namespace assur::fmu
