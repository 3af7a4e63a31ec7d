// Modelica text to a syntax tree. Each function throws Error on a fault.
#pragma once

#include "frontend/arena.h"
#include "frontend/syntax.h"

namespace assur::frontend {

syntax::File parse_file(const Sources& sources, FileId file, Symbols& symbols, Arena& arena);
// NAME=VALUE, as a modification of the model.
// The class that starts at `location`, which parse_file has passed over.
const syntax::Element* parse_class(const Sources& sources, Location location, Symbols& symbols, Arena& arena);
const syntax::Modification* parse_setting(const Sources& sources, FileId file, Symbols& symbols, Arena& arena);
// A dotted name, which may have subscripts.
syntax::Name parse_name(const Sources& sources, FileId file, Symbols& symbols, Arena& arena);

// Gives `definition` these elements, and the index that finds them by name. Of equal names, it finds the first.
void set_elements(syntax::Class& definition, syntax::List<syntax::Element> elements, Arena& arena);

}  // namespace assur::frontend
