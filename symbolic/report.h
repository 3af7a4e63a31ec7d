// What the symbolic stage found and decided, in the model's own names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace assur {

struct BlockReport {
  std::string method;  // "linear", "closed form" or "Newton"
  std::vector<std::string> unknowns;
  std::vector<std::string> torn;  // the unknowns left to the method once the others are substituted
  bool drives_states = false;     // otherwise only outputs and events can need it
};

struct LoopReport {
  std::vector<std::string> joints;
  std::string kind;  // "RRP", "SSR", ...
  bool closed_form = false;
  std::vector<std::string> steps;  // in their order of solution, each with its rule and branch
  std::string reason;              // why it iterates, and what would make it explicit
  size_t redundant_constraints = 0;
};

// A mechanism as a graph, after Roberson and Wittenburg. Body 0 is the ground.
struct MechanismReport {
  struct Joint {
    std::string name;
    std::string kind;
    size_t from = 0;
    size_t to = 0;
    bool cut = false;  // not in the spanning tree
  };
  using Matrix = std::vector<std::vector<int>>;

  std::vector<std::string> bodies;
  std::vector<Joint> joints;
  std::vector<std::string> independent;  // one coordinate for each degree of freedom
  std::vector<std::string> notes;        // why a part was left to the general passes

  Matrix incidence() const;  // bodies by joints: 1 where a joint starts, -1 where it ends
  Matrix paths() const;      // joints by bodies: 1 if the joint is on the body's path and points to the ground, else -1
  Matrix loops() const;      // cut joints by joints: 1 along the cut joint's direction, -1 against it
};

// The equations in their order of solution.
struct SortedSystem {
  struct Block {
    std::string method;  // as in BlockReport, or "assignment" or "unused"
    size_t size = 0;
  };

  std::vector<Block> blocks;
  std::vector<std::string> unknowns;
  std::vector<std::string> equations;
  std::vector<std::vector<uint32_t>> reads;  // by equation: indices into `unknowns`
};

struct Report {
  size_t flat_equations = 0;
  size_t aliases = 0;
  size_t differentiated_equations = 0;
  size_t assignments = 0;
  std::vector<std::string> states;
  bool states_can_change = false;
  std::vector<std::string> assumed_starts;  // no initial condition determines them
  std::vector<BlockReport> blocks;          // all but the plain assignments
  MechanismReport mechanism;
  std::vector<LoopReport> loops;
};

}  // namespace assur
