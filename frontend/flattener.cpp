// Walks the instance tree once for each pass: components, connections, bindings, equations.
#include "frontend/flattener.h"

#include <fmt/core.h>

#include "frontend/attributes.h"
#include "frontend/connections.h"
#include "frontend/unit_checker.h"

namespace assur::frontend {
namespace {

using syntax::Clause;
using syntax::Restriction;

class Flattener {
 public:
  Flattener(Library& library, const ModelRequest& request, FlatModel& model)
      : library_(library),
        request_(request),
        model_(model),
        tree_(library, model),
        interpreter_(tree_, model, library.sources()),
        equations_(interpreter_, model),
        connections_(interpreter_, equations_, model),
        units_(interpreter_, model) {
    interpreter_.ask_connections = [this](Symbol question, const syntax::Expression& subject) {
      return connections_.answer(question, subject);
    };
  }

  void run(PassTimes& times) {
    Stopwatch stopwatch;
    instantiate();
    if (!errors_.empty()) look_for_more_errors();
    stop_on_errors();
    times.add("instantiate", stopwatch.lap());
    // Connections come before all that can ask about them, and start values before the algorithms that begin with them.
    connect();
    for (Member* leaf : leaves_) add_attributes_and_binding(*leaf);
    add_equations();
    if (errors_.empty()) check_discreteness();
    rewrite_semi_linear(model_, interpreter_.semi_linear_calls());
    units_.check_connections();
    read_experiment();
    stop_on_errors();
    times.add("flatten", stopwatch.lap());
  }

 private:
  // Errors.

  template <class Work>
  void attempt(Scope& scope, Location location, bool initial, Work&& work) {
    try {
      interpreter_.within(scope, {location, scope.object->instance}, initial, work);
    } catch (const LimitExceeded& error) {
      note(error.diagnostics().front());
      throw Error(errors_);
    } catch (const Error& error) {
      note(error.diagnostics().front());
    }
  }

  void note(const Diagnostic& error) {
    if (std::ranges::find(errors_, error.location, &Diagnostic::location) == errors_.end()) errors_.push_back(error);
    constexpr size_t kMostRepeats = 1000;  // of one error in the instances of a class
    if (errors_.size() >= kMaxErrors || ++error_count_ > kMostRepeats) stop_on_errors();
  }

  // The user's bindings and equations, in a model whose components are incomplete. One that uses a faulty component
  // meets its error again, which is not noted twice.
  void look_for_more_errors() {
    if (!buses_.empty()) return;
    interpreter_.ask_connections = [first = errors_.front()](Symbol, const syntax::Expression&) -> Value {
      throw Error({first});
    };
    for (Member* leaf : leaves_) {
      const Layer* binding = Interpreter::binding_layer(*leaf);
      if (binding != nullptr && !tree_.in_library(binding->location)) add_attributes_and_binding(*leaf);
    }
    std::erase_if(objects_,
                  [&](const Object* object) { return tree_.in_library(object->scope->definition->location); });
    for_each_connect([&](const Clause& clause) { connections_.add(clause); });
    add_equations();
  }

  void stop_on_errors() {
    std::ranges::stable_sort(errors_, {}, &Diagnostic::location);
    if (!errors_.empty()) throw Error(errors_);
  }

  // Components.

  void instantiate() {
    requested_ = &tree_.requested_class(request_);
    Class& type = tree_.type_of(*requested_);
    model_.name = tree_.path_of(*requested_);
    model_.location = requested_->location();
    const bool simulable = type.is(Restriction::Model) || type.is(Restriction::Block) || type.is(Restriction::Class);
    if (!simulable || type.partial || type.kind != Kind::Record || !type.dimensions.empty()) {
      throw Error(model_.location, fmt::format("'{}' is a {}{} and cannot be simulated; --model picks another class",
                                               model_.name, type.partial ? "partial " : "", name_of(type.restriction)));
    }
    std::vector<const syntax::Modification*> settings;
    settings.reserve(request_.settings.size());
    for (const std::string& setting : request_.settings) settings.push_back(&library_.setting(setting));
    root_ = &tree_.instantiate_model(type, settings);
    for (const std::string& slot : request_.slots) {
      const syntax::Name name = library_.name(slot, "--vary");
      attempt(*root_->scope, name.location(), true, [&] { interpreter_.keep_until_run_time(name); });
    }
    visit(*root_);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (size_t i = 0; i < root_->added.size(); ++i) visit(*root_->added[i]);
  }

  void visit(Object& object) {
    objects_.push_back(&object);
    attempt(*object.scope, object.scope->definition->location, true, [&] { tree_.components(object); });
    if (object.type->expandable) {
      buses_.push_back(&object);
    } else if (object.listed) {
      for (Member* component : object.components) visit(*component);
    }
  }

