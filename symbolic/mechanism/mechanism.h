// A model's mechanism, from its lifted geometry to equations in minimal coordinates. docs/loops.md gives the method.
#pragma once

#include "symbolic/mechanism/plan.h"
#include "symbolic/start_values.h"

namespace assur {

class Mechanism {
 public:
  Mechanism(Context& context, Linkage linkage, bool closed_forms);
  Mechanism(const Mechanism&) = delete;
  Mechanism& operator=(const Mechanism&) = delete;

  // The variables that `write` defines or builds on, and that alias elimination must therefore leave.
  std::vector<VarId> pinned() const;

  // Assembles and plans for the start, and puts the coordinates found in their start values.
  void start(const System& system, double time);
  // The same after settings have changed. It fails if the loops are no longer redundant or planar as they were.
  bool restart();
  // Plans anew, at the point of a run that `values` describes. Returns them, with the new plan's own variables.
  Values resume(double time, const Values& values);

  // The poses of the bases that their own equations move.
  std::vector<VarId> base_poses() const;
  const std::string& key() const { return plan_.key; }
  void write(System& system, Differentiator& time_derivative);
  void describe(Report& report) const;

 private:
  // Why a joint's coordinate should be independent, weakest first.
  enum class Claim : uint8_t { None, Started, Fixed, Always, Driven };

  struct Peculiarities {
    std::vector<bool> planar;  // by joint: a PointOnLine that moves as a revolute
    Rows self_stresses;
  };

  void find_claims(const System& system);
  Wishes find_wishes();
  void assemble_posture();
  Peculiarities study_motion();
  void plan_start();
  std::vector<uint32_t> choose_inputs(Mobility& mobility, uint32_t favourite) const;
  void plan(const Values& parameters, bool closed_forms);
  tsl::robin_map<VarId, double> own_values(const Plan& before, const Values& values);
  std::vector<Expr> body_velocities(const Plan& plan);
  std::string loop_in_words(std::span<const uint32_t> cuts) const;

  Context& context_;
  Linkage linkage_;
  bool closed_forms_;
  NamedVariables variables_;
  std::optional<SpanningTree> tree_;
  std::vector<Claim> claims_;  // by joint
  std::optional<StartValues> start_;
  std::vector<std::pair<VarId, Expr>> given_starts_;  // of the coordinates, before assembly
  Posture posture_;
  double usual_regularity_ = 0;
  Peculiarities peculiar_;
  Plan plan_;
};

}  // namespace assur
