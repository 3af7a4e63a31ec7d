// Maximum matching in a bipartite graph by augmenting paths, with Duff's look-ahead (MC21, 1981).
// In: for each row, its columns. Out: a column for as many rows as possible.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace assur {

using Adjacency = std::vector<std::vector<uint32_t>>;

class Matching {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  // Keeps a reference to `rows`, which may grow.
  explicit Matching(const Adjacency& rows) : rows_(rows) {}

  // Tries to match one more row, using only the columns that `usable` admits. Matched rows stay matched.
  bool augment(uint32_t row, const std::function<bool(uint32_t)>& usable = {});
  // Returns the rows that are left over.
  std::vector<uint32_t> match_all();
  void assign(uint32_t row, uint32_t column);

  uint32_t column_of(uint32_t row) const { return row < column_of_.size() ? column_of_[row] : kNone; }
  uint32_t row_of(uint32_t column) const { return column < row_of_.size() ? row_of_[column] : kNone; }
  // After a failed `augment`: the columns it reached. With their rows and its own, they have one row too many.
  const std::vector<uint32_t>& reached_columns() const { return reached_; }

 private:
  const Adjacency& rows_;
  std::vector<uint32_t> column_of_;
  std::vector<uint32_t> row_of_;
  std::vector<uint32_t> visited_;  // by row
  std::vector<uint32_t> reached_;
  uint32_t search_ = 0;
};

}  // namespace assur