  void visit(Member& component) {
    std::span<Object*> objects;
    attempt(*component.scope, component.location(), true, [&] {
      if (component.outer && !component.dimensions.empty() &&
          interpreter_.dims_of(tree_.actual(component)) != interpreter_.dims_of(component)) {
        throw Error(component.location(), "the outer array and the inner one differ in size");
      }
      if (component.outer) tree_.actual(component);
      if (component.outer && !component.inner) return;
      const bool exists = interpreter_.enabled(component);
      check_settings(component, exists);
      if (!exists) return;
      if (tree_.type_of(component).kind == Kind::Record) {
        objects = interpreter_.objects_of(component);
        return;
      }
      // Variables are made now, so that they come in the order of their declarations.
      if (!component.is_parameter() && lives_in_graph(component.type->kind)) interpreter_.value_of(component);
      leaves_.push_back(&component);
    });
    for (Object* object : objects) visit(*object);
  }

  // A --set must have an effect, and must not turn a variable into something else.
  void check_settings(Member& component, bool exists) {
    for (const Layer& layer : component.layers) {
      if (!layer.setting || layer.from_record) continue;
      const auto reject = [&](const std::string& why) {
        throw Error(layer.location, fmt::format("'{}' cannot be set: {}", tree_.path_of(component), why));
      };
      if (!exists) reject("it does not exist, because its condition is false");
      if (layer.binding() == nullptr || component.is_parameter()) continue;
      if (tree_.type_of(component).is(Restriction::Model) || component.type->is(Restriction::Block))
        reject("it is a component; name one of its parameters");
      const auto is_bound = [](const Layer& other) { return !other.setting && other.binding() != nullptr; };
      const bool bound = std::ranges::any_of(component.layers, is_bound);
      const bool input = tree_.type_of(component).kind != Kind::Function && component.causality == Causality::Input &&
                         is_top_level(component);
      if (!bound && !input)
        reject(fmt::format("it is a variable; its start value is '{}.start'", tree_.path_of(component)));
      if (!layer.element.empty() && Interpreter::binding_layer(component) == nullptr) reject("give the whole array");
    }
  }

  // Connections.

  template <class Visit>
  void for_each_section(Visit&& visit) {
    for (Object* object : objects_) {
      SmallVector<const syntax::Class*, 8> seen;  // a class that is inherited twice counts once
      for_each_scope(*object->scope, [&](Scope& scope) {
        if (scope.definition->sections.empty() || std::ranges::find(seen, scope.definition) != seen.end()) return;
        seen.push_back(scope.definition);
        for (const syntax::Section& section : scope.definition->sections) visit(scope, section);
      });
    }
  }

  void for_each_connect(const std::function<void(const Clause&)>& visit) {
    for_each_section([&](Scope& scope, const syntax::Section& section) {
      if (section.initial || section.algorithm) return;
      for (const Clause* clause : section.clauses) {
        if (clause->connects)
          attempt(scope, clause->location, false, [&] { equations_.for_each_connect(*clause, visit); });
      }
    });
  }

  void fill_expandable_connectors() {
    size_t rounds = 0;
    for (bool changed = !buses_.empty(); changed && errors_.empty();) {
      if (++rounds > kMaxNesting) throw Error(model_.location, "the expandable connectors keep growing");
      changed = rounds == 1;  // the first round also marks declared components as present
      for_each_connect([&](const Clause& clause) { changed = augment(interpreter_, clause) || changed; });
    }
    stop_on_errors();
    for (size_t i = 0; i < buses_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      for (const auto* components : {&buses_[i]->components, &buses_[i]->added}) {
        for (Member* component : *components) {
          if (component->present) visit(*component);
        }
      }
    }
    stop_on_errors();
  }

  void connect() {
    fill_expandable_connectors();
    for (Object* object : objects_) {
      if (!object->type->is(Restriction::Connector)) continue;
      attempt(*object->scope, object->component->location(), false, [&] { connections_.add_connector(*object); });
    }
    for_each_connect([&](const Clause& clause) { connections_.add(clause); });
    const size_t errors_before = errors_.size();
    try {
      connections_.finish();
    } catch (const Error& error) {
      if (errors_before == 0) note(error.diagnostics().front());  // else a missing connect would explain it
    }
  }

  // Equations.

