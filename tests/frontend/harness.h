// Flattens models given as text, and reads values from the result without a solver.
#pragma once

#include <map>
#include <string>

#include "frontend/frontend.h"
#include "tests/catch.h"

namespace assur::test {

// A fresh folder, removed at the end.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

// By name. The keys "time", "initial", "pre(x)" and "der(x)" mean what they say.
using Given = std::map<std::string, double>;

class Flat {
 public:
  // `text` is a file, or the inside of a model if it has no line that starts with "end".
  explicit Flat(const std::string& text, ModelRequest request = {});

  const FlatModel& model() const { return model_; }
  const Variable& variable(const std::string& name) const;
  bool has(const std::string& name) const;
  // Follows the equations that have a variable on their left side.
  double value(const std::string& name, const Given& given = {}) const;
  double value(Expr expression, const Given& given = {}) const;
  size_t count(EquationKind kind) const;
  size_t count(Op op) const;
  bool balanced() const;
  std::string warnings() const;

 private:
  Sources sources_;
  FlatModel model_;
};

// The value of an expression, beside the given declarations.
double value_of(const std::string& expression, const std::string& declarations = "");
// The rendered messages, or "no error".
std::string error_of(const std::string& text, ModelRequest request = {});
void check_error(const std::string& text, const std::string& expected, const ModelRequest& request = {});

}  // namespace assur::test
