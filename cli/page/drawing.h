// Decides what to draw for each component of a mechanism.
#pragma once

#include "cli/page/scene_recorder.h"

namespace assur {

// Nothing if there is nothing to see.
std::optional<Scene> draw(Recording recording);

}  // namespace assur
