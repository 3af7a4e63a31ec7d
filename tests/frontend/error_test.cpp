// Wrong models get a message at the right place; large ones work or meet a stated limit.
#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

void check_errors(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [text, expected] : cases) check_error(text, expected);
}

std::string repeated(const std::string& text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; ++i) result += text;
  return result;
}

TEST_CASE("syntax errors say what to write") {
  check_errors({{"Real x\nequation x = 1;", "m.mdl:1:15: error: expected ';'"},
                {"Real x; x = 1;", "equations follow the keyword 'equation'"},
                {"Real x; equation x := 1;", "written with '='"},
                {"equation Real x;", "must come before"},
                {"Real x = 2*-1;", "needs parentheses"},
                {"Real flow;", "the keyword 'flow'"},
                {"Boolean b = 1 != 2;", "'<>'"},
                {"Real x; equation if time > 1 then x = 1;", "expected 'end if;'"},
                {"Real größe;", "name in single quotes"},
                {"Real x \"open;", "no closing"},
                {"Real x = 1e999;", "too large"},
                {"Real x; Real x;", "declared twice"},
                {"Real x(start = 1, start = 2);", "modified twice"}});
}

TEST_CASE("misspelt names get a suggestion") {
  check_errors({{"Real speed, x = sped;", "did you mean 'speed'"},
                {"Real x = sqr(2);", "did you mean 'sqrt'"},
                {"real x;", "did you mean 'Real'"},
                {"Real x(strat = 1);", "did you mean 'start'"},
                {"MultiBody.Joints.Revolut joint;", "did you mean 'Revolute'"},
                {"Translational.Components.Spring spring(s_rel_0 = 1);", "did you mean 's_rel0'"},
                {"Real x(stateSelect = StateSelect.allways);", "always"}});
}

TEST_CASE("the rules of the language are enforced") {
  check_errors(
      {{"parameter Real a = b, b = a;", "'a' and 'b' are defined in terms of each other"},
       {"Real x[size(x, 1)];", "in terms of itself"},
       {"Real x[2] = {1, 2, 3};", "has the size [2]"},
       {"Integer n = 1/2;", "needs an Integer"},
       {"parameter Real p = time;", "cannot depend on a variable"},
       {"parameter Real p; Real x = p;", "'p' has no value"},
       {"parameter Real p = 1/0;", "divides by zero"},
       {"Real x[2], y = x[3];", "outside 1:2"},
       {"Real x[2] = {1, 2} + 1;", "'.+' works element by element"},
       {"Real x if false; Real y = x;", "its condition is false"},
       {"Boolean b = noEvent(time > 1);", "only at events"},
       {"Real x; equation if time > 1 then x = 1; end if;", "1 and 0 equations"},
       {"Real x; equation reinit(x, 1);", "only in a 'when'"},
       {"model A final parameter Real k = 1; end A; A a(k = 2);", "'a.k' is final"},
       {"model A protected Real x; end A; A a; Real y = a.x;", "protected"},
       {"model A Real x; end A; A a[2](x = 1);", "'each'"},
       {"model A end A; model B A a; end B; model C end C; B b(redeclare C a);", "not replaceable"},
       {"function f input Real u; output Real y; algorithm u := 1; end f; Real x = f(1);", "cannot be assigned"},
       {"connector C Real a, b; flow Real f; end C; C c;", "one flow for each potential"},
       {"Blocks.Sources.Step a, b; equation connect(a.y, b.y);", "both drive one signal"},
       {"Translational.Components.Fixed a; Rotational.Components.Fixed b; equation connect(a.flange, b.flange);",
        "cannot be connected"}});
}

TEST_CASE("what is not supported is refused by name") {
  check_errors(
      {{"connector C Real p; flow Real m; stream Real h; end C; C c;", "a stream variable is not supported"},
       {"Real x = previous(x);", "'previous', an operator of clocked equations and state machines, is not supported"},
       {"function f output Real y; external \"C\" y = system(\"ls\"); end f; Real x = f();",
        "'system' is not supported"}});
}

TEST_CASE("one run reports independent errors, each once") {
  const std::string messages = error_of("model A Real x = first; end A; A a[3]; Real y; equation y = second;");
  CHECK(messages.find("'first'") == messages.rfind("'first'"));
  CHECK(messages.find("'first'") < messages.find("'second'"));
  CHECK(messages.find("'second'") != std::string::npos);
}

TEST_CASE("an error in a library points at the user's declaration") {
  check_error("inner MultiBody.World world;\nMultiBody.Joints.Revolute hinge(n = {0, 0, 0});",
              "m.mdl:2:27: error: in hinge:");
}

TEST_CASE("mismatched units are warned of only where they are certain") {
  const auto warnings = [](const std::string& equation) {
    return Flat(R"(parameter Real m(unit = "kg") = 1, c(unit = "N/m") = 1, plain = 1;
      Real x(unit = "m"), v(unit = "m/s"), f(unit = "N"), small(unit = "mm"); equation )" +
                equation)
        .warnings();
  };
  CHECK(warnings("m*der(v) = f - c*x; v = der(x); f = 100*x + plain*v; v^2 = x*der(v); x = v*time;").empty());
  CHECK(warnings("m*v = f;").find("kg.m.s-1 and N") != std::string::npos);
  CHECK(warnings("f = c*(x + v);").find("the operands of '+' have different units: m and m/s") != std::string::npos);
  CHECK(warnings("x = small;").find("m and mm") != std::string::npos);
}

TEST_CASE("runaway models meet a limit") {
  check_errors(
      {{"Real x = " + repeated("(", 5000) + "1" + repeated(")", 5000) + ";", "limit of 200 levels"},
       {"M again;", "defined in terms of itself"},
       {"extends M;", "defined in terms of itself"},
       {"type T = T; T x;", "defined in terms of itself"},
       {"Real x[100000, 100000];", "limit of 4000000 elements"},
       {"function f output Real y; algorithm while true loop end while; end f; Real x = f();", "does it ever end"},
       {"function f input Real u; output Real y = f(u); end f; Real x = f(1);", "does the recursion ever end"}});
}

TEST_CASE("long sums, chains of bindings and large connection sets work") {
  CHECK(Flat("Real x = time" + repeated(" + time", 100000) + ";").value("x", {{"time", 1}}) == 100001);
  std::string chain = "Real x = p0; parameter Real p5000 = 0;";
  for (int i = 0; i < 5000; ++i)
    chain += "parameter Real p" + std::to_string(i) + " = 1 + p" + std::to_string(i + 1) + ";";
  CHECK(Flat(chain).value("x") == 5000);
  const Flat star(
      "connector Pin Real v; flow Real i; end Pin; model A Pin p; end A; A hub, a[10000];"
      "equation for i in 1:10000 loop connect(hub.p, a[i].p); end for;");
  CHECK((star.count(EquationKind::Potential) == 10000 && star.count(EquationKind::Flow) == 1));
}

}  // namespace
}  // namespace assur::test
