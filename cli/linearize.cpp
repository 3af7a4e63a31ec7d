// assur linearize: exact A, B, C and D about one point, with the modes and the second-order form.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/json.h"
#include "cli/mass_matrix.h"
#include "cli/modal_analysis.h"
#include "cli/page/linear_page.h"
#include "cli/probed_model.h"
#include "cli/tables/inputs.h"
#include "cli/terminal.h"

namespace assur {
namespace {

using Names = std::vector<std::string>;

// An input gets a probe for its value and for each of its first derivatives, which must turn out to have no effect.
constexpr size_t kProbesOfInput = 4;

bool is_terminal(const Variable& variable, Causality causality) {
  return variable.owner == InstanceId(0) && variable.causality == causality && !variable.is_protected &&
         !variable.generated && variable.variability == Variability::Continuous;
}

std::vector<VarId> probe_inputs(FlatModel& model, Probes& probes, const Options& options) {
  Graph& graph = model.graph;
  const Expr since =
      graph.sub(graph.time(), graph.constant(options.at.value_or(model.experiment.start_time.value_or(0))));
  std::vector<VarId> inputs;
  for (const size_t i : input_equations(model)) {
    const Equation equation = model.equations[i];
    const VarId input = graph.variable_of(equation.left);
    if (!is_terminal(model.variables[input], Causality::Input)) continue;
    inputs.push_back(input);
    Expr value = equation.right;
    Expr power = Graph::kOne;
    for (size_t order = 0; order < kProbesOfInput; ++order, power = graph.mul(power, since)) {
      value = graph.add(value, graph.mul(probes.add(model, equation.origin), power));
    }
    model.equations[i].right = value;
  }
  return inputs;
}

void prefer_declared_outputs(const FlatModel& model, std::vector<VarId>& outputs) {
  const auto is_other = [&](VarId id) { return !is_terminal(model.variables[id], Causality::Output); };
  if (!std::ranges::all_of(outputs, is_other)) std::erase_if(outputs, is_other);
}

// Splits rows of sensitivities into the part for the states and the part for the inputs.
void split(const Rows& rows, const Names& names, const FlatModel& model, std::span<const VarId> inputs, Rows& by_states,
           Rows& by_inputs) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t states = rows[i].size() - kProbesOfInput * inputs.size();
    by_states.emplace_back(rows[i].begin(), rows[i].begin() + states);
    by_inputs.emplace_back();
    for (size_t probe = 0; states + probe < rows[i].size(); ++probe) {
      if (probe % kProbesOfInput == 0) {
        by_inputs.back().push_back(rows[i][states + probe]);
      } else if (rows[i][states + probe] != 0) {
        const Variable& input = model.variables[inputs[probe / kProbesOfInput]];
        throw Error(input.location,
                    fmt::format("{} depends on a derivative of the input {}, which A, B, C and D cannot express",
                                names[i], input.name),
                    {{{}, "make that derivative the input, or pass the input through a filter"}});
      }
    }
  }
}

// A rate counts as zero if it is rounding beside the terms that it is made of.
std::vector<size_t> moving_states(const Sensitivities& found) {
  constexpr double kAtRest = 1e-8;
  std::vector<size_t> moving;
  for (size_t i = 0; i < found.states.size(); ++i) {
    double terms = found.nominal[i];
    for (size_t j = 0; j < found.states.size(); ++j) terms += std::abs(found.of_rates[i][j] * found.point.states[j]);
    if (std::abs(found.rates[i]) > kAtRest * terms) moving.push_back(i);
  }
  return moving;
}

// The positions, if with their velocities they are all the states.
std::vector<size_t> shown_in_shapes(const Linearization& linear) {
  std::vector<size_t> shown(linear.all_states_pair_off() ? linear.coordinates.size() : linear.states.size());
  for (size_t i = 0; i < shown.size(); ++i)
    shown[i] = linear.all_states_pair_off() ? linear.coordinates[i].position : i;
  return shown;
}

