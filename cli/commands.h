// The commands. Each returns its exit status or throws Error, whose places lie in `sources`.
#pragma once

#include "cli/options.h"

namespace assur {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;

int simulate_command(Sources& sources, const Options& options);
int compare_command(Sources& sources, const Options& options);
int check_command(Sources& sources, const Options& options);
int explain_command(Sources& sources, const Options& options);
int compile_command(Sources& sources, const Options& options);
int linearize_command(Sources& sources, const Options& options);
int sweep_command(Sources& sources, const Options& options);
int test_command(Sources& sources, const Options& options);

}  // namespace assur
