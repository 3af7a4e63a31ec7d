// --against: measured signals, and how far a run lies from them.
#pragma once

#include "cli/tables/table.h"
#include "cli/terminal.h"
#include "cli/trajectories.h"
#include "core/flat_model.h"

namespace assur {

struct MeasuredSignal {
  size_t output = 0;
  std::string name;
  std::string unit;
  std::vector<double> x;
  std::vector<double> y;

  // Of the run less the measurement, over the points that the run reaches.
  size_t points = 0;
  double mean_error = 0;
  double rms_error = 0;
  double largest_error = 0;
  double largest_at = 0;
  double range = 0;  // of those points' measured values
};

class Measured {
 public:
  // Adds the variables that the table names to the outputs. `over` names the abscissa, or is empty. Throws Error.
  Measured(const Table& table, std::string over, bool zeroed, FlatModel& model, std::vector<VarId>& outputs);

  void add(double time, std::span<const double> outputs);
  // After the last row. If zeroed, it moves each measured curve onto the run's at its first point.
  void find_errors();

  const std::string& over() const { return over_; }
  std::optional<size_t> output_of_abscissa() const { return abscissa_; }
  const std::vector<MeasuredSignal>& signals() const { return signals_; }
  TextRows error_rows() const;
  // Throws Error if nothing could be compared.
  void require_overlap() const;

 private:
  std::vector<double> run_at(size_t column, std::span<const double> x, std::span<const double> near) const;

  std::string path_;
  std::string over_;
  bool zeroed_;
  std::optional<size_t> abscissa_;
  std::vector<MeasuredSignal> signals_;
  Trajectories run_;  // with the abscissa in place of the time
};

}  // namespace assur
