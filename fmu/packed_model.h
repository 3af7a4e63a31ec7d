// The model inside an FMU, as the runtime wants it: phases, from the start and from one another.
#pragma once

#include <memory>
#include <vector>

#include "fmu/description.h"

namespace assur::fmu {

class PackedModel {
 public:
  PackedModel(Description description, const CompiledKernel* table);
  PackedModel(const PackedModel&) = delete;
  PackedModel& operator=(const PackedModel&) = delete;
  ~PackedModel() = default;

  const Description& description() const { return description_; }
  // Of the latest phase.
  const Description::Choice& choice() const { return description_.choices[choice_]; }
  const std::shared_ptr<const CompiledModel>& code() const { return models_[choice_]; }

  // Both throw if there is no such phase.
  CompiledPhase start(double time, std::vector<double> given);
  CompiledPhase next_phase(const Point& point);

 private:
  const CompiledKernel& kernel(size_t choice, Job job) const {
    return table_[1 + (kJobs * choice) + static_cast<size_t>(job)];
  }
  std::vector<double> call(const CompiledKernel& kernel, Point at, size_t results);
  Point enter(size_t choice, double time, std::vector<double> carried);
  std::vector<double> leave(size_t choice, const Point& point);
  double distance(std::span<const double> a, std::span<const double> b) const;
  double amplification(size_t choice, Point point, std::span<const double> carried);
  CompiledPhase choose(double time, const std::vector<double>& carried, double bonus_of_first);

  Description description_;
  const CompiledKernel* table_;
  std::vector<CompiledTangent> tangents_;
  std::vector<std::shared_ptr<const CompiledModel>> models_;
  std::vector<double> work_;
  size_t choice_ = 0;
};

}  // namespace assur::fmu
