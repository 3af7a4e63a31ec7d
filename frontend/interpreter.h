// The one evaluator. It turns expressions, bindings, functions and algorithms into nodes of the graph, on demand.
// Each group of members below is defined in the file that its comment names.
#pragma once

#include <tsl/robin_map.h>

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "frontend/arrays.h"
#include "frontend/heap.h"
#include "frontend/limits.h"
#include "frontend/scoped.h"
#include "frontend/semi_linear.h"
#include "frontend/tree.h"

namespace assur::frontend {

struct BoundIterator {
  Symbol name;
  Value value;
  const BoundIterator* outer = nullptr;
};

// The state of one running algorithm. Under a run-time condition, writes are noted so that they can be undone.
struct Execution {
  struct Write {
    Value* target = nullptr;
    uint32_t offset = 0;
    Expr cell;
  };

  std::vector<Write> journal;
  size_t branch_depth = 0;
  size_t loop_depth = 0;
  Value left_loop = Value::scalar(Kind::Boolean, Graph::kZero);
  Value returned = Value::scalar(Kind::Boolean, Graph::kZero);
};

// Gives each component of an object a value of its own while it lives. Those of an earlier call are set aside.
class Frame {
 public:
  explicit Frame(const std::vector<Member*>& components) : components_(components), locals_(components.size()) {
    for (size_t i = 0; i < locals_.size(); ++i) {
      locals_[i].shadowed = std::exchange(components[i]->evaluation.local, &locals_[i]);
    }
  }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() {
    for (size_t i = 0; i < locals_.size(); ++i) components_[i]->evaluation.local = locals_[i].shadowed;
  }

 private:
  const std::vector<Member*>& components_;
  std::vector<Local> locals_;
};

// Where an expression stands.
struct Context {
  Scope* scope = nullptr;
  Origin origin;  // of the equation or binding that led here
  const BoundIterator* iterators = nullptr;
  Execution* execution = nullptr;
  Expr guard = Graph::kOne;  // when this place is reached
  bool events = true;
  bool initial = false;
  bool in_when = false;
  bool in_function = false;
  uint32_t end = UINT32_MAX;  // the size of the dimension that is being subscripted
  Class* end_type = nullptr;
};

// The components that a reference leads to, before the subscripts of its last step are applied.
struct Reach {
  SmallVector<Member*, 2> members;
  Dims dims;                        // of the arrays of components on the way
  size_t part = 0;                  // of the name, at which `members` stand
  Subscripts deferred;              // over `dims`, if one of them is known only at run time
  const Member* removed = nullptr;  // on the way, by its condition
  bool through_outer = false;
  bool outside = false;                // it starts at a connector of the present class
  SmallVector<Object*, 2> undeclared;  // expandable connectors that lack the part
};

enum class Access : uint8_t {
  Value,    // what is absent is an error
  Connect,  // what is absent is noted
  Probe,    // also stops at what an expandable connector lacks
  Augment,  // also makes present what an expandable connector declares
  Whole,    // like Connect, but ignores subscripts
};

struct Place {
  Member* member = nullptr;
  uint32_t element = 0;
};
struct Places {
  Dims dims;
  SmallVector<Place, 4> items;
};

struct Function;

class Interpreter {
 public:
  Interpreter(Tree& tree, FlatModel& model, const Sources& sources);

  Tree& tree() { return tree_; }
  Heap& heap() { return heap_; }
  Context& context() { return at_; }
  const ExprMap<SemiLinear>& semi_linear_calls() const { return semi_linear_calls_; }

  // Runs `work` in a fresh context. An Error from library code is pointed at the user's line that led there.
  template <class Work>
  auto within(Scope& scope, Origin origin, bool initial, Work&& work) {
    const Scoped context(at_, {.scope = &scope, .origin = origin, .initial = initial});
    const Scoped budget(steps_before_, steps_taken());
    try {
      return work();
    } catch (Error& error) {
      attribute_blame(error);
      throw;
    }
  }
  // Starts on another equation of the same section.
  void move_to(Location location);
  void spend(size_t steps, Location location) {
    steps_ += steps;
    const size_t taken = steps_taken();
    if (taken > kMaxSteps &&
        (taken - steps_before_ > kMaxSteps || taken - kMaxSteps > kStepsPerVariable * model_.variables.size()))
      refuse_more_steps(location);
  }
  // Once for each place, and only in the user's own text.
  void warn(Location location, std::string message);
  Diagnostic blamed(const Origin& origin, std::string message) const {
    return blame(sources_, model_.instances, origin, std::move(message));
  }

