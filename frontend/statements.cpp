// Runs algorithms symbolically: Modelica 3.6, chapter 11. What is known at compile time is simply executed.
// Both arms of a run-time `if` are run and their writes merged by Select; a run-time loop becomes an Op::Loop.
#include <fmt/core.h>

#include <set>

#include "core/walk.h"
#include "frontend/interpreter.h"

namespace assur::frontend {

using syntax::Clause;
using syntax::NamePart;
using Form = syntax::Expression::Kind;
using Write = Execution::Write;

namespace {

// Finds a cell among the writes without ordering them by address, which would make the graph differ between runs.
using CellIndex = std::map<std::pair<const Value*, uint32_t>, size_t>;

// Where one result is part of another, its variable stands for it. Otherwise n results that build on each other
// would make n equations of a size up to n.
void share_results(FlatModel& model, std::span<Equation> assignments) {
  Graph& graph = model.graph;
  ExprMap<Expr> holders;
  for (const Equation& assignment : assignments) {
    const bool continuous = model.variables[graph.variable_of(assignment.left)].variability == Variability::Continuous;
    if (continuous && is_arithmetic(graph.op(assignment.right)) && !is_piecewise_constant(graph.op(assignment.right))) {
      holders.emplace(assignment.right, assignment.left);
    }
  }
  Rewriter named(graph, [&](Expr e) { return holders.contains(e) ? holders.at(e) : Expr(); });
  for (Equation& assignment : assignments) {
    if (holders.contains(assignment.right)) assignment.right = rebuild(graph, assignment.right, named);
  }
}

}  // namespace

// Control flow.

Expr Interpreter::still_running() {
  const Execution& state = *at_.execution;
  return graph_.make(Op::Not, graph_.make(Op::Or, state.left_loop.cell(), state.returned.cell()));
}

void Interpreter::execute(syntax::List<Clause> statements) {
  Execution& state = *at_.execution;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (state.left_loop.cell() == Graph::kZero && state.returned.cell() == Graph::kZero) {
      execute(*statements[i]);
      continue;
    }
    return branch(still_running(), [&] {
      write(state.left_loop, 0, Graph::kZero);
      write(state.returned, 0, Graph::kZero);
      with_stack(statements[i]->location, [&] { execute(statements.subspan(i)); });
    });
  }
}

void Interpreter::execute(const Clause& statement) {
  Execution& state = *at_.execution;
  spend(2, statement.location);
  if (!at_.in_function) at_.origin.location = statement.location;
  switch (statement.kind) {
    case Clause::Kind::Assignment: {
      if (statement.left->kind != Form::Tuple) return assign(*statement.left, evaluate(*statement.right));
      std::vector<Value> outputs = outputs_of(*statement.right);
      const syntax::List<Expression> targets = statement.left->operands;
      if (targets.size() > outputs.size())
        throw Error(statement.location, "the function has fewer outputs than this list");
      for (size_t i = 0; i < targets.size(); ++i) {
        if (targets[i] != nullptr) assign(*targets[i], std::move(outputs[i]));
      }
      return;
    }
    case Clause::Kind::If:
      return execute_if(statement.branches);
    case Clause::Kind::When:
      return execute_when(statement);
    case Clause::Kind::For:
    case Clause::Kind::While: {
      const Scoped deeper(state.loop_depth, state.loop_depth + 1);
      if (statement.kind == Clause::Kind::For) {
        execute_for(statement.iterators, statement);
      } else {
        const Scoped quiet(at_.events, false);
        const syntax::Branch& loop = statement.branches[0];
        execute_loop([&] { return condition(*loop.condition); }, [&] { execute(loop.body); }, statement.location);
      }
      return write(state.left_loop, 0, Graph::kZero);
    }
    case Clause::Kind::Break:
      if (state.loop_depth == 0) throw Error(statement.location, "'break' can stand only in a loop");
      return write(state.left_loop, 0, Graph::kOne);
    case Clause::Kind::Return:
      if (!at_.in_function) throw Error(statement.location, "'return' can stand only in a function");
      return write(state.returned, 0, Graph::kOne);
    default:
      if (statement.connects) throw Error(statement.location, "the connection graph cannot be built in an algorithm");
      return perform(*statement.right);
  }
}

void Interpreter::execute_if(std::span<const syntax::Branch> branches) {
  for (; !branches.empty(); branches = branches.subspan(1)) {
    const syntax::Branch& first = branches[0];
    const Expr holds = first.condition != nullptr ? condition(*first.condition) : Graph::kOne;
    if (holds == Graph::kZero) continue;
    if (graph_.is_constant(holds)) return execute(first.body);
    return branch(
        holds, [&] { execute(first.body); },
        [&] { with_stack(first.condition->location, [&] { execute_if(branches.subspan(1)); }); });
  }
}

