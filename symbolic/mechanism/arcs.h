// The joints of a linkage while it is being solved. Bodies between which every joint is known form a cluster, within
// which any frame has a pose in any other.
#pragma once

#include <deque>
#include <map>
#include <span>

#include "core/disjoint_sets.h"
#include "core/evaluator.h"
#include "symbolic/mechanism/spanning_tree.h"

namespace assur {

// a cos q + b sin q = c, and the slope of its left side.
struct Harmonic {
  Sym a;
  Sym b;
  Sym c;
  Sym slope;
};

// A joint of the model, or a virtual one: a part of a ball or a free joint, a body's turn about the line between two
// balls, or the swing of a point that two rods hold.
struct Arc : Joint {
  enum class State : uint8_t {
    Open,
    Asleep,  // a turn stands in for it
    Tree,    // known, and joins two clusters
    Closed,  // within a cluster
  };

  State state = State::Open;
  uint32_t joint = kNoIndex;           // the one that it is, or is part of
  std::vector<uint32_t> other_joints;  // that a swing or a turn stands for
  bool is_virtual = false;             // its coordinate is not the model's
  double present = 0;                  // the coordinate, in the posture
  std::array<uint32_t, 2> sides{};     // the linkage's bodies that it lies between
  std::optional<Attachment> tangent;   // of a swing: a frame at the point, which moves along its z
  Sym value;
  Sym cosine;
  Sym sine;
  std::optional<Harmonic> harmonic;

  SymPose motion() const {
    return kind == JointKind::Revolute ? SymPose::turn_about_z(cosine, sine) : SymPose::shift({0, 0, value});
  }
  void set_value(const Sym& coordinate);
};

struct Pass {
  uint32_t arc;
  bool forward;  // from a to b

  Pass reversed() const { return {arc, !forward}; }
};
using Cycle = std::vector<Pass>;

struct ArcGraph {
  std::vector<Arc> arcs;
  std::vector<Placement> bodies;                 // in the posture
  std::vector<std::vector<uint32_t>> tree_arcs;  // by body
  std::vector<uint32_t> real_body;               // the one that a virtual body hangs from
  DisjointSets clusters;

  const Attachment& near(Pass pass) const { return arcs[pass.arc].end(pass.forward); }
  const Attachment& far(Pass pass) const { return arcs[pass.arc].end(!pass.forward); }
  uint32_t add_body(const Placement& pose, uint32_t real);
  void add_to_tree(uint32_t arc);

  // Both within one cluster.
  std::vector<Pass> path(uint32_t from, uint32_t to) const;
  SymPose pose_in(const Attachment& reference, const Attachment& frame) const;
  // For each open arc, a shortest cycle of open arcs through it; each cycle once, those with least freedom first.
  // Free joints count only if there is no cycle without them.
  std::vector<Cycle> short_cycles(JointKind loosest = JointKind::Ball);
};

// Evaluates expressions in the posture and near it, to tell what always holds from what holds by chance.
class Samples {
 public:
  Samples(Context& context, Values parameters, double size);
  Samples(const Samples&) = delete;
  Samples& operator=(const Samples&) = delete;

  void set(const Arc& arc);
  double operator()(const Sym& s) { return evaluators_[0](s.in(context_.graph)); }
  // `scale` is what the value would be of the order of, if it did not vanish.
  bool vanishes(const Sym& s, double scale);

 private:
  struct Coordinate {
    double value;
    double unit;
  };
  double leaf(Expr e, double spread);

  Context& context_;
  Values parameters_;
  double size_;
  tsl::robin_map<VarId, Coordinate> coordinates_;
  std::deque<Evaluator> evaluators_;
};

}  // namespace assur
