// Files, libraries on disk, and the exports.
#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

void write_library(const Scratch& folder) {
  folder.write("Lib 1.0/package.mo", "package Lib constant Real k = 2; end Lib;");
  folder.write("Lib 1.0/Broken.mo", "this is never read");
  folder.write("Lib 1.0/Examples/package.mo", "within Lib; package Examples model Part end Part; end Examples;");
  folder.write("Lib 1.0/Examples/package.order", "B\nA\nPart\n");
  for (const std::string name : {"A", "B"}) {
    folder.write(
        "Lib 1.0/Examples/" + name + ".mo",
        "within Lib.Examples; model " + name + " Real x = k; annotation(experiment(StopTime = 1)); end " + name + ";");
  }
}

TEST_CASE("a byte order mark, line ends and Latin-1 in a comment change nothing") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const Scratch folder;
    const std::string text =
        "\xEF\xBB\xBFmodel M // Gr\xF6\xDF"
        "e" +
        end + "\tReal 'µ, m' = 2 \"a" + end + "b\";" + end + "end M;";
    const Flat flat("", {.model = folder.write("é ü.mdl", text)});
    CHECK(flat.value("'µ, m'") == 2);
    CHECK(flat.variable("'µ, m'").description == "a\nb");
  }
}

TEST_CASE("files that are not Modelica in UTF-8 are named as such") {
  const Scratch folder;
  const auto check_file = [&](const std::string& text, const std::string& expected) {
    check_error("", expected, {.model = folder.write("m.mdl", text)});
  };
  check_file(std::string("\xFF\xFEm\0o\0", 6), "UTF-16");
  check_file("model M \"Gr\xF6\xDF\" end M;", "m.mdl:1:12: error: this character is not UTF-8");
  check_file("Model {\n  Name \"plant\"\n}", "Simulink");
  check_file("# MathWorks OPC Text Package\n", "Simulink");
  check_file("", "holds no model");
  check_file("package P end P;", "cannot be simulated");
  check_error("", "cannot read", {.model = (folder.path() / "missing.mdl").string()});
}

TEST_CASE("a library's files are read only when a name leads to them") {
  const Scratch folder;
  write_library(folder);
  CHECK(Flat("", {.model = "Lib.Examples.A", .libraries = {folder.path()}}).value("x") == 2);
  CHECK(Flat("extends Lib.Examples.A;", {.libraries = {folder.path() / "Lib 1.0"}}).value("x") == 2);
  CHECK(Flat("", {.model = (folder.path() / "Lib 1.0/Examples/B.mo").string()}).model().name == "Lib.Examples.B");
  check_error("Lib.Broken b;", "Broken.mo:1:1", {.libraries = {folder.path()}});

  Sources sources;
  CHECK(find_examples(sources, {.model = "Lib.Examples", .libraries = {folder.path()}}) ==
        std::vector<std::string>{"Lib.Examples.B", "Lib.Examples.A"});
}

TEST_CASE("a library's classes are parsed only when a name leads to them, whatever looks like their end") {
  const Scratch folder;
  folder.write("Lib.mo", R"(package Lib
    model Broken this is no Modelica end Broken;
    model A "end A;" /* end A; */ Real 'end A;' = 1/2, weekend_A = 1; // end A;
    end
      A;
    package B model B Real x = 3; end B; constant Real after = 4; end B;
    function f = g; function g output Real y = 5; end /* far */ g;
  end Lib;)");
  const ModelRequest request{.libraries = {folder.path()}};
  CHECK(Flat("Lib.A a; Lib.B.B b; Real y = a.'end A;' + b.x + Lib.B.after + Lib.f();", request).value("y") == 12.5);
  check_error("Lib.Broken b;", "Lib.mo:2:", request);
}

