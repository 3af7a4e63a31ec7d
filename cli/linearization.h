// A model's linear form about one point: x' = A x + B u, y = C x + D u, and what follows from it.
#pragma once

#include <complex>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

namespace assur {

using Rows = std::vector<std::vector<double>>;

struct Mode {
  std::complex<double> eigenvalue;          // of a conjugate pair, the upper one
  std::vector<std::complex<double>> shape;  // over the states; its largest position, or else state, is 1

  double angular_frequency() const { return std::abs(eigenvalue); }
  double frequency() const { return angular_frequency() / (2 * std::numbers::pi); }
  double damping_ratio() const { return eigenvalue.real() == 0 ? 0 : -eigenvalue.real() / angular_frequency(); }
};

// A state, and the state that is its derivative.
struct Coordinate {
  size_t position = 0;
  size_t velocity = 0;
};

// M q'' + D q' + K q = generalised forces.
struct SecondOrderForm {
  std::string basis;  // what fixes the scale of each row
  Rows mass;
  Rows damping;
  Rows stiffness;
};

struct Linearization {
  std::string model;
  double time = 0;
  std::vector<std::string> states;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<double> state_values;
  std::vector<double> state_rates;
  std::vector<size_t> moving;  // the states that are not at rest
  Rows a;
  Rows b;
  Rows c;
  Rows d;
  std::vector<Mode> modes;  // slowest first
  std::vector<Coordinate> coordinates;
  std::optional<SecondOrderForm> second_order;

  bool all_states_pair_off() const { return 2 * coordinates.size() == states.size(); }
};

}  // namespace assur
