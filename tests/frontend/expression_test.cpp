// Operators, built-in functions and arrays.
#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

void check_values(std::initializer_list<std::pair<std::string, double>> cases, const std::string& declarations = "") {
  for (const auto& [expression, expected] : cases) {
    INFO(expression);
    CHECK(value_of(expression, declarations) == Approx(expected).margin(1e-14));
  }
}

TEST_CASE("operators bind and associate as the grammar says") {
  check_values({{"-2^2", -4},
                {"1 - 2 - 3", -4},
                {"24/4/2", 3},
                {"2 + 3*4", 14},
                {"1/2", 0.5},
                {".5e1 + 2.", 7},
                {"if not 1 > 2 and false or true then 1 else 0", 1},
                {"if false then 1 else if true then 2 else 3", 2}});
}

TEST_CASE("div, mod and rem round as the specification says") {
  check_values({{"div(-7, 2)", -3},
                {"mod(-7, 2)", 1},
                {"rem(-7, 2)", -1},
                {"mod(3, -1.4)", -1.2},
                {"rem(3, 1.4)", 0.2},
                {"integer(-0.5)", -1},
                {"ceil(-0.5)", 0},
                {"div(49, 49)", 1},
                {"log10(1000)", 3}});
}

TEST_CASE("arrays are built, sliced and multiplied") {
  check_values({{"A[2, end]", 6},
                {"sum(A[:, 2])", 7},
                {"A[1, :]*A[2, :]", 32},
                {"(A*transpose(A))[2, 2]", 77},
                {"sum(A[{2, 1}, 1:2:3].*[1, 0; 0, 1])", 7},
                {"size(cat(1, A, A), 1)", 4},
                {"(cat(2, A, A))[2, 4]", 4},
                {"(cross({1, 2, 3}, {4, 5, 6}))[2]", 6},
                {"(skew({1, 2, 3})*{4, 5, 6})[2]", 6},
                {"([1, 1; 1, 0]^10)[1, 2]", 55},
                {"size(0:0.1:0.3, 1)", 4},
                {"size(5:1, 1)", 0},
                {"sum(fill(1, 0))", 0},
                {"(linspace(1, 2, 5))[2]", 1.25},
                {"({10*i + j for i in 1:2, j in 1:3})[3, 2]", 23},
                {"product(i for i in 1:5)", 120},
                {"max(A)", 6},
                {"sum(A[1, i] for i)", 6},
                {"(outerProduct({1, 2}, {3, 4}))[2, 1]", 6},
                {"sum(diagonal({1, 2}) + identity(2))", 5}},
               "parameter Real A[2, :] = [1, 2, 3; 4, 5, 6];");
}

TEST_CASE("enumerations and Booleans index arrays and name their elements") {
  const Flat flat(
      "type E = enumeration(a, b); Real x[E] = {1, 2}, y[Boolean] = {3, 4}; Real z = x[E.b] + y[false];"
      "Real n = Integer(E(2));");
  CHECK(flat.value("x[E.b]") == 2);
  CHECK(flat.value("y[true]") == 4);
  CHECK(flat.value("z") == 5);
  CHECK(flat.value("n") == 2);
}

TEST_CASE("strings are formatted and compared at compile time") {
  check_values({{R"(if String(1.5) + String(2) + String(true) == "1.52true" then 1 else 0)", 1},
                {R"(if String(2/3, format = "6.2f") == "  0.67" then 1 else 0)", 1},
                {R"(if "ab" < "b" and String(7, minimumLength = 2) == "7 " then 1 else 0)", 1}});
}

TEST_CASE("a subscript that varies picks at run time, and is checked there") {
  const Flat flat(
      "Integer i = integer(time); parameter Real t[3] = {5, 7, 9}; Real v[2] = {time, -time}, x = t[i], y = v[i];");
  CHECK(flat.value("x", {{"time", 3.5}}) == 9);
  CHECK(flat.value("y", {{"time", 2.5}}) == -2.5);
  CHECK(flat.count(Op::Lookup) == 1);
  CHECK(flat.value(flat.model().checks.at(0).holds, {{"time", 3.5}}) == 1);
  CHECK(flat.value(flat.model().checks.at(0).holds, {{"time", 4.5}}) == 0);
}

TEST_CASE("a branch that is not taken is not evaluated") {
  CHECK(value_of("if n > 0 then 1/n + x[n] else 2", "parameter Integer n = 0; parameter Real x[n];") == 2);
}

TEST_CASE("only relations and roundings of continuous values raise events") {
  const auto events = [](const std::string& text) { return Flat(text).count(Op::Event); };
  CHECK(events("Boolean b = time > 1;") == 1);
  CHECK(events("Real x = mod(time, 2);") == 1);
  CHECK(events("Real x = smooth(0, if time > 1 then time else 1);") == 1);
  CHECK(events("Real x = noEvent(if time > 1 then 1 else floor(time)) + abs(time) + max(time, 1);") == 0);
  CHECK(events("Integer n = 3; Boolean b = n > 1; equation assert(time < 2, \"late\");") == 0);
  CHECK(events("function f input Real u; output Real y = if u > 0 then u else 0; end f; Real x = f(time);") == 0);
}

TEST_CASE("operator records overload operators and constructors") {
  const std::string pair = R"(
    encapsulated operator record P
      Real a, b;
      encapsulated operator 'constructor'
        function of input Real a; input Real b = 0; output .M.P p(a = a, b = b); end of;
      end 'constructor';
      encapsulated operator function '+' input .M.P x, y; output .M.P z = .M.P(x.a + y.a, x.b + y.b); end '+';
      encapsulated operator function '*'
        input .M.P x, y; output .M.P z = .M.P(x.a*y.a - x.b*y.b, x.a*y.b + x.b*y.a);
      end '*';
    end P;
    parameter P i = P(0, 1), square = i*i, shifted = 2 + i, dot = {i, shifted}*{i, i};)";
  check_values({{"square.a", -1}, {"shifted.a", 2}, {"dot.a", -2}, {"dot.b", 2}}, pair);
}

}  // namespace
}  // namespace assur::test
