// What assur explain prints, as text and as JSON.
#include "cli/explain.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/terminal.h"
#include "core/diagnostic.h"

namespace assur {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

struct LabelledMatrix {
  std::string name;
  Names rows;
  Names columns;
  MechanismReport::Matrix entries;
};

Names joint_names(const MechanismReport& mechanism, bool only_cut) {
  Names names;
  for (const auto& joint : mechanism.joints) {
    if (joint.cut || !only_cut) names.push_back(joint.name);
  }
  return names;
}

std::vector<LabelledMatrix> matrices_of(const MechanismReport& mechanism) {
  const Names joints = joint_names(mechanism, false);
  return {{"incidence", mechanism.bodies, joints, mechanism.incidence()},
          {"path", joints, mechanism.bodies, mechanism.paths()},
          {"loop", joint_names(mechanism, true), joints, mechanism.loops()}};
}

// The columns go by number, as in the lists above them, since names would make them too wide.
std::string matrix_text(const LabelledMatrix& matrix) {
  if (matrix.rows.empty()) return "";
  const size_t first = matrix.name == "path" ? 0 : 1;
  std::vector<Names> rows{{""}};
  for (size_t i = 0; i < matrix.columns.size(); ++i) rows[0].push_back(std::to_string(first + i));
  for (size_t i = 0; i < matrix.rows.size(); ++i) {
    rows.push_back({"  " + matrix.rows[i]});
    for (const int entry : matrix.entries[i]) rows.back().push_back(entry == 0 ? "." : std::to_string(entry));
  }
  return fmt::format("\nThe {} matrix, with a column for each {}\n{}", matrix.name, first == 0 ? "body" : "joint",
                     format_table(rows));
}

std::string mechanism_text(const MechanismReport& mechanism, bool matrices) {
  std::string text;
  if (!mechanism.joints.empty()) {
    text += fmt::format("\nMechanism: {} of freedom", count_of(mechanism.independent.size(), "degree"));
    if (!mechanism.independent.empty()) text += fmt::format(" ({})", fmt::join(mechanism.independent, ", "));
    text += "\n  Bodies\n";
    for (size_t i = 0; i < mechanism.bodies.size(); ++i) text += fmt::format("  {:3}  {}\n", i, mechanism.bodies[i]);
    text += "  Joints\n";
    for (size_t i = 0; i < mechanism.joints.size(); ++i) {
      const auto& joint = mechanism.joints[i];
      text += fmt::format("  {:3}  {}: {}, from body {} to body {}, {}\n", i + 1, joint.name, joint.kind, joint.from,
                          joint.to, joint.cut ? "cut" : "in the spanning tree");
    }
    if (matrices) {
      for (const LabelledMatrix& matrix : matrices_of(mechanism)) text += matrix_text(matrix);
    }
  }
  for (const std::string& note : mechanism.notes) text += fmt::format("  Note: {}\n", note);
  return text;
}

std::string loop_text(const LoopReport& loop, size_t number) {
  std::string text = fmt::format("\nLoop {}: {}, {}\n  Joints: {}\n", number, loop.kind,
                                 loop.closed_form ? "closed form" : "iterated", fmt::join(loop.joints, ", "));
  if (loop.redundant_constraints > 0) {
    text += fmt::format("  Dropped: {}\n", count_of(loop.redundant_constraints, "redundant constraint"));
  }
  for (size_t i = 0; i < loop.steps.size(); ++i) text += fmt::format("  {}. {}\n", i + 1, loop.steps[i]);
  if (!loop.reason.empty()) text += fmt::format("  Why: {}\n", loop.reason);
  return text;
}

std::string block_text(const BlockReport& block, size_t number) {
  std::string text =
      fmt::format("  {}. {}, {}{}: {}\n", number, block.method, count_of(block.unknowns.size(), "unknown"),
                  block.drives_states ? "" : ", not needed for the states", list_in_words(block.unknowns));
  if (!block.torn.empty() && block.torn.size() < block.unknowns.size()) {
    text += fmt::format("     torn to {}: {}\n", block.torn.size(), list_in_words(block.torn));
  }
  return text;
}

Json mechanism_json(const MechanismReport& mechanism, bool matrices) {
  Json json{{"bodies", mechanism.bodies},
            {"joints", Json::array()},
            {"cut_joints", joint_names(mechanism, true)},
            {"independent", mechanism.independent},
            {"notes", mechanism.notes}};
  for (const auto& joint : mechanism.joints) {
    json["joints"].push_back(
        {{"name", joint.name}, {"kind", joint.kind}, {"from", joint.from}, {"to", joint.to}, {"cut", joint.cut}});
  }
  if (matrices) {
    for (const LabelledMatrix& matrix : matrices_of(mechanism)) json[matrix.name + "_matrix"] = matrix.entries;
  }
  return json;
}

}  // namespace

std::string explain_text(const Report& report, bool matrices) {
  std::string text = fmt::format("Equations: {} flat, {} removed as aliases, {} differentiated; {} and {}\n",
                                 report.flat_equations, report.aliases, report.differentiated_equations,
                                 count_of(report.assignments, "assignment"), count_of(report.blocks.size(), "block"));
  text +=
      fmt::format("States: {}{}\n", report.states.size(), report.states_can_change ? ", chosen anew as needed" : "");
  for (const std::string& state : report.states) text += fmt::format("  {}\n", state);
  if (!report.assumed_starts.empty()) {
    text +=
        fmt::format("No initial condition, so the start value is taken: {}\n", fmt::join(report.assumed_starts, ", "));
  }
  if (!report.blocks.empty()) text += "\nBlocks, in their order of solution\n";
  for (size_t i = 0; i < report.blocks.size(); ++i) text += block_text(report.blocks[i], i + 1);
  text += mechanism_text(report.mechanism, matrices);
  for (size_t i = 0; i < report.loops.size(); ++i) text += loop_text(report.loops[i], i + 1);
  return text;
}

Json explain_json(const Report& report, bool matrices) {
  Json json{{"flat_equations", report.flat_equations},
            {"aliases", report.aliases},
            {"differentiated_equations", report.differentiated_equations},
            {"assignments", report.assignments},
            {"states", report.states},
            {"assumed_starts", report.assumed_starts},
            {"states_can_change", report.states_can_change},
            {"blocks", Json::array()},
            {"degrees_of_freedom", report.mechanism.independent.size()},
            {"mechanism", mechanism_json(report.mechanism, matrices)},
            {"loops", Json::array()}};
  for (const BlockReport& block : report.blocks) {
    json["blocks"].push_back({{"method", block.method},
                              {"unknowns", block.unknowns},
                              {"torn", block.torn},
                              {"drives_states", block.drives_states}});
  }
  for (const LoopReport& loop : report.loops) {
    json["loops"].push_back({{"joints", loop.joints},
                             {"kind", loop.kind},
                             {"closed_form", loop.closed_form},
                             {"steps", loop.steps},
                             {"reason", loop.reason},
                             {"redundant_constraints", loop.redundant_constraints}});
  }
  return json;
}

}  // namespace assur
