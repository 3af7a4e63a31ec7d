// A run's rows for plotting, in bounded memory, with no peak lost.
#pragma once

#include <span>
#include <vector>

namespace assur {

// About 22 MB of a page. A million rows of one signal fit whole.
inline constexpr size_t kNumbersInPage = size_t{1} << 21;

struct Curves {
  struct Signal {
    std::vector<double> values;  // at `times`
    // Empty unless rows were dropped. Then, for the stretch that each kept row begins: the time and the value of its
    // minimum, and of its maximum.
    std::vector<double> peaks;
  };

  std::vector<double> times;
  std::vector<Signal> signals;
};

class CurveRecorder {
 public:
  // Keeps about `numbers` numbers at most.
  CurveRecorder(size_t signals, size_t numbers);

  // Takes the first of the values.
  void add(double time, std::span<const double> values);
  // The last row is always kept. No row may follow.
  Curves finish();

 private:
  void begin_stretch();
  void merge_stretches(size_t factor);

  Curves curves_;
  size_t capacity_;  // in stretches
  size_t stride_ = 1;
  size_t rows_ = 0;
  double last_time_ = 0;
  std::vector<double> last_;
};

}  // namespace assur
