#include "symbolic/mechanism/mobility.h"

#include <algorithm>
#include <numeric>

namespace assur {
namespace {

double dot(const Numbers& a, const Numbers& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

}  // namespace

Wrench<double> gauge(JointKind kind, const Placement& frame, double size) {
  if (kind == JointKind::Prismatic) return {frame.origin, (1 / size) * frame.axes[2]};
  return {.torque = frame.axes[2]};
}

Mobility::Mobility(const SpanningTree& tree, const Posture& posture)
    : tree_(tree), posture_(posture), loops_(tree, tree.cuts, std::vector<bool>(tree.geometry.size())) {
  RowSpace space(loops_.jacobian(posture), loops_.columns.count);
  regularity_ = space.weakest;
  motions_ = std::move(space.null_space);
  self_stresses_ = std::move(space.dependencies);
}

Numbers Mobility::rates(uint32_t from, uint32_t to, const Wrench<double>& wrench) const {
  const Numbers row = tree_.row(posture_, loops_.columns, tree_.path(from, to), wrench);
  Numbers result;
  for (const Numbers& motion : motions_) result.push_back(dot(row, motion));
  return result;
}

Numbers Mobility::combination(const Numbers& weights) const {
  Numbers sum(loops_.columns.count);
  for (size_t k = 0; k < motions_.size(); ++k) {
    for (size_t i = 0; weights[k] != 0 && i < sum.size(); ++i) sum[i] += weights[k] * motions_[k][i];
  }
  return sum;
}

double Mobility::share(uint32_t from, uint32_t to, const Wrench<double>& wrench) const {
  const Numbers weights = rates(from, to, wrench);
  double largest = 0;
  for (const double change : combination(weights)) largest = std::max(largest, std::abs(change));
  return largest == 0 ? 0 : dot(weights, weights) / largest;
}

// A Householder reflection turns the last motion into the one that is fixed.
void Mobility::fix(uint32_t from, uint32_t to, const Wrench<double>& wrench) {
  Numbers mirror = rates(from, to, wrench);
  mirror.back() += std::copysign(std::sqrt(dot(mirror, mirror)), mirror.back());
  const Numbers image = combination(mirror);
  const double scale = 2 / dot(mirror, mirror);
  motions_.pop_back();
  for (size_t k = 0; k < motions_.size(); ++k) {
    for (size_t i = 0; i < image.size(); ++i) motions_[k][i] -= scale * mirror[k] * image[i];
  }
}

std::optional<Posture> Mobility::nearby(Dice& dice) const {
  constexpr double kStep = 0.05;
  Numbers weights(motions_.size());
  for (double& weight : weights) weight = kStep * dice();
  Posture posture = posture_;
  tree_.move(posture, loops_.columns, combination(weights));
  if (!loops_.close(posture)) return std::nullopt;
  tree_.place(posture, tree_.order);
  for (const uint32_t cut : tree_.cuts) tree_.measure(posture, cut);
  return posture;
}

}  // namespace assur
