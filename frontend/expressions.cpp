// Evaluates the forms of expression: literals, conditions, ranges, array constructors and iterators.
#include <fmt/core.h>

#include <cmath>

#include "core/print.h"
#include "core/walk.h"
#include "frontend/interpreter.h"

namespace assur::frontend {

using Form = syntax::Expression::Kind;

Value Interpreter::evaluate(const Expression& expression) {
  ++steps_;
  switch (expression.kind) {
    case Form::Integer:
      return integer(expression.number);
    case Form::Real:
      return Value::scalar(Kind::Real, graph_.constant(expression.number));
    case Form::Boolean:
      return Value::scalar(Kind::Boolean, graph_.constant(expression.number));
    case Form::String:
      return Value::scalar(Kind::String, heap_.add(std::string(expression.text)));
    case Form::Reference:
      return read(expression.name);
    case Form::Call:
      return call(expression);
    case Form::Partial:
      return closure(callee(expression.name), arguments(expression));
    case Form::Unary:
      return unary(expression);
    case Form::Chain:
      return chain(expression);
    case Form::If:
      return choice(expression);
    case Form::Range:
      return range(expression);
    case Form::Array:
      return array(expression.operands, expression.location);
    case Form::Matrix:
      return matrix(expression);
    case Form::Subscripted: {
      const Value whole = evaluate(*expression.operands[0]);
      Subscripts picked = subscripts(expression.operands.subspan(1), whole.dims, nullptr);
      return indexed(whole, picked);
    }
    case Form::End:
      if (at_.end == UINT32_MAX) throw Error(expression.location, "'end' has a value only inside a subscript");
      if (at_.end_type == nullptr) return integer(at_.end);
      if (at_.end == 0) throw Error(expression.location, "this dimension is empty, so it has no last value");
      return values_of_type(at_.end_type, at_.end).element(at_.end - 1);
    case Form::Tuple:
      throw Error(expression.location, "a list in parentheses can only receive the outputs of a function");
    default:
      throw Error(expression.location, "this kind of argument cannot stand here");
  }
}

Value Interpreter::evaluate_without_events(const Expression& expression) {
  const Scoped quiet(at_.events, false);
  return evaluate(expression);
}

Expr Interpreter::condition(const Expression& expression, Variability* variability) {
  const Value value = evaluate(expression);
  if (value.kind != Kind::Boolean || !value.is_scalar()) {
    throw Error(expression.location, fmt::format("a condition must be a Boolean, but this is {}", describe(value)));
  }
  if (variability != nullptr) *variability = std::max(*variability, value.variability);
  return value.cell();
}

double Interpreter::known(Expr cell, Location location, std::string_view what) const {
  if (graph_.is_constant(cell)) return graph_.value(cell);
  std::string cause = "changes during it";
  for (const Expr node : reachable(graph_, {&cell, 1})) {
    const VarId id = graph_.variable_of(node);
    if (!id) continue;
    const Variable& variable = model_.variables[id];
    const bool parameter = variable.variability == Variability::Parameter;
    cause = fmt::format("depends on '{}', which {}", variable.name,
                        parameter ? "gets its value only at the start of a run" : "is no parameter");
    if (!parameter) break;
  }
  throw Error(location, fmt::format("{} must be known before the simulation, but it {}", what, cause));
}

int64_t Interpreter::known_integer(const Expression& expression, std::string_view what) {
  const Value value = evaluate(expression);
  if (value.kind != Kind::Integer || !value.is_scalar()) {
    throw Error(expression.location, fmt::format("{} must be an Integer, but this is {}", what, describe(value)));
  }
  const double number = known(value.cell(), expression.location, what);
  return std::isnan(number) ? -1 : static_cast<int64_t>(std::clamp<double>(number, INT32_MIN, INT32_MAX));
}

void Interpreter::convert(Value& value, Class& type, Location location, const Member& target) {
  bool fits =
      value.kind == type.kind || value.cells.empty() || (value.kind == Kind::Integer && type.kind == Kind::Real);
  if (type.kind == Kind::ExternalObject) fits = value.kind == Kind::Record;
  if (fits && !value.cells.empty() && type.kind == Kind::Enumeration) {
    fits = type.literals.empty() || same_literals(*value.type, type);
  }
  if (fits && !value.cells.empty() && type.kind == Kind::Record && value.type->definition != type.definition) {
    for (const Member* field : tree_.components(tree_.contents(type))) {
      if (heap_.field(value.cell(), field->name) != nullptr || field->variability == Variability::Constant) continue;
      throw Error(location, fmt::format("'{}' needs a record with the field '{}'", tree_.text(target.name),
                                        tree_.text(field->name)));
    }
  }
  if (!fits) {
    const std::string wanted = type.kind == Kind::Enumeration ? fmt::format("a value of {}", tree_.text(type.name))
                                                              : describe(Value{.kind = type.kind});
    throw Error(location,
                fmt::format("'{}' needs {}, but this is {}", tree_.text(target.name), wanted, describe(value)));
  }
  if (type.kind == Kind::ExternalObject) return;
  value.kind = type.kind;
  if (type.kind == Kind::Record || (type.kind == Kind::Enumeration && !type.literals.empty())) value.type = &type;
}

Value Interpreter::chain(const Expression& expression) {
  Value result = evaluate(*expression.operands[0]);
  for (const Expression* operand : expression.operands.subspan(1)) {
    const Symbol op = operand->joined_by;
    Expr matters = Graph::kOne;  // in `i <= n and x[i] > 0`, the right side is read only if the left one holds
    if ((op == "and"_s || op == "or"_s) && result.kind == Kind::Boolean && result.is_scalar()) {
      matters = op == "and"_s ? result.cell() : graph_.make(Op::Not, result.cell());
      if (matters == Graph::kZero) break;
    }
    const Scoped guard(at_.guard, matters == Graph::kOne ? at_.guard : graph_.make(Op::And, at_.guard, matters));
    result = binary(op, result, evaluate(*operand), operand->joined_at);
  }
  return result;
}

Value Interpreter::choice(const Expression& expression) {
  const Scoped restore(at_.guard, at_.guard);
  const syntax::List<Expression> operands = expression.operands;
  std::vector<std::pair<Expr, Value>> undecided;
  Variability variability = Variability::Constant;
  size_t i = 0;
  for (; i + 1 < operands.size(); i += 2) {
    const Expr holds = condition(*operands[i], &variability);
    if (holds == Graph::kZero) continue;
    if (graph_.is_constant(holds)) break;
    const Expr before = at_.guard;
    at_.guard = graph_.make(Op::And, before, holds);
    undecided.emplace_back(holds, evaluate(*operands[i + 1]));
    at_.guard = graph_.make(Op::And, before, graph_.make(Op::Not, holds));
  }
  Value result = evaluate(*operands[std::min(i + 1, operands.size() - 1)]);
  for (size_t k = undecided.size(); k-- > 0;) {
    result = selected(undecided[k].first, std::move(undecided[k].second), result, expression.location);
  }
  result.variability = std::max(result.variability, variability);
  return result;
}

Value Interpreter::selected(Expr condition, Value then, const Value& otherwise, Location location) {
  if (then.dims != otherwise.dims) {
    throw Error(location, fmt::format("the branches must have one size, but they are {} and {}", describe(then),
                                      describe(otherwise)));
  }
  unify(then, otherwise, location);
  for (size_t i = 0; i < then.cells.size(); ++i) {
    then.cells[i] = heap_.select(then.kind, condition, then.cells[i], otherwise.cells[i], location);
  }
  return then;
}

Value Interpreter::range(const Expression& expression) {
  const Value first = evaluate(*expression.operands.front());
  const bool stepped = expression.operands.size() == 3;
  if (stepped && !is_number(first.kind)) throw Error(expression.location, "only a range of numbers takes a step");
  return range_between(first, stepped ? evaluate(*expression.operands[1]) : integer(1),
                       evaluate(*expression.operands.back()), expression.location);
}

Value Interpreter::range_between(const Value& first, const Value& step, const Value& last, Location location) {
  if (!first.is_scalar() || !step.is_scalar() || !last.is_scalar() || !lives_in_graph(first.kind) ||
      !is_number(step.kind)) {
    throw Error(location, "a range runs between scalar numbers, Booleans or enumeration values");
  }
  Value result = first;
  unify(result, last, location);
  if (is_number(result.kind)) unify(result, step, location);
  const double stride = known(step.cell(), location, "the step of a range");
  if (stride == 0) throw Error(location, "the step of a range cannot be zero");
  const double steps = known(graph_.sub(last.cell(), first.cell()), location, "the length of a range") / stride;
  constexpr double kRounding = 1 + 1e-14;  // so that 0:0.1:0.3 reaches its end
  const double count = steps >= 0 ? std::min<double>(std::floor(steps * kRounding) + 1, UINT32_MAX) : 0;
  result.dims = {static_cast<uint32_t>(count)};
  result.cells.resize(cell_count(result.dims, location));
  spend(result.cells.size(), location);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    result.cells[i] = graph_.add(first.cell(), graph_.constant(static_cast<double>(i) * stride));
  }
  return result;
}

