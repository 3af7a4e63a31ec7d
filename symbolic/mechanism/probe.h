// Finds out what a component is from its own equations, never from its name. A form is read off symbolically and
// then put to the test on random numbers: both its motion and its forces must be those of the ideal element.
#pragma once

#include <optional>
#include <span>

#include "symbolic/mechanism/linkage.h"
#include "symbolic/mechanism/propagation.h"
#include "symbolic/start_values.h"

namespace assur {

struct Element {
  enum class Kind : uint8_t { Anchor, Root, Joint };

  Kind kind = Kind::Joint;
  uint32_t frame_a = kNoIndex;
  uint32_t frame_b = kNoIndex;
  // Its attachments are poses in the two frames. An offset is a Weld; an Anchor has its world pose in `a`.
  Joint joint;
  std::array<VarId, 4> quaternion;  // of a Root
  std::vector<Load> loads;          // what a constraint takes even without a reaction, such as a rod's inertia
  std::vector<uint32_t> kinematic_equations;
};

struct Component {
  InstanceId instance;
  std::vector<uint32_t> frames;  // those that its equations use
  std::vector<LocalEquation> equations;
  bool has_branch = false;
  bool has_root = false;
};

std::optional<Element> probe(Context& context, StartValues& start, std::span<const Frame> frames,
                             const Component& component);

struct Mass {
  Inertia inertia;
  std::vector<uint32_t> equations;  // those that give the load at its frame
};

// If the load at the component's one frame follows Newton's and Euler's equations.
std::optional<Mass> probe_mass(Context& context, StartValues& start, std::span<const Frame> frames,
                               const Component& component);

}  // namespace assur