void Interpreter::execute_when(const Clause& statement) {
  if (at_.in_function || at_.in_when || at_.initial || at_.guard != Graph::kOne) {
    throw Error(statement.location, "'when' cannot stand in a function, an initial section, or another 'when' or 'if'");
  }
  std::vector<Expr> fires;
  for (const syntax::Branch& option : statement.branches) fires.push_back(when_fires(*option.condition));
  const Scoped inside(at_.in_when, true);
  const Scoped quiet(at_.events, false);
  const std::function<void(size_t)> from = [&](size_t i) {
    if (i == fires.size()) return;
    branch(
        fires[i], [&] { execute(statement.branches[i].body); },
        [&] { with_stack(statement.location, [&] { from(i + 1); }); });
  };
  from(0);
}

void Interpreter::execute_for(std::span<const syntax::Iterator> iterators, const Clause& loop) {
  if (iterators.empty()) return execute(loop.branches[0].body);
  const syntax::Iterator& iterator = iterators[0];
  BoundIterator bound{.name = iterator.name, .outer = at_.iterators};
  const auto run_body = [&](Value value) {
    bound.value = std::move(value);
    const Scoped chain(at_.iterators, &bound);
    execute_for(iterators.subspan(1), loop);
  };
  Value values;
  if (iterator.range == nullptr || iterator.range->kind != Form::Range) {
    values = range_of(iterator, body_of(loop));
  } else {
    const syntax::List<Expression> ends = iterator.range->operands;
    Value counter = evaluate(*ends.front());
    const Value step = ends.size() == 3 ? evaluate(*ends[1]) : integer(1);
    const Value last = evaluate(*ends.back());
    const auto is_integer = [](const Value& value) { return value.kind == Kind::Integer && value.is_scalar(); };
    if (is_integer(counter) && is_integer(step) && is_integer(last) && step.cell() != Graph::kZero) {
      // Counted like a while loop, so that its length may depend on the run.
      Execution& state = *at_.execution;
      const auto more = [&] {
        return graph_.make(Op::LessEqual, Graph::kZero,
                           graph_.mul(graph_.sub(last.cell(), counter.cell()), step.cell()));
      };
      if (!graph_.is_constant(more())) {
        const size_t first_write = state.journal.size();
        execute_loop(
            more,
            [&] {
              run_body(counter);
              write(counter, 0, graph_.add(counter.cell(), step.cell()));
            },
            loop.location);
        const auto own = [&](const Write& entry) { return entry.target == &counter; };
        state.journal.erase(
            std::remove_if(state.journal.begin() + static_cast<ptrdiff_t>(first_write), state.journal.end(), own),
            state.journal.end());
        return;
      }
      for (; more() == Graph::kOne && still_running() != Graph::kZero;
           counter.cells[0] = graph_.add(counter.cell(), step.cell())) {
        spend(4, loop.location);
        run_body(counter);
      }
      return;
    }
    values = range_between(counter, step, last, iterator.range->location);
  }
  for (size_t i = 0; i < values.dims[0] && still_running() != Graph::kZero; ++i) run_body(values.element(i));
}

void Interpreter::execute_loop(const std::function<Expr()>& condition, const std::function<void()>& body,
                               Location location) {
  while (still_running() != Graph::kZero) {
    spend(4, location);
    const Expr holds = graph_.is_constant(still_running()) ? condition() : Expr();
    if (holds == Graph::kZero) return;
    if (!holds || !graph_.is_constant(holds)) return execute_at_run_time(condition, body, location);
    body();
  }
}

