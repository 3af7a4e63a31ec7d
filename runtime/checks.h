// Acts on a model's asserts and terminates.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/failure.h"

namespace assur {

class Checks {
 public:
  Checks(std::vector<CheckAction> actions, size_t count, const Observer& observer)
      : actions_(std::move(actions)), violated_(count), observer_(observer) {
    actions_.resize(count, CheckAction::Fail);
  }

  // Whether acting on these values would end the run.
  bool would_end(std::span<const double> values) const {
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] == 0 && actions_[i] != CheckAction::Warn) return true;
    }
    return false;
  }

  void act(std::span<const double> values, const Point& point) {
    for (size_t i = 0; i < values.size(); ++i) {
      const bool violated = values[i] == 0;
      if (violated) act_on(i, point);
      violated_[i] = violated;
    }
  }

  // The first check that asked to terminate.
  std::optional<size_t> termination() const { return termination_; }

 private:
  void act_on(size_t check, const Point& point) {
    switch (actions_[check]) {
      case CheckAction::Fail:
        throw make_failure(RunFailure::Kind::CheckViolated, point, check);
      case CheckAction::Warn:
        if (!violated_[check] && observer_.warning) observer_.warning(check, point);
        break;
      case CheckAction::Terminate:
        termination_ = termination_.value_or(check);
        break;
    }
  }

  std::vector<CheckAction> actions_;
  std::vector<bool> violated_;
  const Observer& observer_;
  std::optional<size_t> termination_;
};

}  // namespace assur
