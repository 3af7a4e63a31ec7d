// A component that declares a shape is drawn as declared. Any other is drawn by how its frames move against each other:
// as a bar, a hinge, a ball, a rod, a slide or a spring. A mass is drawn as the solid that has its inertia.
#include "cli/page/drawing.h"

#include <algorithm>
#include <numbers>
#include <set>

namespace assur {
namespace {

using Colour = std::array<double, 3>;

constexpr size_t kGroundTrack = 0;
constexpr Colour kGroundColour{150, 158, 170};
constexpr Colour kPistonColour{168, 177, 190};
constexpr Colour kSteel{205, 210, 218};
constexpr Colour kJointColour{58, 64, 76};
constexpr Colour kSpringColour{214, 69, 65};
constexpr auto kBodyColours = std::to_array<Colour>(
    {{47, 111, 208}, {232, 150, 46}, {42, 157, 143}, {135, 96, 196}, {106, 168, 79}, {204, 94, 140}, {70, 78, 92}});

// Jacobi's method. Returns the principal axes, and leaves the moments on the diagonal.
Placement diagonalise(std::array<Vec, 3>& inertia) {
  constexpr size_t kRotations = 18;
  Placement principal;
  for (size_t step = 0; step < kRotations; ++step) {
    const size_t p = step % 3;
    const size_t q = (step + 1) % 3;
    if (inertia[p][q] == 0) continue;
    const double angle = std::atan2(2 * inertia[p][q], inertia[p][p] - inertia[q][q]) / 2;
    const Placement turn = rotation_by(angle * Vec::unit((step + 2) % 3));
    const Placement tensor{inertia};
    for (size_t i = 0; i < 3; ++i) inertia[i] = turn.direction_in(tensor.direction_out(turn.axes[i]));
    principal = principal * turn;
  }
  return principal;
}

class Draughtsman {
 public:
  explicit Draughtsman(Recording recording) : components_(std::move(recording.components)) {
    scene_.times = std::move(recording.times);
    double reach = 0;
    for (const Track& frame : recording.frames)
      reach = std::max(reach, norm(frame[0].origin - recording.frames[0][0].origin));
    size_ = reach > 0 ? reach : 1;
    for (Track& frame : recording.frames) frames_.push_back(scene_.place(std::move(frame), tolerance()));
  }

  Scene draw() {
    bool complete = true;
    for (const Component& component : components_) {
      if (component.has("enableAnimation") && norm(component.vector("n")) > 0) scene_.up = -component.vector("n");
      if (component.shape_type.empty() || !component.has("R.T[1,1]")) continue;
      if (is_drawable(component)) draw_declared(component);
      complete &= is_drawable(component);
    }
    const auto moves = [](const Shape& shape) { return shape.place.track != kGroundTrack; };
    if (!complete || std::ranges::none_of(scene_.shapes, moves)) draw_by_motion(complete && may_hide());
    return std::move(scene_);
  }

 private:
  // A slide, along which b goes between two points of a.
  struct Guide {
    const Component* component;
    Place a;
    Place b;
    Vec from;
    Vec to;
    Placement start;  // of b in a
  };

  size_t instants() const { return scene_.times.size(); }
  double tolerance() const { return 1e-5 * size_; }
  Vec point(const Place& frame, size_t instant) const { return scene_.pose_of(frame, instant).origin; }

  Colour colour_of(const Component& component, size_t track) {
    if (const Vec own = component.vector("color"); norm(own) > 0) return {own.x, own.y, own.z};
    if (track == kGroundTrack) return kGroundColour;
    // Bodies that begin with a like component, as the cylinders of an engine do, look alike.
    const std::string kind = component.name.substr(component.name.rfind('.') + 1);
    const auto body = body_colours_.try_emplace(track, kind_colours_.size());
    if (body.second) body.first->second = kind_colours_.try_emplace(kind, kind_colours_.size()).first->second;
    return kBodyColours.at(body.first->second % kBodyColours.size());
  }

  Shape& add(const Component& component, std::string type, const Place& place, Samples length, double width,
             const Colour& colour) {
    return scene_.shapes.emplace_back(
        Shape{component.name, std::move(type), place, {std::move(length), {width}, {width}}, colour});
  }

