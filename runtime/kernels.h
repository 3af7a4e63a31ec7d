// Calls a model's kernels on one scratch buffer, and counts the Newton iterations that they report.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "runtime/simulate.h"

namespace assur {

inline bool all_finite(std::span<const double> values) {
  // No early exit, so that the loop has no branch.
  bool finite = true;
  for (const double value : values) finite &= std::isfinite(value);
  return finite;
}

inline std::span<double> slice(std::vector<double>& memory, Range range) {
  return std::span(memory).subspan(range.first, range.count);
}

class Kernels {
 public:
  explicit Kernels(std::shared_ptr<const CompiledModel> model) : model_(std::move(model)) {
    for (const CompiledKernel& kernel : {model_->derivative, model_->monitor, model_->update, model_->output}) {
      admit(kernel);
    }
  }

  const CompiledModel& model() const { return *model_; }
  const Layout& layout() const { return model_->layout; }
  uint64_t loop_iterations() const { return static_cast<uint64_t>(work_[0]); }

  // Makes room for a kernel that was compiled on demand.
  void admit(const CompiledKernel& kernel) { work_.resize(std::max(work_.size(), kernel.work_size)); }

  void call(const CompiledKernel& kernel, double time, const double* states, const double* seeds, double* memory,
            double* results) {
    kernel.function(time, states, seeds, memory, results, work_.data());
  }

 private:
  std::shared_ptr<const CompiledModel> model_;
  std::vector<double> work_{0};
};

}  // namespace assur
