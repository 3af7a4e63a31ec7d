// Runs of hand-written models. Every run is held to the promises that all rows share.
#include "tests/runtime/hand_model.h"

#include <algorithm>

namespace assur::testing {

Sparsity full_sparsity(size_t size) {
  Sparsity sparsity{.column_starts = {0}};
  for (; sparsity.colours < size; ++sparsity.colours) {
    sparsity.colour_of_column.push_back(sparsity.colours);
    sparsity.column_starts.push_back(sparsity.column_starts.back() + static_cast<uint32_t>(size));
  }
  for (size_t entry = 0; entry < size * size; ++entry) sparsity.rows.push_back(static_cast<uint32_t>(entry % size));
  return sparsity;
}

std::vector<Row> Result::rows_at(double time, double margin) const {
  std::vector<Row> found;
  std::ranges::copy_if(rows, std::back_inserter(found),
                       [&](const Row& row) { return std::abs(row.time - time) <= margin; });
  return found;
}

void HandModel::set_memory(const std::vector<double>& relations, const std::vector<double>& discrete,
                           const std::vector<double>& guesses) {
  const auto append = [&](const std::vector<double>& values) {
    start.memory.insert(start.memory.end(), values.begin(), values.end());
    return Range{start.memory.size() - values.size(), values.size()};
  };
  Layout& layout = model.layout;
  layout.relations = append(relations);
  layout.discrete = append(discrete);
  layout.previous = append(discrete);
  layout.guesses = append(guesses);
  layout.terminal = append({0}).first;
  layout.memory_size = start.memory.size();
}

void HandModel::set_tangent(CompiledKernel tangent, Sparsity sparsity) {
  model.tangent = [requests = tangent_requests,
                   compiled = CompiledTangent{tangent, std::move(sparsity)}]() -> const CompiledTangent& {
    ++*requests;
    return compiled;
  };
}

Result HandModel::run(const Settings& settings) const {
  Result result;
  const Observer observer{
      .row = [&](double time,
                 std::span<const double> values) { result.rows.push_back({time, {values.begin(), values.end()}}); },
      .warning = [&](size_t, const Point& point) { result.warning_times.push_back(point.time); }};
  try {
    result.outcome = simulate({phase(), actions, next_phase}, settings, observer);
    CHECK(result.outcome.statistics.rows == result.rows.size());
  } catch (const RunFailure& failure) {
    result.failure = failure;
  }
  CHECK(std::ranges::is_sorted(result.rows, {}, &Row::time));
  CHECK(std::ranges::all_of(result.rows, [](const Row& row) {
    return std::ranges::all_of(row.values, [](double value) { return std::isfinite(value); });
  }));
  return result;
}

}  // namespace assur::testing
