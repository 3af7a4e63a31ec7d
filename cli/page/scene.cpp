// Rigid bodies are found from the motion alone, so they need no knowledge of the library that a model uses.
#include "cli/page/scene.h"

namespace assur {

Place Scene::place(Track motion, double tolerance) {
  constexpr double kMisalignment = 1e-9;
  for (size_t track = 0; track < tracks.size(); ++track) {
    const Place candidate{track, tracks[track][0].inverse() * motion[0]};
    bool rigid = true;
    // Backwards, since what starts at rest has moved by the end.
    for (size_t instant = times.size(); rigid && instant-- > 1;) {
      const Placement pose = pose_of(candidate, instant);
      const Placement& wanted = sample(motion, instant);
      rigid = norm(pose.origin - wanted.origin) <= tolerance && squared_misalignment(pose, wanted) <= kMisalignment;
    }
    if (rigid) return candidate;
  }
  tracks.push_back(std::move(motion));
  return {tracks.size() - 1};
}

std::vector<float> pose_numbers(const Track& track) {
  std::vector<float> numbers;
  numbers.reserve(9 * track.size());
  for (const Placement& pose : track) {
    for (const Vec& v : {pose.axes[0], pose.axes[1], pose.origin}) {
      for (size_t i = 0; i < 3; ++i) numbers.push_back(static_cast<float>(v[i]));
    }
  }
  return numbers;
}

Placement pose_along(const Vec& origin, const Vec& length, const Vec& width) {
  const Vec x = norm(length) > 0 ? normalised(length) : Vec::unit(0);
  const bool usable = norm(cross(x, width)) > 1e-6 * norm(width);
  const Vec z = normalised(cross(x, usable ? width : Vec::unit(furthest_axis(x))));
  return {{x, cross(z, x), z}, origin};
}

}  // namespace assur
