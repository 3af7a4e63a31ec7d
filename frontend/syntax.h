// The syntax tree. It is immutable, lives in an arena, and keeps no annotation but those that affect a simulation.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "core/flat_model.h"
#include "frontend/symbol.h"

namespace assur::frontend::syntax {

template <class Node>
using List = std::span<const Node* const>;

struct Expression;
struct Argument;
struct Element;
struct Clause;

struct NamePart {
  Symbol name;
  Location location;
  List<Expression> subscripts;
};

struct Name {
  std::span<const NamePart> parts;
  bool global = false;  // written with a leading dot

  Location location() const { return parts.front().location; }
  bool is(Symbol simple) const { return parts.size() == 1 && parts[0].name == simple; }
};

struct Iterator {
  Symbol name;
  Location location;
  const Expression* range = nullptr;  // absent if the subscripts that it is used in decide
};

struct Expression {
  enum class Kind : uint8_t {
    Integer,
    Real,
    Boolean,
    String,
    Reference,
    Call,           // name(operands)
    Partial,        // function name(operands)
    Named,          // symbol = operand, among a call's operands
    Unary,          // symbol operand
    Chain,          // operands joined from left to right; flat, so that a long sum is not a deep tree
    If,             // condition, value, condition, value, ..., else value
    Range,          // first, last; or first, step, last
    Array,          // {operands}
    Matrix,         // [rows], each row an Array
    Comprehension,  // operand for iterators
    Tuple,          // (operands), of which some may be null
    Subscripted,    // (first operand)[the others]
    Colon,
    End,
  };

  Kind kind = Kind::Integer;
  Symbol symbol;
  Symbol joined_by;  // the operator before it in a Chain
  Location location;
  Location joined_at;
  double number = 0;
  std::string_view text;
  Name name;
  List<Expression> operands;
  std::span<const Iterator> iterators;
};

struct Branch {
  const Expression* condition = nullptr;  // absent after `else`, and in a for loop
  List<Clause> body;
};

// An equation or a statement.
struct Clause {
  enum class Kind : uint8_t { Equality, Assignment, Call, Connect, If, For, While, When, Break, Return };

  Kind kind = Kind::Equality;
  bool connects = false;  // is or holds a connect, or a call that adds to the connection graph
  Location location;
  const Expression* left = nullptr;
  const Expression* right = nullptr;  // also the call
  std::span<const Branch> branches;
  std::span<const Iterator> iterators;
};

struct Section {
  bool initial = false;
  bool algorithm = false;
  Location location;
  List<Clause> clauses;
};

// `a.b = 1, a.c = 2` is stored as `a(b = 1, c = 2)`.
struct Modification {
  List<Argument> arguments;  // sorted by symbol
  const Expression* binding = nullptr;
  bool unbinds = false;  // = break

  bool empty() const { return arguments.empty() && binding == nullptr && !unbinds; }
  const Argument* find(Symbol name) const;
};

struct Argument {
  Symbol name;
  Location location;
  bool each = false;
  bool final = false;
  Modification modification;
  const Element* redeclaration = nullptr;
  List<Expression> subscripts;  // only --set can name one element
};

inline const Argument* Modification::find(Symbol name) const {
  const auto found = std::partition_point(arguments.begin(), arguments.end(),
                                          [&](const Argument* argument) { return argument->name < name; });
  return found != arguments.end() && (*found)->name == name ? *found : nullptr;
}

enum class Restriction : uint8_t { Class, Model, Record, Block, Connector, Type, Package, Function, Operator };

struct Import {
  Symbol alias;  // empty for `.*`
  Name target;
};

struct External {
  Location location;
  std::string_view language;
  const Expression* result = nullptr;
  const Expression* call = nullptr;  // absent if it follows from the function's own name and inputs
};

struct Class {
  enum class Form : uint8_t { Long, Short, Enumeration, Extension /* model extends M */, Derivative };
  struct Entry {
    Symbol name;
    uint32_t position = 0;
  };

  Symbol name;
  Location location;
  Location end_name;
  Form form = Form::Long;
  Restriction restriction = Restriction::Class;
  bool partial = false;
  bool encapsulated = false;
  bool expandable = false;
  bool is_operator = false;  // an operator record or operator function
  List<Element> elements;
  std::span<const Entry> index;  // of the named elements, sorted by symbol
  std::span<const Import> imports;
  std::span<const Section> sections;
  const External* external = nullptr;
  List<Argument> annotations;  // in source order and unmerged, as `derivative` may repeat
  std::span<const NamePart> literals;
  // What a Short class or an Extension modifies.
  Name base;
  Modification modification;
  List<Expression> dimensions;
  Causality causality = Causality::None;

  const Entry* find(Symbol element) const {
    const auto found =
        std::partition_point(index.begin(), index.end(), [&](const Entry& entry) { return entry.name < element; });
    return found != index.end() && found->name == element ? &*found : nullptr;
  }
};

struct Constraint {
  Name type;
  Modification modification;
};

struct Element {
  // A Stored element stands for a class that has not been parsed: in a file of its own, or at its `location`.
  enum class Kind : uint8_t { Component, Class, Extends, Stored };

  Kind kind = Kind::Component;
  Symbol name;
  Location location;
  bool is_protected = false;
  bool redeclare = false;
  bool final = false;
  bool inner = false;
  bool outer = false;
  bool replaceable = false;
  bool flow = false;
  bool stream = false;
  Variability variability = Variability::Continuous;
  Causality causality = Causality::None;
  Name type;
  List<Expression> dimensions;
  Modification modification;
  const Expression* condition = nullptr;
  const Constraint* constraint = nullptr;
  const Class* definition = nullptr;
  std::string_view description;
  std::string_view text;  // the declaration, from its name up to its description
  uint32_t store = 0;     // tells the library which file a Stored class is in
  mutable const Element* loaded = nullptr;
};

struct File {
  Name within;
  size_t start = 0;  // of the text after the within clause
  List<Element> classes;
};

// Calls `visit` on an expression and on all within it.
template <class Visit>
void for_each_expression(const Expression* root, Visit&& visit) {
  if (root == nullptr) return;
  visit(*root);
  for (const Expression* operand : root->operands) for_each_expression(operand, visit);
  for (const Iterator& iterator : root->iterators) for_each_expression(iterator.range, visit);
  for (const NamePart& part : root->name.parts) {
    for (const Expression* subscript : part.subscripts) for_each_expression(subscript, visit);
  }
}

template <class Visit>
void for_each_expression(const Clause* clause, Visit&& visit) {
  for_each_expression(clause->left, visit);
  for_each_expression(clause->right, visit);
  for (const Iterator& iterator : clause->iterators) for_each_expression(iterator.range, visit);
  for (const Branch& branch : clause->branches) {
    for_each_expression(branch.condition, visit);
    for (const Clause* inner : branch.body) for_each_expression(inner, visit);
  }
}

}  // namespace assur::frontend::syntax
