// Recursive descent over expressions, and the handling of tokens that the class parser shares.
#pragma once

#include <string_view>

#include "frontend/arena.h"
#include "frontend/lexer.h"
#include "frontend/small_vector.h"
#include "frontend/syntax.h"

namespace assur::frontend {

class ExpressionParser {
 public:
  ExpressionParser(const Sources& sources, Location start, Symbols& symbols, Arena& arena)
      : lexer_(start, sources[start.file].text, symbols), symbols_(symbols), arena_(arena), token_(lexer_.next()) {}

 protected:
  template <class Node>
  using Builder = SmallVector<const Node*, 8>;

  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    size_t& depth_;
  };

  Location here() const { return lexer_.at(token_.offset); }
  bool at(Symbol symbol) const { return token_.symbol == symbol; }
  Token advance();
  Token peek() const { return Lexer(lexer_).next(); }
  bool accept(Symbol symbol);
  void expect(Symbol symbol);
  void go_on_after(const Diagnostic& error);
  [[noreturn]] void expected(std::string_view what) const;

  syntax::NamePart identifier();
  std::string_view string();
  syntax::Name name(bool with_subscripts = false);
  syntax::List<syntax::Expression> subscripts();
  std::span<const syntax::Iterator> iterators();
  syntax::Expression* expression();
  syntax::Expression* simple_expression();
  syntax::Expression* primary();

  Lexer lexer_;
  Symbols& symbols_;
  Arena& arena_;
  Token token_;
  size_t previous_end_ = 0;
  size_t open_squares_ = 0;         // within which a ';' ends only a row
  std::vector<Diagnostic> passed_;  // the errors that parsing has gone on after

 private:
  enum class Level : uint8_t { Or, And, Not, Relation, Sum, Product, Power, Primary };

  syntax::Expression* node(syntax::Expression::Kind kind, Location location, syntax::List<syntax::Expression> = {});
  bool at_operator(Level level) const;
  syntax::Expression* operation(Level level);
  syntax::Expression* number();
  syntax::Expression* reference_or_call();
  syntax::Expression* parenthesised();
  syntax::Expression* matrix();
  syntax::Expression* argument();
  syntax::List<syntax::Expression> arguments(Symbol closer);

  size_t depth_ = 0;
};

}  // namespace assur::frontend
