// The grammar of classes, modifications, equations and statements: Modelica 3.6, appendix A.2.
#include "frontend/parser.h"

#include <fmt/core.h>

#include "frontend/expression_parser.h"
#include "frontend/limits.h"

namespace assur::frontend {
namespace {

using syntax::Argument;
using syntax::Class;
using syntax::Clause;
using syntax::Element;
using syntax::Expression;
using syntax::List;
using syntax::Modification;
using syntax::Restriction;

bool adds_to_connection_graph(const syntax::Name& callee) {
  if (callee.parts.size() != 2 || callee.parts[0].name != "Connections"_s) return false;
  const Symbol name = callee.parts[1].name;
  return name == "branch"_s || name == "root"_s || name == "potentialRoot"_s;
}

class Parser : public ExpressionParser {
 public:
  Parser(const Sources& sources, Location start, Symbols& symbols, Arena& arena)
      : ExpressionParser(sources, start, symbols, arena), in_library_(sources[start.file].library) {}

  // Throws all the errors that it met.
  template <class Result>
  Result checked(Result (Parser::*parse)()) {
    try {
      const Result result = (this->*parse)();
      if (passed_.empty()) return result;
    } catch (const Error& error) {
      if (passed_.empty()) throw;
      const Diagnostic& last = error.diagnostics().front();
      if (token_.kind != Token::Kind::End && last.location != passed_.back().location) passed_.push_back(last);
    }
    throw Error(passed_);
  }

  syntax::File file() {
    syntax::File result;
    if (accept("within"_s)) {
      if (!at(";"_s)) result.within = name();
      expect(";"_s);
      result.start = previous_end_;
    }
    Builder<Element> classes;
    while (token_.kind != Token::Kind::End) {
      const bool final = accept("final"_s);
      if (!at_class()) {
        reject_misspelt_keyword(token_);
        expected("a class, such as 'model Name ... end Name;'");
      }
      classes.push_back(class_element({.final = final}));
      expect(";"_s);
    }
    Class top;
    set_unique_elements(top, classes);
    result.classes = top.elements;
    return result;
  }

  const Element* one_class() { return class_element({}); }

  const Modification* setting() {
    const syntax::Name target = name(true);
    expect("="_s);
    const Argument* argument = nest(target, {.modification = {.binding = expression()}});
    expect_end();
    return arena_.make(Modification{.arguments = arena_.copy(Builder<Argument>{argument})});
  }

  syntax::Name whole_name() {
    const syntax::Name result = name(true);
    expect_end();
    return result;
  }

 private:
  struct Body {
    Builder<Element> elements;
    SmallVector<syntax::Import, 2> imports;
    SmallVector<syntax::Section, 2> sections;
  };

  void expect_end() const {
    if (token_.kind != Token::Kind::End) expected("nothing more");
  }

  void reject_misspelt_keyword(const Token& word) const {
    if (!is_identifier(word.symbol) || word.symbol <= "time"_s) return;
    const std::vector<std::string> keywords(&kKnownWords["algorithm"_s], &kKnownWords["within"_s] + 1);
    const std::string meant = closest_spelling(word.text, keywords);
    if (meant.empty() || (meant.size() < 5 && meant.size() != word.text.size())) return;
    throw Error(lexer_.at(word.offset), fmt::format("'{}' is no keyword; did you mean '{}'?", word.text, meant));
  }

  // Parses one declaration or clause with its ';'. After an error in a plain one, it goes on at the next.
  template <class Parse>
  void statement(bool declares, Parse&& parse) {
    const Token first = token_;
    const size_t blocks_before = blocks_;
    try {
      parse();
      expect(";"_s);
    } catch (const LimitExceeded&) {
      throw;
    } catch (const Error& error) {
      if (blocks_ != blocks_before) throw;  // there is no telling where that block ends
      if (declares) reject_misspelt_keyword(first);
      go_on_after(error.diagnostics().front());
      while (token_.kind != Token::Kind::End && (!at(";"_s) || open_squares_ > 0)) advance();
      advance();
    }
  }

  // Classes.

  bool at_class() const { return opens_class(token_.symbol); }

