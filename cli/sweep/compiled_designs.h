// A model compiled so that many designs can share its code.
#pragma once

#include <deque>
#include <memory>

#include "cli/simulator.h"
#include "cli/sweep/designs.h"

namespace assur {

// One compilation. It serves the designs that differ from its own only in its slots.
struct Variant {
  Sources sources;
  std::vector<std::string> design;
  std::optional<ReducedModel> model;
  std::optional<Simulator> simulator;
  std::vector<VarId> slots;     // by varied parameter; none where that is a constant
  std::vector<size_t> outputs;  // where each of the first variant's outputs is in this one's; past them if it is not
};

class CompiledDesigns {
 public:
  // Compiles the first variant, and leaves its files in `sources`. Throws Error if the model or a name is wrong.
  CompiledDesigns(Sources& sources, const Options& options, const Designs& designs, Range range);

  const Variant& first() const { return *variants_.front(); }
  size_t compilations() const { return compilations_; }

  // Calls `run` with code that fits the design, and its start. If that fails, it calls it again with the design
  // compiled as --set would, so that a slot never changes a verdict. Returns the reason if that fails too.
  std::optional<std::string> with_design(size_t design, const std::function<void(Variant&, const Phase&)>& run);

 private:
  void compile(Variant& variant, const std::vector<bool>& slotted);
  bool compile_with_slots(const std::vector<std::string>& design);
  bool can_be_slot(const std::vector<std::string>& design, size_t parameter) const;
  Variant* add_variant(std::vector<std::string> design);
  std::optional<Phase> start_of(Variant& variant, const std::vector<std::string>& design) const;
  Options options_for(const std::vector<std::string>& design, const std::vector<bool>& slotted) const;

  Sources tables_;  // the files that were read before any model
  const Options& options_;
  const Designs& designs_;
  std::vector<bool> slotted_;
  std::deque<std::unique_ptr<Variant>> variants_;
  size_t compilations_ = 0;
};

}  // namespace assur
