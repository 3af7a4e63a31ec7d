// If and when equations, and connections.
#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

const char* const kPin =
    "connector Pin Real v; flow Real i; end Pin; model Two Pin p, n; equation p.v = n.v; p.i + n.i = 0; end Two;";

// The residuals of the equations of one kind.
std::vector<double> residuals(const Flat& flat, EquationKind kind, const Given& given) {
  std::vector<double> result;
  for (const Equation& equation : flat.model().equations) {
    if (equation.kind == kind) result.push_back(flat.value(equation.left, given) - flat.value(equation.right, given));
  }
  std::ranges::sort(result);
  return result;
}

TEST_CASE("the branches of an if equation are paired by the variable that they give") {
  const Flat flat(
      "Real x, y; equation if time < 1 then x = 1; y = 2; elseif time < 2 then y = 3; 4 = x; else x = 5; y = 6; end "
      "if;");
  CHECK((flat.value("x") == 1 && flat.value("y") == 2));
  CHECK((flat.value("x", {{"time", 1.5}}) == 4 && flat.value("y", {{"time", 1.5}}) == 3));
  CHECK(flat.value("y", {{"time", 2}}) == 6);
}

TEST_CASE("other branches are paired by their residuals") {
  const Flat flat("Real x, y; equation if time < 1 then x + y = 1; else x*y = 2; end if;");
  CHECK(residuals(flat, EquationKind::Plain, {{"x", 3}, {"y", 4}}) == std::vector<double>{6});
  CHECK(residuals(flat, EquationKind::Plain, {{"x", 3}, {"y", 4}, {"time", 2}}) == std::vector<double>{10});
}

TEST_CASE("a when clause fires on a rising edge, and its first branch first") {
  const Flat flat(
      "Boolean a, b; Real x, s; equation when a then x = 1; elsewhen {b, initial()} then x = 2; reinit(s, 3); end "
      "when;");
  CHECK(flat.variable("x").variability == Variability::Discrete);
  const auto x = [&](Given given) {
    given.insert({{"a", 0}, {"b", 0}, {"pre(x)", 9}});
    return std::pair(flat.value("x", given), flat.value(flat.model().reinits.at(0).fires, given));
  };
  CHECK(x({}) == std::pair(9.0, 0.0));
  CHECK(x({{"a", 1}, {"b", 1}}) == std::pair(1.0, 0.0));
  CHECK(x({{"a", 1}, {"pre(a)", 1}, {"b", 1}}) == std::pair(2.0, 1.0));
  CHECK(x({{"a", 1}, {"initial", 1}}).first == 2);
}

TEST_CASE("only initial() itself is active during initialisation") {
  const Flat flat(
      "function same input Boolean u; output Boolean y = u; end same; Real x; equation when same(initial()) then x = "
      "1; end when;");
  CHECK(flat.value("x", {{"initial", 1}}) == 0);
}

TEST_CASE("sample skips the ticks before the start time") {
  const Flat flat("Boolean tick = sample(0.5, 2);");
  const std::string counter = flat.model().variables.back().name;
  CHECK(flat.value(counter, {{"initial", 1}, {"time", 0}}) == 0);
  CHECK(flat.value(counter, {{"initial", 1}, {"time", 4.5}}) == 2);
  CHECK(flat.value(counter, {{"initial", 1}, {"time", 5}}) == 3);
  CHECK(flat.value("tick", {{"pre(" + counter + ")", 3}, {"time", 6.4}}) == 0);
  CHECK(flat.value("tick", {{"pre(" + counter + ")", 3}, {"time", 6.5}}) == 1);
}

TEST_CASE("an unbound input is held at its start value, and the experiment is read") {
  const Flat flat(
      "input Real u(start = 3); annotation(Icon(graphics = {Text(s = \")\")}), experiment(StopTime = 2*3, __Tool = "
      "\"x\"));");
  CHECK(flat.value("u") == 3);
  CHECK(flat.model().experiment.stop_time == 6);
  CHECK(!flat.model().experiment.interval);
}

TEST_CASE("flows sum to zero with outside connectors negative, and vanish where nothing is connected") {
  const Flat flat(std::string(kPin) +
                  "Pin port; Two a, b; equation connect(port, a.p); connect(a.p, b.p); connect(b.p, port);");
  CHECK(flat.balanced());
  CHECK(flat.count(EquationKind::Potential) == 2);
  const Given currents{{"port.i", 1}, {"a.p.i", 10}, {"b.p.i", 100}, {"a.n.i", 2}, {"b.n.i", 3}};
  CHECK(residuals(flat, EquationKind::Flow, currents) == std::vector<double>{1, 2, 3, 109});
}

