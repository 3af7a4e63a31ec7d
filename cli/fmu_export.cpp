// From a model to an FMU: choose what to expose, find the choices of states, compile them all, link and pack.
#include "cli/fmu_export.h"

#include <fmt/format.h>

#include <deque>

#include "cli/files.h"
#include "cli/fmu_parameters.h"
#include "cli/json.h"
#include "cli/simulator.h"
#include "cli/tables/inputs.h"
#include "cli/terminal.h"
#include "codegen/shared_library.h"
#include "fmu/archive.h"
#include "fmu/model_description.h"
#include "symbolic/jacobian.h"
#include "symbolic/portable.h"
#include "symbolic/state_search.h"

namespace assur {
namespace {

using fmu::Reference;

struct Input {
  VarId variable;
  VarId state;  // which holds it
  VarId start;  // the slot that the state starts from
};

// The state's rate is a slot of zero, by which an equation that needs the input's derivative gives itself away.
Input open_input(FlatModel& model, size_t equation) {
  Graph& graph = model.graph;
  const Origin origin = model.equations[equation].origin;
  const VarId input = graph.variable_of(model.equations[equation].left);
  const Variable variable = model.variables[input];
  const auto add = [&](const char* what, Variable added) {
    added.name = fmt::format("{} of {}", what, variable.name);
    added.generated = true;
    added.nominal = variable.nominal;
    added.owner = variable.owner;
    added.location = variable.location;
    return model.variables.add(std::move(added));
  };
  const auto add_slot = [&](const char* what, Expr value) {
    const VarId slot = add(what, {.variability = Variability::Parameter, .start = value});
    model.initial_equations.push_back({graph.variable(slot), value, origin, EquationKind::Assignment});
    return slot;
  };
  const VarId start = add_slot("start", graph.is_constant(variable.start) ? variable.start : Graph::kZero);
  const VarId rate = add_slot("rate", Graph::kZero);
  const VarId state =
      add("value", {.state_select = StateSelect::Always, .fixed = true, .start = graph.variable(start)});
  // With a slot for a factor, the state is no alias that could be eliminated.
  model.equations[equation].right = graph.mul(graph.variable(add_slot("factor", Graph::kOne)), graph.variable(state));
  model.equations.push_back({graph.make(Op::Der, graph.variable(state)), graph.variable(rate), origin});
  return {input, state, start};
}

std::vector<Input> open_inputs(FlatModel& model) {
  std::vector<Input> inputs;
  for (const size_t i : input_equations(model)) {
    // One with a binding, or with --input, keeps that.
    const Equation& equation = model.equations[i];
    if (equation.right == model.variables[model.graph.variable_of(equation.left)].start)
      inputs.push_back(open_input(model, i));
  }
  return inputs;
}

class Export {
 public:
  Export(Sources& sources, const Options& options)
      : model_(sources, options, Selection::of_globs(options.variables),
               [this](FlatModel& flat, std::vector<VarId>&) { inputs_ = open_inputs(flat); }),
        flat_(model_.flat()),
        parameters_(find_slots(flat_, options.request.slots)) {
    tell(sources, model_.warnings());
  }

  void write(const std::string& path) {
    Stopwatch watch;
    std::vector<VarId> slots(inputs_.size());
    std::ranges::transform(inputs_, slots.begin(), &Input::start);
    slots.insert(slots.end(), parameters_.begin(), parameters_.end());
    if (model_.program().layout.watches_health) meet_other_states();
    const Portable portable = model_.reduction().portable(slots);
    model_.times().add("find the choices of states", watch.lap());

    describe(portable);
    expose_variables(portable);
    const std::string data_without_guid = fmu::pack(description_) + fmu::model_description(description_, exposure_);
    description_.guid = fmt::format("{{{:016x}}}", std::hash<std::string>()(data_without_guid));
    const std::string library =
        link_shared_library(flat_.graph, {kernels_, fmu::pack(description_), fmu::runtime_object(), "fmi2*"});
    model_.times().add("generate code and link", watch.lap());
    replace_file(path, library);
    model_.times().add("write the archive", watch.lap());
    const auto outputs = std::ranges::count(description_.references, Reference::Kind::Output, &Reference::kind);
    tell(fmt::format("{}: {}, {}, {}, {} of states\n", path, count_of(inputs_.size(), "input"),
                     count_of(parameters_.size(), "parameter"), count_of(outputs, "output"),
                     count_of(portable.choices.size(), "choice")));
  }

  const PassTimes& times() const { return model_.times(); }

 private:
  void warn(std::string message) const {
    tell(model_.sources(), std::array{Diagnostic{flat_.location, std::move(message), {}, Severity::Warning}});
  }

  // The model's own experiment comes first, so that no limit on the search can leave its states out.
  void meet_other_states() {
    try {
      Simulator(model_).run(model_.settings(), {});
    } catch (const Error& error) {
      warn(fmt::format("the model's own experiment fails: {}", error.what()));
    }
    if (!search_choices_of_states(flat_.graph, model_.reduction(), model_.settings().stop_time)) {
      warn("the FMU holds the states that the model's own experiment needs, but not every other choice of them");
    }
  }

  void describe(const Portable& portable) {
    description_ = {.start_time = model_.start_time(),
                    .settings = model_.settings(),
                    .given = portable.given,
                    .carried_nominal = portable.nominal};
    for (const Check& check : flat_.checks) {
      description_.check_actions.push_back(action_of(check));
      std::string& message = description_.check_messages.emplace_back();
      for (const Check::Piece& piece : check.message) message += piece.text + (piece.value ? "..." : "");
    }
    kernels_.push_back({"initial", &portable.initial, Effort::Quick});
    for (const Portable::Choice& choice : portable.choices) add_choice(choice);
  }

