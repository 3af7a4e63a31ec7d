// An input becomes a polynomial in time, whose coefficients a discrete counter looks up. The counter advances at a time
// event where each piece begins, so no step can pass over a sample, and the input can be differentiated like any
// expression.
#include "cli/tables/inputs.h"

#include <fmt/core.h>

#include <cmath>

#include "cli/tables/signals.h"
#include "core/walk.h"

namespace assur {
namespace {

// A misspelt column would leave its input at rest, with a result that looks right.
void check_matches(const Table& table, const FlatModel& model, std::span<const VarId> inputs,
                   std::span<const std::pair<VarId, size_t>> matches) {
  if (inputs.empty()) throw Error(model.location, model.name + " has no top-level input for --input to feed");
  std::vector<std::string> unfed;
  for (const VarId input : inputs) {
    if (std::ranges::count(matches, input, &std::pair<VarId, size_t>::first) == 0)
      unfed.push_back(model.variables[input].name);
  }
  const std::vector<Note> remedy{{{}, "--rename COLUMN=NAME reads a column under another name"}};
  if (matches.empty()) {
    throw Error(table.header(),
                fmt::format("no column is named after an input: the columns are {}, and the inputs {}",
                            headings_in_words(table), list_in_words(unfed)),
                remedy);
  }
  for (size_t column = 0; column < table.columns().size(); ++column) {
    if (column == time_column(table) || std::ranges::count(matches, column, &std::pair<VarId, size_t>::second) > 0)
      continue;
    const std::string& name = table.columns()[column].name;
    if (const std::string meant = closest_spelling(name, unfed); !meant.empty()) {
      throw Error(table.header(), fmt::format("'{}' is no input; did you mean '{}'?", name, meant), remedy);
    }
  }
}

void warn(FlatModel& model, Location location, std::string message) {
  model.warnings.push_back({location, std::move(message), {}, Severity::Warning});
}

}  // namespace

std::vector<size_t> input_equations(const FlatModel& model) {
  std::vector<size_t> found;
  tsl::robin_set<VarId> seen;
  for (size_t i = 0; i < model.equations.size(); ++i) {
    const Equation& equation = model.equations[i];
    const VarId id = model.graph.variable_of(equation.left);
    if (!id || equation.kind != EquationKind::Plain) continue;
    const Variable& input = model.variables[id];
    if (input.owner != InstanceId(0) || input.causality != Causality::Input || input.is_protected) continue;
    // Bindings come before all other equations.
    if (seen.insert(id).second) found.push_back(i);
  }
  return found;
}

InputFeed::InputFeed(const Table& table, Interpolation method, FlatModel& model) : header_(table.header()) {
  tsl::robin_map<VarId, size_t> unfed;
  std::vector<VarId> inputs;
  for (const size_t i : input_equations(model)) {
    unfed[inputs.emplace_back(model.graph.variable_of(model.equations[i].left))] = i;
  }
  const auto matches = match_columns(table, model, inputs);
  check_matches(table, model, inputs, matches);
  const std::optional<size_t> time = time_column(table);
  if (!time) {
    throw Error(header_, fmt::format("no column is named time; --rename '{}=time' would take the first",
                                     table.columns()[0].name));
  }
  const std::vector<double> all_times = read_times(table, *time);

  for (const auto& [input, column] : matches) {
    const Variable variable = model.variables[input];
    std::vector<double> times;
    std::vector<double> values;
    size_t row = 0;
    for (const double value : values_in(table, column, variable.unit)) {
      const bool whole = value == std::round(value) && (variable.type != Type::Boolean || value == 0 || value == 1);
      if (variable.type != Type::Real && !whole && !std::isnan(value)) {
        throw Error(table.place_of(row), fmt::format("{} cannot take the value {}", variable.name, value));
      }
      if (!std::isnan(value)) times.push_back(all_times[row]);
      if (!std::isnan(value)) values.push_back(value);
      ++row;
    }
    if (times.empty()) throw Error(header_, fmt::format("the column of {} has no values", variable.name));
    first_time_ = std::max(first_time_, times.front());
    last_time_ = std::min(last_time_, times.back());
    const Interpolation own = variable.variability == Variability::Continuous ? method : Interpolation::Hold;
    const Expr value = signal(model, input, interpolate(times, values, own), own);
    model.equations[unfed.at(input)].right = value;
    unfed.erase(input);
  }
  std::erase_if(inputs, [&](VarId input) { return !unfed.contains(input); });
  for (const VarId input : inputs) {
    warn(model, header_,
         fmt::format("no column is named {}, so it keeps the model's value", model.variables[input].name));
  }
}

Expr InputFeed::signal(FlatModel& model, VarId input, std::span<const Piece> pieces, Interpolation method) {
  Graph& graph = model.graph;
  const auto table_of = [&](const auto& entry) {
    std::vector<double> entries(pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) entries[i] = entry(i);
    return graph.add_table(std::move(entries));
  };
  const double start = model.experiment.start_time.value_or(0);
  const auto begun = std::ranges::count_if(pieces.subspan(1), [&](const Piece& piece) { return piece.start <= start; });
  const Origin origin{model.variables[input].location, InstanceId(0)};
  const Expr counter = graph.variable(model.variables.add({.name = "the row of " + model.variables[input].name,
                                                           .variability = Variability::Discrete,
                                                           .fixed = true,
                                                           .generated = true,
                                                           .start = graph.constant(static_cast<double>(begun)),
                                                           .owner = origin.instance,
                                                           .location = origin.location}));
  const Expr before = graph.make(Op::Pre, counter);
  const uint32_t ends = table_of([&](size_t i) { return i + 1 < pieces.size() ? pieces[i + 1].start : HUGE_VAL; });
  const Expr ended = graph.make(Op::Event, graph.make(Op::LessEqual, graph.lookup(ends, before), graph.time()));
  model.equations.push_back({counter, graph.add(before, ended), origin, EquationKind::Assignment});

  const auto coefficient = [&](size_t power) {
    return graph.lookup(table_of([&](size_t i) { return pieces[i].coefficients.at(power); }), counter);
  };
  const auto lacking = [&](const char* derivative) {
    lacks_.push_back({input, table_of([](size_t) { return 0.0; }), derivative});
    return graph.lookup(lacks_.back().table, counter);
  };
  if (model.variables[input].variability != Variability::Continuous) return coefficient(0);
  if (method == Interpolation::Hold) return graph.make(Op::Tracked, coefficient(0), lacking("derivative"));
  const Expr since =
      graph.sub(graph.time(), graph.lookup(table_of([&](size_t i) { return pieces[i].start; }), counter));
  if (method == Interpolation::Linear) {
    const Expr slope = coefficient(1);
    return graph.make(Op::Tracked, graph.add(coefficient(0), graph.mul(slope, since)),
                      graph.make(Op::Tracked, slope, lacking("second derivative")));
  }
  Expr value = coefficient(3);
  for (const size_t power : {2, 1, 0}) value = graph.add(coefficient(power), graph.mul(value, since));
  return value;
}

void InputFeed::warn_of_holding(FlatModel& model, double start, double stop) const {
  const double slack = 1e-9 * (stop - start);
  if (start >= first_time_ - slack && stop <= last_time_ + slack) return;
  const std::string ranges = fmt::format("this table covers time {:.9g} to {:.9g}, and the run {:.9g} to {:.9g}",
                                         first_time_, last_time_, start, stop);
  if (start < stop && (stop <= first_time_ || start >= last_time_) && first_time_ < last_time_)
    throw Error(header_, ranges);
  warn(model, header_, ranges + "; beyond the table, its nearest row holds");
}

void InputFeed::require_smoothness(const FlatModel& model, const Program& program) const {
  for (const Kernel* kernel : {&program.derivative, &program.output, &program.update}) {
    for (const Expr e : reachable(model.graph, kernel->results)) {
      if (model.graph.op(e) != Op::Lookup) continue;
      const auto lack = std::ranges::find(lacks_, model.graph.payload(e), &Lack::table);
      if (lack == lacks_.end()) continue;
      const Variable& input = model.variables[lack->input];
      throw Error(input.location, fmt::format("the model needs the {} of {}, which only --interpolation smooth gives",
                                              lack->derivative, input.name));
    }
  }
}

}  // namespace assur