  static bool opens_class(Symbol word) {
    constexpr std::array kOpeners{"model"_s,    "type"_s,    "function"_s,   "package"_s,     "block"_s,
                                  "record"_s,   "class"_s,   "connector"_s,  "pure"_s,        "impure"_s,
                                  "operator"_s, "partial"_s, "expandable"_s, "encapsulated"_s};
    return std::ranges::find(kOpeners, word) != kOpeners.end();
  }

  Restriction restriction(Class& definition) {
    constexpr std::array kWords{"class"_s,     "model"_s, "record"_s,  "block"_s,
                                "connector"_s, "type"_s,  "package"_s, "function"_s};
    definition.expandable = accept("expandable"_s);
    if (definition.expandable && !at("connector"_s)) expected("'connector'");
    if (!accept("pure"_s)) accept("impure"_s);
    definition.is_operator = accept("operator"_s);
    if (definition.is_operator && !at("record"_s) && !at("function"_s)) return Restriction::Operator;
    const auto* word = std::ranges::find(kWords, token_.symbol);
    if (word == kWords.end()) expected("a kind of class, such as 'model'");
    advance();
    return static_cast<Restriction>(word - kWords.begin());
  }

  Element* class_element(Element element) {
    const Nested nested(*this);
    ++blocks_;
    Class& definition = *arena_.make<Class>();
    definition.encapsulated = accept("encapsulated"_s);
    definition.partial = accept("partial"_s);
    definition.restriction = restriction(definition);
    const bool extension = accept("extends"_s);
    declare(element);
    definition.name = element.name;
    definition.location = element.location;
    if (!extension && accept("="_s)) {
      short_class(definition);
      element.text = lexer_.between(element.location.offset, previous_end_);
      element.description = comment(&definition);
    } else {
      if (extension) definition.form = Class::Form::Extension;
      if (extension && at("("_s)) definition.modification.arguments = class_modification();
      element.description = description();
      composition(definition);
      element.text = lexer_.between(element.location.offset, previous_end_);
    }
    element.kind = Element::Kind::Class;
    element.definition = &definition;
    return arena_.make(element);
  }

  void declare(Element& element) {
    const syntax::NamePart declared = identifier();
    if (declared.name >= "Real"_s && declared.name <= "String"_s) {
      throw Error(declared.location, fmt::format("the name '{}' is reserved", symbols_[declared.name]));
    }
    element.name = declared.name;
    element.location = declared.location;
  }

  void short_class(Class& definition) {
    if (accept("enumeration"_s)) {
      enumeration(definition);
    } else if (accept("der"_s)) {
      definition.form = Class::Form::Derivative;
      expect("("_s);
      definition.base = name();
      SmallVector<syntax::NamePart, 2> inputs;
      while (accept(","_s)) inputs.push_back(identifier());
      definition.literals = arena_.copy(inputs);
      expect(")"_s);
    } else {
      definition.form = Class::Form::Short;
      definition.causality = causality();
      definition.base = name();
      definition.dimensions = subscripts();
      if (at("("_s)) definition.modification.arguments = class_modification();
    }
  }

  void enumeration(Class& definition) {
    definition.form = Class::Form::Enumeration;
    expect("("_s);
    std::vector<syntax::NamePart> literals;
    if (!accept(":"_s) && !at(")"_s)) {
      do {
        literals.push_back(identifier());
        comment();
      } while (accept(","_s));
    }
    expect(")"_s);
    definition.literals = arena_.copy(literals);
  }

  bool at_section() const {
    if (!at("initial"_s)) return at("equation"_s) || at("algorithm"_s);
    return peek().symbol != "("_s;
  }