  // expressions.cpp
  Value evaluate(const syntax::Expression& expression);
  Value evaluate_without_events(const syntax::Expression& expression);
  Expr condition(const syntax::Expression& expression, Variability* variability = nullptr);
  // `what` completes "... must be known before the simulation".
  double known(Expr cell, Location location, std::string_view what) const;
  int64_t known_integer(const syntax::Expression& expression, std::string_view what);
  // Runs `work` for each value of the iterators, the first one outermost. `Body` is where they are used.
  using Body = std::function<void(const std::function<void(const syntax::Expression&)>&)>;
  void iterate(std::span<const syntax::Iterator> iterators, const Body& body, const std::function<void()>& work);
  static Body body_of(const syntax::Clause& loop);
  // The value as one of the type `type`, or an error that names `target`.
  void convert(Value& value, Class& type, Location location, const Member& target);

  // operators.cpp
  Value binary(Symbol op, const Value& a, const Value& b, Location location);
  Value negated(const Value& value, Location location);
  Expr event(Expr relation);

  // references.cpp
  Reach reach(const syntax::Name& name, Access access);
  Value record_of(Object& object, bool ignore_locals = false);
  Places places(const syntax::Name& name, const Reach& reached);
  Subscripts subscripts(syntax::List<syntax::Expression> written, const Dims& dims, const Member* array);

  // components.cpp
  bool enabled(Member& component);
  const Dims& dims_of(Member& component);
  std::span<Object*> objects_of(Member& component);
  // Of a component that has no objects: its variables, or the value of a parameter.
  const Value& value_of(Member& component);
  static const Layer* binding_layer(const Member& component);
  // With the elements that --set gives.
  std::optional<Value> binding_of(Member& component);
  // A scalar, or an array that spans the component's last dimensions.
  std::optional<Value> attribute_of(Member& component, Symbol name, const Layer** source = nullptr,
                                    LayerList* layers = nullptr);
  void attribute_layers(Member& component, Symbol name, LayerList& into);
  void keep_until_run_time(const syntax::Name& parameter);
  VarId add_variable(Variable variable);

  // calls.cpp
  std::vector<Value> outputs_of(const syntax::Expression& call);
  Value apply(Class& function, std::initializer_list<Value> arguments);
  // A call that stands alone.
  void perform(const syntax::Expression& call);

  // overloads.cpp
  std::optional<Value> overloaded(Class& record, Symbol op, const Fields& arguments, Location location);

  // statements.cpp
  void run_algorithm(const syntax::Section& section, std::vector<Equation>& into);

  // events.cpp
  Expr when_fires(const syntax::Expression& condition);
  // One that fails for certain is an Error.
  void add_check(Expr holds, Check::Action action, std::vector<Check::Piece> message, Location location);

  // builtins.cpp
  using Operands = SmallVector<const syntax::Expression*, 4>;
  Operands operands(const syntax::Expression& call, size_t least, std::initializer_list<Symbol> names) const;

  // Answers cardinality, Connections.isRoot and Connections.rooted.
  std::function<Value(Symbol, const syntax::Expression&)> ask_connections;

 private:
  using Expression = syntax::Expression;

  void attribute_blame(Error& error);
  [[noreturn]] void refuse_more_steps(Location location) const;
  size_t steps_taken() const { return steps_ + kStepsPerNode * graph_.size(); }
  void with_stack(Location location, const std::function<void()>& work);

