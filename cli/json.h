// Every JSON document that the commands write, as text. docs/commands.md lists the keys.
#pragma once

#include "cli/compare.h"
#include "cli/linearization.h"
#include "cli/tables/measurements.h"

namespace assur {

using Sizes = std::vector<std::pair<std::string, size_t>>;

// An empty path asks for nothing.
void write_stats(const std::string& path, const Measurements& measurements, const Measured* against = nullptr);
void write_sweep_stats(const std::string& path, const Measurements& sums, const Sizes& counts);

std::string comparison_json(const Comparison& comparison);
std::string check_json(const Sources& sources, std::span<const Diagnostic> diagnostics);
std::string report_json(const Report& report, bool matrices);
std::string compilation_json(const Sizes& sizes, const Measurements& measurements);
std::string linearization_json(const Linearization& linear);

}  // namespace assur
