// From a request to a flat model.
#include "frontend/frontend.h"

#include "frontend/flattener.h"

namespace assur {

FlatModel flatten(Sources& sources, const ModelRequest& request, PassTimes& times) {
  Stopwatch stopwatch;
  frontend::Library library(sources, request);
  times.add("parse", stopwatch.lap());
  return frontend::flatten_class(library, request, times);
}

}  // namespace assur