  // expressions.cpp
  Value integer(double value) { return Value::scalar(Kind::Integer, graph_.constant(value)); }
  Value chain(const Expression& expression);
  Value choice(const Expression& expression);
  Value selected(Expr condition, Value then, const Value& otherwise, Location location);
  Value range(const Expression& expression);
  Value range_between(const Value& first, const Value& step, const Value& last, Location location);
  Value array(syntax::List<Expression> elements, Location location);
  Value matrix(const Expression& expression);
  Value comprehension(const Expression& expression, Dims* outer = nullptr);
  Value range_of(const syntax::Iterator& iterator, const Body& body);
  Value values_of_type(Class* type, size_t count);
  Class* index_type(const Expression& expression);

  // operators.cpp
  Value unary(const Expression& expression);
  Value elementwise(Op op, const Value& a, const Value& b, Location location);
  Value product(const Value& a, const Value& b, Location location);
  Value power(const Value& a, const Value& b, Location location);
  Value relation(Symbol op, const Value& a, const Value& b, Location location);
  Expr arithmetic(Op op, Expr a, Expr b, Location location);
  [[noreturn]] void wrong_operands(Symbol op, const Value& a, const Value& b, Location location) const;

  // references.cpp
  const BoundIterator* iterator_named(const syntax::Name& name) const;
  Value read(const syntax::Name& name);
  Value read(const syntax::Name& name, const Reach& reached, bool ignore_locals = false);
  Value read_class(const syntax::Name& name, Tree::Found found);
  Value read_member(Member& member, std::span<const syntax::NamePart> parts, bool ignore_locals);
  Value read_fields(const Value& value, std::span<const syntax::NamePart> parts, const Member* array);
  Reach reach_from(Tree::Found found, const syntax::Name& name, Access access);
  void step_inside(Reach& reached, const syntax::Name& name, Access access);
  bool is_usable(Member& member, const syntax::NamePart& part, Access access);
  Value indexed(const Value& array, Subscripts& subscripts);

  void require_in_bounds(Subscript& subscript, uint32_t size);
  std::optional<uint32_t> declared_size(const Expression& array, size_t dimension);

  // components.cpp
  void warn_of_start_as_value(const Member& parameter, const Value& start);
  template <class Work>
  void settle(Member& component, Progress& progress, Work&& work);
  [[noreturn]] void report_cycle(const Member& component) const;
  uint32_t size_of(Member& component, size_t dimension);
  uint32_t written_size(Member& component, size_t dimension);
  const Value& whole_value(const Layer& layer);
  Value value_of(const Layer& layer, bool initial);
  Value share_of(const Value& whole, const Selector* path, Location location);
  void set_elements(Member& component, Layers layers, Value& value);
  Value parameter_value(Member& component);
  Value variables(Member& component);
  Expr new_variable(Member& component, size_t element, std::string name);

  // calls.cpp
  struct Callee {
    Class* type = nullptr;
    const Fields* given = nullptr;  // in advance
  };
  Callee callee(const syntax::Name& name);
  Value call(const Expression& expression);
  Value closure(Callee callee, Fields given);
  std::vector<Value> differentiated(const syntax::Class& definition, Callee callee, Fields arguments,
                                    Location location);
  Fields arguments(const Expression& call);
  const Function& function(Object& object);
  std::vector<Value> invoke(Callee callee, Fields arguments, Location location);
  std::vector<Value*> match(const Function& function, Callee callee, Fields& arguments, Location location);
  std::vector<Value> vectorised(const Function& function, std::span<Value* const> inputs, Location location);
  std::vector<Value> run(const Function& function, std::span<Value* const> inputs, Location location,
                         size_t first_differentiated = 0);
  Value& local_value(Member& component);
  Value initial_value(Member& component);
  void require_declared_size(Member& component, const Value& value, Location location);
  Value default_record(Object& record);
  void track(const Function& function, Fields inputs, std::vector<Value>& outputs, size_t first_differentiated);

  // externals.cpp
  void run_external(const Function& function);

  // primitives.cpp
  Value primitive(std::string_view name, const Fields& inputs, Location location);
  std::span<Equation> store_equations(size_t count, Location location);
  Value kept(size_t count, Location location);
  Value keep(const Value& values, Location location);