  // From one point to another, both in the coordinates of a frame.
  Shape& add_fixed(const Component& component, std::string type, const Place& frame, const Vec& from, const Vec& to,
                   double width, const Colour& colour) {
    return add(component, std::move(type), {frame.track, frame.pose * pose_along(from, to - from)}, {norm(to - from)},
               width, colour);
  }

  // Along the line between two frames, but for a margin at each end.
  Shape& add_between(const Component& component, std::string type, const Place& a, const Place& b, double width,
                     const Colour& colour, double margin_a = 0, double margin_b = 0) {
    Track motion;
    Samples length;
    for (size_t i = 0; i < instants(); ++i) {
      const Vec line = point(b, i) - point(a, i);
      motion.push_back(pose_along(point(a, i), line, i == 0 ? Vec() : motion.back().axes[1]));
      length.push_back(std::max(0.0, norm(line) - margin_a - margin_b));
    }
    Place place = scene_.place(std::move(motion), tolerance());
    place.pose = place.pose * Placement::shift({margin_a, 0, 0});
    return add(component, std::move(type), place, std::move(length), width, colour);
  }

  void add_ball(const Component& component, const Place& frame, double diameter, const Colour& colour) {
    add_fixed(component, "sphere", frame, {-diameter / 2, 0, 0}, {diameter / 2, 0, 0}, diameter, colour);
  }

  // Declared shapes

  // Any other type names a CAD file.
  static bool is_drawable(const Component& component) {
    constexpr std::array kTypes{"",     "box",  "sphere", "cylinder",  "pipecylinder",
                                "cone", "pipe", "beam",   "gearwheel", "spring"};
    return std::ranges::count(kTypes, component.shape_type) > 0;
  }

  static bool has_solid(const Component& component) {
    return is_drawable(component) && !component.frames.empty() && component.has("lengthDirection[1]") &&
           component.value("length") > 0 && component.value("width") + component.value("diameter") > 0;
  }

  Placement frame_of_shape(const Component& component, size_t instant) const {
    if (!component.frames.empty()) return scene_.pose_of(frames_[component.frames[0]], instant);
    Placement frame = Placement::shift(component.vector("r", instant));
    for (size_t i = 0; i < 9; ++i) {
      const std::array name{'R', '.', 'T', '[', static_cast<char>('1' + i / 3), ',', static_cast<char>('1' + i % 3),
                            ']'};
      frame.axes[i / 3][i % 3] = component.value({name.data(), name.size()}, instant);
    }
    return frame;
  }

  void draw_declared(const Component& component) {
    const auto varies = [&](std::string_view prefix) {
      return std::ranges::any_of(component.values, [&](const auto& entry) {
        return entry.first.starts_with(prefix) && entry.second.size() > 1;
      });
    };
    const bool shifts = varies("r_shape") || varies("lengthDirection") || varies("widthDirection");
    Track motion;
    Placement offset;
    for (size_t i = 0; i < instants(); ++i) {
      if (i == 0 || shifts) {
        offset = pose_along(component.vector("r_shape", i), component.vector("lengthDirection", i),
                            component.vector("widthDirection", i));
      }
      motion.push_back(frame_of_shape(component, i) * offset);
    }
    const Place place = scene_.place(std::move(motion), tolerance());
    outlined_.insert(place.track);
    const auto samples = [&](const char* name) {
      return component.has(name) ? component.values.find(name)->second : Samples{0};
    };
    Shape& shape = add(component, component.shape_type.empty() ? "box" : component.shape_type, place, samples("length"),
                       0, colour_of(component, place.track));
    if (component.frames.empty())
      shape.colour = {component.value("color[1]"), component.value("color[2]"), component.value("color[3]")};
    if (const double diameter = component.value("diameter"); diameter > 0) {
      shape.type = "pipe";
      shape.size[1] = shape.size[2] = {diameter};
      shape.extra = component.value("innerDiameter") / diameter;
    } else {
      shape.size[1] = samples("width");
      shape.size[2] = samples(component.value("height") > 0 ? "height" : "width");
      shape.extra = component.value("extra");
    }
  }

  // Shapes by default

  // A model that turns all animation off, for speed, is drawn whole.
  bool may_hide() const {
    const auto is_shown = [](const Component& part) { return part.value("animation") != 0 && part.frames.size() > 1; };
    const auto turns_off = [](const Component& world) {
      return world.has("enableAnimation") && world.value("enableAnimation") == 0;
    };
    return std::ranges::any_of(components_, is_shown) && std::ranges::none_of(components_, turns_off);
  }

