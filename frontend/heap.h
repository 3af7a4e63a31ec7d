// The cells that are no nodes of the graph: strings, records and functions. They exist at compile time only.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "frontend/value.h"

namespace assur::frontend {

struct Text {
  enum class State : uint8_t {
    Known,
    Varying,    // depends on the run, so only a message can use it
    Undefined,  // a String variable whose equation has not been met
  };

  std::vector<Check::Piece> pieces{1};  // never empty, and only the last has no value
  State state = State::Known;
};

// A record's fields, or the arguments that a function has been given in advance.
using Fields = std::vector<NamedValue>;

class Heap {
 public:
  explicit Heap(Graph& graph) : graph_(graph) {}

  Expr add(Text text);
  Expr add(std::string text) { return add(Text{{{std::move(text)}}}); }
  Expr add(Fields fields);
  Text& text(Expr cell) { return texts_[cell.index]; }
  const Fields& fields(Expr cell) const { return records_[cell.index]; }
  // `guess` is the position to try first.
  const Value* field(Expr cell, Symbol name, size_t guess = 0) const;

  // The characters of a string that is known at compile time.
  const std::string& string(Expr cell, Location location);
  Expr concatenate(Expr a, Expr b, Location location);

  // `then` where the condition holds, else `otherwise`; records go field by field.
  Expr select(Kind kind, Expr condition, Expr then, Expr otherwise, Location location);
  // The cell, with each node of the graph within it replaced.
  Expr map_nodes(Kind kind, Expr cell, const std::function<Expr(Expr)>& map);

 private:
  Graph& graph_;
  std::deque<Text> texts_;
  std::deque<Fields> records_;
};

}  // namespace assur::frontend
