// Every body's pose and velocity in the world, along a plan's tree. Whatever is built here also tells the
// differentiator its rate of change, so that an orientation is differentiated through its angular velocity.
#pragma once

#include "symbolic/mechanism/plan.h"

namespace assur {

struct Motion {
  SymPose pose;
  SymVec spin;        // angular velocity, in its own axes
  SymVec world_spin;  // the same in the world's
};

class Kinematics {
 public:
  Kinematics(Context& context, const Linkage& linkage, const Plan& plan, Differentiator& time_derivative);

  Motion of(const Attachment& frame);
  Sym rate(const Sym& s) { return s.is_number() ? 0 : Sym(graph_, derivative_(s.in(graph_))); }
  SymVec rate(const SymVec& v) {
    return v.map([&](const Sym& s) { return rate(s); });
  }

 private:
  // A body is a moving frame and a fixed offset from it, which is joined to the next offset before it is applied.
  struct Carrier {
    Motion motion;
    SymPose offset;
  };

  void offer(const Sym& s, const Sym& rate);
  void offer(const SymVec& v, const SymVec& rate);
  void offer_rates_of(const Arc& arc);
  SymVec spin_of(const SymPose& pose);
  SymVec in_world(const Motion& frame, const SymVec& local, int derivatives);
  Motion advance(const Motion& parent, const SymPose& step, const SymVec& step_spin);
  Carrier traverse(const Carrier& parent, const ArcGraph& arcs, Pass pass);

  Graph& graph_;
  Differentiator& derivative_;
  std::vector<std::optional<Carrier>> bodies_;
};

}  // namespace assur