// Begins the page too, if one is asked for.
Linearization linearize(Sources& sources, const Options& options, Page& page) {
  Stopwatch watch;
  std::vector<VarId> inputs;
  ProbedModel probed(sources, options, [&](FlatModel& model, std::vector<VarId>& outputs, Probes& probes) {
    if (options.variables.empty()) prefer_declared_outputs(model, outputs);
    inputs = probe_inputs(model, probes, options);
  });
  const ReducedModel& model = probed.model();
  tell(sources, model.warnings());
  check_destinations(sources, std::array{options.output_path, options.stats_path});
  if (options.writes_page()) page = page_of(model);
  const Sensitivities found = probed.differentiate();

  Linearization linear{.model = model.flat().name,
                       .time = found.point.time,
                       .states = found.states,
                       .outputs = found.outputs,
                       .state_values = found.point.states,
                       .state_rates = found.rates,
                       .moving = moving_states(found),
                       .coordinates = found.coordinates};
  for (const VarId input : inputs) linear.inputs.push_back(model.flat().variables[input].name);
  Names rates;
  for (const std::string& state : found.states) rates.push_back("der(" + state + ")");
  split(found.of_rates, rates, model.flat(), inputs, linear.a, linear.b);
  split(found.of_outputs, found.outputs, model.flat(), inputs, linear.c, linear.d);
  if (linear.outputs.empty()) {
    linear.outputs = linear.states;
    linear.c.assign(rates.size(), std::vector<double>(rates.size()));
    linear.d.assign(rates.size(), std::vector<double>(inputs.size()));
    for (size_t i = 0; i < rates.size(); ++i) linear.c[i][i] = 1;
  }
  linear.modes = find_modes(linear.a, shown_in_shapes(linear));
  linear.second_order = find_second_order_form(sources, options, linear);
  write_stats(options.stats_path, {.compile_seconds = model.compile_seconds(),
                                   .simulate_seconds = watch.lap() - model.compile_seconds(),
                                   .counts = {.states = rates.size()},
                                   .passes = model.times()});
  return linear;
}

struct NamedMatrix {
  std::string title;
  const Rows& entries;
  Names rows;
  Names columns;

  bool fits(size_t widest, size_t tallest) const { return columns.size() <= widest && rows.size() <= tallest; }
  std::string size_text() const {
    return fmt::format("{} is {} by {}; --json gives it", title, rows.size(), columns.size());
  }

  TextRows table(const std::string& corner, const std::string& indent) const {
    TextRows table{{corner}};
    table[0].insert(table[0].end(), columns.begin(), columns.end());
    for (size_t i = 0; i < rows.size(); ++i) {
      table.push_back({indent + rows[i]});
      for (const double value : entries[i]) table.back().push_back(format_number(value));
    }
    return table;
  }
};

std::vector<NamedMatrix> state_matrices(const Linearization& linear) {
  return {{"A", linear.a, linear.states, linear.states},
          {"B", linear.b, linear.states, linear.inputs},
          {"C", linear.c, linear.outputs, linear.states},
          {"D", linear.d, linear.outputs, linear.inputs}};
}

std::vector<NamedMatrix> second_order_matrices(const Linearization& linear) {
  if (!linear.second_order) return {};
  Names positions;
  for (const Coordinate& coordinate : linear.coordinates) positions.push_back(linear.states[coordinate.position]);
  return {{"Mass", linear.second_order->mass, positions, positions},
          {"Damping", linear.second_order->damping, positions, positions},
          {"Stiffness", linear.second_order->stiffness, positions, positions}};
}

std::string matrices_text(const std::vector<NamedMatrix>& matrices) {
  std::string text;
  for (const NamedMatrix& matrix : matrices) {
    if (matrix.rows.empty() || matrix.columns.empty()) continue;
    text += "\n" + (matrix.fits(12, 40) ? format_table(matrix.table(matrix.title, "  ")) : matrix.size_text() + "\n");
  }
  return text;
}

