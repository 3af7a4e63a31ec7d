// Which variables a result holds.
#pragma once

#include <tsl/robin_set.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/flat_model.h"

namespace assur {

// Modelica writes x[1,2], and people also write x[1, 2]. Only a quoted name can hold a space.
std::string without_spaces(std::string name);

// Only * and ? are special, and ? stands for one character of UTF-8.
bool matches_glob(std::string_view glob, std::string_view name);

// With neither globs nor names, it selects the model's own variables. Both may ask for der(x).
class Selection {
 public:
  Selection() = default;
  // A glob that matches nothing is an Error.
  static Selection of_globs(std::vector<std::string> globs);
  // Names that the model lacks are passed over.
  static Selection of_names(std::vector<std::string> names);

  bool is_default() const { return wanted_.empty(); }
  bool includes(std::string_view name) const;
  // Adds a variable to the model for each derivative that is asked for.
  std::vector<VarId> apply(FlatModel& model) const;
  // For suggestions: the model lists only the parameters that the selection includes.
  void note_parameter(std::string_view name) { parameters_.emplace_back(name); }

 private:
  [[noreturn]] void reject(const FlatModel& model, const std::string& glob) const;

  std::vector<std::string> wanted_;
  tsl::robin_set<std::string> names_;  // empty if the wanted are globs
  std::vector<std::string> parameters_;
};

}  // namespace assur
