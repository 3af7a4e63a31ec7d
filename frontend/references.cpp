// Follows references such as a[i].b.c[:, 2] through components, records and subscripts.
#include <fmt/core.h>

#include "frontend/interpreter.h"

namespace assur::frontend {

using syntax::NamePart;
using syntax::Restriction;
using Form = syntax::Expression::Kind;

namespace {

bool is_known(const Graph& graph, const Subscript& subscript) {
  return std::ranges::all_of(subscript.positions, [&](Expr position) { return graph.is_constant(position); });
}

}  // namespace

const BoundIterator* Interpreter::iterator_named(const syntax::Name& name) const {
  const BoundIterator* bound = name.global ? nullptr : at_.iterators;
  while (bound != nullptr && bound->name != name.parts[0].name) bound = bound->outer;
  return bound;
}

// Reaching components.

Reach Interpreter::reach(const syntax::Name& name, Access access) {
  const bool iterator = iterator_named(name) != nullptr;
  const Tree::Found found = iterator ? Tree::Found() : tree_.lookup(name, *at_.scope);
  if (found.member == nullptr && !iterator && !name.is("time"_s)) tree_.not_found(name, *at_.scope);
  if (found.member == nullptr || found.member->is_class) {
    throw Error(name.location(), fmt::format("'{}' is not a component", tree_.text(name)));
  }
  return reach_from(found, name, access);
}

bool Interpreter::is_usable(Member& member, const NamePart& part, Access access) {
  if (member.is_class) throw Error(part.location, fmt::format("'{}' is a class, not a value", tree_.path_of(member)));
  if (!member.present && access == Access::Value && !member.is_parameter()) {
    throw Error(part.location,
                fmt::format("nothing is connected to '{}', so it does not exist", tree_.path_of(member)));
  }
  if (member.original->condition == nullptr || enabled(member)) return true;
  if (access != Access::Value) return false;
  throw Error(part.location, fmt::format("'{}' does not exist, because its condition is false", tree_.path_of(member)),
              {{member.original->condition->location, "the condition is here"}});
}

Reach Interpreter::reach_from(Tree::Found found, const syntax::Name& name, Access access) {
  Reach reached{.members = {found.member}, .part = found.part};
  if (!is_usable(*found.member, name.parts[found.part], access)) reached.removed = found.member;
  reached.through_outer = found.member->parent != at_.scope->object;
  reached.outside = !reached.through_outer && tree_.type_of(*found.member).is(Restriction::Connector);
  while (reached.removed == nullptr && !reached.members.empty() && reached.part + 1 < name.parts.size()) {
    Member& holder = *reached.members[0];
    if (holder.evaluation.local != nullptr || tree_.type_of(holder).kind != Kind::Record) break;
    step_inside(reached, name, access);
  }
  if (reached.removed != nullptr) reached.members.clear();
  return reached;
}

void Interpreter::step_inside(Reach& reached, const syntax::Name& name, Access access) {
  const NamePart& part = name.parts[reached.part];
  const NamePart& next = name.parts[++reached.part];
  const SmallVector<Member*, 2> holders = std::exchange(reached.members, {});
  const Dims& dims = dims_of(*holders[0]);
  Picks picks{.offsets = {0}};
  if (!dims.empty() || !part.subscripts.empty()) {
    Subscripts picked = access == Access::Whole ? Subscripts() : subscripts(part.subscripts, dims, holders[0]);
    size_t kept = reached.dims.size();
    for (Subscript& subscript : picked) {
      if (!is_known(graph_, subscript)) {
        if (access != Access::Value) known(subscript.positions[0], subscript.location, "this subscript");
        reached.deferred.resize(kept, {.all = true});
        reached.deferred.push_back(std::exchange(subscript, {.all = true}));
      }
      if (!subscript.is_scalar) ++kept;
    }
    picks = pick(graph_, dims, picked);
    reached.dims.append(picks.dims);
  }
  for (Member* holder : holders) {
    if (dims_of(*holder) != dims) {
      if (access != Access::Whole) throw Error(part.location, "the elements of this slice differ in size");
      picks = pick(graph_, dims_of(*holder), {});
    }
    const std::span<Object*> objects = objects_of(*holder);
    for (const uint32_t offset : picks.offsets) {
      Object& object = *objects[offset];
      if ((access == Access::Probe || access == Access::Augment) && object.type->expandable &&
          tree_.find(object, next.name) == nullptr) {
        reached.undeclared.push_back(&object);
        continue;
      }
      Member& member = tree_.public_member(object, next);
      member.present = member.present || access == Access::Augment;
      reached.through_outer = reached.through_outer || member.parent != &object;
      if (reached.removed == nullptr && !is_usable(member, next, access)) reached.removed = &member;
      reached.members.push_back(&member);
    }
  }
}

Places Interpreter::places(const syntax::Name& name, const Reach& reached) {
  Places result{.dims = reached.dims};
  const NamePart& part = name.parts[reached.part];
  for (Member* member : reached.members) {
    if (reached.part + 1 < name.parts.size()) {
      throw Error(part.location, fmt::format("'{}' has no elements", tree_.path_of(*member)));
    }
    const Dims& dims = dims_of(*member);
    const Subscripts picked = subscripts(part.subscripts, dims, member);
    for (const Subscript& subscript : picked) {
      for (const Expr position : subscript.positions) known(position, subscript.location, "this subscript");
    }
    const Picks picks = pick(graph_, dims, picked);
    if (member == reached.members[0]) result.dims.append(picks.dims);
    for (const uint32_t offset : picks.offsets) result.items.push_back({member, offset});
  }
  return result;
}

// Subscripts.

Subscripts Interpreter::subscripts(syntax::List<Expression> written, const Dims& dims, const Member* array) {
  if (written.size() > dims.size()) {
    const std::string subject = array != nullptr ? fmt::format("'{}'", tree_.text(array->name)) : "this";
    throw Error(written[dims.size()]->location,
                dims.empty()
                    ? subject + " is no array and takes no subscript"
                    : fmt::format("{} has the size {}, so there are too many subscripts", subject, describe(dims)));
  }
  Subscripts result(written.size());
  for (size_t k = 0; k < written.size(); ++k) {
    Subscript& subscript = result[k];
    subscript.location = written[k]->location;
    subscript.all = written[k]->kind == Form::Colon;
    if (subscript.all) continue;
    Class* type = array != nullptr ? array->index_type(k) : nullptr;
    const Scoped end(at_.end, dims[k]);
    const Scoped end_type(at_.end_type, type);
    const Value index = evaluate(*written[k]);
    const Value wanted = Value::scalar(type != nullptr ? type->kind : Kind::Integer, {}, {}, type);
    const bool fits = array != nullptr ? compatible(index, wanted) : lives_in_graph(index.kind);
    if (index.rank() > 1 || (!index.cells.empty() && (!fits || index.kind == Kind::Real))) {
      throw Error(subscript.location, fmt::format("this subscript must be {} or a vector of them, but it is {}",
                                                  describe(wanted), describe(index)));
    }
    subscript.is_scalar = index.is_scalar();
    for (const Expr cell : index.cells) {
      subscript.positions.push_back(index.kind == Kind::Boolean ? graph_.add(cell, Graph::kOne) : cell);
    }
    require_in_bounds(subscript, dims[k]);
  }
  return result;
}

void Interpreter::require_in_bounds(Subscript& subscript, uint32_t size) {
  for (Expr& position : subscript.positions) {
    const bool constant = graph_.is_constant(position);
    if (constant ? graph_.value(position) >= 1 && graph_.value(position) <= size : in_externals_ && size > 0) continue;
    if (size == 0 || (constant && at_.guard == Graph::kOne)) {
      const std::string index = constant ? fmt::format(" {}", graph_.value(position)) : "";
      throw Error(subscript.location, fmt::format("the subscript{} is outside 1:{}{}", index, size,
                                                  position == Graph::kZero ? "; arrays count from 1" : ""));
    }
    add_check(graph_.make(Op::And, graph_.make(Op::LessEqual, Graph::kOne, position),
                          graph_.make(Op::LessEqual, position, graph_.constant(size))),
              Check::Action::Fail, {{"the subscript ", position}, {fmt::format(" is outside 1:{}", size)}},
              subscript.location);
    if (constant) position = Graph::kOne;
  }
}

// A subscript that is known only at run time becomes a table, or a chain of choices.
Value Interpreter::indexed(const Value& array, Subscripts& subscripts) {
  const auto open = std::ranges::find_if(subscripts, [&](const Subscript& s) { return !is_known(graph_, s); });
  if (open == subscripts.end()) {
    const Picks picks = pick(graph_, array.dims, subscripts);
    Value result = array.shaped(picks.dims);
    for (const uint32_t offset : picks.offsets) result.cells.push_back(array.cells[offset]);
    return result;
  }
  const Scoped restore(*open, *open);
  const Subscript wanted = *open;  // NOLINT(performance-unnecessary-copy-initialization): `open` changes below
  const uint32_t size = array.dims[static_cast<size_t>(open - subscripts.begin())];
  std::vector<Value> options;
  open->positions.resize(1);
  for (uint32_t i = 1; i <= size; ++i) {
    open->positions[0] = graph_.constant(i);
    spend(options.emplace_back(indexed(array, subscripts)).cells.size(), wanted.location);
  }
  std::vector<Value> chosen;
  for (const Expr position : wanted.positions) {
    Value& value = chosen.emplace_back(options.back());
    value.variability = std::max(value.variability, at_.events ? Variability::Discrete : Variability::Continuous);
    for (size_t c = 0; c < value.cells.size(); ++c) {
      std::vector<double> table;
      for (const Value& option : options) {
        if (lives_in_graph(array.kind) && graph_.is_constant(option.cells[c]))
          table.push_back(graph_.value(option.cells[c]));
      }
      if (table.size() == size && size > 2 && std::ranges::count(table, table[0]) < size) {
        value.cells[c] = graph_.lookup(graph_.add_table(std::move(table)), graph_.sub(position, Graph::kOne));
        continue;
      }
      for (uint32_t i = size - 1; i >= 1; --i) {
        value.cells[c] = heap_.select(array.kind, graph_.make(Op::Equal, position, graph_.constant(i)),
                                      options[i - 1].cells[c], value.cells[c], wanted.location);
      }
    }
  }
  if (wanted.is_scalar) return chosen[0];
  const auto kept_before = std::count_if(subscripts.begin(), open, [](const Subscript& s) { return !s.is_scalar; });
  return concatenated(static_cast<size_t>(kept_before), chosen, wanted.location);
}

// Reading.

Value Interpreter::read(const syntax::Name& name) {
  if (const BoundIterator* bound = iterator_named(name)) return read_fields(bound->value, name.parts, nullptr);
  const Tree::Found found = tree_.lookup(name, *at_.scope);
  if (found.member == nullptr) {
    if (!name.is("time"_s)) tree_.not_found(name, *at_.scope);
    const Restriction place = at_.scope->definition->restriction;
    if (place != Restriction::Model && place != Restriction::Block && place != Restriction::Class) {
      throw Error(name.location(), fmt::format("'time' is not available in a {}", name_of(place)));
    }
    return read_fields(Value::scalar(Kind::Real, graph_.time(), Variability::Continuous), name.parts, nullptr);
  }
  if (found.member->is_class) return read_class(name, found);
  if (found.part + 1 == name.parts.size() && found.member->original->condition == nullptr && found.member->present) {
    return read_member(*found.member, name.parts.subspan(found.part), false);
  }
  return read(name, reach_from(found, name, Access::Value));
}

Value Interpreter::read(const syntax::Name& name, const Reach& reached, bool ignore_locals) {
  const std::span<const NamePart> parts = name.parts.subspan(reached.part);
  if (reached.dims.empty()) return read_member(*reached.members[0], parts, ignore_locals);
  Stack stack(name.location());
  for (Member* member : reached.members) stack.push(read_member(*member, parts, ignore_locals));
  Subscripts deferred = reached.deferred;
  return indexed(stack.take(reached.dims), deferred);
}

Value Interpreter::read_class(const syntax::Name& name, Tree::Found found) {
  Class& type = tree_.type_of(*found.member);
  if (type.kind == Kind::Function) return closure({&type}, {});
  if (found.part + 2 != name.parts.size()) {
    throw Error(name.location(),
                fmt::format("'{}' is a {}, not a value", tree_.text(type.name), name_of(type.restriction)));
  }
  std::vector<std::string> literals;
  for (size_t i = 0; i < type.literals.size(); ++i) {
    if (type.literals[i].name != name.parts.back().name) continue;
    spend(i / 64, name.location());
    return Value::scalar(Kind::Enumeration, graph_.constant(static_cast<double>(i + 1)), Variability::Constant, &type);
  }
  for (const NamePart& literal : type.literals) literals.emplace_back(tree_.text(literal.name));
  throw Error(name.parts.back().location, fmt::format("'{}' has no value '{}'; it has {}", tree_.text(type.name),
                                                      tree_.text(name.parts.back().name), list_in_words(literals)));
}

Value Interpreter::read_member(Member& member, std::span<const NamePart> parts, bool ignore_locals) {
  if (member.evaluation.local != nullptr && !ignore_locals) return read_fields(local_value(member), parts, &member);
  Class& type = tree_.type_of(member);
  if (type.kind != Kind::Record) return read_fields(value_of(member), parts, &member);
  const std::span<Object*> objects = objects_of(member);
  const Dims& dims = dims_of(member);
  if (dims.empty() && parts[0].subscripts.empty()) return record_of(*objects[0], ignore_locals);

  Subscripts picked = subscripts(parts[0].subscripts, dims, &member);
  const bool direct = std::ranges::all_of(picked, [&](const Subscript& s) { return is_known(graph_, s); });
  const Picks picks = pick(graph_, dims, direct ? picked : Subscripts());
  Value result{.kind = Kind::Record, .type = &type, .dims = picks.dims};
  for (const uint32_t offset : picks.offsets) {
    const Value record = record_of(*objects[offset], ignore_locals);
    result.cells.push_back(record.cell());
    result.vary_with(record);
  }
  return direct ? result : indexed(result, picked);
}

// Applies the subscripts of the first part, and reads the other parts as fields.
Value Interpreter::read_fields(const Value& value, std::span<const NamePart> parts, const Member* array) {
  Value indexed_value;
  if (!parts[0].subscripts.empty()) {
    Subscripts picked = subscripts(parts[0].subscripts, value.dims, array);
    indexed_value = indexed(value, picked);
  }
  const Value& holder = parts[0].subscripts.empty() ? value : indexed_value;
  if (parts.size() == 1) {
    steps_ += holder.cells.size() / 128;
    return holder;
  }
  Stack stack(parts[1].location);
  for (const Expr record : holder.cells) {
    const Value* field = holder.kind == Kind::Record ? heap_.field(record, parts[1].name) : nullptr;
    if (field == nullptr) {
      throw Error(parts[1].location,
                  fmt::format("'{}' has no element '{}'", tree_.text(parts[0].name), tree_.text(parts[1].name)));
    }
    Value part = read_fields(*field, parts.subspan(1), nullptr);
    if (!at_.in_function) part.variability = std::min(part.variability, holder.variability);
    if (holder.is_scalar()) return part;
    stack.push(part);
  }
  return stack.take(holder.dims);
}

Value Interpreter::record_of(Object& object, bool ignore_locals) {
  const bool may_change = at_.execution != nullptr && !at_.in_function;  // an algorithm may be assigning to it
  Expr record = may_change ? Expr() : object.record;
  if (!record) {
    Fields fields;
    for (Member* component : tree_.components(object)) {
      Member& field = tree_.actual(*component);
      if (!field.present || !enabled(field)) continue;
      const NamePart part{field.name, field.location()};
      fields.push_back({field.name, read_member(field, {&part, 1}, ignore_locals)});
    }
    record = heap_.add(std::move(fields));
    if (!may_change) object.record = record;
  }
  Value result = Value::scalar(Kind::Record, record, Variability::Constant, object.type);
  for (const NamedValue& field : heap_.fields(record)) result.vary_with(field.value);
  return result;
}

// One size of a component, found without its value or its other sizes, which may depend on this one.
std::optional<uint32_t> Interpreter::declared_size(const Expression& array, size_t dimension) {
  if (array.kind != Form::Reference || iterator_named(array.name) != nullptr) return {};
  const Reach reached = reach(array.name, Access::Value);
  if (!reached.deferred.empty() || !array.name.parts.back().subscripts.empty()) return {};
  if (dimension < reached.dims.size()) return reached.dims[dimension];
  if (reached.members.empty() || reached.part + 1 < array.name.parts.size()) return {};
  Member& member = *reached.members[0];
  dimension -= reached.dims.size();
  tree_.type_of(member);
  if (dimension >= member.dimensions.size()) return {};
  const Local* local = member.evaluation.local;
  if (local == nullptr) return size_of(member, dimension);
  if (local->progress == Progress::Busy && member.dimensions[dimension].size->kind != Form::Colon) {
    uint32_t size = 0;
    with_stack(array.location, [&] { size = written_size(member, dimension); });
    return size;
  }
  return local_value(member).dims[dimension];
}

}  // namespace assur::frontend
