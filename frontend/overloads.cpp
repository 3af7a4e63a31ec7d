// The operators and constructors of operator records: Modelica 3.6, chapter 14.
#include <fmt/core.h>

#include "frontend/interpreter.h"

namespace assur::frontend {

Symbol Interpreter::operator_name(Symbol op) { return tree_.intern(fmt::format("'{}'", tree_.text(op))); }

std::vector<Class*> Interpreter::operator_functions(Class& record, Symbol name) {
  // A short definition's modifiers are for its components; the operators are those of the original.
  Member* found = record.kind == Kind::Record && record.definition != nullptr
                      ? tree_.find(tree_.contents(tree_.type_of(*record.declared_as)), name)
                      : nullptr;
  if (found == nullptr || !found->is_class) return {};
  Class& holder = tree_.type_of(*found);
  std::vector<Class*> functions{&holder};
  if (holder.kind == Kind::Record) {
    functions.clear();
    for (Member* member : tree_.classes(tree_.contents(holder))) functions.push_back(&tree_.type_of(*member));
  }
  for (Class* candidate : functions) {
    if (candidate->kind != Kind::Function) throw Error(found->location(), "an operator can hold only functions");
    const std::vector<Member*>& outputs = function(tree_.contents(*candidate)).outputs;
    const bool fits = outputs.size() == 1 && (name != "'String'"_s || outputs[0]->type->kind == Kind::String) &&
                      (name != "'constructor'"_s || outputs[0]->type->definition == record.definition);
    if (!fits) {
      throw Error(candidate->definition->location,
                  fmt::format("a function of the operator {} needs one output, of the right type", tree_.text(name)));
    }
  }
  return functions;
}

// With `converted`, one argument may need a constructor first; it receives which.
bool Interpreter::accepts(Class& candidate, const Fields& arguments, size_t* converted) {
  const std::vector<Member*>& inputs = function(tree_.contents(candidate)).inputs;
  std::vector<bool> given(inputs.size());
  for (size_t k = 0; k < arguments.size(); ++k) {
    size_t i = arguments[k].name == Symbol() ? k : 0;
    while (arguments[k].name != Symbol() && i < inputs.size() && inputs[i]->name != arguments[k].name) ++i;
    if (i >= inputs.size()) return false;
    given[i] = true;
    const Value& value = arguments[k].value;
    Class& type = *inputs[i]->type;
    const bool same =
        value.kind == type.kind && (type.kind != Kind::Record || value.type->definition == type.definition);
    if (value.rank() != inputs[i]->dimensions.size()) return false;
    if (same || (value.kind == Kind::Integer && type.kind == Kind::Real)) continue;
    if (converted == nullptr || *converted != SIZE_MAX) return false;
    const auto builds_it = [&](Class* constructor) { return accepts(*constructor, {arguments[k]}); };
    if (std::ranges::none_of(operator_functions(type, "'constructor'"_s), builds_it)) return false;
    *converted = k;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!given[i] && binding_layer(*inputs[i]) == nullptr) return false;
  }
  return true;
}

std::optional<Value> Interpreter::overloaded(Class& record, Symbol op, const Fields& arguments, Location location) {
  std::vector<Class*> candidates = operator_functions(record, op);
  std::erase_if(candidates, [&](Class* candidate) {
    // Within a constructor, the record's name means the plain one.
    const Function& target = function(tree_.contents(*candidate));
    const bool running = op == "'constructor'"_s && target.outputs[0]->evaluation.local != nullptr;
    return running || !accepts(*candidate, arguments);
  });
  if (candidates.empty()) return {};
  if (candidates.size() > 1) {
    throw Error(location, fmt::format("several functions of the operator {} fit these arguments", tree_.text(op)));
  }
  return invoke({candidates[0]}, arguments, location)[0];
}

Value Interpreter::overloaded_binary(Symbol op, const Value& a, const Value& b, Location location) {
  const Symbol name = operator_name(op);
  const Fields operands{{.value = a, .location = location}, {.value = b, .location = location}};
  for (const Value* side : {&a, &b}) {
    if (side->kind != Kind::Record) continue;
    if (std::optional<Value> result = overloaded(*side->type, name, operands, location)) return *result;
  }
  for (const Value* side : {&a, &b}) {
    for (Class* candidate :
         side->kind == Kind::Record ? operator_functions(*side->type, name) : std::vector<Class*>()) {
      size_t which = SIZE_MAX;
      if (!accepts(*candidate, operands, &which) || which == SIZE_MAX) continue;
      Fields converted = operands;
      Class& wanted = *function(tree_.contents(*candidate)).inputs[which]->type;
      converted[which].value =
          overloaded(wanted, "'constructor'"_s, {operands[which]}, location).value_or(operands[which].value);
      return invoke({candidate}, converted, location)[0];
    }
  }

  // Arrays follow the rules of arrays of numbers.
  const bool dotted = op >= ".+"_s && op <= ".^"_s;
  const Symbol plain = dotted ? Symbol{op - ".+"_s + "+"_s} : op;
  if (a.is_scalar() && b.is_scalar() && !dotted) wrong_operands(op, a, b, location);
  Value result = a.kind == Kind::Record ? a.shaped({}) : b.shaped({});
  result.variability = std::max(a.variability, b.variability);
  const auto on_cells = [&](Symbol scalar_op, const Value& x, const Value& y) {
    return [&, scalar_op](Expr p, Expr q) {
      const Value cell = binary(scalar_op, Value::scalar(x.kind, p, x.variability, x.type),
                                Value::scalar(y.kind, q, y.variability, y.type), location);
      result.kind = cell.kind;
      result.type = cell.type;
      return cell.cell();
    };
  };
  if (op == "*"_s && !a.is_scalar() && !b.is_scalar()) {
    if (a.rank() > 2 || b.rank() > 2 || a.dims.back() != b.dims[0] || b.dims[0] == 0)
      wrong_operands(op, a, b, location);
    result.dims = Dims(a.dims.from(0).first(a.rank() - 1));
    result.dims.append(b.dims.from(1));
    multiply_matrices(a, b, result, {}, on_cells("*"_s, a, b), on_cells("+"_s, result, result));
    return result;
  }
  const bool spreads = dotted || op == "*"_s || (op == "/"_s && b.is_scalar());
  if (a.dims != b.dims && !(spreads && (a.is_scalar() || b.is_scalar()))) wrong_operands(op, a, b, location);
  result.dims = a.is_scalar() ? b.dims : a.dims;
  for (size_t i = 0; i < cell_count(result.dims, location); ++i) {
    result.cells.push_back(on_cells(plain, a, b)(a.cells[a.is_scalar() ? 0 : i], b.cells[b.is_scalar() ? 0 : i]));
  }
  return result;
}

}  // namespace assur::frontend