  void composition(Class& definition) {
    Body body;
    bool is_protected = false;
    while (!accept("end"_s)) {
      if (at("public"_s) || at("protected"_s)) {
        is_protected = advance().symbol == "protected"_s;
        continue;
      }
      if (at_section()) {
        body.sections.push_back(section());
        continue;
      }
      if (token_.kind == Token::Kind::End) expected(fmt::format("'end {};'", symbols_[definition.name]));
      statement(true, [&] {
        if (at("annotation"_s)) {
          annotation(&definition);
        } else if (at("external"_s)) {
          definition.external = external();
        } else if (accept("import"_s)) {
          import(body);
        } else if (!in_library_ || definition.restriction != Restriction::Package || is_protected ||
                   !defer_class(body.elements)) {
          element({.is_protected = is_protected}, body.elements);
        }
      });
    }
    definition.end_name = here();
    if (!accept(definition.name)) expected(fmt::format("'{}' after 'end'", symbols_[definition.name]));
    definition.imports = arena_.copy(body.imports);
    definition.sections = arena_.copy(body.sections);
    set_unique_elements(definition, body.elements);
  }

  // A model uses few of a package's classes, so each is only passed over until a name leads to it.
  bool defer_class(Builder<Element>& into) {
    Lexer ahead = lexer_;
    Token word = token_;
    while (opens_class(word.symbol)) word = ahead.next();
    if (!at_class() || !is_identifier(word.symbol) || word.text[0] == '\'') return false;
    if (Lexer(ahead).next().symbol == "="_s || !ahead.skip_class(word.text)) return false;
    into.push_back(arena_.make(Element{.kind = Element::Kind::Stored, .name = word.symbol, .location = here()}));
    lexer_ = ahead;
    advance();
    return true;
  }

  void set_unique_elements(Class& definition, List<Element> elements) {
    set_elements(definition, elements, arena_);
    for (size_t i = 1; i < definition.index.size(); ++i) {
      const Element& first = *elements[definition.index[i - 1].position];
      const Element& second = *elements[definition.index[i].position];
      if (first.name != second.name) continue;
      throw Error(second.location, fmt::format("'{}' is declared twice", symbols_[second.name]),
                  {{first.location, "it is first declared here"}});
    }
  }

  const syntax::External* external() {
    syntax::External result{.location = here(), .language = "C"};
    advance();
    if (token_.kind == Token::Kind::String) result.language = string();
    if (!at(";"_s) && !at("annotation"_s)) {
      result.call = primary();
      if (accept("="_s)) result.result = std::exchange(result.call, primary());
      if (result.call->kind != Expression::Kind::Call) throw Error(result.call->location, "expected a call");
    }
    comment();
    return arena_.make(result);
  }

  void import(Body& body) {
    SmallVector<syntax::NamePart, 6> path{identifier()};
    const auto add = [&](Symbol alias) { body.imports.push_back({alias, {arena_.copy(path), true}}); };
    if (accept("="_s)) {
      body.imports.push_back({path[0].name, {name().parts, true}});
    } else {
      bool dotted = accept("."_s);
      for (; dotted && is_identifier(token_.symbol); dotted = accept("."_s)) path.push_back(identifier());
      if (accept(dotted ? "*"_s : ".*"_s)) {
        add({});
      } else if (!dotted) {
        add(path.back().name);
      } else {
        expect("{"_s);
        path.push_back({});
        do {
          path.back() = identifier();
          add(path.back().name);
        } while (accept(","_s));
        expect("}"_s);
      }
    }
    comment();
  }

  // Elements.

  void element(Element prefixes, Builder<Element>& into) {
    if (accept("extends"_s)) {
      prefixes.kind = Element::Kind::Extends;
      prefixes.location = here();
      prefixes.type = name();
      if (at("("_s)) prefixes.modification.arguments = class_modification();
      comment();
      into.push_back(arena_.make(prefixes));
      return;
    }
    prefixes.redeclare = accept("redeclare"_s);
    prefixes.final = accept("final"_s);
    prefixes.inner = accept("inner"_s);
    prefixes.outer = accept("outer"_s);
    for (const Element* declared : declarations(prefixes, true)) into.push_back(declared);
  }

