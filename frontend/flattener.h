// The passes that take one class of a library to a flat model.
#pragma once

#include "frontend/library.h"

namespace assur::frontend {

// Reports as many independent errors as a pass can find.
FlatModel flatten_class(Library& library, const ModelRequest& request, PassTimes& times);

}  // namespace assur::frontend
