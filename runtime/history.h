// The past of one signal, as a piecewise polynomial through samples.
//
// Between two samples the signal is the polynomial through the later one and up to four before it. A sample is kept
// only where the polynomial through the kept ones stops predicting the signal, so the spacing follows the tolerance.
// No polynomial reaches across a break, where the signal jumps or bends.
#pragma once

#include <cstddef>
#include <vector>

namespace assur {

class History {
 public:
  // The signal has had this value for ever.
  History(double time, double value, double tolerance);

  // Whether a later sample lies close enough to the past for the stretch between them to be trusted.
  bool predicts(double time, double value) const;
  void extend(double time, double value);
  // The signal goes on from the latest sample's time, at this value.
  void add_break(double value);

  double latest_time() const { return samples_.back().time; }
  double latest_value() const { return samples_.back().value; }
  double latest_spacing() const;
  bool jumps_to(double value) const;

  // Breaks are passed one by one, and until then the signal keeps to their earlier side.
  double next_break() const;
  void pass_break();
  double at(double time) const;
  void forget_before(double time);

 private:
  struct Sample {
    double time;
    double value;
    size_t predecessors;  // in the polynomial that ends here; 0 just after a break
  };

  double evaluate(size_t last, size_t count, double time) const;
  bool predicts_from(size_t last, double time, double value) const;
  double allowed_error(double value) const;

  std::vector<Sample> samples_;
  double tolerance_;
  double peak_;
  size_t next_break_ = 0;  // the first sample after it, or 0 if there is none
};

}  // namespace assur
