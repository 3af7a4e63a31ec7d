#include "symbolic/dulmage_mendelsohn.h"

#include <fmt/format.h>
#include <tsl/robin_set.h>

#include <algorithm>

#include "symbolic/incidence.h"

namespace assur {
namespace {

constexpr size_t kMostNotes = 6;

// The user's own and shallowest names say most.
std::vector<VarId> most_telling_first(const Context& context, std::span<const uint32_t> columns) {
  std::vector<VarId> variables(columns.begin(), columns.end());
  std::ranges::stable_sort(variables, {}, [&](VarId v) {
    return std::pair(context[v].generated || context[v].is_protected, std::ranges::count(context[v].name, '.'));
  });
  return variables;
}

Diagnostic describe_surplus_equations(const Context& context, std::span<const Equation> equations,
                                      const Imbalance& imbalance) {
  const size_t count = imbalance.surplus_rows.size();
  const auto names = context.names(most_telling_first(context, imbalance.crowded_columns));
  const std::string message =
      names.empty() ? "this equation has no unknown left to determine"
                    : fmt::format("too many equations: {} determine only {}", count, list_in_words(names));
  std::vector<Diagnostic> places;
  for (const uint32_t row : imbalance.surplus_rows) {
    if (places.size() > kMostNotes) break;
    Diagnostic place = context.blame(equations[row].origin, places.empty() ? message : "this is another of them");
    if (std::ranges::count(places, place.location, &Diagnostic::location) == 0) places.push_back(std::move(place));
  }
  Diagnostic diagnostic = places.front();
  for (const Diagnostic& place : std::span(places).subspan(1))
    diagnostic.notes.push_back({place.location, place.message});
  return diagnostic;
}

Diagnostic describe_surplus_unknowns(const Context& context, const Imbalance& imbalance) {
  const std::vector<VarId> variables = most_telling_first(context, imbalance.surplus_columns);
  const std::string names = list_in_words(context.names(variables));
  const size_t missing = imbalance.missing_rows;
  if (variables.size() == missing)
    return context.blame(context.origin(variables[0]), "no equation determines " + names);
  Diagnostic diagnostic = context.blame(
      context.origin(variables[0]),
      fmt::format("too few equations: {} more {} needed to determine {}", missing, missing == 1 ? "is" : "are", names));
  if (context.model.instances.size() > 1) {
    diagnostic.notes.push_back({{}, "look for an input left unconnected, a missing ground, or a part without mass"});
  }
  return diagnostic;
}

}  // namespace

Imbalance dulmage_mendelsohn(const Adjacency& rows, std::span<const uint32_t> columns) {
  Imbalance result;
  Matching matching(rows);
  result.surplus_rows = matching.match_all();
  tsl::robin_set<uint32_t> seen;
  for (size_t i = 0; i < result.surplus_rows.size(); ++i) {
    for (const uint32_t column : rows[result.surplus_rows[i]]) {
      if (!seen.insert(column).second) continue;
      result.crowded_columns.push_back(column);
      result.surplus_rows.push_back(matching.row_of(column));
    }
  }

  for (const uint32_t column : columns) {
    if (matching.row_of(column) == Matching::kNone) result.surplus_columns.push_back(column);
  }
  result.missing_rows = result.surplus_columns.size();
  if (result.missing_rows == 0) return result;
  tsl::robin_map<uint32_t, std::vector<uint32_t>> rows_with;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (const uint32_t column : rows[row]) rows_with[column].push_back(row);
  }
  for (size_t i = 0; i < result.surplus_columns.size(); ++i) {
    for (const uint32_t row : rows_with[result.surplus_columns[i]]) {
      if (seen.insert(matching.column_of(row)).second) result.surplus_columns.push_back(matching.column_of(row));
    }
  }
  return result;
}

Imbalance dulmage_mendelsohn(const Adjacency& rows, std::span<const VarId> unknowns) {
  std::vector<uint32_t> columns;
  for (const VarId v : unknowns) columns.push_back(v.index);
  return dulmage_mendelsohn(rows, columns);
}

Error describe_imbalance(const Context& context, std::span<const Equation> equations, const Adjacency& rows,
                         std::span<const VarId> unknowns) {
  const Imbalance imbalance = dulmage_mendelsohn(rows, unknowns);
  std::vector<Diagnostic> diagnostics;
  if (!imbalance.surplus_rows.empty()) diagnostics.push_back(describe_surplus_equations(context, equations, imbalance));
  if (imbalance.missing_rows > 0) diagnostics.push_back(describe_surplus_unknowns(context, imbalance));
  return Error(std::move(diagnostics));
}

FamilyIncidence::FamilyIncidence(const Context& context, const System& system) {
  Store<VarId, uint32_t> family(context.size(), Matching::kNone);
  for (const VarId v : system.unknowns) family[v] = v.index;
  for (const VarId v : system.unknowns) {
    if (context.integral(v) && family[context.integral(v)] != Matching::kNone) continue;
    unknowns.push_back(v);
    for (VarId d = context.derivative(v); d; d = context.derivative(d)) family[d] = v.index;
  }
  IncidenceFinder finder(context.graph);
  for (const Equation& equation : system.equations) {
    std::vector<uint32_t>& row = rows.emplace_back();
    for (const VarId v : finder(equation).solvable) {
      if (family[v] != Matching::kNone) row.push_back(family[v]);
    }
  }
}

std::optional<Error> find_imbalance(const Context& context, const System& system) {
  const FamilyIncidence families(context, system);
  if (families.rows.size() == families.unknowns.size() && Matching(families.rows).match_all().empty())
    return std::nullopt;
  return describe_imbalance(context, system.equations, families.rows, families.unknowns);
}

}  // namespace assur
