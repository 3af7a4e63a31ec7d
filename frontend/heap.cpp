// Strings and records, which the graph cannot hold.
#include "frontend/heap.h"

#include <fmt/core.h>

#include "frontend/limits.h"

namespace assur::frontend {

Expr Heap::add(Text text) {
  texts_.push_back(std::move(text));
  return Expr(texts_.size() - 1);
}

Expr Heap::add(Fields fields) {
  records_.push_back(std::move(fields));
  return Expr(records_.size() - 1);
}

const Value* Heap::field(Expr cell, Symbol name, size_t guess) const {
  if (guess < fields(cell).size() && fields(cell)[guess].name == name) return &fields(cell)[guess].value;
  for (const NamedValue& field : fields(cell)) {
    if (field.name == name) return &field.value;
  }
  return nullptr;
}

const std::string& Heap::string(Expr cell, Location location) {
  const Text& found = text(cell);
  if (found.state == Text::State::Undefined) refuse(location, "using a String variable above its equation");
  if (found.state == Text::State::Varying) refuse(location, "a String that changes during the run, outside a message,");
  return found.pieces[0].text;
}

Expr Heap::concatenate(Expr a, Expr b, Location location) {
  Text result = text(a);
  const Text& tail = text(b);
  result.pieces.back().text += tail.pieces[0].text;
  result.pieces.back().value = tail.pieces[0].value;
  result.pieces.insert(result.pieces.end(), tail.pieces.begin() + 1, tail.pieces.end());
  if (result.state != Text::State::Known || tail.state != Text::State::Known) result.state = Text::State::Varying;
  size_t bytes = 0;
  for (const Check::Piece& piece : result.pieces) bytes += sizeof(piece) + piece.text.size();
  if (bytes > kMaxStringBytes) {
    throw LimitExceeded(location, fmt::format("this string passes the limit of {} bytes", kMaxStringBytes));
  }
  return add(std::move(result));
}

Expr Heap::select(Kind kind, Expr condition, Expr then, Expr otherwise, Location location) {
  if (then == otherwise || condition == Graph::kOne) return then;
  if (condition == Graph::kZero) return otherwise;
  if (lives_in_graph(kind)) return graph_.select(condition, then, otherwise);
  if (kind == Kind::String) {
    const bool known = text(then).state == Text::State::Known && text(otherwise).state == Text::State::Known;
    if (known && string(then, location) == string(otherwise, location)) return then;
    const Expr either = concatenate(concatenate(then, add(" / "), location), otherwise, location);
    text(either).state = Text::State::Varying;
    return either;
  }
  if (kind != Kind::Record) refuse(location, "choosing a function during the run");
  Fields merged = fields(then);
  for (NamedValue& entry : merged) {
    Value& value = entry.value;
    const Value* other = field(otherwise, entry.name);
    if (other == nullptr || other->dims != value.dims) refuse(location, "a record whose shape changes during the run");
    value.variability = Variability::Continuous;
    for (size_t i = 0; i < value.cells.size(); ++i) {
      value.cells[i] = select(value.kind, condition, value.cells[i], other->cells[i], location);
    }
  }
  return add(std::move(merged));
}

Expr Heap::map_nodes(Kind kind, Expr cell, const std::function<Expr(Expr)>& map) {
  if (lives_in_graph(kind)) return map(cell);
  if (kind != Kind::Record) return cell;
  Fields mapped = fields(cell);
  for (NamedValue& entry : mapped) {
    for (Expr& inner : entry.value.cells) inner = map_nodes(entry.value.kind, inner, map);
  }
  return add(std::move(mapped));
}

}  // namespace assur::frontend
