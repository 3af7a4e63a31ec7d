// The rules that solve a loop, one joint at a time, after Hiller's characteristic pair of joints and the subproblems
// of Paden and Kahan. A run of joints leaves certain points, directions and planes where they are, whatever its
// coordinates. If the other joints of a loop form one such run, the feature must coincide on both sides of the joint
// in question. If they form two, a distance, a height or an angle between two features must agree.
#pragma once

#include <optional>

#include "symbolic/mechanism/arcs.h"

namespace assur {

struct Isolation {
  uint32_t arc = kNoIndex;
  Sym value;  // of a Prismatic
  Sym cosine;
  Sym sine;
  std::optional<Harmonic> harmonic;
  Sym pivot;       // vanishes where the rule fails
  int branch = 0;  // 0 if there is one root
  std::string_view rule;
  uint32_t variant = 0;  // which features were used
  int cost = 0;
  double quality = 0;  // 1 at best
};

struct Swing {
  Attachment hinge;  // its z runs through the two rods' near ends
  SymVec point;      // where they meet, at zero swing
};

struct Rules {
  Graph& graph;
  const ArcGraph& arcs;
  Samples& samples;
  double size;
  // False while coordinates are being iterated on, so that the loop does not quite close.
  bool closes = true;

  // The best rule for the arc at this position of the cycle.
  std::optional<Isolation> isolate(const Cycle& cycle, size_t position) const;
  // If an isolated angle always differs from the known arc's, or from its opposite, by a constant: puts it that way.
  bool follow(uint32_t known, Isolation& isolation) const;
  // If the cycle is two runs that each keep a point, the turn about the line through both. `references` says which
  // axes its frames are built from, and `pivots` vanish where those lie along the line.
  std::optional<Arc> find_turn(const Cycle& cycle, std::string& references, std::vector<Sym>& pivots) const;
  // If two rods between the same clusters meet at their far ends, the circle on which that point moves.
  std::optional<Swing> find_swing(Pass first, Pass second, std::string& references, std::vector<Sym>& pivots) const;
  // As a mechanism's designer would spell it, from the cycle's first pass on: RRP, USR, ...
  std::string spell(const Cycle& cycle) const;
};

}  // namespace assur
