// assur check, explain and compile: the commands that look at a model without running it.
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/explain.h"
#include "cli/files.h"
#include "cli/fmu_export.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "core/walk.h"
#include "symbolic/jacobian.h"

namespace assur {
namespace {

void write_reduction_stats(const Options& options, const ReducedModel& model) {
  check_destinations(model.sources(), {&options.stats_path, 1});
  write_stats(options.stats_path, {.compile_seconds = model.compile_seconds(),
                                   .simulate_seconds = model.initialise_seconds(),
                                   .counts = {.states = model.program().layout.states()},
                                   .passes = model.times()});
}

std::string emit_stage(Sources& sources, const Options& options) {
  if (options.emit == Stage::Modelica) return emit_modelica(sources, options.request);
  if (options.emit == Stage::Flat) {
    PassTimes times;
    const FlatModel flat = flatten(sources, options.request, times);
    tell(sources, flat.warnings);
    return emit_flat(flat);
  }
  ReducedModel model(sources, options);
  tell(sources, model.warnings());
  write_reduction_stats(options, model);
  if (options.emit == Stage::Sorted) return model.reduction().sorted_equations();
  Graph& graph = model.flat().graph;
  const Kernel residual = residual_kernel(graph, model.program());
  const Kernel tangent = tangent_kernel(graph, model.program());
  std::vector<KernelRequest> kernels = kernels_of(model.program(), model);
  kernels.push_back({"residual", &residual});
  kernels.push_back({"tangent", &tangent});
  return emit_llvm(graph, kernels);
}

Sizes sizes_of(const ReducedModel& model, size_t code_bytes) {
  const Graph& graph = model.flat().graph;
  const Report report = model.reduction().report();
  Sizes sizes{{"equations", report.flat_equations}, {"aliases", report.aliases},
              {"assignments", report.assignments},  {"blocks", report.blocks.size()},
              {"states", report.states.size()},     {"outputs", model.program().output_names.size()}};
  for (const KernelRequest& request : kernels_of(model.program(), model)) {
    const auto is_operation = [&](Expr e) { return !is_leaf(graph.op(e)) && graph.op(e) != Op::Result; };
    sizes.emplace_back(request.name + " operations",
                       std::ranges::count_if(reachable(graph, request.kernel->results), is_operation));
  }
  sizes.emplace_back("object code bytes", code_bytes);
  return sizes;
}

std::string compilation_text(const std::string& name, const Sizes& sizes, const Measurements& measured) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [what, size] : sizes) rows.push_back({"  " + what, std::to_string(size)});
  rows.emplace_back();
  for (const auto& [pass, seconds] : measured.passes.entries) rows.push_back({"  " + pass, format_seconds(seconds)});
  return fmt::format("{}: compiled in {}\n\n{}", name, format_seconds(measured.compile_seconds), format_table(rows));
}

}  // namespace

int check_command(Sources& sources, const Options& options) {
  try {
    const ReducedModel model(sources, options);
    const std::vector<Diagnostic> warnings = model.warnings();
    tell(sources, warnings);
    write_reduction_stats(options, model);
    const Report report = model.reduction().report();
    write_text("-", options.json ? check_json(sources, warnings)
                                 : fmt::format("{}: no errors; {}, {}\n", model.flat().name,
                                               count_of(report.flat_equations, "equation"),
                                               count_of(report.states.size(), "state")));
  } catch (const Error& error) {
    if (options.json) write_text("-", check_json(sources, error.diagnostics()));
    throw;
  }
  return kSuccess;
}

int explain_command(Sources& sources, const Options& options) {
  const ReducedModel model(sources, options);
  tell(sources, model.warnings());
  write_reduction_stats(options, model);
  const Report report = model.reduction().report();
  write_text("-", options.json ? report_json(report, options.matrices) : explain_text(report, options.matrices));
  return kSuccess;
}

int compile_command(Sources& sources, const Options& options) {
  if (options.emit != Stage::None) {
    const std::string text = emit_stage(sources, options);
    check_destinations(sources, std::array{options.output_path, options.stats_path});
    write_text(options.output_path.empty() ? "-" : options.output_path, text);
    return kSuccess;
  }
  if (!options.output_path.empty()) {
    export_fmu(sources, options);
    return kSuccess;
  }
  ReducedModel model(sources, options);
  tell(sources, model.warnings());
  check_destinations(sources, {&options.stats_path, 1});
  Simulator simulator(model);
  const Measurements measured = simulator.measurements();
  const Sizes sizes = sizes_of(model, simulator.jit().code_bytes());
  write_text("-",
             options.json ? compilation_json(sizes, measured) : compilation_text(model.flat().name, sizes, measured));
  write_stats(options.stats_path, measured);
  return kSuccess;
}

}  // namespace assur
