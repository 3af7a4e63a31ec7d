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
  // From one frame to the next, with the angular velocity between them in the latter's axes.
  struct Step {
    SymPose pose;
    SymVec spin;
  };
  // From the frame that carries the parent to the one that carries the body.
  struct Link {
    uint32_t body;
    uint32_t parent;
    Pass pass;
    std::vector<Step> steps;
  };

  Kinematics(Context& context, const Linkage& linkage, const Plan& plan, Differentiator& time_derivative);

  const std::vector<Link>& links() const { return links_; }  // parents first
  // The body in the frame that carries it.
  const SymPose& offset_of(uint32_t body) const { return bodies_[body]->offset; }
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
  void traverse(uint32_t parent, const ArcGraph& arcs, Pass pass);

  Graph& graph_;
  Differentiator& derivative_;
  std::vector<std::optional<Carrier>> bodies_;
  std::vector<Link> links_;
};

}  // namespace assur
