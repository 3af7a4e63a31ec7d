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
       {"Real x = previous(x);", "'previous', an operator of clocked equations and state machines, is not supported"}});
}

TEST_CASE("one run reports independent errors, each once") {
  const std::string messages = error_of("model A Real x = first; end A; A a[3]; Real y; equation y = second;");
  CHECK(messages.find("'first'") == messages.rfind("'first'"));
  CHECK(messages.find("'first'") < messages.find("'second'"));
  CHECK(messages.find("'second'") != std::string::npos);
}

TEST_CASE("parsing goes on after an error, and a faulty component hides no other error") {
  const std::string slips = error_of("Real x\nReal y = [1, (2; 3, 4];\nequation\nx == 1;\ny = 2;");
  CHECK(std::ranges::count(slips, '^') == 3);
  CHECK(slips.find("m.mdl:4:3: error: '==' only compares") != std::string::npos);
  const std::string names = error_of("Sinus s; Real speed = s.y; equation sped = 1;");
  CHECK(std::ranges::count(names, '^') == 2);
  CHECK(names.find("'speed'?") != std::string::npos);
}

TEST_CASE("habits from other languages are answered with Modelica's way") {
  const std::string mass = "Translational.Components.Mass mass";
  check_errors({{"Real x = sin(t);", "did you mean 'time'"},
                {"Real x = pi;", "acos(-1)"},
                {"Boolean b = True;", "did you mean 'true'"},
                {"paramter Real k = 1;", "did you mean 'parameter'"},
                {"Real x = time**2;", "written with '^'"},
                {"Real x; equation x' = 1;", "der(x)"},
                {"Real x = 2time;", "2*time"},
                {"Real x = 1,5;", "takes a point"},
                {"Real x[1] = {1}, y = x[0];", "count from 1"},
                {"Real x[1] = {1}, y = x(1);", "square brackets"},
                {"Real x[2] = [1, 2];", "in braces"},
                {"Real x; equation if true then x = 1; else if false then x = 2; end if;", "'elseif'"},
                {"parameter Real k = 1; equation k = 2;", "'k' is fixed before the run"},
                {"function f input Real gain; output Real y; end f; Real x = f(gian = 1);", "did you mean 'gain'"},
                {"Inertia wheel;", "did you mean 'Rotational.Components.Inertia'"},
                {"Rotational.Inertia wheel;", "did you mean 'Rotational.Components.Inertia'"},
                {mass + "(weight = 1);", "it has the parameters m"},
                {mass + "; equation connect(mass, mass.flange_a);", "it has the connectors flange_a and flange_b"},
                {mass + "; Blocks.Sources.Step s; equation connect(s.y, mass.flange_a);", "a source or a sensor"},
                {"MultiBody.World world; MultiBody.Joints.Revolute hinge;", "'world' needs the prefix 'inner'"}});
}

TEST_CASE("what is legal but hardly meant gets a warning") {
  for (const auto& [text, expected] : std::map<std::string, std::string>{
           {"Translational.Components.Mass mass;", "'mass.m' has no value, so it takes its start value, 1"},
           {"Real x = if time == 1 then 1 else 0;", "raises no event"},
           {"Integer n; equation when time > 1 then n = n + 1; end when;", "pre(n)"},
           {"annotation(experiment(stopTime = 2, __Vendor = 1));", "did you mean 'StopTime'"},
           {"Real a(unit = \"m/s^2\"); equation a = 1;", "m/s2"},
           {"Rotational.Sources.Torque motor; Rotational.Components.Fixed wall; equation connect(wall.flange, "
            "motor.support);",
            "'motor.support' exists only if useSupport is true"}}) {
    const std::string warnings = Flat(text).warnings();
    INFO(warnings);
    CHECK(warnings.find(expected) != std::string::npos);
    CHECK(warnings.find("warning:") == warnings.rfind("warning:"));
  }
}

TEST_CASE("a rod that spins idly between two balls is told from a part that hangs loose") {
  const std::string parts = R"(inner MultiBody.World world; MultiBody.Joints.Spherical top, bottom;
    MultiBody.Parts.FixedTranslation rod; equation connect(world.frame_b, top.frame_a); connect(top.frame_b, rod.frame_a);)";
  check_error(parts + "connect(rod.frame_b, bottom.frame_a); connect(bottom.frame_b, world.frame_b);",
              "between 'top' and 'bottom' can spin idly; give the rod a body");
  check_error(parts, "no chain of joints and parts");
}

TEST_CASE("redeclarations and flows are checked against their rules") {
  check_errors(
      {{"model A replaceable constant Real k; end A; A a(redeclare Real k = 1);", "cannot be redeclared"},
       {"model A Real x; end A; model B end B; model C replaceable model X = A; end C; C c(redeclare model X = B);",
        "does not fit its constraining type"},
       {"operator record R Real x; end R; connector C R e; flow R f; end C; C a, b; equation connect(a, b);",
        "lacks the operator '+'"}});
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

TEST_CASE("a class or a value of the wrong kind is an error wherever it stands") {
  const std::string f = "function f input Real u; output Real y = u; end f;";
  check_errors(
      {{"type None = enumeration(); Real x[None], y = x[end];", "has no last value"},
       {"StateSelect s; Real x = s.f(1);", "no function can be reached through 's'"},
       {f + "function g input f h[:]; output Real y = h(1); end g; Real x = g(fill(f, 0));", "an array of functions"},
       {"class X extends ExternalObject; type constructor = Real; end X; X x = X();", "must be a function"},
       {"operator record R Real x; type '+' = Real; end R; R a, b = a + a;", "only functions"}});
}

TEST_CASE("runaway models meet a limit") {
  check_errors(
      {{"Real x = " + repeated("(", 5000) + "1" + repeated(")", 5000) + ";", "limit of 200 levels"},
       {"M again;", "defined in terms of itself"},
       {"extends M;", "defined in terms of itself"},
       {"function f input Real u; output Real y = u; annotation(derivative(noDerivative = u) = f); end f; Real x = "
        "f(time);",
        "does the recursion ever end"},
       {"type T = T; T x;", "defined in terms of itself"},
       {"Real x[100000, 100000];", "limit of 4000000 elements"},
       {"function f output Real y; algorithm while true loop end while; end f; Real x = f();", "does it ever end"},
       {"model A parameter Real p[:] = zeros(4000000); end A; A a[1000];", "the whole model passes the limit"},
       {"model A Real " + repeated("x", 100000) + "[100000]; end A; A a;", "pass the limit of 880 MB"},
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