  // In a modification, a comma ends the declaration.
  SmallVector<Element*, 4> declarations(Element prefixes, bool many) {
    prefixes.replaceable = accept("replaceable"_s);
    SmallVector<Element*, 4> result;
    if (at_class()) {
      result.push_back(class_element(prefixes));
    } else {
      type_prefixes(prefixes);
      if (!is_identifier(token_.symbol) && !at("."_s)) expected("a declaration");
      prefixes.type = name();
      prefixes.dimensions = subscripts();
      if (at("="_s) || at("("_s)) {
        ++blocks_;  // the lines below would only repeat this
        throw Error(here(), "expected a declaration such as 'Real x'; equations follow the keyword 'equation'");
      }
      do {
        result.push_back(component(prefixes));
      } while (many && accept(","_s));
    }
    if (prefixes.replaceable && accept("constrainedby"_s)) {
      auto* constraint = arena_.make(syntax::Constraint{.type = name()});
      if (at("("_s)) constraint->modification.arguments = class_modification();
      comment();
      for (Element* declared : result) declared->constraint = constraint;
    }
    return result;
  }

  Causality causality() {
    if (accept("input"_s)) return Causality::Input;
    return accept("output"_s) ? Causality::Output : Causality::None;
  }

  void type_prefixes(Element& element) {
    element.flow = accept("flow"_s);
    element.stream = !element.flow && accept("stream"_s);
    if (accept("discrete"_s)) {
      element.variability = Variability::Discrete;
    } else if (accept("parameter"_s)) {
      element.variability = Variability::Parameter;
    } else if (accept("constant"_s)) {
      element.variability = Variability::Constant;
    }
    element.causality = causality();
  }

  Element* component(Element element) {
    declare(element);
    if (at("["_s)) {
      Builder<Expression> dimensions(subscripts());
      dimensions.append(element.dimensions);
      element.dimensions = arena_.copy(dimensions);
    }
    element.modification = modification();
    if (accept("if"_s)) element.condition = expression();
    element.text = lexer_.between(element.location.offset, previous_end_);
    element.description = comment();
    return arena_.make(element);
  }

  // Modifications.

  Modification modification() {
    Modification result;
    if (at("("_s)) result.arguments = class_modification();
    if (accept("="_s) || accept(":="_s)) {
      result.unbinds = accept("break"_s);
      if (!result.unbinds) result.binding = expression();
    }
    return result;
  }

  List<Argument> class_modification() {
    const Nested nested(*this);
    expect("("_s);
    Builder<Argument> list;
    if (!at(")"_s)) {
      do {
        list.push_back(argument());
      } while (accept(","_s));
    }
    if (!accept(")"_s)) expected("',' or ')'");
    return in_annotation_ ? arena_.copy(list) : merged(list);
  }

  const Argument* argument() {
    if (at("break"_s)) refuse(here(), "removing an inherited element with 'break'");
    const bool redeclare = accept("redeclare"_s);
    Argument result{.each = accept("each"_s), .final = accept("final"_s)};
    if (redeclare || at("replaceable"_s)) {
      result.redeclaration = declarations({.redeclare = true, .final = result.final}, false)[0];
      result.name = result.redeclaration->name;
      result.location = result.redeclaration->location;
      return arena_.make(result);
    }
    const syntax::Name target = name();
    if (at("["_s)) throw Error(here(), "a modifier cannot name one element; give the whole array");
    result.modification = modification();
    description();
    return nest(target, result);
  }

  const Argument* nest(const syntax::Name& target, Argument argument) {
    if (target.parts.size() > kMaxNesting) throw LimitExceeded(target.location(), "this name has too many parts");
    const bool each = std::exchange(argument.each, false);
    for (size_t i = target.parts.size(); i-- > 0;) {
      argument.name = target.parts[i].name;
      argument.location = target.parts[i].location;
      argument.subscripts = target.parts[i].subscripts;
      if (i > 0) argument = {.modification = {.arguments = arena_.copy(Builder<Argument>{arena_.make(argument)})}};
    }
    argument.each = each;
    return arena_.make(argument);
  }

  List<Argument> merged(Builder<Argument>& list) {
    std::ranges::sort(list, {}, [](const Argument* a) { return std::pair(a->name.index, a->location.offset); });
    Builder<Argument> result;
    for (const auto* first = list.begin(); first != list.end();) {
      const auto* last = first + 1;
      while (last != list.end() && (*last)->name == (*first)->name) ++last;
      result.push_back(last == first + 1 ? *first : joined({first, last}));
      first = last;
    }
    return arena_.copy(result);
  }

