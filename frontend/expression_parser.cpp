// The grammar of expressions: Modelica 3.6, appendix A.2.7.
#include "frontend/expression_parser.h"

#include <fmt/core.h>

#include <charconv>

#include "frontend/limits.h"

namespace assur::frontend {

using syntax::Expression;
using Form = Expression::Kind;

ExpressionParser::Nested::Nested(ExpressionParser& parser) : depth_(parser.depth_) {
  if (++depth_ > kMaxNesting) {
    throw LimitExceeded(parser.here(), fmt::format("this is nested deeper than the limit of {} levels", kMaxNesting));
  }
}

Token ExpressionParser::advance() {
  previous_end_ = token_.offset + token_.text.size();
  if (at("["_s)) ++open_squares_;
  if (at("]"_s) && open_squares_ > 0) --open_squares_;
  return std::exchange(token_, lexer_.next());
}

bool ExpressionParser::accept(Symbol symbol) {
  if (!at(symbol)) return false;
  advance();
  return true;
}

void ExpressionParser::expect(Symbol symbol) {
  if (accept(symbol)) return;
  const bool on_later_line = lexer_.between(previous_end_, token_.offset).find('\n') != std::string_view::npos;
  if (symbol != ";"_s || !on_later_line) expected(fmt::format("'{}'", symbols_[symbol]));
  go_on_after({lexer_.at(previous_end_), "expected ';' at the end of this line"});
}

void ExpressionParser::go_on_after(const Diagnostic& error) {
  if (passed_.size() + 1 == kMaxErrors) throw LimitExceeded({error});
  passed_.push_back(error);
}

void ExpressionParser::expected(std::string_view what) const {
  const bool keyword = token_.symbol > "<>"_s && !is_identifier(token_.symbol);
  const std::string found = token_.kind == Token::Kind::End ? "the end of the text"
                            : token_.kind == Token::Kind::String
                                ? "a string"
                                : fmt::format("{}'{}'", keyword ? "the keyword " : "", token_.text);
  const std::string_view before = lexer_.between(token_.offset - std::min(token_.offset, 2U), token_.offset);
  const bool after_comma = before.size() == 2 && before[0] >= '0' && before[0] <= '9' && before[1] == ',';
  const std::string_view hint = at("*"_s) && before.ends_with('*') ? "; a power is written with '^'"
                                : after_comma && token_.kind == Token::Kind::Integer
                                    ? "; a decimal number takes a point"
                                    : "";
  throw Error(here(), fmt::format("expected {}, but found {}{}", what, found, hint));
}

syntax::NamePart ExpressionParser::identifier() {
  if (!is_identifier(token_.symbol)) expected("a name");
  const Location location = here();
  return {advance().symbol, location};
}

std::string_view ExpressionParser::string() {
  if (token_.kind != Token::Kind::String) expected("a string");
  const Token token = advance();
  if (token.text.find('\\') == std::string_view::npos) return token.text.substr(1, token.text.size() - 2);
  return arena_.text(lexer_.unescape(token));
}

syntax::Name ExpressionParser::name(bool with_subscripts) {
  const bool global = accept("."_s);
  SmallVector<syntax::NamePart, 6> parts;
  do {
    parts.push_back(identifier());
    if (with_subscripts) parts.back().subscripts = subscripts();
  } while (accept("."_s));
  return {arena_.copy(parts), global};
}

syntax::List<Expression> ExpressionParser::subscripts() {
  if (!accept("["_s)) return {};
  Builder<Expression> list;
  do {
    const Location location = here();
    list.push_back(accept(":"_s) ? node(Form::Colon, location) : expression());
  } while (accept(","_s));
  expect("]"_s);
  return arena_.copy(list);
}

std::span<const syntax::Iterator> ExpressionParser::iterators() {
  SmallVector<syntax::Iterator, 2> list;
  do {
    const syntax::NamePart variable = identifier();
    if (at("="_s)) expected("'in'");
    if (list.size() == kMaxRank) throw Error(here(), fmt::format("a loop is limited to {} iterators", kMaxRank));
    list.push_back({variable.name, variable.location, accept("in"_s) ? expression() : nullptr});
  } while (accept(","_s));
  return arena_.copy(list);
}

Expression* ExpressionParser::node(Form kind, Location location, syntax::List<Expression> operands) {
  return arena_.make(Expression{.kind = kind, .location = location, .operands = arena_.copy(operands)});
}

Expression* ExpressionParser::expression() {
  const Nested nested(*this);
  const Location location = here();
  if (!accept("if"_s)) return simple_expression();
  Builder<Expression> operands;
  do {  // `else if` is read as `elseif`, so that a long chain is not a deep one
    operands.push_back(expression());
    expect("then"_s);
    operands.push_back(expression());
    if (!at("elseif"_s)) expect("else"_s);
  } while (accept("elseif"_s) || accept("if"_s));
  operands.push_back(expression());
  return node(Form::If, location, operands);
}

Expression* ExpressionParser::simple_expression() {
  Expression* first = operation(Level::Or);
  if (!at(":"_s)) return first;
  Builder<Expression> operands{first};
  while (operands.size() < 3 && accept(":"_s)) operands.push_back(operation(Level::Or));
  return node(Form::Range, first->location, operands);
}

bool ExpressionParser::at_operator(Level level) const {
  switch (level) {
    case Level::Or:
      return at("or"_s);
    case Level::And:
      return at("and"_s);
    case Level::Relation:
      return token_.symbol >= "<"_s && token_.symbol <= "<>"_s;
    case Level::Sum:
      return at("+"_s) || at("-"_s) || at(".+"_s) || at(".-"_s);
    case Level::Product:
      return at("*"_s) || at("/"_s) || at(".*"_s) || at("./"_s);
    case Level::Power:
      return at("^"_s) || at(".^"_s);
    default:
      return false;
  }
}

Expression* ExpressionParser::operation(Level level) {
  if (level == Level::Primary) return primary();
  const auto tighter = static_cast<Level>(static_cast<int>(level) + 1);
  const Location location = here();
  const bool prefixed = level == Level::Not ? at("not"_s) : level == Level::Sum && at_operator(level);
  const Symbol prefix = prefixed ? advance().symbol : Symbol();
  Expression* first = operation(tighter);
  if (prefixed) {
    first = node(Form::Unary, location, Builder<Expression>{first});
    first->symbol = prefix;
  }
  if (!at_operator(level)) return first;

  Builder<Expression> operands{first};
  while (at_operator(level)) {
    if (operands.size() == 2 && (level == Level::Relation || level == Level::Power)) {
      throw Error(here(), fmt::format("'{}' cannot be chained; add parentheses", token_.text));
    }
    const Token joint = advance();
    Expression* operand = operation(tighter);
    operand->joined_by = joint.symbol;
    operand->joined_at = lexer_.at(joint.offset);
    operands.push_back(operand);
  }
  return node(Form::Chain, location, operands);
}

Expression* ExpressionParser::primary() {
  const Location location = here();
  if (token_.kind == Token::Kind::Integer || token_.kind == Token::Kind::Real) return number();
  if (token_.kind == Token::Kind::String) {
    Expression* literal = node(Form::String, location);
    literal->text = string();
    return literal;
  }
  if (at("true"_s) || at("false"_s)) {
    Expression* literal = node(Form::Boolean, location);
    literal->number = advance().symbol == "true"_s ? 1 : 0;
    return literal;
  }
  if (accept("end"_s)) return node(Form::End, location);
  if (accept("{"_s)) {
    if (at("}"_s)) throw Error(location, "'{}' is not an array; an empty one is written fill(0, 0)");
    return node(Form::Array, location, arguments("}"_s));
  }
  if (at("("_s)) return parenthesised();
  if (at("["_s)) return matrix();
  if (at("-"_s) || at("+"_s)) throw Error(location, "a sign after an operator needs parentheses, as in a*(-b)");
  return reference_or_call();
}

Expression* ExpressionParser::number() {
  Expression* literal = node(token_.kind == Token::Kind::Real ? Form::Real : Form::Integer, here());
  const std::string_view text = advance().text;
  if (std::from_chars(text.data(), text.data() + text.size(), literal->number).ec != std::errc()) {
    const bool underflows = text.find('-') != std::string_view::npos;
    if (!underflows) throw Error(literal->location, "this number is too large for a Real");
  }
  if (token_.offset == previous_end_ && (is_identifier(token_.symbol) || at("("_s))) {
    throw Error(here(), fmt::format("expected an operator after {0}; a product is written {0}*{1}", text, token_.text));
  }
  return literal;
}

Expression* ExpressionParser::reference_or_call() {
  Expression* result = node(Form::Reference, here());
  if (at("der"_s) || at("initial"_s) || at("pure"_s)) {
    result->name.parts = {arena_.make(syntax::NamePart{advance().symbol, result->location}), 1};
    if (!at("("_s)) expected("'('");
  } else if (is_identifier(token_.symbol) || at("."_s)) {
    result->name = name(true);
  } else {
    expected("an expression");
  }
  if (accept("("_s)) {
    result->kind = Form::Call;
    result->operands = arena_.copy(arguments(")"_s));
  }
  return result;
}

Expression* ExpressionParser::parenthesised() {
  const Location location = here();
  advance();
  Expression* first = at(","_s) || at(")"_s) ? nullptr : expression();
  Builder<Expression> operands{first};
  while (accept(","_s)) operands.push_back(at(","_s) || at(")"_s) ? nullptr : expression());
  expect(")"_s);
  if (first == nullptr || operands.size() > 1) return node(Form::Tuple, location, operands);
  if (!at("["_s)) return first;
  operands.append(subscripts());
  return node(Form::Subscripted, location, operands);
}

Expression* ExpressionParser::matrix() {
  const Location location = here();
  advance();
  Builder<Expression> rows;
  do {
    Builder<Expression> row;
    do {
      row.push_back(expression());
    } while (accept(","_s));
    rows.push_back(node(Form::Array, row[0]->location, row));
  } while (accept(";"_s));
  expect("]"_s);
  return node(Form::Matrix, location, rows);
}

Expression* ExpressionParser::argument() {
  const Nested nested(*this);
  const Location location = here();
  if (accept("function"_s)) {
    Expression* partial = node(Form::Partial, location);
    partial->name = name();
    expect("("_s);
    partial->operands = arguments(")"_s);
    return partial;
  }
  Expression* value = expression();
  if (accept("for"_s)) {
    Expression* comprehension = node(Form::Comprehension, location, Builder<Expression>{value});
    comprehension->iterators = iterators();
    return comprehension;
  }
  if (value->kind != Form::Reference || value->name.parts.size() != 1 || !accept("="_s)) return value;
  Expression* named = node(Form::Named, location, Builder<Expression>{argument()});
  named->symbol = value->name.parts[0].name;
  return named;
}

syntax::List<Expression> ExpressionParser::arguments(Symbol closer) {
  if (accept(closer)) return {};
  Builder<Expression> list;
  do {
    const bool after_named = !list.empty() && list.back()->kind == Form::Named;
    list.push_back(argument());
    if (after_named && list.back()->kind != Form::Named) {
      throw Error(list.back()->location, "a positional argument cannot follow a named one");
    }
  } while (accept(","_s));
  if (!accept(closer)) expected(fmt::format("',' or '{}'", symbols_[closer]));
  return arena_.copy(list);
}

}  // namespace assur::frontend