TEST_CASE("a connect to a removed component is removed") {
  const Flat flat(std::string(kPin) +
                  "Two a[3], b if false; Real n = cardinality(a[2].p) + cardinality(a[1].p);"
                  "equation connect(a[1].p, b.p); connect(a[1:2].n, a[2:3].p);");
  CHECK(flat.balanced());
  CHECK(!flat.has("b.p.v"));
  CHECK(flat.value("n") == 1);
}

TEST_CASE("an expandable connector takes on what is connected to it or to its peers") {
  const Flat flat(R"(
    expandable connector Bus Real unused; end Bus;
    connector In = input Real; connector Out = output Real;
    model Source Bus bus; Out y = 7; equation connect(y, bus.signals[2]); connect(y, bus.signals[1]); end Source;
    model Sink Bus bus; block Use In u; end Use; Use use; equation connect(use.u, bus.signals[2]); end Sink;
    Source source; Sink sink;
    equation connect(sink.bus, source.bus);)");
  CHECK(flat.balanced());
  CHECK(flat.value("sink.use.u", {{"source.bus.signals[2]", 7}}) == 7);
  CHECK(!flat.has("sink.bus.unused"));
}

// ground - a - b - ground
TEST_CASE("a loop of overconstrained connectors is cut once, and an island chooses its root") {
  const Flat flat(R"(
    record Turn
      Real c, s;
      function equalityConstraint input Turn p, q; output Real residue[1] = {p.c*q.s - p.s*q.c}; end equalityConstraint;
    end Turn;
    connector Frame Real x; Turn R; flow Real f, t; end Frame;
    model Ground Frame p; equation Connections.root(p.R); end Ground;
    model Link Frame p, n; Real near = if Connections.rooted(p.R) then 1 else 0; equation Connections.branch(p.R, n.R); end Link;
    model Body parameter Integer rank; Frame p; Real root = if Connections.isRoot(p.R) then 1 else 0;
      equation Connections.potentialRoot(p.R, rank); end Body;
    Ground ground; Link a, b; Body held(rank = 0), late(rank = 2), early(rank = 1);
    equation
      connect(ground.p, a.p); connect(a.n, b.p); connect(b.n, ground.p); connect(held.p, a.n); connect(late.p, early.p);)");
  CHECK(flat.count(EquationKind::Cut) == 1);
  CHECK(flat.count(EquationKind::Potential) == 5 + 4 * 2);
  CHECK((flat.value("a.near") == 1 && flat.value("b.near") == 0));
  CHECK((flat.value("held.root") == 0 && flat.value("late.root") == 0 && flat.value("early.root") == 1));
  const FlatModel& model = flat.model();
  CHECK((model.connectors.size() == 8 && model.connections.size() == 5 && model.branches.size() == 2));
  CHECK(std::ranges::count_if(model.connectors, &OverconstrainedConnector::root) == 2);
}

TEST_CASE("delay is an operation, whose time must stay below its maximum") {
  const Flat flat("Real x[2] = delay({time, 2*time}, 0.5), y = delay(time, time, 3), z = delay(time, 0);");
  CHECK(flat.count(Op::Delay) == 3);
  CHECK(flat.value(flat.model().checks.at(0).holds, {{"time", 4}}) == 0);
  check_error("Real x = delay(time, time);", "must be a scalar parameter");
}

TEST_CASE("semiLinear gives its inner slope the upstream value, also when nothing flows") {
  const Flat flat(R"(Real m = time, minus_m, H, minus_H, heat = 0, h, same_h, a = 10, b = 20;
    equation m + minus_m = 0; H + minus_H + heat = 0; same_h = h;
      H = semiLinear(m, a, h); minus_H = semiLinear(minus_m, b, same_h);)");
  CHECK(flat.balanced());
  for (const auto& [time, upstream] : std::map<double, double>{{-1, 20}, {1, 10}}) {
    CHECK(flat.value("h", {{"time", time}, {"minus_m", -time}}) == upstream);
    CHECK(flat.value("minus_H", {{"time", time}, {"minus_m", -time}}) == -time * upstream);
  }
  CHECK(std::abs(flat.value("h", {{"minus_m", 0}}) - 15) == 5);
  CHECK(Flat("Real m = 0, H, h, inside = 3; equation H = 0; H = semiLinear(m, h, inside);").value("h") == 3);
}

TEST_CASE("an array in an expandable connector takes its size from what is connected") {
  const Flat flat(R"(expandable connector Bus Real x[:]; end Bus; Bus a, b; Blocks.Interfaces.RealInput u[3];
    equation connect(a, b); connect(u, a.x);)");
  CHECK((flat.has("b.x[3]") && flat.balanced()));
}

}  // namespace
}  // namespace assur::test
