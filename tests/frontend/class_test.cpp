// Lookup, modifiers, inheritance, redeclaration, and inner and outer.
#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

TEST_CASE("the outermost modifier wins, and is read in its own scope") {
  const Flat flat(R"(
    model A parameter Real k = 1, m = 10*k; Real x = k + m; end A;
    model B extends A(k = 2); parameter Real c = 3; A inside(k = c); end B;
    parameter Real c = 5;
    B plain, changed(k = c, inside.m = c);)");
  CHECK(flat.value("plain.x") == 22);
  CHECK(flat.value("changed.x") == 55);
  CHECK(flat.value("changed.inside.x") == 8);
}

TEST_CASE("an array of components shares out its modifiers, unless they say each") {
  const Flat flat(R"(
    model A parameter Real k, v[2]; Real x = k + sum(v); end A;
    model B A a[2]; end B;
    B b[2](a(k = {{1, 2}, {3, 4}}, each v = {{10, 20}, {30, 40}}));
    Real total = sum(b.a.k);)");
  CHECK(flat.value("b[1].a[2].x") == 32);
  CHECK(flat.value("b[2].a[1].x") == 73);
  CHECK(flat.value("total") == 10);
}

TEST_CASE("a record's binding reaches its fields") {
  const Flat flat("record R Real a = 1, b[2] = {a, 2*a}; end R; parameter R p = R(a = 3); R r = p; Real x = r.b[2];");
  CHECK(flat.value("x") == 6);
  CHECK(flat.balanced());
}

TEST_CASE("sizes may depend on bindings and on each other") {
  CHECK(value_of("size(A, 2) + size(y, 1)",
                 "parameter Real A[:, size(A, 1)] = identity(n); Real y[:] = 1:n; parameter Integer n = 3;") == 6);
}

TEST_CASE("attributes come from types and modifiers") {
  const Flat flat(R"(
    type Length = Real(unit = "m", min = 0, start = 7);
    model A Length x(nominal = 2) "Reach"; Real y(start = 1); protected Real z; end A;
    A a, b(y(start = 2, fixed = true, stateSelect = StateSelect.prefer));
    output Length v[2](start = {3, 4});)");
  const Variable& x = flat.variable("a.x");
  CHECK((x.unit == "m" && x.min == 0 && x.nominal == 2 && x.description == "Reach" && flat.value(x.start) == 7));
  CHECK(flat.variable("a.y").start_rank == 1);
  CHECK(flat.variable("b.y").start_rank == 3);
  CHECK(flat.variable("a.z").start_rank == 0);
  CHECK((flat.variable("b.y").fixed && flat.variable("b.y").state_select == StateSelect::Prefer));
  CHECK(flat.variable("a.z").is_protected);
  CHECK(flat.variable("v[2]").causality == Causality::Output);
  CHECK(flat.value(flat.variable("v[2]").start) == 4);
}

TEST_CASE("a redeclaration keeps the constraining type's modifiers") {
  const Flat flat(R"(
    model A parameter Real k = 1, m = 1; Real x = k*m; end A;
    model B parameter Real k = 1, m = 1; Real x = -k*m; end B;
    model C replaceable A a(m = 5) constrainedby A(k = 2); replaceable A b(k = 3); end C;
    C plain, changed(redeclare B a, redeclare B b);)");
  CHECK(flat.value("plain.a.x") == 10);
  CHECK(flat.value("changed.a.x") == -2);
  CHECK(flat.value("changed.b.x") == -3);
}

TEST_CASE("a package's functions see the constants and classes that redeclare its own") {
  const Flat flat(R"(
    partial package Base
      constant Real c = 1;
      replaceable record State end State;
      replaceable partial function f input State s; output Real y; end f;
      function twice input State s; output Real y = 2*f(s); end twice;
    end Base;
    package Air
      extends Base(c = 4);
      redeclare record extends State Real p; end State;
      redeclare function extends f algorithm y := c*s.p; end f;
    end Air;
    model Tank replaceable package Medium = Base; Medium.State s; Real y = Medium.twice(s); end Tank;
    Tank tank(redeclare package Medium = Air, s.p = 3);)");
  CHECK(flat.value("tank.y") == 24);
}

