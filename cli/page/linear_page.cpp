// Bode curves, on a grid that is fine where a mode needs it.
#include "cli/page/linear_page.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/modal_analysis.h"

namespace assur {
namespace {

constexpr size_t kMostChannels = 400;

// In rad/s, from well below the slowest mode to well above the fastest.
std::vector<double> frequencies_for(std::span<const Mode> modes) {
  constexpr size_t kEvenPoints = 500;
  constexpr size_t kMostRefined = 40;
  constexpr int kToEachSide = 24;
  const double fastest = modes.empty() || modes.back().angular_frequency() == 0 ? 1 : modes.back().angular_frequency();
  double slowest = fastest;
  std::vector<double> frequencies;
  for (const Mode& mode : modes) {
    const double omega = mode.angular_frequency();
    if (omega <= 1e-7 * fastest) continue;
    slowest = std::min(slowest, omega);
    if (mode.eigenvalue.imag() == 0 || frequencies.size() > 2 * kToEachSide * kMostRefined) continue;
    // An undamped peak has no top, so the grid stays just off it.
    const double damping = std::abs(mode.damping_ratio());
    if (damping > 1e-9) frequencies.push_back(omega);
    for (int i = 1; i <= kToEachSide; ++i) {
      const double factor = 1 + std::max(damping, 1e-3) * std::sinh(0.15 * i);
      frequencies.insert(frequencies.end(), {omega * factor, omega / factor});
    }
  }
  const double low = slowest / 31;
  const double high = fastest * 29;
  for (size_t i = 0; i <= kEvenPoints; ++i)
    frequencies.push_back(low * std::pow(high / low, static_cast<double>(i) / kEvenPoints));
  std::ranges::sort(frequencies);
  return frequencies;
}

}  // namespace

void add_linear_form(Page& page, const Linearization& linear) {
  page.abscissa = {"frequency", "", "Hz"};
  page.logarithmic = true;
  page.signals.clear();
  for (const Mode& mode : linear.modes) {
    page.poles.push_back(mode.eigenvalue);
    if (mode.eigenvalue.imag() != 0) page.poles.push_back(std::conj(mode.eigenvalue));
  }
  if (linear.inputs.empty()) page.facts.emplace_back("no top-level input, so no Bode plot");

  const std::vector<double> frequencies = frequencies_for(linear.modes);
  Curves& curves = page.runs.emplace_back().curves;
  for (const double omega : frequencies) curves.times.push_back(omega / (2 * std::numbers::pi));
  for (size_t input = 0; input < linear.inputs.size(); ++input) {
    const size_t outputs = std::min(linear.outputs.size(), std::max<size_t>(1, kMostChannels / linear.inputs.size()));
    if (input == 0 && outputs < linear.outputs.size())
      page.facts.push_back(fmt::format("the first {} outputs", outputs));
    const auto responses = frequency_responses(linear, input, outputs, frequencies);
    for (size_t output = 0; output < outputs; ++output) {
      const std::string channel = linear.outputs[output] + " / " + linear.inputs[input];
      const bool first = page.signals.size() < 2 * 3;
      page.signals.insert(page.signals.end(), {{"gain(" + channel + ")", "", "dB", "", first},
                                               {"phase(" + channel + ")", "", "deg", "", first}});
      Curves::Signal gain;
      Curves::Signal phase;
      double near = -1;  // so that an inversion starts at -180 degrees
      for (const std::complex<double> response : responses[output]) {
        const double degrees = std::arg(response) * 180 / std::numbers::pi;
        gain.values.push_back(20 * std::log10(std::abs(response)));
        phase.values.push_back(degrees + 360 * std::round((near - degrees) / 360));
        // Without damping it turns by exactly half: back at a peak, and forward at a notch.
        const bool falling = gain.values.size() > 1 && gain.values.back() < gain.values.end()[-2];
        if (std::isfinite(degrees)) near = phase.values.back() + (falling ? 1 : -1);
      }
      curves.signals.insert(curves.signals.end(), {std::move(gain), std::move(phase)});
    }
  }
}

}  // namespace assur
