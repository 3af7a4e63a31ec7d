// Vectors and poses in space, over numbers and over expressions alike.
#pragma once

#include <array>
#include <cmath>
#include <type_traits>

#include "core/graph.h"

namespace assur {

// An expression with operators. A constant is held as a number and needs no graph.
class Sym {
 public:
  Sym(double number = 0) : number_(number) {}
  Sym(Graph& graph, Expr e)
      : graph_(graph.is_constant(e) ? nullptr : &graph), expr_(e), number_(graph.is_constant(e) ? graph.value(e) : 0) {}

  bool is_number() const { return graph_ == nullptr; }
  double number() const { return number_; }
  Expr in(Graph& graph) const { return is_number() ? graph.constant(number_) : expr_; }

  static Sym make(Op op, const Sym& a) {
    return a.is_number() ? Sym(apply(op, a.number_)) : Sym(*a.graph_, a.graph_->make(op, a.expr_));
  }
  static Sym make(Op op, const Sym& a, const Sym& b) {
    Graph* graph = a.is_number() ? b.graph_ : a.graph_;
    if (graph == nullptr) return apply(op, a.number_, b.number_);
    const Expr first = a.in(*graph);
    return {*graph, graph->make(op, first, b.in(*graph))};
  }

  friend Sym operator-(const Sym& a) { return make(Op::Neg, a); }
  friend Sym operator-(const Sym& a, const Sym& b) { return a + -b; }
  friend Sym operator*(const Sym& a, const Sym& b) { return make(Op::Mul, a, b); }
  friend Sym operator/(const Sym& a, const Sym& b) { return a * make(Op::Div, 1, b); }
  // Geometry that cancels but for rounding becomes an exact zero, which then folds away.
  friend Sym operator+(const Sym& a, const Sym& b) {
    const Sym sum = make(Op::Add, a, b);
    const bool cancelled = a.is_number() && b.is_number() && std::abs(sum.number_) < 1e-14 * std::abs(a.number_);
    return cancelled ? 0 : sum;
  }
  friend Sym sqrt(const Sym& a) { return make(Op::Sqrt, a); }
  friend Sym sin(const Sym& a) { return make(Op::Sin, a); }
  friend Sym cos(const Sym& a) { return make(Op::Cos, a); }

 private:
  Graph* graph_ = nullptr;
  Expr expr_;
  double number_ = 0;
};

template <class T>
struct Vector {
  T x = 0;
  T y = 0;
  T z = 0;

  T& operator[](size_t i) { return i == 0 ? x : (i == 1 ? y : z); }
  const T& operator[](size_t i) const { return i == 0 ? x : (i == 1 ? y : z); }
  static Vector unit(size_t i) { return {i == 0 ? 1.0 : 0.0, i == 1 ? 1.0 : 0.0, i == 2 ? 1.0 : 0.0}; }

  template <class Map>
  auto map(Map&& f) const {
    return Vector<std::decay_t<decltype(f(x))>>{f(x), f(y), f(z)};
  }