// Each cell that the body writes becomes a variable of the Loop. Which cells those are is found by trial:
// a write that a constant condition hid may appear once that condition depends on a variable of the loop.
void Interpreter::execute_at_run_time(const std::function<Expr()>& condition, const std::function<void()>& body,
                                      Location location) {
  const Scoped quiet(at_.events, false);
  std::vector<Check>& checks = at_.initial ? model_.initial_checks : model_.checks;
  const size_t first_check = checks.size();
  std::vector<Write> carried;
  CellIndex index;
  const auto nodes_of = [&](std::vector<Expr>& into) {
    for (const Write& cell : carried) {
      heap_.map_nodes(cell.target->kind, cell.target->cells[cell.offset],
                      [&](Expr node) { return into.emplace_back(node); });
    }
  };
  const auto replace_nodes = [&](const std::function<Expr(size_t)>& nth) {
    size_t n = 0;
    for (const Write& cell : carried) {
      write(*cell.target, cell.offset,
            heap_.map_nodes(cell.target->kind, cell.target->cells[cell.offset], [&](Expr) { return nth(n++); }));
      cell.target->variability = Variability::Continuous;
    }
  };

  std::vector<Expr> initial;
  std::vector<Expr> next;
  Expr goes_on;
  uint32_t binder = 0;
  for (bool grown = true; grown;) {
    checks.resize(first_check);
    initial.clear();
    next.clear();
    nodes_of(initial);
    binder = graph_.new_binder(initial.size() + 1);
    const std::vector<Write> written = try_out(Graph::kOne, [&] {
      replace_nodes([&](size_t n) { return graph_.leaf(Op::Bound, binder + n); });
      // A trial must not take the first round's constants for a certain failure.
      const Expr failed = graph_.leaf(Op::Bound, binder + initial.size());
      at_.guard = graph_.make(Op::And, graph_.make(Op::And, at_.guard, still_running()),
                              graph_.make(Op::Equal, failed, Graph::kZero));
      at_.guard = goes_on = graph_.make(Op::And, at_.guard, condition());
      write(at_.execution->left_loop, 0, Graph::kZero);
      write(at_.execution->returned, 0, Graph::kZero);
      body();
      nodes_of(next);
    });
    grown = false;
    for (const Write& cell : written) {
      if (cell.cell == cell.target->cells[cell.offset] || !index.emplace(std::pair(cell.target, cell.offset), 0).second)
        continue;
      if (cell.target->kind == Kind::String) refuse(location, "building a String in a loop that runs at run time");
      carried.push_back(cell);
      grown = true;
    }
  }
  if (next.size() != initial.size()) refuse(location, "a record whose shape changes during the run");

  // The loop's last variable is the number of the assertion that stopped it, or 0.
  const size_t count = initial.size();
  Expr failed = Graph::kZero;
  for (size_t i = checks.size(); i-- > first_check;) {
    if (checks[i].action == Check::Action::Warn) continue;
    failed = graph_.select(checks[i].holds, failed, graph_.constant(static_cast<double>(i - first_check + 1)));
  }
  initial.push_back(Graph::kZero);
  initial.push_back(goes_on);
  initial.insert(initial.end(), next.begin(), next.end());
  initial.push_back(failed);
  const Expr loop = graph_.make(Op::Loop, initial, binder);
  replace_nodes([&](size_t n) { return graph_.result(loop, n); });
  for (size_t i = first_check; i < checks.size(); ++i) {
    const Expr number = graph_.constant(static_cast<double>(i - first_check + 1));
    checks[i].holds = graph_.make(Op::Not, graph_.make(Op::Equal, graph_.result(loop, count), number));
    for (Check::Piece& piece : checks[i].message) {
      if (std::exchange(piece.value, {})) piece.text += "?";
    }
  }
}

// Runs `work` under a condition and undoes it. Returns the last value of each cell that it wrote.
std::vector<Write> Interpreter::try_out(Expr condition, const std::function<void()>& work) {
  Execution& state = *at_.execution;
  const Scoped guard(at_.guard, graph_.make(Op::And, at_.guard, condition));
  const Scoped deeper(state.branch_depth, state.branch_depth + 1);
  const size_t first = state.journal.size();
  if (work) work();
  std::vector<Write> written;
  CellIndex index;
  for (const Write& entry : std::span(state.journal).subspan(first)) {
    if (!index.emplace(std::pair(entry.target, entry.offset), 0).second) continue;
    written.push_back({entry.target, entry.offset, std::exchange(entry.target->cells[entry.offset], entry.cell)});
  }
  state.journal.resize(first);
  spend(written.size() * 4 + 4, at_.origin.location);
  return written;
}

void Interpreter::branch(Expr condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  if (graph_.is_constant(condition)) {
    if (const auto& taken = condition == Graph::kZero ? otherwise : then) taken();
    return;
  }
  std::vector<Write> if_true = try_out(condition, then);
  std::vector<Expr> if_false;
  CellIndex index;
  for (const Write& cell : if_true) {
    index.emplace(std::pair(cell.target, cell.offset), if_false.size());
    if_false.push_back(cell.target->cells[cell.offset]);
  }
  for (const Write& cell : try_out(graph_.make(Op::Not, condition), otherwise)) {
    const auto [entry, added] = index.emplace(std::pair(cell.target, cell.offset), if_false.size());
    if (added) {
      if_true.push_back({cell.target, cell.offset, cell.target->cells[cell.offset]});
      if_false.emplace_back();
    }
    if_false[entry->second] = cell.cell;
  }
  for (size_t i = 0; i < if_true.size(); ++i) {
    Value& target = *if_true[i].target;
    write(target, if_true[i].offset,
          heap_.select(target.kind, condition, if_true[i].cell, if_false[i], at_.origin.location));
    if (at_.in_function) target.variability = Variability::Continuous;
  }
}

