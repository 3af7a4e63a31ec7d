// The lexical rules of Modelica 3.6, appendix A.1.
#include "frontend/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace assur::frontend {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// The bytes in the character that `text` starts with, or 0 if they are not UTF-8.
size_t character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size == 0) return 1;
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return 0;
  for (size_t i = 1; i < size; ++i) {
    if (std::countl_one(static_cast<unsigned char>(text[i])) != 1) return 0;
  }
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || no_character ? 0 : size;
}

}  // namespace

Token Lexer::next() {
  const auto at_no_break_space = [&] { return peek() == '\xC2' && peek(1) == '\xA0'; };  // pasted from a web page
  do {
    while (is_space(peek()) || at_no_break_space()) position_ += is_space(peek()) ? 1 : 2;
  } while (skip_comment());

  const size_t begin = position_;
  Token token{.kind = Token::Kind::Word, .offset = static_cast<uint32_t>(begin)};
  const char first = peek();
  if (position_ >= text_.size()) {
    token.kind = Token::Kind::End;
  } else if (is_letter(first)) {
    while (is_letter(peek()) || is_digit(peek())) ++position_;
    token.symbol = symbols_->intern(between(begin, position_));
  } else if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    token.kind = scan_number();
  } else if (first == '"') {
    skip_quoted();
    require_utf8(begin, position_);
    token.kind = Token::Kind::String;
  } else if (first == '\'') {
    const bool after_name = begin > 0 && (is_letter(text_[begin - 1]) || is_digit(text_[begin - 1]));
    if (after_name && (is_space(peek(1)) || peek(1) == '=' || peek(1) == '\'' || peek(1) == ';')) {
      throw Error(at(begin), "a derivative is written der(x), and a transpose transpose(A)");
    }
    skip_quoted();
    require_utf8(begin, position_);
    if (between(begin, position_).find('\n') != std::string_view::npos) {
      throw Error(at(begin), "this quoted name does not end on its line; strings take double quotes");
    }
    token.symbol = symbols_->intern(between(begin, position_));
  } else {
    token.symbol = scan_punctuation();
  }
  token.text = between(begin, position_);
  return token;
}

bool Lexer::skip_comment() {
  if (peek() != '/') return false;
  if (peek(1) == '/') {
    position_ = std::min(text_.find('\n', position_), text_.size());
    return true;
  }
  if (peek(1) != '*') return false;
  const size_t end = text_.find("*/", position_ + 2);
  if (end == std::string_view::npos) throw Error(at(position_), "this comment has no closing '*/'");
  position_ = end + 2;
  return true;
}

void Lexer::skip_quoted() {
  const char quote = peek();
  for (size_t end = text_.find(quote, position_ + 1); end != std::string_view::npos; end = text_.find(quote, end + 1)) {
    size_t backslashes = 0;
    while (text_[end - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) {
      position_ = end + 1;
      return;
    }
  }
  throw Error(at(position_), fmt::format("this {} has no closing {}", quote == '"' ? "string" : "quoted name", quote));
}

void Lexer::skip_argument() {
  const size_t begin = position_;
  size_t depth = 0;
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == '"' || c == '\'') {
      skip_quoted();
      continue;
    }
    if (c == '/' && skip_comment()) continue;
    const bool closes = c == ')' || c == ']' || c == '}';
    if (depth == 0 && (closes || c == ',')) return;
    if (closes) --depth;
    if (c == '(' || c == '[' || c == '{') ++depth;
    ++position_;
  }
  throw Error(at(begin), "this annotation has no closing ')'");
}