  const Argument* joined(List<Argument> namesakes) {
    Argument result = *namesakes[0];
    Builder<Argument> inner(result.modification.arguments);
    for (const Argument* next : namesakes.subspan(1)) {
      if ((next->modification.binding != nullptr && result.modification.binding != nullptr) ||
          (next->redeclaration != nullptr && result.redeclaration != nullptr)) {
        throw Error(next->location, fmt::format("'{}' is modified twice", symbols_[next->name]),
                    {{result.location, "it is first modified here"}});
      }
      if (next->each != result.each) refuse(next->location, "modifying one element both with and without 'each'");
      if (next->modification.binding != nullptr) result.modification.binding = next->modification.binding;
      if (next->redeclaration != nullptr) result.redeclaration = next->redeclaration;
      result.final = result.final || next->final;
      inner.append(next->modification.arguments);
    }
    result.modification.arguments = merged(inner);
    return arena_.make(result);
  }

  // Descriptions and annotations.

  std::string_view description() {
    if (token_.kind != Token::Kind::String) return {};
    const std::string_view first = string();
    if (!at("+"_s)) return first;
    std::string whole(first);
    while (accept("+"_s)) whole += string();
    return arena_.text(whole);
  }

  std::string_view comment(Class* annotated = nullptr) {
    const std::string_view text = description();
    if (at("annotation"_s)) annotation(annotated);
    return text;
  }

  void annotation(Class* annotated) {
    ++blocks_;
    advance();
    if (!at("("_s)) expected("'('");
    do {
      const Symbol key = annotated != nullptr ? peek().symbol : Symbol();
      if (key == "experiment"_s || key == "derivative"_s || key == "GenerateEvents"_s || symbols_[key] == "uses") {
        advance();
        Builder<Argument> kept(annotated->annotations);
        in_annotation_ = true;
        kept.push_back(argument());
        in_annotation_ = false;
        annotated->annotations = arena_.copy(kept);
      } else {
        lexer_.skip_argument();
        advance();
      }
    } while (at(","_s));
    expect(")"_s);
  }

  // Equations and statements.

  syntax::Section section() {
    syntax::Section result{.location = here()};
    result.initial = accept("initial"_s);
    result.algorithm = accept("algorithm"_s);
    if (!result.algorithm) expect("equation"_s);
    result.clauses = clauses(result.algorithm);
    return result;
  }

  List<Clause> clauses(bool algorithm) {
    constexpr std::array kClosers{"end"_s,    "else"_s,      "elseif"_s,   "elsewhen"_s,
                                  "public"_s, "protected"_s, "external"_s, "annotation"_s};
    const Nested nested(*this);
    Builder<Clause> list;
    while (std::ranges::find(kClosers, token_.symbol) == kClosers.end() && !at_section() &&
           token_.kind != Token::Kind::End) {
      statement(false, [&] {
        list.push_back(arena_.make(clause(algorithm)));
        comment();
      });
    }
    return arena_.copy(list);
  }

  Clause clause(bool algorithm) {
    Clause result{.location = here()};
    if (accept("if"_s)) return compound(result, Clause::Kind::If, "if"_s, algorithm);
    if (accept("when"_s)) return compound(result, Clause::Kind::When, "when"_s, algorithm);
    if (accept("for"_s)) return compound(result, Clause::Kind::For, "for"_s, algorithm);
    if (algorithm && accept("while"_s)) return compound(result, Clause::Kind::While, "while"_s, algorithm);
    if (algorithm && (at("break"_s) || at("return"_s))) {
      result.kind = advance().symbol == "break"_s ? Clause::Kind::Break : Clause::Kind::Return;
    } else if (!algorithm && accept("connect"_s)) {
      result.kind = Clause::Kind::Connect;
      result.connects = true;
      expect("("_s);
      result.left = connector();
      expect(","_s);
      result.right = connector();
      expect(")"_s);
    } else {
      simple_clause(result, algorithm);
    }
    return result;
  }

  const Expression* connector() {
    const Expression* result = expression();
    if (result->kind != Expression::Kind::Reference) throw Error(result->location, "expected a connector's name");
    return result;
  }