// Assignment.

void Interpreter::write(Value& target, uint32_t offset, Expr cell) {
  if (target.cells[offset] == cell) return;
  if (at_.execution != nullptr && at_.execution->branch_depth > 0) {
    at_.execution->journal.push_back({&target, offset, target.cells[offset]});
  }
  target.cells[offset] = cell;
}

void Interpreter::assign(const Expression& target, Value value) {
  if (target.kind != Form::Reference) throw Error(target.location, "only a variable can be assigned to");
  const Reach reached = reach(target.name, Access::Value);
  const std::span<const NamePart> parts = target.name.parts.subspan(reached.part);
  if (!reached.deferred.empty()) refuse(target.location, "assigning to a component that is chosen at run time");
  if (reached.dims.empty()) return assign(*reached.members[0], parts, std::move(value));
  const size_t rank = reached.dims.size();
  if (value.rank() < rank || Dims(value.dims.from(0).first(rank)) != reached.dims) {
    throw Error(target.location,
                fmt::format("this has the size {} and cannot take {}", describe(reached.dims), describe(value)));
  }
  for (size_t i = 0; i < reached.members.size(); ++i) assign(*reached.members[i], parts, slice(value, rank, i));
}

void Interpreter::assign(Member& component, std::span<const NamePart> parts, Value value) {
  const Location location = parts[0].location;
  Class& type = tree_.type_of(component);
  if (parts.size() == 1) convert(value, type, location, component);
  const bool read_only = component.is_parameter() || component.causality == Causality::Input;
  if (component.evaluation.local != nullptr && !(at_.in_function && read_only)) {
    Value& target = local_value(component);
    if (at_.in_function && parts.size() == 1 && parts[0].subscripts.empty() && value.dims != target.dims) {
      require_declared_size(component, value, location);
      if (at_.execution->branch_depth > 0 && !target.cells.empty())
        refuse(location, "an array whose size changes at run time");
      target = value;
    }
    return store(target, parts, value, &component);
  }
  if (at_.in_function || type.kind != Kind::Record) {
    throw Error(location, fmt::format("'{}' cannot be assigned to here", tree_.text(component.name)));
  }
  const Dims& dims = dims_of(component);
  const Subscripts picked = subscripts(parts[0].subscripts, dims, &component);
  for (const Subscript& subscript : picked) {
    for (const Expr position : subscript.positions) known(position, subscript.location, "this subscript");
  }
  const Picks picks = pick(graph_, dims, picked);
  if (picks.dims != value.dims) throw Error(location, fmt::format("this cannot take {}", describe(value)));
  for (size_t i = 0; i < picks.offsets.size(); ++i) {
    for (Member* field : tree_.components(*objects_of(component)[picks.offsets[i]])) {
      const NamePart part{field->name, location};
      const Value* given = heap_.field(value.cells[i], field->name);
      if (given != nullptr && !field->is_parameter()) assign(*field, {&part, 1}, *given);
    }
  }
}

void Interpreter::store(Value& target, std::span<const NamePart> parts, const Value& value, const Member* array) {
  const bool fits =
      compatible(target, value) && (target.kind != Kind::Integer || value.kind != Kind::Real || value.cells.empty());
  if (parts.size() == 1 ? !fits : target.kind != Kind::Record) {
    throw Error(parts[0].location, fmt::format("'{}' is {} and cannot take {}", tree_.text(parts[0].name),
                                               describe(target), describe(value)));
  }
  target.vary_with(value);
  Subscripts picked = subscripts(parts[0].subscripts, target.dims, array);
  store(target, picked, parts, value, Graph::kOne);
}

