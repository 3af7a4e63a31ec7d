// Changes words and statements, because changed bytes seldom get past the parser.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
// NOLINTEND(readability-identifier-naming)

namespace {

// Each stands in for a word, which '$' repeats. '@' is some other word of the text.
// clang-format off
constexpr auto kPatterns = std::to_array<std::string_view>({
    "@", "@", "@", "@", "$.@", "@.$", "$[@]", "$[:]", "$[0]", "$[2]", "$[end]", "$[1:0]", "$[:, @]", "$[{1, 1}]",
    "$[integer(time)]", "$()", "$(@)", "@($)", "@($, @)", "$(@ = @)", "$(each @ = $)", "$(start = @)",
    "$(fixed = false)", "$(redeclare @ @)", "$ = @", "$ if @", "{$}", "{$, @}", "[$; @]", "($ + @)", "($*@)", "($/@)",
    "($^@)", "($ < @)", "($ == @)", "($ and @)", "(-$)", "($:@)", "($, @)", "(if time > 1 then $ else @)",
    "{$ for @ in @}", "sum($ for @)", "fill($, 0)", "fill($, 2, 0)", "size($)", "size($, 1)", "cat(1, $, @)", "max($)",
    "min($, @)", "der($)", "pre($)", "change($)", "String($)", "Integer($)", "delay($, 1)", "cardinality($)",
    "semiLinear($, @, @)", "function $()", "0", "1e300", "time", "true", "\"\"", "Real", "Integer", "Boolean", "String",
    "parameter $", "constant $", "input $", "output $", "flow $", "inner $", "outer $", "replaceable $", "redeclare $",
    "model", "record", "function", "package", "connector", "expandable connector", "operator record", "type", "class"});

// Each stands in for a statement in the same way.
constexpr auto kStatements = std::to_array<std::string_view>({
    "", "$$", "$ extends @;", "$ @ @;", "$ @ = @;", "$ @ := @;", "$ connect(@, @);", "$ equation", "$ algorithm",
    " if time > 1 then $ end if;", " when time > 1 then $ end when;", " for @ in 1:2 loop $ end for;",
    " while @ < @ loop $ end while;"});
// clang-format on

class Mutator {
 public:
  Mutator(const uint8_t* data, size_t size, unsigned seed) : text_(data, data + size), random_(seed) {}

  bool one_in(size_t count) { return below(count) == 0; }

  std::string_view some_word() {
    const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string_view text = text_;
    const auto* first = std::find_if(text.begin() + below(text.size() + 1), text.end(), in_word);
    while (first != text.begin() && in_word(first[-1])) --first;
    return {first, std::find_if_not(first, text.end(), in_word)};
  }

  std::string_view some_statement() {
    const size_t first = text_.rfind(';', below(text_.size() + 1)) + 1;
    return std::string_view(text_).substr(first, std::min(text_.find(';', first), text_.size()) + 1 - first);
  }

  template <size_t kCount>
  void replace(std::string_view part, const std::array<std::string_view, kCount>& patterns) {
    std::string replacement;
    for (const char c : patterns[below(kCount)]) {
      replacement += c == '$' ? part : c == '@' ? some_word() : std::string_view(&c, 1);
    }
    replace(part, replacement);
  }

  void replace(std::string_view part, const std::string& replacement) {
    text_.replace(static_cast<size_t>(part.data() - text_.data()), part.size(), replacement);
  }

  size_t write(uint8_t* data, size_t max_size) const { return text_.copy(reinterpret_cast<char*>(data), max_size); }

 private:
  size_t below(size_t count) { return random_() % count; }

  std::string text_;
  std::minstd_rand random_;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these names
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Mutator mutator(data, size, seed);
  if (mutator.one_in(10)) return LLVMFuzzerMutate(data, size, max_size);
  if (mutator.one_in(5)) {
    mutator.replace(mutator.some_statement(), kStatements);
  } else {
    mutator.replace(mutator.some_word(), kPatterns);
  }
  return mutator.write(data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* out, size_t max_size, unsigned seed) {
  Mutator mutator(first, first_size, seed);
  const std::string_view place = mutator.some_statement();
  mutator.replace(place, std::string(place).append(Mutator(second, second_size, seed).some_statement()));
  return mutator.write(out, max_size);
}
// NOLINTEND(readability-identifier-naming)
