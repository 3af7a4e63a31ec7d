// The fixed parts of a page, which assets.cmake builds into the program.
#pragma once

#include <string_view>

namespace assur {

std::string_view page_markup();   // with the styles, up to where the scripts go
std::string_view page_script();   // dygraphs, and cli/page/web/
std::string_view three_script();  // three.js with its orbit controls

}  // namespace assur
