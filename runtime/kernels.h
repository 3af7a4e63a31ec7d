// Calls a model's kernels on one scratch buffer, with its delayed values up to date, and counts their Newton
// iterations.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "runtime/delays.h"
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

// Health and pace have their places even where they mean nothing.
inline size_t first_delay_reading(const Layout& layout) { return layout.margins + layout.checks + 2; }
inline size_t monitor_size(const Layout& layout) {
  return first_delay_reading(layout) + (Delays::kReadings * layout.delayed.count);
}

class Kernels {
 public:
  // Without `delays`, the delayed values stay as memory has them.
  explicit Kernels(std::shared_ptr<const CompiledModel> model, Delays* delays = nullptr)
      : model_(std::move(model)), delays_(layout().delayed.count > 0 ? delays : nullptr) {
    if (delays_ != nullptr && layout().delay_times_vary) readings_.resize(monitor_size(layout()));
    admit_all();
  }

  const CompiledModel& model() const { return *model_; }
  const Layout& layout() const { return model_->layout; }
  Delays* delays() const { return delays_; }
  uint64_t loop_iterations() const { return static_cast<uint64_t>(work_[0]); }

  // Makes room for a kernel that was compiled on demand.
  void admit(const CompiledKernel& kernel) { work_.resize(std::max(work_.size(), kernel.work_size)); }
  void admit_all() {
    for (const CompiledKernel& kernel : {model_->derivative, model_->monitor, model_->update, model_->output}) {
      admit(kernel);
    }
  }

  void call(const CompiledKernel& kernel, double time, const double* states, const double* seeds, double* memory,
            double* results) {
    if (delays_ != nullptr) [[unlikely]]
      look_back(time, states, memory);
    kernel.function(time, states, seeds, memory, results, work_.data());
  }

 private:
  void look_back(double time, const double* states, double* memory) {
    std::span<const double> delay_times;
    if (!readings_.empty()) {
      model_->monitor.function(time, states, nullptr, memory, readings_.data(), work_.data());
      delay_times = std::span(readings_).subspan(first_delay_reading(layout()));
    }
    delays_->look_back(time, memory + layout().delayed.first, delay_times);
  }

  std::shared_ptr<const CompiledModel> model_;
  Delays* delays_;
  std::vector<double> readings_;  // of the monitor, if delay times vary
  std::vector<double> work_{0};
};

}  // namespace assur