  // overloads.cpp
  std::vector<Class*> operator_functions(Class& record, Symbol name);
  bool accepts(Class& candidate, const Fields& arguments, size_t* converted = nullptr);
  Value overloaded_binary(Symbol op, const Value& a, const Value& b, Location location);
  Symbol operator_name(Symbol op);

  // statements.cpp
  void execute(syntax::List<syntax::Clause> statements);
  void execute(const syntax::Clause& statement);
  void execute_if(std::span<const syntax::Branch> branches);
  void execute_when(const syntax::Clause& statement);
  void execute_for(std::span<const syntax::Iterator> iterators, const syntax::Clause& loop);
  void execute_loop(const std::function<Expr()>& condition, const std::function<void()>& body, Location location);
  void execute_at_run_time(const std::function<Expr()>& condition, const std::function<void()>& body,
                           Location location);
  void branch(Expr condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  std::vector<Execution::Write> try_out(Expr condition, const std::function<void()>& work);
  Expr still_running();
  void assign(const Expression& target, Value value);
  void assign(Member& component, std::span<const syntax::NamePart> parts, Value value);
  void store(Value& target, std::span<const syntax::NamePart> parts, const Value& value, const Member* array);
  void store(Value& target, Subscripts& subscripts, std::span<const syntax::NamePart> parts, const Value& value,
             Expr when);
  void write(Value& target, uint32_t offset, Expr cell);
  void collect_targets(syntax::List<syntax::Clause> statements, bool in_when, std::vector<Member*>& into);
  void collect_target(Member& component, bool in_when, std::vector<Member*>& into);

  // builtins.cpp
  Value builtin(Symbol name, const Expression& call);
  Value number(const Expression& expression);
  Value mathematical(Symbol name, Value a, Location location);
  Value mathematical(Symbol name, const Value& a, const Value& b, Location location);
  Expr floor(Expr value, Variability& variability);
  Value to_enumeration(Class& type, const Expression& call);
  Value to_string(const Expression& call);

  // array_builtins.cpp
  std::optional<Value> array_builtin(Symbol name, const Expression& call);
  Value size(const Expression& call);
  Value fill(Value value, syntax::List<Expression> sizes, Location location);
  Value reduction(Symbol name, const Expression& call);
  Value reshaped(Symbol name, Value value, Location location);
  Value linear_algebra(Symbol name, const Expression& call);

  // events.cpp
  std::optional<Value> event_builtin(Symbol name, const Expression& call);
  Value previous(const Expression& variable, Symbol name);
  Value sample(const Expression& call);
  Value delayed(const Expression& call);
  Expr generated(std::string_view prefix, Type type);
  void assertion(const Expression& call);
  void reinit(const Expression& call);

  Tree& tree_;
  FlatModel& model_;
  Graph& graph_;
  const Sources& sources_;
  Heap heap_;
  Context at_;
  size_t steps_ = 0;
  size_t steps_before_ = 0;  // the present equation or binding
  const void* stack_base_ = __builtin_frame_address(0);
  size_t stack_segments_ = 0;
  size_t most_stack_segments_ = 0;
  bool in_externals_ = false;  // whose subscripts need no checks at run time
  std::optional<size_t> first_store_equation_;
  std::exception_ptr blamed_;
  std::set<Location> warned_;
  ExprMap<SemiLinear> semi_linear_calls_;
  std::vector<const Member*> waiting_;  // the components whose evaluation has begun
  std::map<std::pair<const Expression*, const Scope*>, Value> shared_bindings_;
  tsl::robin_map<const Object*, Function*> functions_;
  std::map<std::pair<Expr, Expr>, Expr> samplers_;
  tsl::robin_map<Expr, Expr> when_conditions_;
};

// A function or a record's constructor, ready to be called.
struct Function {
  Object* object = nullptr;
  std::vector<Member*> inputs;
  std::vector<Member*> outputs;
  Scope* body = nullptr;                         // holds the algorithm or the external clause
  const syntax::Argument* derivative = nullptr;  // one that the body's own derivative cannot replace
  Scope* derivative_scope = nullptr;
  bool generates_events = false;
  mutable size_t guarded_depth = 0;
};

}  // namespace assur::frontend
