// The equation of motion of tests/cases/mechanisms/engine_v6.mdl, by Lagrange's method in the crank angle q:
//   M(q) q'' + M'(q) q'^2 / 2 = Q.
// In each cylinder the crank pin is at (r cos a, r sin a), along and across the bore. A prime is d/dq.
#include <cmath>
#include <numbers>

#include "bench/hand_derived/harness.h"

namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kDegree = kPi / 180;
constexpr double kGravity = 9.81;
constexpr double kRadius = 0.04;
constexpr double kLength = 0.148;
constexpr double kArea = kPi * 0.089 * 0.089 / 4;
constexpr double kClearance = 2 * kRadius / (9.5 - 1);
constexpr double kPistonMass = 0.46;
constexpr double kRodMass = 0.58;
constexpr double kRodInertia = 0.0021;
constexpr double kRodCentre = 0.7;  // of the way from the piston to the pin
constexpr double kThrowMass = 2.4;
constexpr double kThrowOffset = -0.006;
constexpr double kFlywheel = 0.28;
constexpr double kJournal = 7800 * kPi * 0.03 * 0.03 * 0.056 * 0.03 * 0.03 / 2;
constexpr double kShaft = kFlywheel + 6 * (kJournal + 0.005 + kThrowMass * kThrowOffset * kThrowOffset);

struct Cylinder {
  Cylinder(double bank, double pin_offset, int turn)
      : cycle_start((bank + pin_offset + 360 * turn) * kDegree),
        cos_start(std::cos(cycle_start)),
        sin_start(std::sin(cycle_start)),
        cos_bank(std::cos(bank * kDegree)),
        sin_bank(std::sin(bank * kDegree)) {}

  double cycle_start, cos_start, sin_start, cos_bank, sin_bank;
};

struct Engine {
  using States = std::array<double, 3>;  // angle, speed, filtered torque
  enum class Stroke : char { Intake, Compression, Power, Exhaust };
  using Switches = std::array<Stroke, 6>;

  States start = {0.3, 90, 0};
  std::array<Cylinder, 6> cylinders = {
      {{30, 330, 1}, {-30, 150, 0}, {30, 210, 0}, {-30, 30, 1}, {30, 90, 1}, {-30, 270, 1}}};

  Switches switches(const States& x) const {
    Switches strokes{};
    for (size_t i = 0; i < strokes.size(); ++i) {
      const double phase = std::fmod(x[0] - cylinders[i].cycle_start + 8 * kPi, 4 * kPi) / kDegree;
      strokes[i] = static_cast<Stroke>((phase >= 215) + (phase >= 352) + (phase >= 500));
    }
    return strokes;
  }

  static double pressure(Stroke stroke, double s) {
    if (stroke == Stroke::Intake) return 0.9e5;
    if (stroke == Stroke::Exhaust) return 1.15e5;
    const double squeeze = (kClearance + 2 * kRadius) / (kClearance + kRadius + kLength - s);
    return (stroke == Stroke::Power ? 3.1 * 0.9e5 : 0.9e5) * std::pow(squeeze, 1.3);
  }

  void rates(double /*time*/, const States& x, const Switches& strokes, States& out) const {
    const double cos_q = std::cos(x[0]);
    const double sin_q = std::sin(x[0]);
    const double speed = x[1];
    const double load = 0.0035 * speed * speed;
    double mass = kShaft;
    double half_slope = 0;
    double torque = -load;
    for (size_t i = 0; i < cylinders.size(); ++i) {
      const Cylinder& c = cylinders[i];
      const double along = kRadius * (cos_q * c.cos_start + sin_q * c.sin_start);
      const double across = kRadius * (sin_q * c.cos_start - cos_q * c.sin_start);
      const double height = std::sqrt(kLength * kLength - across * across);
      const double inverse = 1 / height;
      const double tilt1 = along * inverse;  // the rod's angle, differentiated once and twice
      const double tilt2 = across * (tilt1 * tilt1 - 1) * inverse;
      const double s1 = -across * (1 + tilt1);
      const double s2 = -along * (1 + tilt1) - across * tilt2;
      const double u1 = (1 - kRodCentre) * s1 - kRodCentre * across;  // the rod's centre, along the bore
      const double u2 = (1 - kRodCentre) * s2 - kRodCentre * along;
      const double v1 = kRodCentre * along;  // and across it
      const double v2 = -kRodCentre * across;
      mass += kPistonMass * s1 * s1 + kRodMass * (u1 * u1 + v1 * v1) + kRodInertia * tilt1 * tilt1;
      half_slope += kPistonMass * s1 * s2 + kRodMass * (u1 * u2 + v1 * v2) + kRodInertia * tilt1 * tilt2;

      constexpr double kThrow = kThrowMass * kThrowOffset / kRadius;
      const double rise = c.cos_bank * (kPistonMass * s1 + kRodMass * u1 - kThrow * across) -
                          c.sin_bank * (kRodMass * v1 + kThrow * along);
      torque += s1 * (kArea * (1e5 - pressure(strokes[i], along + height)) - 6 * s1 * speed) - kGravity * rise;
    }
    out[0] = speed;
    out[1] = (torque - half_slope * speed * speed) / mass;
    out[2] = (kFlywheel * out[1] + load - x[2]) * (1 / 0.01);
  }
};

}  // namespace

int main() {
  const auto x = integrate_and_time(Engine(), 0.5, 200000);
  std::printf("crankAngle %.12g\ncrankSpeed %.12g\nfilteredTorque %.12g\n", x[0], x[1], x[2]);
}
