// Opens a file to be written anew.
#pragma once

#include <cstdio>
#include <string>

namespace assur {

// Like fopen with "wb", for a caller that writes at least one byte.
std::FILE* open_for_overwriting(const std::string& path);

}  // namespace assur
