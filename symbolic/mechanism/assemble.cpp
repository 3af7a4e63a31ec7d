#include "symbolic/mechanism/assemble.h"

#include <algorithm>
#include <numbers>

namespace assur {
namespace {

constexpr double kExact = 1e-20;

struct Candidate {
  Posture posture;
  double distance;
};

class Assembler {
 public:
  // A hasty one looks no further once it has found a posture that meets the wishes exactly.
  Assembler(const SpanningTree& tree, const Wishes& wishes, std::vector<bool> held, bool hasty)
      : tree_(tree), joints_(tree.linkage.joints), wishes_(wishes), held_(std::move(held)), hasty_(hasty) {}

  // Whether haste may have missed a nearer assembly.
  bool is_in_doubt() const { return has_cut_short_ && !is_exact_; }

  Assembly run(std::vector<uint32_t> open) {
    std::vector<Candidate> beam{{wished_posture(), 0}};
    while (!open.empty()) {
      std::vector<uint32_t> group{take_simplest(open, nullptr)};
      std::vector<Candidate> found;
      while (true) {
        const LoopEquations loops(tree_, group, held_);
        found = extend(beam, loops, group);
        if (found.empty()) return {beam[0].posture, group};
        const bool rigid = RowSpace(loops.jacobian(found[0].posture), loops.columns.count).null_space.empty();
        const uint32_t next = rigid ? kNoIndex : take_simplest(open, &loops.columns);
        if (next != kNoIndex) {
          group.push_back(next);
          continue;
        }
        for (const uint32_t j : loops.columns.joints) held_[j] = true;
        break;
      }
      beam = std::move(found);
    }
    is_exact_ = beam[0].distance < kExact;
    tree_.place(beam[0].posture, tree_.order);
    return {std::move(beam[0].posture)};
  }

 private:
  Posture wished_posture() const {
    Posture posture{Numbers(joints_.size()), std::vector<Placement>(joints_.size()),
                    std::vector<Placement>(tree_.parent.size())};
    for (uint32_t j = 0; j < joints_.size(); ++j) {
      if (joints_[j].is_driveable()) posture.set(j, joints_[j].kind, wishes_.coordinates[j].value);
    }
    for (const uint32_t body : tree_.order) {
      tree_.place(posture, std::span(&body, 1));
      const uint32_t j = tree_.parent[body];
      const auto wish = std::ranges::find(wishes_.orientations, body, &Wishes::Orientation::body);
      if (wish == wishes_.orientations.end() || (j != kNoIndex && joints_[j].is_driveable())) continue;
      posture.bodies[body] = wish->pose;
      if (j == kNoIndex) continue;
      tree_.measure(posture, j);
      if (joints_[j].kind == JointKind::Ball) posture.motions[j].origin = {};
      tree_.place(posture, std::span(&body, 1));
    }
    return posture;
  }

  // The open loop with the fewest joints still to find; with `touching`, only one that shares some of those.
  uint32_t take_simplest(std::vector<uint32_t>& open, const Columns* touching) const {
    std::pair best(SIZE_MAX, kNoIndex);
    for (const uint32_t cut : open) {
      size_t unknown = 0;
      bool touches = touching == nullptr;
      for (const uint32_t j : tree_.loop(cut)) {
        const bool shared = touching != nullptr && touching->first.contains(j);
        touches = touches || shared;
        unknown += held_[j] || shared ? 0 : 1;
      }
      if (touches) best = std::min(best, std::pair(unknown, cut));
    }
    std::erase(open, best.second);
    return best.second;
  }

  // How far the joints just found, and the bodies on them, are from what was wished.
  double distance(Posture& posture, const Columns& columns, std::span<const uint32_t> cuts) const {
    double sum = 0;
    const auto add_joint = [&](uint32_t j) {
      if (!joints_[j].is_driveable()) return;
      const auto [wished, weight] = wishes_.coordinates[j];
      posture.coordinates[j] = coordinate_of(joints_[j].kind, posture.motions[j], wished);
      sum +=
          weight *
          std::pow((posture.coordinates[j] - wished) / (joints_[j].kind == JointKind::Prismatic ? tree_.size : 1), 2);
    };
    if (!wishes_.orientations.empty() || !wishes_.places.empty()) tree_.place(posture, tree_.order);
    for (const uint32_t j : cuts) tree_.measure(posture, j);
    std::ranges::for_each(cuts, add_joint);
    std::ranges::for_each(columns.joints, add_joint);
    for (const auto& [body, pose, weight] : wishes_.orientations) {
      if (!columns.first.contains(tree_.parent[body])) continue;
      sum += weight * squared_misalignment(posture.bodies[body], pose) / 2;
      if (joints_[tree_.parent[body]].kind != JointKind::Free) continue;
      sum += weight * std::pow(norm(posture.bodies[body].origin - pose.origin) / tree_.size, 2);
    }
    for (const auto& [body, point, axis, value] : wishes_.places) {
      if (columns.first.contains(tree_.parent[body]))
        sum += std::pow((posture.bodies[body].point_out(point)[axis] - value) / tree_.size, 2);
    }
    return sum;
  }

  void shake(Posture& posture, const Columns& columns, bool spare_wishes) {
    Numbers change(columns.count);
    for (double& by : change) by = std::numbers::pi * dice_();
    for (const uint32_t j : columns.joints) {
      if (spare_wishes && wishes_.coordinates[j].weight == 1) change[columns.first.at(j)] *= 0.05;
    }
    tree_.move(posture, columns, change);
  }

