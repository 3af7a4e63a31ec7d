// A mechanism's motion as shapes that ride on tracks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symbolic/mechanism/algebra.h"

namespace assur {

// A pose for each of the scene's times, or just one if it stands still.
using Track = std::vector<Placement>;
// A number for each of those times, or just one.
using Samples = std::vector<double>;

template <class Value>
const Value& sample(const std::vector<Value>& values, size_t instant) {
  return values[values.size() == 1 ? 0 : instant];
}

struct Place {
  size_t track = 0;
  Placement pose;  // on it
};

// As in the Modelica Standard Library: it runs along x from its origin, with its width along y.
struct Shape {
  std::string name;
  std::string type;
  Place place;
  std::array<Samples, 3> size;  // length, width and height
  std::array<double, 3> colour{};
  double opacity = 1;
  double extra = 0;
  bool optional = false;  // a solid that only shows a body's inertia
};

struct Scene {
  std::vector<double> times;
  std::vector<Track> tracks{Track(1)};  // the first is the ground
  std::vector<Shape> shapes;
  Vec up{0, 1, 0};

  // On a track that the motion keeps a fixed pose to, within `tolerance` metres; else on a new one.
  Place place(Track motion, double tolerance);
  Placement pose_of(const Place& place, size_t instant) const {
    return sample(tracks[place.track], instant) * place.pose;
  }
};

// For each pose: its x axis, its y axis and its origin.
std::vector<float> pose_numbers(const Track& track);

// Its x is along `length`, and its y as near to `width` as that allows.
Placement pose_along(const Vec& origin, const Vec& length, const Vec& width = {});

}  // namespace assur
