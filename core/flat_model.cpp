#include "core/flat_model.h"

namespace assur {

Diagnostic blame(const Sources& sources, const Store<InstanceId, Instance>& instances, const Origin& origin,
                 std::string message) {
  const auto in_library = [&](Location location) { return !location || sources[location.file].library; };
  if (origin.instance && !instances[origin.instance].name.empty()) {
    message = "in " + instances[origin.instance].name + ": " + message;
  }
  if (in_library(origin.location)) {
    for (InstanceId id = origin.instance; id; id = instances[id].parent) {
      if (in_library(instances[id].location)) continue;
      Diagnostic diagnostic{instances[id].location, std::move(message)};
      if (origin.location) diagnostic.notes.push_back({origin.location, "the library's line is"});
      return diagnostic;
    }
  }
  return {origin.location, std::move(message)};
}

}  // namespace assur
