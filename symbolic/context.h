// The model's variables as the symbolic passes see them: their roles, their derivatives, and the ones the passes add.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/derivative.h"
#include "core/flat_model.h"

namespace assur {

enum class Role : uint8_t {
  Continuous,
  Discrete,
  Parameter,
  Previous,  // pre() of its subject
  Relation,  // the value that an Event holds
  Delayed,   // the value of a Delay, which the runtime supplies
  Guess,     // the last value of its subject, from which the next is found
  Setting,   // fixed for a phase, at the value that its `start` has when the phase begins
};

// The value of every variable at one instant.
using Values = std::function<double(VarId)>;

class Context {
 public:
  Context(const Sources& sources, FlatModel& model);

  const Sources& sources;
  FlatModel& model;
  Graph& graph;
  std::vector<Diagnostic> warnings;

  size_t size() const { return links_.size(); }
  Variable& operator[](VarId v) { return model.variables[v]; }
  const Variable& operator[](VarId v) const { return model.variables[v]; }
  Role role(VarId v) const { return links_[v].role; }
  VarId derivative(VarId v) const { return links_[v].derivative; }
  VarId integral(VarId v) const { return links_[v].integral; }
  VarId subject(VarId v) const { return links_[v].subject; }
  VarId previous(VarId v) const { return links_[v].previous; }
  bool is_angle(VarId guess) const { return links_[guess].is_angle; }

  VarId add(std::string name, Role role, VarId subject = {});
  // These add the variable on first use.
  VarId make_derivative(VarId v);
  VarId make_previous(VarId v);
  Expr guess(VarId v, bool is_angle);
  Expr setting(std::string name, Expr value);

  void link(VarId v, VarId derivative);
  void unlink(VarId v);
  // Its memory is valid until the next `link` or `unlink`.
  Differentiator time_differentiator();

  Origin origin(VarId v) const { return {(*this)[v].location, (*this)[v].owner}; }
  Diagnostic blame(const Origin& origin, std::string message) const;
  void warn(const Origin& origin, std::string message);
  [[noreturn]] void fail(const Origin& origin, std::string message, std::vector<Note> notes = {}) const;
  std::vector<std::string> names(std::span<const VarId> variables) const;

 private:
  struct Links {
    Role role = Role::Continuous;
    VarId derivative;
    VarId integral;
    VarId subject;
    VarId previous;
    VarId guess;
    bool is_angle = false;
  };

  Store<VarId, Links> links_;
};

}  // namespace assur