  void add_attributes_and_binding(Member& leaf) {
    attempt(*leaf.scope, leaf.location(), leaf.is_parameter(), [&] {
      Origin& origin = interpreter_.context().origin;
      origin.instance = leaf.parent->instance;
      if (const Layer* layer = Interpreter::binding_layer(leaf); layer != nullptr && layer->path == nullptr) {
        units_.check_binding(leaf, *layer);
      }
      if (leaf.is_parameter() || !lives_in_graph(leaf.type->kind)) return add_parameter(leaf);
      describe_variables(interpreter_, model_, leaf);
      const Value& variables = interpreter_.value_of(leaf);
      if (const std::optional<Value> binding = interpreter_.binding_of(leaf)) {
        origin.location = Interpreter::binding_layer(leaf)->binding()->location;
        equations_.equate(variables, *binding);
        if (leaf.variability != Variability::Discrete || leaf.type->kind != Kind::Real) return;
        for (const Expr cell : binding->cells) equations_.require_discrete(cell);
      } else if (leaf.causality == Causality::Input && is_top_level(leaf) && !leaf.flow &&
                 !leaf.parent->type->expandable) {
        Value starts = variables;
        for (Expr& cell : starts.cells) cell = model_.variables[model_.graph.variable_of(cell)].start;
        equations_.equate(variables, starts);
      }
    });
  }

  void add_parameter(Member& parameter) {
    try {
      interpreter_.value_of(parameter);
    } catch (const Unavailable& problem) {  // whatever uses it fails in its turn
      Diagnostic warning = problem.diagnostics().front();
      const bool is_set = std::ranges::any_of(parameter.layers, &Layer::setting);
      if (is_set || (!tree_.in_library(parameter.location()) && Interpreter::binding_layer(parameter) != nullptr))
        throw;
      warning.severity = Severity::Warning;
      if (!tree_.in_library(parameter.location())) model_.warnings.push_back(std::move(warning));
      return;
    }
    describe_variables(interpreter_, model_, parameter);
    if (request_.lists_constant) list_constants(interpreter_, model_, parameter, request_);
  }

  void add_equations() {
    for_each_section([&](Scope& scope, const syntax::Section& section) {
      if (section.algorithm)
        return attempt(scope, section.location, section.initial, [&] { equations_.add_algorithm(section); });
      for (const Clause* clause : section.clauses) {
        attempt(scope, clause->location, section.initial, [&] {
          equations_.add(*clause);
          units_.check_equation(*clause);
        });
      }
    });
  }

  void check_discreteness() {
    for (const Origin& origin : equations_.not_discrete()) {
      note(interpreter_.blamed(
          origin, "this may change only at events, but it follows a continuous value without raising one"));
    }
  }

  // An inherited experiment serves a model that has none.
  void read_experiment() {
    const auto read = [&](const syntax::Class& definition, Scope& scope) {
      for (const syntax::Argument* annotation : definition.annotations) {
        if (annotation->name != "experiment"_s) continue;
        model_.experiment = {};
        for (const syntax::Argument* entry : annotation->modification.arguments) {
          attempt(scope, entry->location, true, [&] { read_experiment_entry(*entry); });
        }
      }
    };
    for_each_scope(*root_->scope, [&](Scope& scope) { read(*scope.definition, scope); });
    read(*requested_->declaration->definition, *root_->scope);
  }

  void read_experiment_entry(const syntax::Argument& entry) {
    constexpr std::array kFields{&Experiment::start_time, &Experiment::stop_time, &Experiment::interval,
                                 &Experiment::tolerance};
    if (entry.name < "StartTime"_s || entry.name > "Tolerance"_s) {
      if (tree_.text(entry.name).starts_with("__")) return;  // another tool's own
      const std::vector<std::string> names(&kKnownWords["StartTime"_s], &kKnownWords["Tolerance"_s] + 1);
      const std::string hint = tree_.suggestion(entry.name, names);
      return interpreter_.warn(entry.location,
                               fmt::format("'{}' means nothing in an experiment{}", tree_.text(entry.name),
                                           hint.empty() ? "; it takes " + list_in_words(names) : hint));
    }
    if (entry.modification.binding == nullptr) return;
    const Value value = interpreter_.evaluate(*entry.modification.binding);
    if (!is_number(value.kind) || !value.is_scalar()) throw Error(entry.location, "expected a number");
    model_.experiment.*kFields.at(entry.name - "StartTime"_s) =
        interpreter_.known(value.cell(), entry.location, "this");
  }

  Library& library_;
  const ModelRequest& request_;
  FlatModel& model_;
  Tree tree_;
  Interpreter interpreter_;
  Equations equations_;
  Connections connections_;
  UnitChecker units_;
  Member* requested_ = nullptr;
  Object* root_ = nullptr;
  std::vector<Object*> objects_;
  std::vector<Object*> buses_;   // the expandable connectors
  std::vector<Member*> leaves_;  // the components that have no objects
  std::vector<Diagnostic> errors_;
  size_t error_count_ = 0;
};

}  // namespace

FlatModel flatten_class(Library& library, const ModelRequest& request, PassTimes& times) {
  FlatModel model;
  Flattener(library, request, model).run(times);
  return model;
}

}  // namespace assur::frontend
