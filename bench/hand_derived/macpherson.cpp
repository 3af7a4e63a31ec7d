// The equation of motion of tests/cases/mechanisms/macpherson.mdl, by virtual work in the arm's angle q:
//   M(q) q'' + C(q) q'^2 = Q.
// The strut's length follows from the distance between the lower ball and the top mount, and the upright's pose from
// those two points and the tie rod. Rates are found in the upright's frame. A digit counts derivatives by q.
#include <cmath>
#include <numbers>

#include "bench/hand_derived/harness.h"

namespace {

struct Vector {
  double x, y, z;
};

constexpr Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vector operator*(double k, Vector a) { return {k * a.x, k * a.y, k * a.z}; }
constexpr Vector operator-(Vector a, Vector b) { return a + -1 * b; }
constexpr double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
Vector unit(Vector a) { return 1 / std::sqrt(dot(a, a)) * a; }

struct Matrix {
  Vector x, y, z;  // rows
};

constexpr Vector operator*(const Matrix& m, Vector a) { return {dot(m.x, a), dot(m.y, a), dot(m.z, a)}; }
constexpr Matrix operator+(const Matrix& a, const Matrix& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Matrix outer(Vector a, Vector b) { return {a.x * b, a.y * b, a.z * b}; }
constexpr Matrix diagonal(double x, double y, double z) { return {{x, 0, 0}, {0, y, 0}, {0, 0, z}}; }
constexpr Matrix point_inertia(double mass, Vector r) {
  return diagonal(mass * dot(r, r), mass * dot(r, r), mass * dot(r, r)) + outer(-mass * r, r);
}

constexpr double kGravity = 9.81;
constexpr Vector kPivot = {0.02, 0.36, 0.19};
constexpr Vector kBall = {0.012, 0.715, 0.175};
constexpr Vector kTop = {-0.045, 0.575, 0.8};
constexpr Vector kRack = {-0.15, 0.31, 0.264};
constexpr Vector kArmCentre = {-0.08, 0.14, 0};
constexpr Matrix kArmInertia =
    Matrix{{0.04, -0.012, 0}, {-0.012, 0.03, 0}, {0, 0, 0.068}} + point_inertia(3.8, kArmCentre);

// On the upright, from the lower ball.
constexpr Vector kBase = Vector{-0.005, 0.615, 0.38} - kBall;
constexpr Vector kTie = Vector{-0.125, 0.68, 0.26} - kBall;
constexpr Vector kHub = Vector{0, 0.76, 0.31} - kBall;
constexpr Vector kPatch = Vector{0, 0.764, 0} - kBall;
constexpr Vector kUprightCentre = {-0.015, -0.035, 0.16};
constexpr Vector kStrut = kTop - kBall - kBase;
constexpr double kTieSquared = dot(kBall + kTie - kRack, kBall + kTie - kRack);
constexpr double kMass = 14 + 21;
constexpr Vector kMoment = 14 * kUprightCentre + 21 * kHub;
constexpr Vector kRodMoment = 1.6 * -0.3 * kStrut;
// The strut's rod turns with the upright, about the fixed top mount, so its inertia about that point simply adds.
constexpr Matrix kInertia = Matrix{{0.26, 0, 0}, {0, 0.27, 0.04}, {0, 0.04, 0.07}} + point_inertia(14, kUprightCentre) +
                            diagonal(0.65, 1.1, 0.65) + point_inertia(21, kHub) + diagonal(0.016, 0.016, 0.001) +
                            point_inertia(1.6, -0.3 * kStrut);

struct Corner {
  using States = std::array<double, 2>;
  struct Switches {};

  States start = {0, 0};
  Vector axis = unit(kPivot - Vector{-0.3, 0.38, 0.205});
  Vector slide = unit(kStrut);
  // A point of the arm is at its part along the axis, plus cos q times its radial, plus sin q times its tangential.
  Vector centre = kPivot + dot(kBall - kPivot, axis) * axis;
  Vector radial = kBall - centre;
  Vector tangential = cross(axis, radial);
  double arm_inertia = dot(axis, kArmInertia* axis);
  double arm_rise_cos = 3.8 * cross(axis, kArmCentre).z;
  double arm_rise_sin = 3.8 * cross(axis, cross(axis, kArmCentre)).z;
  double base_along = dot(kBase, slide);

  static Switches switches(const States& /*x*/) { return {}; }

  // How far the top mount lies along the strut's axis, from the foot of the lower ball on it.
  double reach(Vector to_top) const {
    return std::sqrt(dot(to_top, to_top) - dot(kBase, kBase) + base_along * base_along);
  }
  double strut_length(double q) const {
    return reach(kTop - centre - std::cos(q) * radial - std::sin(q) * tangential) - base_along;
  }

  void rates(double time, const States& x, Switches /*switches*/, States& out) const {
    const double cos_q = std::cos(x[0]);
    const double sin_q = std::sin(x[0]);
    const Vector spoke = cos_q * radial + sin_q * tangential;
    const Vector ball = centre + spoke;
    const Vector d = kTop - ball;
    const double along = reach(d);
    const double s = along - base_along;
    const Vector top = kBase + s * slide;

    // The steering arm w in the world: its length, and its products with d and e, are known.
    const Vector e = ball - kRack;
    const Vector normal = cross(d, e);
    const double wd = dot(kTie, top);
    const double we = (kTieSquared - dot(kTie, kTie) - dot(e, e)) / 2;
    const double inverse_area = 1 / dot(normal, normal);
    const Vector in_plane = inverse_area * cross(wd * e - we * d, normal);
    const Vector w = in_plane + std::sqrt((dot(kTie, kTie) - dot(in_plane, in_plane)) * inverse_area) * normal;

    // From the world to the upright, through one orthogonal triad known in both.
    const double inverse_d = 1 / dot(d, d);
    const Vector side = cross(d, w);
    const Vector own_side = cross(top, kTie);
    const double inverse_side = 1 / dot(side, side);
    const Matrix turn = outer(inverse_d * top, d) + outer(inverse_side * own_side, side) +
                        outer(inverse_d * inverse_side * cross(top, own_side), cross(d, side));
    const Vector up = {turn.x.z, turn.y.z, turn.z.z};
    const Vector world_ball1 = cos_q * tangential - sin_q * radial;
    const Vector ball1 = turn * world_ball1;
    const Vector ball2 = -1 * (turn * spoke);
    const Vector rod = turn * e + kTie;

    // Solves p + omega x top + rate * slide = 0 and omega . lever = -k, for velocities and accelerations alike.
    const Vector lever = cross(kTie, rod);
    const double inverse_along = 1 / along;
    const double inverse_lever = 1 / dot(top, lever);
    const auto close = [&](Vector p, double k, double& rate) {
      rate = -dot(top, p) * inverse_along;
      const Vector swing = inverse_d * cross(p + rate * slide, top);
      return swing - (k + dot(swing, lever)) * inverse_lever * top;
    };
    double s1 = 0;
    double s2 = 0;
    const Vector omega = close(ball1, dot(rod, ball1), s1);
    const Vector swept = cross(omega, kTie);
    const Vector alpha = close(ball2 + cross(omega, cross(omega, top) + 2 * s1 * slide),
                               dot(rod, ball2 + cross(omega, swept)) + dot(ball1 + swept, ball1 + swept), s2);

    const Vector moment1 = cross(omega, kMoment);
    const Vector momentum = kInertia * omega;
    const double mass = arm_inertia + dot(ball1, kMass * ball1 + 2 * moment1) + dot(omega, momentum);
    const double bias =
        dot(ball2, moment1) + dot(ball1, cross(alpha, kMoment) + cross(omega, moment1)) + dot(alpha, momentum);
    const double road = 0.055 * std::sin(2 * std::numbers::pi * 1.5 * time);
    const double tyre = 3900 + 210000 * (road - ball.z - dot(up, kPatch));
    const double rise = cos_q * arm_rise_cos + sin_q * arm_rise_sin + kMass * world_ball1.z +
                        dot(up, cross(omega, kMoment + kRodMoment));
    const double force = tyre * (world_ball1.z + dot(up, cross(omega, kPatch))) - kGravity * rise -
                         s1 * (27000 * (s - 0.56) + 1700 * s1 * x[1]);
    out[0] = x[1];
    out[1] = (force - bias * x[1] * x[1]) / mass;
  }
};

}  // namespace

int main() {
  const Corner corner;
  std::printf("strutLength %.12g\n", corner.strut_length(integrate_and_time(corner, 1, 20000)[0]));
}