// The few largest parts of a shape.
std::string shape_text(const Linearization& linear, const Mode& mode) {
  constexpr size_t kMostParts = 4;
  std::vector<size_t> parts = shown_in_shapes(linear);
  std::erase_if(parts, [&](size_t i) { return std::abs(mode.shape[i]) < 1e-3; });
  std::ranges::stable_sort(parts, std::greater(), [&](size_t i) { return std::abs(mode.shape[i]); });
  Names words;
  for (const size_t i : std::span(parts).first(std::min(parts.size(), kMostParts))) {
    const std::complex<double> z = mode.shape[i];
    words.push_back(
        std::abs(z.imag()) < 1e-2 * std::abs(z)
            ? fmt::format("{} {:.3g}", linear.states[i], z.real())
            : fmt::format("{} {:.3g} at {:.0f}°", linear.states[i], std::abs(z), std::arg(z) * 180 / std::numbers::pi));
  }
  return fmt::format("{}{}", fmt::join(words, ", "), parts.size() > kMostParts ? ", ..." : "");
}

TextRows mode_rows(const Linearization& linear) {
  TextRows table{{"Mode", "eigenvalue", "Hz", "rad/s", "damping", ""}};
  for (const Mode& mode : linear.modes) {
    const std::string oscillation =
        mode.eigenvalue.imag() == 0 ? "" : " ± " + format_number(mode.eigenvalue.imag()) + "i";
    table.push_back({fmt::format("  {}", table.size()), format_number(mode.eigenvalue.real()) + oscillation,
                     format_number(mode.frequency()), format_number(mode.angular_frequency()),
                     fmt::format("{:.4g}", mode.damping_ratio()), mode.eigenvalue.real() > 0 ? "unstable" : ""});
  }
  return table;
}

std::string point_text(const Linearization& linear) {
  return fmt::format("at time {}, {}: {}, {}, {}", linear.time, linear.moving.empty() ? "at rest" : "not at rest",
                     count_of(linear.states.size(), "state"), count_of(linear.inputs.size(), "input"),
                     count_of(linear.outputs.size(), "output"));
}

std::string basis_text(const Linearization& linear) {
  return fmt::format("In second-order form, whose rows are {}{}", linear.second_order->basis,
                     linear.all_states_pair_off() ? "" : ", with the other states held");
}

std::string linearization_text(const Linearization& linear) {
  std::string text = fmt::format("{} {}\n", linear.model, point_text(linear));
  if (!linear.modes.empty()) text += "\n" + format_table(mode_rows(linear)) + "\nMode shapes\n";
  for (size_t i = 0; i < linear.modes.size(); ++i)
    text += fmt::format("  {}  {}\n", i + 1, shape_text(linear, linear.modes[i]));
  text += matrices_text(state_matrices(linear));
  if (linear.second_order) text += "\n" + basis_text(linear) + "\n" + matrices_text(second_order_matrices(linear));
  return text;
}

void complete_page(Page& page, const Linearization& linear) {
  page.facts = {point_text(linear)};
  add_linear_form(page, linear);
  TextRows modes = mode_rows(linear);
  modes[0].emplace_back("shape");
  for (size_t i = 0; i < linear.modes.size(); ++i) modes[i + 1].push_back(shape_text(linear, linear.modes[i]));
  page.tables.push_back({"Modes", "Modes", std::move(modes)});
  const auto add = [&](const std::vector<NamedMatrix>& matrices) {
    for (const NamedMatrix& matrix : matrices) {
      if (matrix.rows.empty() || matrix.columns.empty()) continue;
      page.tables.push_back(matrix.fits(100, 400) ? Page::Table{"Matrices", matrix.title, matrix.table("", "")}
                                                  : Page::Table{"Matrices", matrix.size_text()});
    }
  };
  add(state_matrices(linear));
  if (linear.second_order) page.tables.push_back({"Matrices", basis_text(linear)});
  add(second_order_matrices(linear));
}

}  // namespace

int linearize_command(Sources& sources, const Options& options) {
  Page page;
  const Linearization linear = linearize(sources, options, page);
  if (!linear.moving.empty()) {
    Names rates;
    for (const size_t i : linear.moving)
      rates.push_back(fmt::format("der({}) = {:.3g}", linear.states[i], linear.state_rates[i]));
    tell(fmt::format("warning: the model is not at rest at time {}: {}{}\n", linear.time, list_in_words(rates),
                     options.steady ? "" : "; --steady looks for a point that is"));
  }
  write_text("-", options.json ? linearization_json(linear) : linearization_text(linear));
  if (options.writes_page()) {
    complete_page(page, linear);
    write_page(options.output_path, page);
  }
  return kSuccess;
}

}  // namespace assur