Value Interpreter::array(syntax::List<Expression> elements, Location location) {
  if (elements.size() == 1 && elements[0]->kind == Form::Comprehension) return comprehension(*elements[0]);
  Stack stack(location);
  for (const Expression* element : elements) stack.push(evaluate(*element));
  return stack.take();
}

Value Interpreter::matrix(const Expression& expression) {
  std::vector<Value> entries;
  size_t rank = 2;
  for (const Expression* row : expression.operands) {
    for (const Expression* entry : row->operands) rank = std::max(rank, entries.emplace_back(evaluate(*entry)).rank());
  }
  for (Value& entry : entries) entry = promoted(std::move(entry), rank);
  std::vector<Value> rows;
  std::span<const Value> rest = entries;
  for (const Expression* row : expression.operands) {
    rows.push_back(concatenated(1, rest.first(row->operands.size()), row->location));
    rest = rest.subspan(row->operands.size());
  }
  return concatenated(0, rows, expression.location);
}

// The last iterator gives the first dimension.
Value Interpreter::comprehension(const Expression& expression, Dims* outer) {
  const Expression& element = *expression.operands[0];
  const Body body = [&](const auto& visit) { syntax::for_each_expression(&element, visit); };
  const std::vector<syntax::Iterator> reversed(expression.iterators.rbegin(), expression.iterators.rend());
  Dims dims;
  dims.resize(reversed.size());
  Stack stack(expression.location);
  const std::function<void(size_t)> level = [&](size_t k) {
    if (k == reversed.size()) return stack.push(evaluate(element));
    dims[k] = 0;
    iterate({&reversed[k], 1}, body, [&] {
      level(k + 1);
      ++dims[k];
    });
  };
  level(0);
  if (outer != nullptr) {  // a reduction takes the elements in one row, whatever the shape
    *outer = {static_cast<uint32_t>(stack.size())};
    return stack.take();
  }
  if (cell_count(dims, expression.location) != stack.size()) {
    throw Error(expression.location, "the rows of this array differ in length");
  }
  return stack.take(dims);
}