  void draw_by_motion(bool may_hide) {
    std::vector<bool> composite(components_.size());
    for (size_t i = components_.size(); i-- > 1;) {
      if (composite[i] || !components_[i].frames.empty()) composite[components_[i].parent] = true;
    }
    choose_thickness(composite);
    std::vector<bool> done(components_.size());
    std::vector<const Component*> masses;
    for (size_t i = 1; i < components_.size(); ++i) {
      const Component& component = components_[i];
      done[i] = done[component.parent] || (may_hide && component.has("animation") && component.value("animation") == 0);
      if (done[i] || component.frames.empty()) continue;
      if (has_solid(component)) {
        draw_declared(component);
        done[i] = true;
      } else if (component.frames.size() > 1 && (!composite[i] || component.has("e_rel_0[1]"))) {
        draw_link(component, frames_[component.frames[0]], frames_[component.frames[1]]);
        done[i] = true;
      } else if (!composite[i] && component.value("m") > 0 && component.has("r_CM[1]")) {
        masses.push_back(&component);
      }
    }
    for (const Component* mass : masses) draw_mass(*mass, frames_[mass->frames[0]]);
    for (const Guide& guide : guides_) draw_guide(guide);
  }

  // To suit both the mechanism's size and its moving links.
  void choose_thickness(const std::vector<bool>& composite) {
    std::vector<double> lengths;
    for (size_t i = 0; i < components_.size(); ++i) {
      const std::vector<size_t>& ends = components_[i].frames;
      if (composite[i] || ends.empty() || frames_[ends.back()].track == kGroundTrack) continue;
      const double length = ends.size() == 1 ? norm(components_[i].vector("r_CM"))
                                             : norm(point(frames_[ends[1]], 0) - point(frames_[ends[0]], 0));
      if (length > tolerance()) lengths.push_back(length);
    }
    std::ranges::sort(lengths);
    const double typical = lengths.empty() ? size_ : lengths[lengths.size() * 2 / 3];
    thickness_ = std::clamp(0.025 * size_, 0.04 * typical, 0.1 * typical);
  }

  void draw_link(const Component& component, const Place& a, const Place& b) {
    Track relative;
    Samples distances;
    for (size_t i = 0; i < instants(); ++i) {
      relative.push_back(scene_.pose_of(a, i).inverse() * scene_.pose_of(b, i));
      distances.push_back(norm(relative.back().origin));
    }
    const auto [shortest, longest] = std::ranges::minmax(distances);
    const auto turned = [&](const Placement& pose) { return squared_misalignment(pose, relative[0]); };
    if (longest - shortest > tolerance() && component.has("e_rel_0[1]")) {
      const bool only_damps = component.has("d") && !component.has("numberOfWindings");
      if (!component.has("numberOfWindings") || component.has("d")) draw_telescope(component, a, b, shortest);
      if (!only_damps) draw_coil(component, a, b, component.has("numberOfWindings") ? 0 : shortest);
    } else if (a.track == b.track) {
      draw_bar(component, a, relative[0].origin);
    } else if (longest <= tolerance()) {
      draw_pivot(component, a, relative[0], relative);
      for (const Place& end : {a, b}) draw_mount(component, end);
    } else if (turned(std::ranges::max(relative, {}, turned)) < 1e-9) {
      draw_slide(component, a, b, relative, distances);
    } else if (longest - shortest <= tolerance()) {
      add_between(component, "cylinder", a, b, 0.75 * thickness_, kSteel);
      for (const Place& end : {a, b}) {
        add_ball(component, end, 1.7 * thickness_, kJointColour);
        draw_mount(component, end);
      }
    }
  }

  void draw_bar(const Component& component, const Place& frame, const Vec& to) {
    // The ground's bars are clutter, but a mechanism that stands still is all ground.
    if (norm(to) <= tolerance() || (frame.track == kGroundTrack && scene_.tracks.size() > 1)) return;
    const Colour colour = colour_of(component, frame.track);
    outlined_.insert(frame.track);
    add_fixed(component, "cylinder", frame, {}, to, thickness_, colour);
    for (const Vec& end : {Vec(), to})
      add_ball(component, {frame.track, frame.pose * Placement::shift(end)}, thickness_, colour);
  }

