// Interned names. The words that the language fixes have constant numbers, written "der"_s.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace assur::frontend {

struct Symbol {
  uint32_t index = 0;  // 0 is the empty name

  // Lets a switch take symbols.
  constexpr operator uint32_t() const { return index; }  // NOLINT(google-explicit-constructor)
};

// clang-format off
inline constexpr auto kKnownWords = std::to_array<const char*>({
    "", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "=", ":=", "+", "-", "*", "/", "^", ".+", ".-", ".*", "./",
    ".^", "<", "<=", ">", ">=", "==", "<>",
    // Keywords.
    "algorithm", "and", "annotation", "block", "break", "class", "connect", "connector", "constant", "constrainedby",
    "der", "discrete", "each", "else", "elseif", "elsewhen", "encapsulated", "end", "enumeration", "equation",
    "expandable", "extends", "external", "false", "final", "flow", "for", "function", "if", "import", "impure", "in",
    "initial", "inner", "input", "loop", "model", "not", "operator", "or", "outer", "output", "package", "parameter",
    "partial", "protected", "public", "pure", "record", "redeclare", "replaceable", "return", "stream", "then", "true",
    "type", "when", "while", "within",
    // Predefined types, and their attributes.
    "Real", "Integer", "Boolean", "String", "StateSelect", "AssertionLevel", "ExternalObject", "Clock", "time",
    "start", "fixed", "min", "max", "quantity", "nominal", "unit", "displayUnit", "stateSelect", "unbounded",
    // Built-in functions.
    "abs", "sign", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "log",
    "log10", "div", "mod", "rem", "ceil", "floor", "integer", "semiLinear", "pre", "edge", "change", "terminal",
    "sample", "noEvent", "smooth", "homotopy", "delay", "cardinality", "getInstanceName", "ndims", "size", "scalar",
    "vector", "matrix", "identity", "diagonal", "zeros", "ones", "fill", "linspace", "transpose", "outerProduct",
    "symmetric", "cross", "skew", "cat", "array", "promote", "sum", "product", "assert", "terminate", "reinit",
    "inStream", "actualStream", "spatialDistribution", "previous", "hold", "subSample", "superSample", "shiftSample",
    "backSample", "noClock", "interval", "firstTick", "transition", "initialState", "activeState", "ticksInState",
    "timeInState", "Connections", "branch", "root", "potentialRoot", "isRoot", "rooted",
    // Their named arguments.
    "condition", "message", "level", "priority", "actual", "simplified", "significantDigits", "minimumLength",
    "leftJustified", "format",
    // Members and annotations with a meaning.
    "equalityConstraint", "constructor", "'constructor'", "'0'", "'String'", "experiment", "StartTime", "StopTime",
    "Interval", "Tolerance", "derivative", "noDerivative", "zeroDerivative", "order", "GenerateEvents"});
// clang-format on

consteval Symbol operator""_s(const char* text, size_t size) {
  uint32_t index = 0;
  while (kKnownWords.at(index) != std::string_view(text, size)) ++index;
  return {index};
}

constexpr bool is_identifier(Symbol symbol) { return symbol > "within"_s; }

class Symbols {
 public:
  Symbols() {
    numbers_.reserve(4 * kKnownWords.size());
    for (const char* word : kKnownWords) intern(word);
  }

  // `text` must outlive the table.
  Symbol intern(std::string_view text) {
    const auto [entry, added] = numbers_.try_emplace(text, Symbol{static_cast<uint32_t>(texts_.size())});
    if (added) texts_.push_back(text);
    return entry->second;
  }
  std::string_view operator[](Symbol symbol) const { return texts_[symbol.index]; }

 private:
  tsl::robin_map<std::string_view, Symbol> numbers_;
  std::vector<std::string_view> texts_;
};

}  // namespace assur::frontend