Interpreter::Body Interpreter::body_of(const syntax::Clause& loop) {
  return [&loop](const auto& visit) { syntax::for_each_expression(&loop, visit); };
}

void Interpreter::iterate(std::span<const syntax::Iterator> iterators, const Body& body,
                          const std::function<void()>& work) {
  if (iterators.empty()) return work();
  const Value values = range_of(iterators[0], body);
  BoundIterator bound{.name = iterators[0].name, .outer = at_.iterators};
  const Scoped chain(at_.iterators, &bound);
  for (size_t i = 0; i < values.dims[0]; ++i) {
    spend(2, iterators[0].location);
    bound.value = values.element(i);
    iterate(iterators.subspan(1), body, work);
  }
}

Value Interpreter::values_of_type(Class* type, size_t count) {
  Value values{
      .kind = type == nullptr ? Kind::Integer : type->kind, .type = type, .dims = {static_cast<uint32_t>(count)}};
  const size_t first = values.kind == Kind::Boolean ? 0 : 1;
  for (size_t i = 0; i < count; ++i) values.cells.push_back(graph_.constant(static_cast<double>(first + i)));
  return values;
}

// Boolean or an enumeration, if the expression names one.
Class* Interpreter::index_type(const Expression& expression) {
  if (expression.kind != Form::Reference || iterator_named(expression.name) != nullptr) return nullptr;
  const Tree::Found found = tree_.lookup(expression.name, *at_.scope);
  if (found.member == nullptr || !found.member->is_class || found.part + 1 < expression.name.parts.size())
    return nullptr;
  Class& type = tree_.type_of(*found.member);
  return type.kind == Kind::Boolean || type.kind == Kind::Enumeration ? &type : nullptr;
}

Value Interpreter::range_of(const syntax::Iterator& iterator, const Body& body) {
  if (iterator.range != nullptr) {
    if (Class* type = index_type(*iterator.range)) {
      return values_of_type(type, type->kind == Kind::Boolean ? 2 : type->literals.size());
    }
    Value values = evaluate(*iterator.range);
    if (values.rank() != 1) {
      throw Error(iterator.range->location, fmt::format("a loop runs over a vector, but this is {}", describe(values)));
    }

    return values;
  }

  std::optional<Value> implied;
  body([&](const Expression& use) {
    for (size_t part = 0; use.kind == Form::Reference && part < use.name.parts.size(); ++part) {
      const syntax::List<Expression> written = use.name.parts[part].subscripts;
      for (size_t k = 0; k < written.size(); ++k) {
        if (written[k]->kind != Form::Reference || !written[k]->name.is(iterator.name)) continue;
        const Reach reached = reach({use.name.parts.first(part + 1), use.name.global}, Access::Whole);
        if (reached.members.empty()) continue;
        Member& array = *reached.members[0];
        Dims dims = array.evaluation.local != nullptr ? local_value(array).dims : dims_of(array);
        if (reached.part < part) {
          std::vector<syntax::NamePart> fields(&use.name.parts[reached.part], &use.name.parts[part] + 1);
          for (syntax::NamePart& field : fields) field.subscripts = {};
          const Value whole = read_member(array, fields, false);
          dims = Dims(whole.dims.from(dims.size()));
        }
        if (k >= dims.size()) continue;
        if (implied && implied->dims[0] != dims[k]) {
          throw Error(written[k]->location, "this iterator indexes dimensions of different sizes, so it needs a range");
        }
        implied = values_of_type(array.index_type(k), dims[k]);
      }
    }
  });
  if (!implied) throw Error(iterator.location, "this iterator is used in no subscript, so it needs a range");
  return *implied;
}

}  // namespace assur::frontend
