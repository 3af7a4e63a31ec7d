// The external functions that externals/ defines, declared as the Modelica Standard Library declares them.
#include <cmath>
#include <complex>
#include <numbers>

#include "tests/frontend/harness.h"

namespace assur::test {
namespace {

void check_vector(const Flat& flat, const std::string& name, const std::vector<double>& expected, const Given& given) {
  for (size_t i = 0; i < expected.size(); ++i) {
    INFO(name << " at " << i + 1);
    CHECK(flat.value(name + "[" + std::to_string(i + 1) + "]", given) == Approx(expected[i]).margin(1e-11));
  }
}

TEST_CASE("dgesv pivots, at compile time and during the run") {
  const Flat flat(R"(
    function solve input Real A[:, :], b[:]; output Real x[size(b, 1)] = b; output Integer info;
      protected Integer n = size(b, 1), pivots[n];
      external "FORTRAN 77" dgesv(n, 1, A, n, pivots, x, n, info);
    end solve;
    Real known[3] = solve([0, 1, 2; 1, 0, 3; 4, -3, 8], {8, 10, 22}), x[2], info;
    equation (x, info) = solve([time, 1; 1, 1], {time + 2, 3});)");
  check_vector(flat, "known", {1, 2, 3}, {});
  for (const double time : {0.0, 5.0}) check_vector(flat, "x", {1, 2}, {{"time", time}});
  CHECK(flat.value("info", {{"time", 0}}) == 0);
  CHECK(flat.value("info", {{"time", 1}}) == 2);
}

TEST_CASE("dgetrf and dgetri invert a matrix") {
  const Flat flat(R"(
    function factor input Real A[2, 2]; output Real LU[2, 2] = A; output Integer pivots[2], info;
      external "FORTRAN 77" dgetrf(2, 2, LU, 2, pivots, info);
    end factor;
    function invert input Real LU[2, 2]; input Integer pivots[2]; output Real B[2, 2] = LU; output Integer info;
      external "FORTRAN 77" dgetri(2, B, 2, pivots, zeros(4), 4, info);
    end invert;
    function inverse input Real A[2, 2]; output Real B[2, 2]; protected Integer pivots[2];
      algorithm (B, pivots) := factor(A); B := invert(B, pivots);
    end inverse;
    Real x[2] = inverse([1, 2; 3, 4])*{1, 0};)");
  check_vector(flat, "x", {-2, 1.5}, {});
}

TEST_CASE("dgelsy and dgglse give least squares") {
  const Flat flat(R"(
    function fit input Real A[:, :], b[:];
      output Real x[max(size(A))] = cat(1, b, zeros(max(size(A)) - size(b, 1))); output Integer info, rank;
      external "FORTRAN 77" dgelsy(size(A, 1), size(A, 2), 1, A, 1, x, 1, zeros(size(A, 2)), 1e-12, rank, {0}, 1, info);
    end fit;
    function constrained input Real A[:, :], c[:], B[:, :], d[:]; output Real x[size(A, 2)]; output Integer info;
      external "FORTRAN 77" dgglse(size(A, 1), size(A, 2), size(B, 1), A, 1, B, 1, c, d, x, {0}, 1, info);
    end constrained;
    Real line[3] = fit([1, 0; 1, 1; 1, 2], {0, 0, 3}), shortest[2] = fit([1, 2; 2, 4], {5, 10});
    Real nearest[2] = constrained(identity(2), {1, 3}, [1, 1], {2});)");
  check_vector(flat, "line", {-0.5, 1.5}, {});
  check_vector(flat, "shortest", {1, 2}, {});
  check_vector(flat, "nearest", {0, 2}, {});
}

TEST_CASE("the FFT agrees with the sum that defines it") {
  constexpr int kSamples = 60;
  constexpr int kLines = kSamples / 2 + 1;
  const Flat flat(R"(
    function fft input Real u[60]; output Real amplitudes[31], phases[31]; output Integer info;
      external "C" info = ModelicaFFT_kiss_fftr(u, 60, {0}, 1, amplitudes, phases);
    end fft;
    Real a[31], p[31], re[31] = a .* cos(p), im[31] = a .* sin(p);
    equation (a, p) = fft({sin(i*i) for i in 0:59});)");
  std::vector<double> re;
  std::vector<double> im;
  for (int k = 0; k < kLines; ++k) {
    std::complex<double> sum;
    for (int i = 0; i < kSamples; ++i)
      sum += std::sin(i * i) * std::polar(1.0, -2 * std::numbers::pi * i * k / kSamples);
    re.push_back(sum.real() / kLines);
    im.push_back(sum.imag() / kLines);
  }
  check_vector(flat, "re", re, {});
  check_vector(flat, "im", im, {});
}

TEST_CASE("the impure generator passes its state from call to call") {
  const std::string declarations = R"(
    function seed input Integer state[33]; output Integer id = 7; algorithm set(state); end seed;
    function set input Integer state[33]; external "C" ModelicaRandom_setInternalState_xorshift1024star(state, 33, 7); end set;
    function draw input Integer id; output Real y; external "C" y = ModelicaRandom_impureRandom_xorshift1024star(id); end draw;
    function step input Integer state[33]; output Real y; output Integer next[33];
      external "C" ModelicaRandom_xorshift1024star(state, next, y);
    end step;
    parameter Integer first[33] = 1001*(1:33), id = seed(first);)";
  const Flat flat(declarations + R"(Real a, b, pure_a, pure_b = step(second); Integer second[33];
    equation (pure_a, second) = step(first); when initial() then a = draw(id); b = draw(id); end when;)");
  Given given{{"initial", 1}};
  for (const Variable& variable : flat.model().variables) {
    if (variable.generated) given["pre(" + variable.name + ")"] = flat.value(variable.start);
  }
  CHECK(flat.value("a", given) == flat.value("pure_a"));
  CHECK(flat.value("b", given) == flat.value("pure_b"));
  CHECK(flat.value("pure_a") != flat.value("pure_b"));
  check_error(declarations + "Real y = draw(id);", "outside a 'when' clause, is not supported");
}

TEST_CASE("strings are scanned for numbers, names and strings") {
  const auto scan = [](const std::string& what, const std::string& type, const std::string& text,
                       const std::string& token) {
    const std::string option = type == "String" ? "" : "false, ";
    const Flat flat("function scan input String s; output Integer next; output " + type +
                    " token; external \"C\" ModelicaStrings_scan" + what + "(s, 1, " + option +
                    "next, token); end scan; function f input String s; output Integer next; protected " + type +
                    " token; algorithm (next, token) := scan(s); assert(token == " + token +
                    ", \"wrong\"); end f; Real next = f(\"" + text + "\");");
    return flat.value("next");
  };
  CHECK(scan("Real", "Real", " -1.25e-1;", "-0.125") == 10);
  CHECK(scan("Real", "Real", "1e+", "0") == 1);
  CHECK(scan("Integer", "Integer", "+42 7", "42") == 4);
  CHECK(scan("Integer", "Integer", "4.2", "0") == 1);
  CHECK(scan("Identifier", "String", "  ab_1=2", "\"ab_1\"") == 7);
  CHECK(scan("String", "String", R"(\"a b\" c)", "\"a b\"") == 6);
}

std::string table_in(const std::string& file, const std::string& name, const std::string& delimiter = ",") {
  return R"(class Table extends ExternalObject;
      function constructor output Table object;
        external "C" object = ModelicaStandardTables_CombiTable1D_init3(")" +
         file + "\", \"" + name + R"(", fill(0.0, 0, 2), 0, 2, {2}, 1, 1, 2, false, ")" + delimiter + R"(", 1);
      end constructor;
    end Table;
    function at input Table table; input Real u; output Real y;
      external "C" y = ModelicaStandardTables_CombiTable1D_getValue(table, 1, u);
    end at;
    Real y = at(Table(), time);)";
}