  // In the order of fmu::Job.
  void add_choice(const Portable::Choice& choice) {
    const Program& program = *choice.program;
    const Solver solver = model_.settings().solver;
    const Kernel& tangent = derived_.emplace_back(tangent_kernel(flat_.graph, program));
    const Kernel& residual =
        derived_.emplace_back(solver == Solver::Ida ? residual_kernel(flat_.graph, program) : Kernel());
    kernels_.insert(kernels_.end(), {{"derivative", &program.derivative},
                                     {"monitor", &program.monitor},
                                     {"update", &program.update, Effort::Quick},
                                     {"output", &program.output, Effort::OptimisedIfSmall},
                                     {"tangent", &tangent, Effort::Quick},
                                     {"residual", &residual},
                                     {"enter", &choice.enter, Effort::Quick},
                                     {"leave", &choice.leave, Effort::Quick}});
    auto& described = description_.choices.emplace_back();
    described = {program.layout, find_sparsity(flat_.graph, tangent)};
    for (const Input& input : inputs_) described.input_states.push_back(state_of(program, input));
    for (size_t i = 0; i < program.layout.states(); ++i) {
      if (std::ranges::count(described.input_states, i) == 0) described.visible_states.push_back(i);
    }
  }

  size_t state_of(const Program& program, const Input& input) const {
    const Variable& variable = flat_.variables[input.variable];
    const size_t state =
        std::ranges::find(program.state_names, flat_.variables[input.state].name) - program.state_names.begin();
    if (state == program.state_names.size())
      throw Error(variable.location, variable.name + " cannot be an FMU's input");
    std::vector<Expr> others = program.derivative.results;
    others[state] = Graph::kZero;
    for (const Kernel* kernel : {&program.output, &program.monitor, &program.update}) {
      others.insert(others.end(), kernel->results.begin(), kernel->results.end());
    }
    if (std::ranges::count(reachable(flat_.graph, others), program.derivative.results[state]) > 0) {
      throw Error(variable.location,
                  fmt::format("the model needs the derivative of the input {}, which an FMU is not given: put a filter "
                              "behind the input",
                              variable.name));
    }
    return state;
  }

  // A name that is already exposed keeps its reference.
  size_t expose(const Variable& variable, Reference::Kind kind, size_t index) {
    const auto [entry, is_new] = reference_of_.try_emplace(variable.name, description_.references.size());
    if (!is_new) return entry->second;
    using enum Reference::Type;
    const auto type = variable.type == Type::Real ? Real : (variable.type == Type::Boolean ? Boolean : Integer);
    description_.references.push_back({kind, type, index});
    exposure_.variables.push_back({variable.name, variable.description, type == Real ? variable.unit : "",
                                   type != Real || variable.variability == Variability::Discrete});
    return entry->second;
  }

  void expose_variables(const Portable& portable) {
    using enum Reference::Kind;
    exposure_.model_name = flat_.name;
    size_t given = 0;
    for (const auto& input : inputs_) expose(flat_.variables[input.variable], Input, given++);
    for (const VarId parameter : parameters_) expose(flat_.variables[parameter], Parameter, given++);
    const Program& program = model_.program();
    for (size_t i = 0; i < program.output_names.size(); ++i) {
      expose(model_.outputs().empty() ? Variable{program.output_names[i]} : flat_.variables[model_.outputs()[i]],
             Output, i);
    }
    // States that change have no lasting names, and no Modelica name has a space outside quotes.
    const std::vector<size_t>& states = description_.choices[0].visible_states;
    for (size_t i = 0; i < states.size(); ++i) {
      const std::string name =
          portable.choices.size() > 1 ? fmt::format("state {}", i + 1) : program.state_names[states[i]];
      const size_t state = expose({name}, State, i);
      description_.references[state].is_state = true;
      description_.references[state].state = i;
      exposure_.derivatives.push_back(expose({"der(" + name + ")"}, Derivative, i));
      exposure_.variables[exposure_.derivatives.back()].derivative_of = state;
    }
  }

  // A failure leaves an earlier file as it was.
  void replace_file(const std::string& path, std::string_view library) const {
    const std::string partial = path + ".partial";
    const std::string xml = fmu::model_description(description_, exposure_);
    if (fmu::write_archive(partial, fmu::model_identifier(flat_.name), xml, library) &&
        std::rename(partial.c_str(), path.c_str()) == 0) {
      return;
    }
    const std::string reason = std::generic_category().message(errno);
    static_cast<void>(std::remove(partial.c_str()));
    cannot_write(path, reason);
  }

  std::vector<Input> inputs_;
  ReducedModel model_;
  FlatModel& flat_;
  std::vector<VarId> parameters_;
  fmu::Description description_;
  fmu::Exposure exposure_;
  tsl::robin_map<std::string, size_t> reference_of_;
  std::deque<Kernel> derived_;
  std::vector<KernelRequest> kernels_;
};

}  // namespace

void export_fmu(Sources& sources, const Options& options) {
  if (fmu::runtime_object().empty()) {
    throw Error({},
                "this build cannot export an FMU: it was made without static libraries of SUNDIALS and SuiteSparse");
  }
  Stopwatch watch;
  Options exposed = options;
  exposed.request.slots = choose_fmu_parameters(sources, options);
  const double choosing = watch.lap();
  Export fmu(sources, exposed);
  check_destinations(sources, std::array{options.output_path, options.stats_path});
  fmu.write(options.output_path);
  Measurements measured{.compile_seconds = choosing + watch.lap(), .passes = fmu.times()};
  measured.passes.add("choose the parameters", choosing);
  write_stats(options.stats_path, measured);
}

}  // namespace assur
