// What a sweep finds out about each design.
#pragma once

#include "cli/isolated_jobs.h"
#include "cli/page/curves.h"
#include "cli/sweep/compiled_designs.h"

namespace assur {

// The counts that add up over runs.
inline constexpr std::array kCounts{
    &Statistics::steps,  &Statistics::rejected_steps,  &Statistics::rhs_evaluations, &Statistics::jacobian_evaluations,
    &Statistics::events, &Statistics::loop_iterations, &Statistics::state_changes,   &Statistics::solver_changes,
    &Statistics::rows};

// A run's results, as they travel in Verdict::numbers.
struct Findings {
  std::vector<double> cells;  // one for each of Study::columns; NaN where there is no value
  Curves curves;
  double compile_seconds = 0;
  double compilations = 0;
  Statistics counts;

  std::vector<double> pack() const;
  static Findings unpack(std::span<const double> numbers, size_t columns);
};

class Study {
 public:
  // Throws Error or UsageError.
  Study(Sources& sources, const Options& options, const Designs& designs, Range range);

  const Variant& first() const { return compiled_.first(); }
  size_t compilations() const { return compiled_.compilations(); }
  const std::vector<std::string>& columns() const { return columns_; }
  Verdict run(size_t design);

 private:
  Findings examine(Variant& variant, const Phase& start, size_t design, std::string& remark) const;
  void add_modes(Variant& variant, const Phase& start, std::vector<double>& cells) const;

  const Options& options_;
  CompiledDesigns compiled_;
  Range range_;
  std::vector<size_t> shown_;  // the outputs that are not themselves varied
  std::vector<std::string> columns_;
};

}  // namespace assur