TEST_CASE("of a library's versions, the one that 'uses' names is taken, or else the latest") {
  const Scratch folder;
  for (const std::string version : {"2", "9", "10"}) {
    folder.write("Lib " + version + ".0.mo", "package Lib constant Real k = " + version + "; end Lib;");
  }
  const ModelRequest request{.libraries = {folder.path()}};
  CHECK(Flat("Real x = Lib.k;", request).value("x") == 10);
  CHECK(Flat(R"(Real x = Lib.k; annotation(uses(Lib(version = "2.0")));)", request).value("x") == 2);
}

TEST_CASE("a no-break space is a space") { CHECK(Flat("Real\xC2\xA0x = 1;").value("x") == 1); }

TEST_CASE("the last class is the model unless another is named") {
  const std::string text = "model A Real x = 1;\nend A; model B Real x = 2;\nend B;";
  CHECK(Flat(text).value("x") == 2);
  CHECK(Flat(text, {.class_name = "A"}).value("x") == 1);
}

TEST_CASE("the option --use-msl gives the bundled names to the library called Modelica") {
  const Scratch folder;
  folder.write("Modelica.mo", "package Modelica package Blocks constant Real mark = 7; end Blocks; end Modelica;");
  CHECK(Flat("Real x = Blocks.mark;", {.libraries = {folder.path()}, .use_msl = true}).value("x") == 7);
}

TEST_CASE("the exported file holds the packages in use, and flattens to the same") {
  const Scratch folder;
  ModelRequest request{
      .model = folder.write(
          "m.mdl", "within; model M Blocks.Sources.Constant c(k = 1); annotation(experiment(StopTime = 3)); end M;"),
      .settings = {"c.k=4", "c.k=5"}};
  Sources sources;
  const std::string text = emit_modelica(sources, request);
  CHECK(text.find("package Blocks") != std::string::npos);
  CHECK(text.find("package MultiBody") == std::string::npos);
  const Flat again(text);
  CHECK((again.model().name == "M" && again.value("c.y") == 5 && again.model().experiment.stop_time == 3));
}

TEST_CASE("the exported file holds the classes of removed components too") {
  const Scratch folder;
  Sources sources;
  const std::string file = folder.write("m.mdl", "model M Rotational.Components.Fixed unused if false; end M;");
  CHECK(emit_modelica(sources, {.model = file}).find("package Rotational") != std::string::npos);
}

TEST_CASE("the flat model prints its variables and equations") {
  const std::string text =
      emit_flat(Flat("Real x(start = 1, fixed = true) \"A \\\"b\\\"\"; equation der(x) = -x;").model());
  CHECK(text == "model M\n  Real x(start = 1, fixed = true) \"A \\\"b\\\"\";\nequation\n  der(x) = -x;\nend M;\n");
}

TEST_CASE("MSL's MultiBody examples, and its parts mixed with bundled ones, have as many equations as unknowns") {
  const char* folder = std::getenv("ASSUR_MSL");
  if (folder == nullptr) {
    WARN("SKIPPED: ASSUR_MSL does not name the folder of the Modelica Standard Library");
    return;
  }
  Sources sources;
  const auto names = find_examples(sources, {.model = "Modelica.Mechanics.MultiBody", .libraries = {folder}});
  CHECK(names.size() >= 42);
  for (const std::string& name : names) {
    INFO(name);
    CHECK(Flat("", {.model = name, .libraries = {folder}}).balanced());
  }
  const Flat mixed(R"(inner Modelica.Mechanics.MultiBody.World world;
    MultiBody.Joints.Revolute hinge(useAxisFlange = true);
    Modelica.Mechanics.MultiBody.Parts.Body body(m = 1, r_CM = {1, 0, 0});
    Modelica.Mechanics.Rotational.Components.Damper damper(d = 1);
    equation connect(world.frame_b, hinge.frame_a); connect(hinge.frame_b, body.frame_a);
      connect(hinge.support, damper.flange_a); connect(hinge.axis, damper.flange_b);)",
                   {.libraries = {folder}});
  CHECK(mixed.balanced());
}

}  // namespace
}  // namespace assur::test