  std::vector<Candidate> extend(const std::vector<Candidate>& beam, const LoopEquations& loops,
                                std::span<const uint32_t> cuts) {
    constexpr size_t kBeamWidth = 4;
    constexpr size_t kMostTries = 120;
    const size_t tries = std::min<size_t>(4 + 6 * loops.columns.count, kMostTries / 2);
    std::vector<Candidate> found;
    for (const Candidate& before : beam) {
      // Distances only grow, so what is already far behind cannot win unless the leaders fail to close.
      if (found.size() >= kBeamWidth && before.distance > found.back().distance) break;
      for (size_t attempt = 0; attempt < (found.empty() ? kMostTries : tries); ++attempt) {
        Candidate next = before;
        if (attempt > 0) shake(next.posture, loops.columns, attempt % 2 == 0);
        if (!loops.close(next.posture)) continue;
        next.distance += distance(next.posture, loops.columns, cuts);
        if (hasty_ && next.distance < kExact) {
          has_cut_short_ = true;
          return {std::move(next)};
        }
        const auto is_same = [&](const Candidate& other) {
          return std::ranges::equal(other.posture.motions, next.posture.motions,
                                    [&](const Placement& a, const Placement& b) {
                                      return squared_misalignment(a, b) + norm(a.origin - b.origin) / tree_.size < 1e-6;
                                    });
        };
        if (std::ranges::any_of(found, is_same)) continue;
        // Of two that are equally near, the one found first stays ahead, whatever the rounding.
        const auto place = std::ranges::upper_bound(found, next.distance * (1 + 1e-12), {}, &Candidate::distance);
        found.insert(place, std::move(next));
        if (found.size() > kBeamWidth) found.pop_back();
      }
    }
    return found;
  }

  const SpanningTree& tree_;
  const std::vector<Joint>& joints_;
  const Wishes& wishes_;
  std::vector<bool> held_;
  bool hasty_;
  bool has_cut_short_ = false;
  bool is_exact_ = false;
  Dice dice_;
};

}  // namespace

LoopEquations::LoopEquations(const SpanningTree& tree, std::vector<uint32_t> cuts, const std::vector<bool>& held)
    : tree_(tree), cuts_(std::move(cuts)) {
  const std::vector<Joint>& joints = tree.linkage.joints;
  std::vector<bool> on_path(joints.size());
  for (const uint32_t cut : cuts_) {
    for (const auto [j, sign] : paths_.emplace_back(tree.path(joints[cut].a.body, joints[cut].b.body))) {
      on_path[j] = true;
      if (!held[j]) columns.add(j, joints[j].kind);
    }
  }
  for (const uint32_t body : tree.order) {
    if (tree.parent[body] != kNoIndex && on_path[tree.parent[body]]) bodies_.push_back(body);
  }
}

// Right angles also hold with an axis upside down, which `right_way_up` rules out by further conditions.
double LoopEquations::evaluate(const Posture& posture, bool right_way_up, Numbers* residuals, Rows* jacobian) const {
  double sum = 0;
  for (size_t k = 0; k < cuts_.size(); ++k) {
    std::vector<Closure<double>> rows = tree_.closures(posture, cuts_[k]);
    const JointKind kind = tree_.linkage.joints[cuts_[k]].kind;
    if (right_way_up && rows.size() > 3) {
      const Placement a = tree_.frame(posture, cuts_[k], true);
      const Placement b = tree_.frame(posture, cuts_[k], false);
      rows.push_back(angle_between(a.axes[2], b.axes[2], 1));
      if (kind != JointKind::Revolute) rows.push_back(angle_between(a.axes[0], b.axes[0], 1));
    }
    for (const auto& [residual, wrench] : rows) {
      sum += residual * residual;
      if (residuals != nullptr) residuals->push_back(-residual);
      if (jacobian != nullptr) jacobian->push_back(tree_.row(posture, columns, paths_[k], wrench));
    }
  }
  return std::sqrt(sum);
}

Rows LoopEquations::jacobian(const Posture& posture) const {
  Rows rows;
  evaluate(posture, false, nullptr, &rows);
  return rows;
}

bool LoopEquations::close(Posture& posture) const {
  constexpr int kMostSteps = 80;
  constexpr double kRounding = 1e-15;
  constexpr double kClosed = 1e-10;
  tree_.place(posture, bodies_);
  double error = evaluate(posture, true, nullptr, nullptr);
  double caution = 0.1;
  for (int step = 0; step < kMostSteps && error > kRounding && columns.count > 0; ++step) {
    Numbers residuals;
    Rows rows;
    evaluate(posture, true, &residuals, &rows);
    Numbers change = damped_least_squares(rows, residuals, columns.count, std::max(caution * error * error, 1e-13));
    tree_.move(posture, columns, change);
    tree_.place(posture, bodies_);
    const double after = evaluate(posture, true, nullptr, nullptr);
    if (after < error) {
      caution /= 2;
      if (std::exchange(error, after) < after * 1.001) break;
      continue;
    }
    for (double& by : change) by = -by;
    tree_.move(posture, columns, change);
    tree_.place(posture, bodies_);
    caution *= 8;
    if (error < kClosed || caution > 1e6) break;
  }
  return error < kClosed;
}

Assembly assemble(const SpanningTree& tree, const Wishes& wishes, const std::vector<bool>& held,
                  std::vector<uint32_t> cuts) {
  Assembler hasty(tree, wishes, held, true);
  Assembly assembly = hasty.run(cuts);
  return hasty.is_in_doubt() ? Assembler(tree, wishes, held, false).run(std::move(cuts)) : assembly;
}

}  // namespace assur
