// Numbers as people and spreadsheets spell them.
#pragma once

#include <optional>
#include <string_view>

namespace assur {

// As a program writes one. Nothing unless all of the text is a finite number.
std::optional<double> plain_number(std::string_view text);

// `decimal_mark` is '.' or ','. The other one, a space or an apostrophe may part the thousands.
std::optional<double> read_number(std::string_view text, char decimal_mark);

// Empty, or one of the words that stand for no value, such as NaN and #N/A.
bool is_missing(std::string_view cell);

// 0 or 1 for false or true in any case.
std::optional<double> read_truth(std::string_view cell);

bool equals_ignoring_case(std::string_view a, std::string_view b);

}  // namespace assur
