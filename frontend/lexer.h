// Modelica text to tokens, one at a time.
#pragma once

#include <string>
#include <string_view>

#include "core/diagnostic.h"
#include "frontend/symbol.h"

namespace assur::frontend {

struct Token {
  enum class Kind : uint8_t { Word, Integer, Real, String, End };

  Kind kind = Kind::End;
  Symbol symbol;  // of a Word: a name, a keyword or punctuation
  uint32_t offset = 0;
  std::string_view text;  // as written
};

class Lexer {
 public:
  Lexer(Location start, std::string_view text, Symbols& symbols)
      : file_(start.file), text_(text), symbols_(&symbols), position_(start.offset) {}

  Token next();
  // Moves to the next comma or closing bracket that is not nested, without making tokens.
  // Most of a library's text is graphics and documentation, and goes by this way.
  void skip_argument();
  // Moves past "end name", without making tokens. False if a class within may have the same name.
  bool skip_class(std::string_view name);
  // The characters that a String token stands for.
  std::string unescape(const Token& token) const;

  Location at(size_t offset) const { return {file_, static_cast<uint32_t>(offset)}; }
  std::string_view between(size_t begin, size_t end) const { return text_.substr(begin, end - begin); }

 private:
  char peek(size_t ahead = 0) const { return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0'; }
  bool skip_comment();
  void skip_quoted();
  Token::Kind scan_number();
  Symbol scan_punctuation();
  void require_utf8(size_t begin, size_t end) const;

  FileId file_;
  std::string_view text_;
  Symbols* symbols_;
  size_t position_ = 0;
};

}  // namespace assur::frontend
