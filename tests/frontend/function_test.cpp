// Functions and algorithms, at compile time and with arguments that vary.
#include <cmath>

#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

// The function f of one Real gives the same whether its argument is known or not.
void check_function(const std::string& declarations, std::initializer_list<std::pair<double, double>> points) {
  const Flat varying(declarations + " Real y = f(time);");
  for (const auto& [u, expected] : points) {
    INFO(declarations << " at " << u);
    CHECK(varying.value("y", {{"time", u}}) == Approx(expected).margin(1e-12));
    CHECK(value_of("f(" + std::to_string(u) + ")", declarations) == Approx(expected).margin(1e-12));
  }
}

std::string function(const std::string& locals, const std::string& body) {
  return "function f input Real u; output Real y; protected " + locals + " algorithm " + body + " end f;";
}

TEST_CASE("arguments go by position, name or default, and spread over arrays") {
  const std::string g = "function g input Real a, b = 2*c, c = 10; output Real s = a + b, d = a - b; end g;";
  CHECK(value_of("g(1)", g) == 21);
  CHECK(value_of("g(1, c = 2)", g) == 5);
  CHECK(Flat(g + "Real d; equation (, d) = g(1, 5);").value("d") == -4);
  CHECK(value_of("sum(h({1, 2, 3}, 2))", "function h input Real a, b; output Real y = a^b; end h;") == 14);
}

TEST_CASE("a function can recurse, and be passed with some of its arguments") {
  CHECK(value_of("f(2000)", "function f input Integer n; output Real y = if n == 0 then 0 else n + f(n - 1); end f;") ==
        2001000);
  CHECK(value_of("twice(function scale(k = 3), 2)", R"(
    partial function Map input Real u; output Real y; end Map;
    function scale extends Map; input Real k; algorithm y := k*u; end scale;
    function twice input Map map; input Real u; output Real y = map(map(u)); end twice;)") == 18);
}

TEST_CASE("if, break and return work on run-time conditions") {
  check_function(function("", "y := 1; if u > 2 then y := 2; return; elseif u > 1 then y := 3; end if; y := 10*y;"),
                 {{0, 10}, {1.5, 30}, {3, 2}});
  check_function(function("", "for i in 1:5 loop if i > u then break; end if; y := y + i; end for; y := y + 100;"),
                 {{0, 100}, {2.5, 103}, {9, 115}});
}

TEST_CASE("loops of run-time length become one Loop") {
  const std::string root = function("", "y := u; while abs(y*y - u) > 1e-14*u loop y := (y + u/y)/2; end while;");
  check_function(root, {{2, std::sqrt(2)}, {81, 9}});
  CHECK(Flat(root + "Real y = f(time);").count(Op::Loop) == 1);
  check_function(function("", "for i in 1:integer(u) loop for j in i:integer(u) loop y := y + 1; end for; end for;"),
                 {{0, 0}, {4, 10}});
  check_function(function("", "while true loop y := y + 1; if y > u then return; end if; end while;"),
                 {{0, 1}, {3.5, 4}});
}

TEST_CASE("a write that only a later round makes is carried by the loop") {
  check_function(function("Integer i = 0;", "while i < u loop if i == 2 then y := 7; end if; i := i + 1; end while;"),
                 {{2, 0}, {5, 7}});
}

TEST_CASE("arrays and records are written at run-time places") {
  check_function(function("Real a[3] = {1, 2, 3};", "a[integer(u)] := 0; y := a*{1, 10, 100};"), {{1, 320}, {3, 21}});
  check_function(
      "record R Real v[2]; end R;" +
          function("R r;",
                   "while r.v[1] < u loop r.v[1] := r.v[1] + 1; r.v[2] := r.v[2] + r.v[1]; end while; y := r.v[2];"),
      {{0, 0}, {4, 10}});
  check_function(function("Integer i = 1; Real t[3] = {1, 2, 3};",
                          "while i <= 3 and t[i] < u loop i := i + 1; end while; y := i;"),
                 {{0, 1}, {2.5, 3}, {7, 4}});
}

TEST_CASE("an assertion in a function holds wherever its path is not taken") {
  const Flat flat(
      function(
          "",
          R"(if u > 1 then assert(u < 2, "large"); end if; while y < u loop y := y + 1; assert(y < 9, "many"); end while;)") +
      "Real y = if time > 1.5 and time < 5 then 0 else f(time);");
  const auto holds = [&](size_t check, double time) {
    return flat.value(flat.model().checks.at(check).holds, {{"time", time}});
  };
  CHECK((holds(0, 0) == 1 && holds(0, 3) == 1 && holds(0, 6) == 0));
  CHECK((holds(1, 6) == 1 && holds(1, 20) == 0));
}

TEST_CASE("noDerivative makes the rates those that the annotations give") {
  const Flat flat(R"(
    function position input Real q[3], dummy; output Real y = q[1]; annotation(derivative(noDerivative = q) = speed); end position;
    function speed input Real q[3], dummy, rate; output Real y = q[2];
      annotation(derivative(noDerivative = q, order = 2) = acceleration); end speed;
    function acceleration input Real q[3], dummy, rate, second; output Real y = q[3]; end acceleration;
    Real x = position({1, 2, 3}*time, time);)");
  const Graph& graph = flat.model().graph;
  const Expr position = flat.model().equations.at(0).right;
  REQUIRE(flat.count(Op::Tracked) == 2);
  CHECK(flat.value(graph.operand(position, 1), {{"time", 1}}) == 2);
  CHECK(flat.value(graph.operand(graph.operand(position, 1), 1), {{"time", 1}}) == 3);
}

TEST_CASE("a function can be the partial derivative of another") {
  check_function("function g input Real u; input Real k = 2; output Real y = k*u^3; end g; function f = der(g, u, u);",
                 {{2, 24}});
}

TEST_CASE("a model's algorithm gives one assignment for each variable") {
  const Flat flat(
      "Real x(start = 5), y; Integer n; algorithm y := x; x := time; x := 2*x; when time > 1 then n := n + 1; end "
      "when;");
  CHECK(flat.balanced());
  CHECK(flat.count(EquationKind::Assignment) == 4);
  CHECK(flat.value("y") == 5);
  CHECK(flat.value("x", {{"time", 3}}) == 6);
  CHECK(flat.value("n", {{"time", 0}, {"pre(n)", 4}}) == 4);
  CHECK(flat.value("n", {{"time", 2}, {"pre(n)", 4}}) == 5);
}

// External functions are reached by their C names, as the Modelica Standard Library declares them.
const char* const kTable = R"(
  class Table
    extends ExternalObject;
    function constructor
      input Real table[:, :]; input Integer smoothness, extrapolation; output Table object;
      external "C" object = ModelicaStandardTables_CombiTable1D_init3("NoName", "NoName", table, size(table, 1),
        size(table, 2), {2}, 1, smoothness, extrapolation, false, ",", 0);
    end constructor;
  end Table;
  function lookUp input Table table; input Real u; output Real y;
    external "C" y = ModelicaStandardTables_CombiTable1D_getValue(table, 1, u);
  end lookUp;)";