  void simple_clause(Clause& result, bool algorithm) {
    const Expression* first = simple_expression();
    if (accept(algorithm ? ":="_s : "="_s)) {
      result.kind = algorithm ? Clause::Kind::Assignment : Clause::Kind::Equality;
      result.left = first;
      result.right = expression();
    } else if (at("="_s) || at(":="_s)) {
      throw Error(here(), algorithm ? "an algorithm assigns with ':='" : "an equation is written with '=', not ':='");
    } else if (first->kind == Expression::Kind::Chain && first->operands[1]->joined_by == "=="_s) {
      throw Error(first->operands[1]->joined_at, fmt::format("'==' only compares; write '{}'", algorithm ? ":=" : "="));
    } else if (first->kind == Expression::Kind::Call) {
      result.kind = Clause::Kind::Call;
      result.right = first;
      result.connects = adds_to_connection_graph(first->name);
    } else if (first->kind == Expression::Kind::Reference && is_identifier(token_.symbol)) {
      throw Error(first->location, "a declaration must come before the keywords 'equation' and 'algorithm'");
    } else {
      expected(algorithm ? "':='" : "'='");
    }
  }

  Clause compound(Clause result, Clause::Kind kind, Symbol keyword, bool algorithm) {
    ++blocks_;
    const bool loop = kind == Clause::Kind::For || kind == Clause::Kind::While;
    SmallVector<syntax::Branch, 2> branches;
    do {
      if (kind == Clause::Kind::For) result.iterators = iterators();
      const Expression* condition = kind == Clause::Kind::For ? nullptr : expression();
      expect(loop ? "loop"_s : "then"_s);
      branches.push_back({condition, clauses(algorithm)});
    } while (!loop && accept(kind == Clause::Kind::If ? "elseif"_s : "elsewhen"_s));
    if (kind == Clause::Kind::If && accept("else"_s)) branches.push_back({nullptr, clauses(algorithm)});
    if (!accept("end"_s) || !accept(keyword)) {
      const List<Clause> last = branches.back().body;
      const bool else_if =
          branches.back().condition == nullptr && !loop && !last.empty() && last[0]->kind == Clause::Kind::If;
      throw Error(here(),
                  fmt::format("expected 'end {};'{}", symbols_[keyword],
                              else_if ? "; 'else if' opens a second 'if', and 'elseif' does not" : ""),
                  {{result.location, fmt::format("to close this '{}'", symbols_[keyword])}});
    }
    result.kind = kind;
    result.branches = arena_.copy(branches);
    for (const syntax::Branch& branch : branches) {
      for (const Clause* inner : branch.body) result.connects = result.connects || inner->connects;
    }
    return result;
  }

  bool in_library_;
  bool in_annotation_ = false;
  size_t blocks_ = 0;  // how many classes, compound clauses and annotations have begun
};

}  // namespace

syntax::File parse_file(const Sources& sources, FileId file, Symbols& symbols, Arena& arena) {
  return Parser(sources, {file}, symbols, arena).checked(&Parser::file);
}

const Element* parse_class(const Sources& sources, Location location, Symbols& symbols, Arena& arena) {
  return Parser(sources, location, symbols, arena).checked(&Parser::one_class);
}

const Modification* parse_setting(const Sources& sources, FileId file, Symbols& symbols, Arena& arena) {
  return Parser(sources, {file}, symbols, arena).setting();
}

syntax::Name parse_name(const Sources& sources, FileId file, Symbols& symbols, Arena& arena) {
  return Parser(sources, {file}, symbols, arena).whole_name();
}

void set_elements(Class& definition, List<Element> elements, Arena& arena) {
  SmallVector<Class::Entry, 32> index;
  for (uint32_t i = 0; i < elements.size(); ++i) {
    if (elements[i]->kind != Element::Kind::Extends) index.push_back({elements[i]->name, i});
  }
  std::ranges::sort(index, {}, [](const Class::Entry& entry) { return std::pair(entry.name.index, entry.position); });
  definition.elements = arena.copy(elements);
  definition.index = arena.copy(index);
}

}  // namespace assur::frontend
