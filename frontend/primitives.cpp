// The functions of externals/Primitives.mdl. They read files at compile time, and write none.
#include <fmt/core.h>

#include <random>

#include "core/walk.h"
#include "frontend/interpreter.h"
#include "frontend/table_file.h"

namespace assur::frontend {
namespace {

namespace fs = std::filesystem;

Value vector_of(Kind kind, SmallVector<Expr, 10> cells) {
  return {.kind = kind, .dims = {static_cast<uint32_t>(cells.size())}, .cells = std::move(cells)};
}

// modelica://A.B/c.txt lies in the folder of the package A.B: Modelica 3.6, section 13.5.
fs::path full_path(Tree& tree, const std::string& name, Location location) {
  constexpr std::string_view kScheme = "modelica://";
  constexpr std::string_view kFileScheme = "file://";
  if (name.size() < kScheme.size() || (name[0] != 'm' && name[0] != 'M') || name.substr(1, 10) != kScheme.substr(1)) {
    return fs::current_path() / name.substr(name.starts_with(kFileScheme) ? kFileScheme.size() : 0);
  }
  const size_t slash = std::min(name.find('/', kScheme.size()), name.size());
  std::string package = name.substr(kScheme.size(), slash - kScheme.size());
  const size_t dot = std::min(package.find('.'), package.size());
  const Member* top = tree.find(*tree.top().object, tree.intern(package.substr(0, dot)));
  if (top == nullptr) throw Error(location, fmt::format("'{}' names no library that is loaded", name));
  std::ranges::replace(package, '.', '/');
  const fs::path file = fs::current_path() / tree.library().sources()[top->location().file].path;
  return file.parent_path().string() + package.substr(dot) + name.substr(slash);
}

int kind_of_file(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return !fs::exists(status) ? 1 : fs::is_regular_file(status) ? 2 : fs::is_directory(status) ? 3 : 4;
}

Table table_in(Library& library, const fs::path& path, std::string_view name, std::string_view delimiter,
               double header_lines, Location location) {
  if (path.extension() == ".mat") refuse(location, "a table in a MATLAB file");
  const FileId file = library.data_file(path);
  if (path.extension() != ".csv" && path.extension() != ".CSV") return read_named_table(library.sources(), file, name);
  if (delimiter.size() != 1) throw Error(location, "a table's delimiter must be one character");
  return read_csv_table(library.sources(), file, delimiter[0],
                        static_cast<size_t>(std::clamp<double>(header_lines, 0, INT32_MAX)));
}

}  // namespace

Value Interpreter::primitive(std::string_view name, const Fields& inputs, Location location) {
  const auto text = [&](size_t i) { return heap_.string(inputs[i].value.cell(), location); };
  const auto count = [&](size_t i) { return known(inputs[i].value.cell(), location, "this number"); };
  const auto path = [&] { return full_path(tree_, text(0), location); };
  const auto string = [&](std::string characters) {
    return Value::scalar(Kind::String, heap_.add(std::move(characters)));
  };
  SmallVector<Expr, 10> cells;
  if (name == "bytes") {
    for (const char c : text(0)) cells.push_back(graph_.constant(static_cast<unsigned char>(c)));
    spend(cells.size() / 4, location);
    return vector_of(Kind::Integer, std::move(cells));
  }
  if (name == "fromBytes") {
    std::string characters;
    for (const Expr code : inputs[0].value.cells) {
      characters += static_cast<char>(static_cast<int>(known(code, location, "a string")));
    }
    return string(std::move(characters));
  }
  if (name == "number") return Value::scalar(Kind::Real, graph_.constant(parse_number(text(0), location)));
  if (name == "fullPath") return string(path().lexically_normal().string());
  if (name == "kindOfFile") return integer(kind_of_file(path()));
  if (name == "linesOfFile") {
    for (std::string_view rest = sources_[tree_.library().data_file(path())].text; !rest.empty();) {
      const std::string_view line = take_line(rest);
      spend(8 + line.size() / 8, location);
      cells.push_back(heap_.add(std::string(line)));
    }
    return vector_of(Kind::String, std::move(cells));
  }
  if (name == "tableOfFile") {
    const Table table = table_in(tree_.library(), path(), text(1), text(2), count(3), location);
    for (const double number : table.numbers) cells.push_back(graph_.constant(number));
    const size_t rows = cells.size() / std::max<size_t>(table.columns, 1);
    return {.dims = {static_cast<uint32_t>(rows), static_cast<uint32_t>(table.columns)}, .cells = std::move(cells)};
  }
  if (name == "freshSeed") return integer(std::random_device()() % INT32_MAX);
  return name == "kept" ? kept(static_cast<size_t>(count(0)), location) : keep(inputs[0].value, location);
}

// The store is a set of discrete variables. Each call takes them as the calls before it in the text left them.
std::span<Equation> Interpreter::store_equations(size_t count, Location location) {
  const auto is_bound = [&](Expr node) { return graph_.op(node) == Op::Bound; };
  if (std::ranges::any_of(reachable(graph_, {&at_.guard, 1}), is_bound)) {
    refuse(location, "an impure function in a loop that runs at run time");
  }
  if (!first_store_equation_) {
    first_store_equation_ = model_.equations.size();
    for (size_t i = 0; i < count; ++i) {
      const Expr variable = generated("kept", Type::Integer);
      model_.equations.push_back({variable, graph_.make(Op::Pre, variable), at_.origin, EquationKind::Assignment});
    }
  }
  return std::span(model_.equations).subspan(*first_store_equation_, count);
}

Value Interpreter::kept(size_t count, Location location) {
  if (!at_.in_when) refuse(location, "a function with a hidden state, outside a 'when' clause,");
  SmallVector<Expr, 10> cells;
  for (const Equation& equation : store_equations(count, location)) cells.push_back(equation.right);
  Value result = vector_of(Kind::Integer, std::move(cells));
  result.variability = Variability::Discrete;
  return result;
}

Value Interpreter::keep(const Value& values, Location location) {
  if (!at_.in_when && !at_.initial) refuse(location, "a function with a hidden state, outside a 'when' clause,");
  const std::span<Equation> equations = store_equations(values.cells.size(), location);
  for (size_t i = 0; i < equations.size(); ++i) {
    Expr& held = at_.in_when ? equations[i].right : model_.variables[graph_.variable_of(equations[i].left)].start;
    held = graph_.select(at_.guard, values.cells[i], held);
  }
  return values;
}

}  // namespace assur::frontend