  friend Vector operator+(const Vector& a, const Vector& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vector operator-(const Vector& a, const Vector& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vector operator-(const Vector& a) { return {-a.x, -a.y, -a.z}; }
  friend Vector operator*(const T& k, const Vector& a) { return {k * a.x, k * a.y, k * a.z}; }
  friend T dot(const Vector& a, const Vector& b) {
    const T first = a.x * b.x;
    const T two = first + a.y * b.y;
    return two + a.z * b.z;
  }
  friend Vector cross(const Vector& a, const Vector& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
  friend T norm(const Vector& a) {
    using std::sqrt;
    return sqrt(dot(a, a));
  }
  friend Vector normalised(const Vector& a) { return (1 / norm(a)) * a; }
};

inline double tidied(double entry) { return entry; }
// An entry of a rotation that is 0 or 1 but for rounding becomes exactly that.
inline Sym tidied(const Sym& entry) {
  const double whole = std::round(entry.number());
  return entry.is_number() && std::abs(entry.number() - whole) < (whole == 0 ? 1e-14 : 1e-15) ? Sym(whole) : entry;
}

// A frame, as its parent sees it.
template <class T>
struct Pose {
  std::array<Vector<T>, 3> axes{Vector<T>::unit(0), Vector<T>::unit(1), Vector<T>::unit(2)};
  Vector<T> origin;

  static Pose turn_about_z(const T& cosine, const T& sine) {
    return {{Vector<T>{cosine, sine, 0}, Vector<T>{-sine, cosine, 0}, Vector<T>::unit(2)}};
  }
  static Pose shift(const Vector<T>& by) { return {.origin = by}; }
  // Its z is the given unit vector, and its x is normal to the parent's axis `reference`.
  static Pose along(const Vector<T>& z, size_t reference, const Vector<T>& origin = {}) {
    const Vector<T> x = normalised(cross(Vector<T>::unit(reference), z));
    return Pose{{x, cross(z, x), z}, origin}.tidy();
  }

  Vector<T> direction_out(const Vector<T>& local) const {
    return local.x * axes[0] + local.y * axes[1] + local.z * axes[2];
  }
  Vector<T> direction_in(const Vector<T>& outer) const {
    return {dot(axes[0], outer), dot(axes[1], outer), dot(axes[2], outer)};
  }
  Vector<T> point_out(const Vector<T>& local) const { return origin + direction_out(local); }

  Pose inverse() const {
    return {{direction_in(Vector<T>::unit(0)), direction_in(Vector<T>::unit(1)), direction_in(Vector<T>::unit(2))},
            -direction_in(origin)};
  }
  Pose operator*(const Pose& child) const {
    return Pose{{direction_out(child.axes[0]), direction_out(child.axes[1]), direction_out(child.axes[2])},
                point_out(child.origin)}
        .tidy();
  }

  Pose tidy() const {
    Pose result = *this;
    for (Vector<T>& axis : result.axes) axis = axis.map([](const T& entry) { return tidied(entry); });
    return result;
  }
  template <class Map>
  auto map(Map&& f) const {
    return Pose<std::decay_t<decltype(f(origin.x))>>{{axes[0].map(f), axes[1].map(f), axes[2].map(f)}, origin.map(f)};
  }
};

using Vec = Vector<double>;
using SymVec = Vector<Sym>;
using Placement = Pose<double>;
using SymPose = Pose<Sym>;

// The coordinate axis that is furthest from `direction`.
inline size_t furthest_axis(const Vec& direction) {
  constexpr double kTie = 1e-9;
  size_t best = 1;
  for (const size_t i : {2, 0}) {
    if (std::abs(direction[i]) < std::abs(direction[best]) - kTie * norm(direction)) best = i;
  }
  return best;
}

// From a quaternion, scalar part last. `scale` is 2 over its squared length.
template <class T>
Pose<T> rotation_of(const Vector<T>& v, const T& w, const T& scale = 2) {
  Pose<T> result;
  for (Vector<T>& axis : result.axes) axis = axis + scale * cross(v, cross(v, axis) + w * axis);
  return result;
}

inline Placement rotation_by(const Vec& turn) {
  const double angle = norm(turn);
  return angle == 0 ? Placement() : rotation_of((std::sin(angle / 2) / angle) * turn, std::cos(angle / 2));
}

// Zero for equal orientations, and about twice the squared angle for near ones.
inline double squared_misalignment(const Placement& a, const Placement& b) {
  double sum = 0;
  for (size_t i = 0; i < 3; ++i) sum += dot(a.axes[i] - b.axes[i], a.axes[i] - b.axes[i]);
  return sum;
}

// Numbers in (-1, 1), the same in every run.
class Dice {
 public:
  double operator()() {
    state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
    return static_cast<double>(state_ >> 11U) * 0x1p-52 - 1;
  }
  Vec vector() { return {(*this)(), (*this)(), (*this)()}; }
  Placement rotation() { return rotation_by(2.5 * vector()); }

 private:
  uint64_t state_ = 1;
};

}  // namespace assur