TEST_CASE("a replaceable function is called through an outer component") {
  const std::string world = R"(
    function field input Real r; input Real g; output Real a = g*r; end field;
    model World parameter Real g = 10; replaceable function gravity = field(g = g); end World;
    model Body outer World world; Real a = world.gravity(2); end Body;
    model Rig Body body; end Rig;
    Rig rig;)";
  CHECK(Flat(world + "inner World world(g = 3);").value("rig.body.a") == 6);
  const Flat without_inner(world);
  CHECK(without_inner.value("rig.body.a") == 20);
  CHECK(without_inner.warnings().find("no 'inner World world'") != std::string::npos);
}

TEST_CASE("all forms of import are found") {
  const Flat flat(R"(package P constant Real a = 1, b = 2, c = 4; package Q constant Real d = 8; end Q;
end P;
encapsulated model M
  import P.a; import P.{b, c}; import R = P.Q; import P.Q.*;
  Real x = a + b + c + R.d + d + .P.a;
end M;)");
  CHECK(flat.value("x") == 24);
}

TEST_CASE("a class inherited twice counts once") {
  const Flat flat("model A Real x; equation x = 1; end A; model B extends A; end B; extends A; extends B;");
  CHECK(flat.model().equations.size() == 1);
  CHECK(flat.balanced());
}

TEST_CASE("a parameter is folded unless it is free, varied, or depends on one that is") {
  const Flat flat(
      "parameter Real a = 2, b = 3*a, c(fixed = false, start = 5), d = c + a, e(start = 7), r[2] = {1, 2};"
      "Real x = b + e + r[1] + r[2];",
      {.slots = {"a", "r[2]"}});
  for (const char* name : {"a", "b", "c", "d", "r[2]"})
    CHECK(flat.variable(name).variability == Variability::Parameter);
  CHECK((!flat.has("e") && !flat.has("r[1]")));
  CHECK(flat.model().initial_equations.size() == 4);
  CHECK(flat.value("x", {{"a", 10}}) == 40);
  check_error("parameter Integer n = 2; Real x[n];", "depends on 'n'", {.slots = {"n"}});
}

TEST_CASE("constants are listed on request") {
  const Flat flat("parameter Real k[2] = {3, 4};",
                  {.lists_constant = [](std::string_view name) { return name == "k[2]"; }});
  CHECK(flat.value(flat.variable("k[2]").start) == 4);
  CHECK(!flat.has("k[1]"));
}

TEST_CASE("the option --set is a modifier, or an error") {
  const std::string text = R"(
    model A parameter Real r[3] = {1, 2, 3}; final parameter Real f = 1; Real x = sum(r) + p; protected parameter Real p = 0; end A;
    parameter Integer n = 1;
    A arm, many[n], gone if n > 5;
    Real free[2](start = {1, 2}); input Real u;)";
  const auto with = [&](std::vector<std::string> settings) { return Flat(text, {.settings = std::move(settings)}); };
  CHECK(with({"arm.r[2]=10*cos(0)"}).value("arm.x") == 14);
  CHECK(with({"arm.r={0,0,1}", "arm.r[1]=5", "arm.r[1]=6", "arm.p=n"}).value("arm.x") == 8);
  CHECK(with({"n=2", "many[2].r[3]=0"}).value("many[2].x") == 3);
  CHECK(with({"n=2", "many[2].r[3]=0"}).value("many[1].x") == 6);
  CHECK(with({"u=4"}).value("u") == 4);
  const Flat started = with({"free[2].start=9"});
  CHECK(started.value(started.variable("free[1]").start) == 1);
  CHECK(started.value(started.variable("free[2]").start) == 9);
  for (const auto& [setting, message] : std::map<std::string, std::string>{{"arm.q=1", "no element 'q'"},
                                                                           {"arm.f=2", "final"},
                                                                           {"arm.r[4]=1", "outside 1:3"},
                                                                           {"many[2].p=1", "outside 1:1"},
                                                                           {"n[1]=1", "no array"},
                                                                           {"gone.p=1", "does not exist"},
                                                                           {"free={1,2}", "free.start"},
                                                                           {"n=1.5", "needs an Integer"},
                                                                           {"A.p=1", "is a class"},
                                                                           {"arm=1", "name one of its parameters"},
                                                                           {"n", "expected '='"}}) {
    check_error(text, message, {.settings = {setting}});
  }
}

TEST_CASE("the text of a String parameter is told on request") {
  std::string seen;
  const Flat flat(R"(parameter String shape = "b" + "ox", other = "no";)",
                  {.lists_constant = [](std::string_view name) { return name == "shape"; },
                   .sees_text = [&](std::string_view name, std::string_view text) { seen.append(name).append(text); }});
  CHECK(seen == "shapebox");
}

}  // namespace
}  // namespace assur::test