  // Marks where a joint holds on to the ground.
  void draw_mount(const Component& component, const Place& frame) {
    if (frame.track != kGroundTrack) return;
    const Vec half{1.4 * thickness_, 0, 0};
    add_fixed(component, "box", frame, -half, half, 2 * half.x, kGroundColour).opacity = 0.4;
  }

  // A hinge if one axis stays put, and otherwise a ball.
  void draw_pivot(const Component& component, const Place& a, const Placement& start, const Track& relative) {
    const auto sine_axis = [&](const Placement& pose) {
      return cross(start.axes[0], pose.axes[0]) + cross(start.axes[1], pose.axes[1]) +
             cross(start.axes[2], pose.axes[2]);
    };
    const Vec axis =
        sine_axis(std::ranges::max(relative, {}, [&](const Placement& pose) { return norm(sine_axis(pose)); }));
    const bool is_hinge = component.has("n[1]") && std::ranges::all_of(relative, [&](const Placement& pose) {
                            return norm(pose.direction_in(axis) - start.direction_in(axis)) <= 1e-4 * norm(axis);
                          });
    if (is_hinge && norm(axis) > 0) {
      const Vec half = 1.1 * thickness_ * normalised(axis);
      add_fixed(component, "cylinder", a, -half, half, 1.9 * thickness_, kJointColour);
      add_fixed(component, "cylinder", a, -1.4 * half, 1.4 * half, 0.8 * thickness_, kSteel);
    } else {
      add_ball(component, a, 2 * thickness_, kJointColour);
    }
  }

  void draw_slide(const Component& component, const Place& a, const Place& b, const Track& relative,
                  const Samples& distances) {
    const auto moved = [&](const Placement& pose) { return norm(pose.origin - relative[0].origin); };
    const Vec along = normalised(std::ranges::max(relative, {}, moved).origin - relative[0].origin);
    const auto off_line = [&](const Placement& pose) { return norm(cross(pose.origin, along)) > 10 * tolerance(); };
    if (std::ranges::any_of(relative, off_line)) return;
    const auto [first, last] =
        std::ranges::minmax(relative, {}, [&](const Placement& pose) { return dot(pose.origin, along); });
    const auto [shortest, longest] = std::ranges::minmax(distances);
    if (a.track != kGroundTrack && shortest > 0.3 * longest && dot(first.origin, last.origin) > 0) {
      draw_telescope(component, a, b, shortest);
      if (has_spring_along(distances)) draw_coil(component, a, b, shortest);
      return;
    }
    guides_.push_back({&component, a, b, first.origin, last.origin, relative[0]});
  }

  // A sleeve if a cylinder slides along its own axis, and otherwise a rail with a carriage.
  void draw_guide(const Guide& guide) {
    const Vec along = normalised(guide.to - guide.from);
    const Placement to_guide = guide.start * guide.b.pose.inverse();
    for (Shape& shape : scene_.shapes) {
      const Placement pose = to_guide * shape.place.pose;
      const bool is_piston = shape.place.track == guide.b.track && (shape.type == "cylinder" || shape.type == "pipe") &&
                             shape.opacity == 1 && shape.size[1][0] > 3 * thickness_ &&
                             norm(cross(pose.axes[0], along)) < 1e-6;
      if (!is_piston) continue;
      if (shape.type == "cylinder" && !outlined_.contains(guide.b.track)) shape.colour = kPistonColour;
      const Vec reach = shape.size[0][0] / 2 * along;
      const Vec offset = pose.point_out({shape.size[0][0] / 2, 0, 0}) - guide.start.origin;
      Shape& sleeve = add_fixed(*guide.component, "pipe", guide.a, guide.from + offset - reach,
                                guide.to + offset + reach, 1.05 * shape.size[1][0], kGroundColour);
      sleeve.extra = 0.97;
      sleeve.opacity = 0.16;
      return;
    }
    const Vec margin = 1.5 * thickness_ * along;
    const Vec half = guide.start.direction_in(0.8 * margin);
    add_fixed(*guide.component, "cylinder", guide.a, guide.from - margin, guide.to + margin, 0.4 * thickness_, kSteel);
    add_fixed(*guide.component, "box", guide.b, -half, half, 1.6 * thickness_, kJointColour);
  }

