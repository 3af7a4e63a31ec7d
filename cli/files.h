// Files and the standard streams. The path "-" means standard output, and a failure is an Error.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/diagnostic.h"

namespace assur {

// In lower case, with its dot.
std::string extension_of(const std::string& path);

// Refuses paths that are a source, or each other, or in no folder. An empty path stands for no output.
void check_destinations(const Sources& sources, std::span<const std::string> paths);

// Without a reason, it gives the one in errno.
[[noreturn]] void cannot_write(const std::string& path, std::string reason = {});

std::string read_text(const std::string& path);
void write_text(const std::string& path, std::string_view text);

// To standard error, where a failure cannot be reported.
void tell(std::string_view text);
void tell(const Sources& sources, std::span<const Diagnostic> diagnostics);

}  // namespace assur