std::string table(const std::string& arguments) {
  return std::string(kTable) + "function f input Real u; output Real y = lookUp(Table(" + arguments + "), u); end f;";
}

TEST_CASE("tables interpolate, step, hold, extend and repeat") {
  const std::string points = "[0, 0; 1, 2; 3, 3; 4, 1]";
  check_function(table(points + ", 1, 1"), {{-1, 0}, {0.5, 1}, {2, 2.5}, {3, 3}, {9, 1}});
  check_function(table(points + ", 1, 2"), {{-1, -2}, {5, -1}});
  check_function(table(points + ", 1, 3"), {{4.5, 1}, {-2, 2.5}});
  check_function(table(points + ", 3, 1"), {{0.9, 0}, {1, 2}, {3.9, 3}, {4, 1}});
  // Akima's slopes are exact for a parabola on an even grid.
  check_function(table("[0, 0; 1, 1; 2, 4; 3, 9], 2, 2"), {{0.5, 0.25}, {2.25, 2.25 * 2.25}, {4, 15}});
}

TEST_CASE("xorshift64* agrees with machine arithmetic") {
  const Flat flat(R"(
    function random input Integer state[2]; output Real y; output Integer next[2];
      external "C" ModelicaRandom_xorshift64star(state, next, y);
    end random;
    Integer state[2], next[2]; Real y;
    equation (y, next) = random(state);)");
  uint64_t x = 0xF123456789ABCDEFULL;
  const Given given{{"state[1]", static_cast<int32_t>(x)}, {"state[2]", static_cast<int32_t>(x >> 32U)}};
  x ^= x >> 12U;
  x ^= x << 25U;
  x ^= x >> 27U;
  x *= 2685821657736338717ULL;
  CHECK(flat.value("next[1]", given) == static_cast<int32_t>(x));
  CHECK(flat.value("next[2]", given) == static_cast<int32_t>(x >> 32U));
  CHECK(flat.value("y", given) == std::ldexp(static_cast<double>(static_cast<int64_t>(x)), -64) + 0.5);
}

TEST_CASE("an algorithm's result that builds on another refers to its variable") {
  const Flat flat("Real x[3]; algorithm x[1] := sin(time); for i in 2:3 loop x[i] := 2*x[i - 1] + time; end for;");
  CHECK(flat.value("x[3]", {{"time", 1}}) == Approx(4 * std::sin(1) + 3));
  CHECK(flat.value("x[3]", {{"time", 1}, {"x[2]", 10}}) == 21);
}

}  // namespace
}  // namespace assur::test