  // A one-dimensional spring has no frames, but its length gives it away.
  bool has_spring_along(const Samples& distances) const {
    return std::ranges::any_of(components_, [&](const Component& spring) {
      bool follows = spring.has("s_rel0") && spring.has("s_rel");
      for (size_t i = 0; follows && i < instants(); ++i)
        follows = std::abs(std::abs(spring.value("s_rel", i)) - distances[i]) <= tolerance();
      return follows;
    });
  }

  void draw_telescope(const Component& component, const Place& a, const Place& b, double shortest) {
    const Place place = add_between(component, "cylinder", a, b, 0.9 * thickness_, kSteel).place;
    add(component, "cylinder", place, {0.72 * shortest}, 2.1 * thickness_, kJointColour);
    outlined_.insert({a.track, b.track});
  }

  // Around a strut of this length, it sits on the upper part.
  void draw_coil(const Component& component, const Place& a, const Place& b, double strut) {
    Shape& coil = add_between(component, "spring", a, b, (strut > 0 ? 2.8 : 1.5) * thickness_, kSpringColour,
                              0.35 * strut, 0.04 * strut);
    coil.size[2] = {(strut > 0 ? 0.55 : 0.3) * thickness_};
    coil.extra = std::max(6.0, component.value("numberOfWindings"));
  }

  void draw_mass(const Component& component, const Place& frame) {
    const auto entry = [&](const char* name) { return component.value(name) / component.value("m"); };
    std::array<Vec, 3> inertia{{{entry("I_11"), entry("I_21"), entry("I_31")},
                                {entry("I_21"), entry("I_22"), entry("I_32")},
                                {entry("I_31"), entry("I_32"), entry("I_33")}}};
    const Placement principal = diagonalise(inertia);
    // The edges of the box with this inertia. The odd one out is the length.
    Vec edges;
    for (size_t i = 0; i < 3; ++i) {
      edges[i] = std::sqrt(6 * std::max(0.0, inertia[0][0] + inertia[1][1] + inertia[2][2] - 2 * inertia[i][i]));
    }
    const auto mismatch = [&](size_t axis) { return std::abs(edges[(axis + 1) % 3] - edges[(axis + 2) % 3]); };
    const size_t axis = std::ranges::min({size_t{0}, size_t{1}, size_t{2}}, {}, mismatch);
    Vec size{edges[axis], edges[(axis + 1) % 3], edges[(axis + 2) % 3]};
    const bool round = mismatch(axis) <= 1e-3 * size.y;
    const bool ball = round && std::abs(size.x - size.y) <= 1e-3 * size.y;
    if (ball) size = std::max(std::sqrt(5.0 / 3) * size.x, 2.5 * thickness_) * Vec{1, 1, 1};
    if (round && !ball) size.y = size.z = 2 / std::numbers::sqrt3 * size.y;
    size = size.map([&](double edge) { return std::max(edge, 0.3 * thickness_); });

    const Vec centre = component.vector("r_CM");
    const Vec& along = principal.axes[axis];
    const Colour colour = colour_of(component, frame.track);
    // Where a body shows already, the solid would only hide it.
    const bool is_extra = !ball && outlined_.contains(frame.track);
    if (!is_extra && (ball || 2 * norm(centre) > norm(size))) draw_bar(component, frame, centre);
    const Placement pose = pose_along(centre - size.x / 2 * along, along, principal.axes[(axis + 1) % 3]);
    Shape& solid = add(component, ball ? "sphere" : (round ? "cylinder" : "box"), {frame.track, frame.pose * pose},
                       {size.x}, size.y, colour);
    solid.size[2] = {size.z};
    solid.opacity = is_extra ? 0.3 : 1;
    solid.optional = is_extra;
  }

  std::vector<Component> components_;
  std::vector<Place> frames_;
  Scene scene_;
  double size_ = 1;
  double thickness_ = 0;
  std::set<size_t> outlined_;  // the tracks that have a bar or a declared shape
  std::vector<Guide> guides_;
  std::map<size_t, size_t> body_colours_;
  std::map<std::string, size_t> kind_colours_;
};

}  // namespace

std::optional<Scene> draw(Recording recording) {
  if (recording.times.empty()) return std::nullopt;
  Scene scene = Draughtsman(std::move(recording)).draw();
  return scene.shapes.empty() ? std::nullopt : std::optional(std::move(scene));
}

}  // namespace assur
