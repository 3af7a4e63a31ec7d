// A table's columns as signals of a model: found by name, and in the model's units.
#pragma once

#include "cli/tables/table.h"
#include "core/flat_model.h"

namespace assur {

// For each of the `candidates` that a column names, that column. Case counts only where it tells two names apart.
// Throws Error if two columns name one variable.
std::vector<std::pair<VarId, size_t>> match_columns(const Table& table, const FlatModel& model,
                                                    std::span<const VarId> candidates);

// The column named time or t; else the first, if its unit is one of time.
std::optional<size_t> time_column(const Table& table);

// NaN where a value is missing. Throws Error if the column's unit does not fit.
std::vector<double> values_in(const Table& table, size_t column, const std::string& unit);

// In seconds. Throws Error if one is missing, or lies before the one above it.
std::vector<double> read_times(const Table& table, size_t column);

// The names of all columns, for a message.
std::string headings_in_words(const Table& table);

}  // namespace assur
