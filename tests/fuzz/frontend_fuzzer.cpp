// Any text must end in a sound flat model or in an Error that can be shown.
// An input is a model's file. After a form feed come the text of a --set, and after another the name of a slot.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "core/walk.h"
#include "frontend/frontend.h"

namespace assur {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

std::string file_holding(std::string_view text) {
  static const int descriptor = memfd_create("model", 0);
  require(ftruncate(descriptor, 0) == 0 &&
          std::cmp_equal(pwrite(descriptor, text.data(), text.size(), 0), text.size()));
  return "/proc/self/fd/" + std::to_string(descriptor);
}

void check_expressions(const FlatModel& model) {
  std::vector<Expr> roots;
  for (const auto* equations : {&model.equations, &model.initial_equations}) {
    for (const Equation& equation : *equations) roots.insert(roots.end(), {equation.left, equation.right});
  }
  for (const Variable& variable : model.variables) roots.push_back(variable.start);
  for (const Check& check : model.checks) roots.push_back(check.holds);
  for (const Reinit& reinit : model.reinits) roots.insert(roots.end(), {reinit.fires, reinit.value});
  for (const Expr root : roots) require(root.index < model.graph.size());
  for (const Expr node : reachable(model.graph, roots)) {
    const VarId id = model.graph.variable_of(node);
    require(!id || id.index < model.variables.size());
    require(model.graph.op(node) != Op::Pre || model.graph.op(model.graph.operand(node, 0)) == Op::Variable);
  }
}

void try_input(std::string_view input) {
  const auto take_part = [&] {
    const std::string_view part = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(part.size() + 1, input.size()));
    return part;
  };
  ModelRequest request{.model = file_holding(take_part()), .lists_constant = [](std::string_view) { return true; }};
  if (const std::string_view setting = take_part(); !setting.empty()) request.settings.emplace_back(setting);
  if (const std::string_view slot = take_part(); !slot.empty()) request.slots.emplace_back(slot);
  Sources sources;
  PassTimes times;
  try {
    check_expressions(flatten(sources, request, times));
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics()) require(!render(sources, diagnostic).empty());
  }
}

}  // namespace
}  // namespace assur

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // These externals would open files under random names.
  if (input.find("ModelicaInternal") != std::string_view::npos || input.find("_init3") != std::string_view::npos)
    return -1;
  assur::try_input(input);
  return 0;
}