TEST_CASE("a table comes from a text file or a CSV file") {
  const Scratch folder;
  const std::string text =
      folder.write("t.txt", "#1\r\ndouble other(1,2)\r\n5 5\r\ndouble tab(2, 2) # rows\r\n0, 1\r\n2\t+5e0\r\n");
  CHECK(Flat(table_in(text, "tab")).value("y", {{"time", 1}}) == 3);
  check_error(table_in(text, "tb"), "no table 'tb'; it has other and tab");
  check_error(table_in(folder.write("short.txt", "double tab(2,2) 0 1 2"), "tab"), "expected a number");

  const std::string csv = folder.write("t.csv", "\xEF\xBB\xBFx;y;\r\n0;\"1\";\r\n2; 5;\r\n;;\r\n");
  CHECK(Flat(table_in(csv, "Values", ";")).value("y", {{"time", 1}}) == 3);
  check_error(table_in(folder.write("comma.csv", "x;y\n0;1,5\n"), "Values", ";"),
              "comma.csv:2:1: error: expected a number");
  check_error(table_in(folder.write("ragged.csv", "x,y\n0,1\n2\n"), "Values"), "this row has 1 fields");
  check_error(table_in("t.mat", "tab"), "a table in a MATLAB file is not supported");
  check_error(table_in((folder.path() / "none.txt").string(), "tab"), "cannot read");
  check_error(table_in(folder.path().string(), "tab"), "no regular file");

  folder.write("Lib/package.mo", "package Lib end Lib;");
  folder.write("Lib/Resources/t.txt", "double tab(1,2) 0 9");
  CHECK(Flat(table_in("modelica://Lib/Resources/t.txt", "tab"), {.libraries = {folder.path()}}).value("y") == 9);
}

TEST_CASE("a model reads files, but changes none and runs no command") {
  const Scratch folder;
  const std::string file = folder.write("kept.txt", "one\ntwo\n");
  const Flat flat(R"(
    function count input String name; output Integer n; external "C" n = ModelicaInternal_countLines(name); end count;
    function print input String text, name; external "C" ModelicaInternal_print(text, name); end print;
    function remove input String name; external "C" ModelicaInternal_removeFile(name); end remove;
    constant String file = ")" +
                  file + R"("; Real lines = count(file);
    equation print("three", file); remove(file); print("new", file + ".new");)");
  CHECK(flat.value("lines") == 2);
  CHECK(std::ranges::count(flat.model().checks, Check::Action::Warn, &Check::action) == 3);
  CHECK(std::filesystem::file_size(file) == 8);
  CHECK(!std::filesystem::exists(file + ".new"));
  check_error(R"(function f output Integer y; external "C" y = system("true"); end f; Real x = f();)",
              "'system' is not supported");
  check_error(
      R"(function linesOfFile input String s; output Real y; external "builtin"; end linesOfFile; Real x = linesOfFile("");)",
      "'linesOfFile' is not supported");
}

}  // namespace
}  // namespace assur::test
