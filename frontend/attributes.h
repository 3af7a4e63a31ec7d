// Copies a component's attributes to its variables in the flat model.
#pragma once

#include "frontend/interpreter.h"

namespace assur::frontend {

// For a component that has no objects. Of a parameter, it describes the cells that are kept until run time.
void describe_variables(Interpreter& interpreter, FlatModel& model, Member& component);
// Adds a Constant variable for each cell of a parameter whose name is `wanted`.
void list_constants(Interpreter& interpreter, FlatModel& model, Member& parameter, const ModelRequest& request);
// Whether it is part of the simulated model's public interface: only connectors and records lie around it.
bool is_top_level(const Member& component);

}  // namespace assur::frontend