bool Lexer::skip_class(std::string_view name) {
  constexpr std::array<std::string_view, 10> kOpeners{"class", "model",   "record",   "block",    "connector",
                                                      "type",  "package", "function", "operator", "extends"};
  const auto in_word = [&](size_t i) { return i < text_.size() && (is_letter(text_[i]) || is_digit(text_[i])); };
  while (peek() != '\0') {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a source is a string, so a null follows it
    const std::string_view code = text_.substr(0, position_ + std::strcspn(text_.data() + position_, "\"'/"));
    for (size_t at = code.find(name, position_); at != std::string_view::npos; at = code.find(name, at + name.size())) {
      if (in_word(at - 1) || in_word(at + name.size())) continue;
      const size_t past = code.find_last_not_of(" \t\n", at - 1) + 1;
      size_t begin = past;
      while (in_word(begin - 1)) --begin;
      if (std::ranges::find(kOpeners, between(begin, past)) != kOpeners.end()) return false;
      if (between(begin, past) != "end") continue;
      position_ = at + name.size();
      return true;
    }
    position_ = code.size();
    if (peek() == '"' || peek() == '\'') {
      skip_quoted();
    } else if (peek() == '/' && !skip_comment()) {
      ++position_;
    }
  }
  return false;
}

Token::Kind Lexer::scan_number() {
  const auto skip_digits = [&] {
    while (is_digit(peek())) ++position_;
  };
  Token::Kind kind = Token::Kind::Integer;
  skip_digits();
  if (peek() == '.') {
    kind = Token::Kind::Real;
    ++position_;
    skip_digits();
  }
  const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
  if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
    kind = Token::Kind::Real;
    position_ += 1 + sign;
    skip_digits();
  }
  return kind;
}

Symbol Lexer::scan_punctuation() {
  static constexpr auto kFirstWordOf = [] {
    std::array<uint8_t, UINT8_MAX + 1> first{};
    first.fill(UINT8_MAX);
    for (uint8_t index = "<>"_s; index >= "("_s; --index) first.at(kKnownWords.at(index)[0]) = index;
    return first;
  }();
  Symbol longest;
  size_t longest_size = 0;
  for (uint32_t index = kFirstWordOf[static_cast<unsigned char>(peek())]; index <= "<>"_s; ++index) {
    const char* word = kKnownWords[index];
    if (word[0] != peek() || (word[1] != '\0' && word[1] != peek(1))) continue;
    longest = {index};
    longest_size = word[1] == '\0' ? 1 : 2;
    if (longest <= ";"_s) break;  // these begin no longer word
  }
  if (longest_size > 0) {
    position_ += longest_size;
    return longest;
  }
  const size_t size = character_size(text_.substr(position_));
  if (size == 0) require_utf8(position_, text_.size());
  if (size > 1) {
    throw Error(at(position_), fmt::format("'{}' can stand only in a comment, a string or a name in single quotes",
                                           text_.substr(position_, size)));
  }
  if (peek() < ' ' || peek() > '~') {
    throw Error(at(position_), fmt::format("unexpected control character {}; is this a text file?", int{peek()}));
  }
  const std::string_view hint = peek() == '!' || peek() == '~'   ? "; write 'not' or '<>'"
                                : peek() == '&' || peek() == '|' ? "; write 'and' or 'or'"
                                : peek() == '%' || peek() == '#' ? "; a comment starts with //"
                                                                 : "";
  throw Error(at(position_), fmt::format("unexpected character '{}'{}", peek(), hint));
}

void Lexer::require_utf8(size_t begin, size_t end) const {
  while (begin < end) {
    const size_t size = static_cast<signed char>(text_[begin]) >= 0 ? 1 : character_size(between(begin, end));
    if (size == 0) throw Error(at(begin), "this character is not UTF-8; save the file as UTF-8");
    begin += size;
  }
}

std::string Lexer::unescape(const Token& token) const {
  constexpr std::string_view kWritten = "'\"?\\abfnrtv";
  constexpr std::string_view kMeant = "'\"?\\\a\b\f\n\r\t\v";
  std::string result;
  for (size_t i = 1; i + 1 < token.text.size(); ++i) {
    if (token.text[i] != '\\') {
      result += token.text[i];
      continue;
    }
    const size_t which = kWritten.find(token.text[++i]);
    if (which == std::string_view::npos) {
      throw Error(at(token.offset + i - 1), R"(unknown escape in a string; a backslash is written \\)");
    }
    result += kMeant[which];
  }
  return result;
}

}  // namespace assur::frontend
