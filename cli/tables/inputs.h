// A model's top-level inputs, and feeding them from a table.
#pragma once

#include "cli/tables/interpolation.h"
#include "cli/tables/table.h"
#include "core/flat_model.h"
#include "core/program.h"

namespace assur {

// The equations that give the top-level inputs their values, each with its input on the left.
std::vector<size_t> input_equations(const FlatModel& model);

class InputFeed {
 public:
  // Rewrites those equations. Throws Error.
  InputFeed(const Table& table, Interpolation method, FlatModel& model);

  double last_time() const { return last_time_; }
  // Adds a warning to the model if a run goes beyond the table.
  void warn_of_holding(FlatModel& model, double start, double stop) const;
  // Throws Error if the program needs a derivative that the interpolation lacks.
  void require_smoothness(const FlatModel& model, const Program& program) const;

 private:
  struct Lack {
    VarId input;
    uint32_t table;  // looked up in that derivative, and nowhere else
    const char* derivative;
  };

  Expr signal(FlatModel& model, VarId input, std::span<const Piece> pieces, Interpolation method);

  Location header_;
  double first_time_ = -std::numeric_limits<double>::infinity();  // of the range that all inputs cover
  double last_time_ = std::numeric_limits<double>::infinity();
  std::vector<Lack> lacks_;
};

}  // namespace assur