void Interpreter::store(Value& target, Subscripts& subscripts, std::span<const NamePart> parts, const Value& value,
                        Expr when) {
  const Location location = parts[0].location;
  for (size_t k = 0; k < subscripts.size(); ++k) {
    for (Expr& position : subscripts[k].positions) {
      if (graph_.is_constant(position)) continue;
      const Scoped restore(position, position);
      const Expr wanted = position;
      for (uint32_t i = 1; i <= target.dims[k]; ++i) {
        position = graph_.constant(i);
        store(target, subscripts, parts, value, graph_.make(Op::And, when, graph_.make(Op::Equal, wanted, position)));
      }
      return;
    }
  }
  const Picks picks = pick(graph_, target.dims, subscripts);
  const size_t rank = picks.dims.size();
  if (parts.size() == 1 ? picks.dims != value.dims
                        : value.rank() < rank || picks.dims != Dims(value.dims.from(0).first(rank))) {
    throw Error(location,
                fmt::format("'{}' {} here and cannot take {}", tree_.text(parts[0].name),
                            rank == 0 ? "is a scalar" : "has the size " + describe(picks.dims), describe(value)));
  }
  spend(picks.offsets.size(), location);
  for (size_t i = 0; i < picks.offsets.size(); ++i) {
    const Expr before = target.cells[picks.offsets[i]];
    Expr after = parts.size() == 1 ? value.cells[i] : Expr();
    if (!after) {
      Fields fields = heap_.fields(before);
      const auto field = std::ranges::find_if(fields, [&](const NamedValue& f) { return f.name == parts[1].name; });
      if (field == fields.end())
        throw Error(parts[1].location, fmt::format("there is no field '{}'", tree_.text(parts[1].name)));
      for (const NamedValue& copied : fields) spend(4 + copied.value.cells.size() / 4, location);
      const Value share = slice(value, rank, i);
      if (field->value.cells.empty() && parts.size() == 2 && share.rank() == field->value.rank()) field->value = share;
      const Scoped unjournalled(at_.execution->branch_depth, 0);
      store(field->value, parts.subspan(1), share, nullptr);
      after = heap_.add(std::move(fields));
    }
    write(target, picks.offsets[i], heap_.select(target.kind, when, after, before, location));
  }
}

// Algorithm sections of models.

void Interpreter::collect_targets(syntax::List<Clause> statements, bool in_when, std::vector<Member*>& into) {
  for (const Clause* statement : statements) {
    for (const syntax::Branch& inner : statement->branches) {
      collect_targets(inner.body, in_when || statement->kind == Clause::Kind::When, into);
    }
    if (statement->kind != Clause::Kind::Assignment) continue;
    const bool tuple = statement->left->kind == Form::Tuple;
    for (const Expression* target : tuple ? statement->left->operands : syntax::List<Expression>(&statement->left, 1)) {
      if (target == nullptr || target->kind != Form::Reference) continue;
      for (Member* member : reach(target->name, Access::Whole).members) collect_target(*member, in_when, into);
    }
  }
}

void Interpreter::collect_target(Member& component, bool in_when, std::vector<Member*>& into) {
  if (tree_.type_of(component).kind == Kind::Record) {
    for (Object* object : objects_of(component)) {
      for (Member* field : tree_.components(*object)) collect_target(*field, in_when, into);
    }
    return;
  }
  if (component.is_parameter() && !at_.initial) return;
  const Value& variables = value_of(component);
  if (lives_in_graph(variables.kind)) {
    for (const Expr cell : variables.cells) {
      const VarId id = graph_.variable_of(cell);
      if (!id) return;
      if (in_when) model_.variables[id].variability = Variability::Discrete;
    }
  }
  into.push_back(&component);
}

// A variable starts from its start value, or from its previous one if it is discrete, and ends as one Assignment.
void Interpreter::run_algorithm(const syntax::Section& section, std::vector<Equation>& into) {
  std::vector<Member*> targets;
  collect_targets(section.clauses, false, targets);
  std::set<Member*> seen;
  std::erase_if(targets, [&](Member* target) { return !seen.insert(target).second; });

  const Frame frame(targets);
  for (Member* target : targets) {
    Local& local = *target->evaluation.local = {value_of(*target), Progress::Done};
    for (Expr& cell : local.value.cells) {
      if (!lives_in_graph(local.value.kind)) break;
      const Variable& variable = model_.variables[graph_.variable_of(cell)];
      cell = variable.variability == Variability::Discrete && !section.initial ? graph_.make(Op::Pre, cell)
                                                                               : variable.start;
    }
  }
  Execution execution;
  const Scoped running(at_.execution, &execution);
  execute(section.clauses);

  uint32_t element = 0;
  for (Member* target : targets) {
    const Value& variables = value_of(*target);
    for (size_t i = 0; i < variables.cells.size(); ++i) {
      const Expr result = local_value(*target).cells[i];
      if (variables.kind == Kind::String) {
        heap_.text(variables.cells[i]) = heap_.text(result);
      } else {
        into.push_back(
            {variables.cells[i], result, {section.location, at_.origin.instance, element++}, EquationKind::Assignment});
      }
    }
  }
  share_results(model_, std::span(into).last(element));
}

}  // namespace assur::frontend
