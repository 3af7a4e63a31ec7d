#include "symbolic/tarjan.h"

#include <algorithm>

namespace assur {

Adjacency sort_into_blocks(const Adjacency& reads, const Matching& matching) {
  constexpr uint32_t kUnseen = 0;
  constexpr uint32_t kPlaced = UINT32_MAX;
  struct Visit {
    uint32_t row;
    uint32_t number;
    uint32_t next = 0;
  };
  Adjacency blocks;
  std::vector<uint32_t> lowest(reads.size(), kUnseen);
  std::vector<uint32_t> open;
  std::vector<Visit> path;
  uint32_t count = 0;
  const auto enter = [&](uint32_t row) {
    lowest[row] = ++count;
    open.push_back(row);
    path.push_back({row, count});
  };
  for (uint32_t start = 0; start < reads.size(); ++start) {
    if (lowest[start] == kUnseen && matching.column_of(start) != Matching::kNone) enter(start);
    while (!path.empty()) {
      const auto [row, number, next] = path.back();
      if (next < reads[row].size()) {
        const uint32_t needed = matching.row_of(reads[row][next]);
        if (needed != Matching::kNone && lowest[needed] == kUnseen) {
          enter(needed);
          continue;
        }
        if (needed != Matching::kNone) lowest[row] = std::min(lowest[row], lowest[needed]);
        ++path.back().next;
        continue;
      }
      path.pop_back();
      if (lowest[row] != number) continue;
      const auto first = std::find(open.rbegin(), open.rend(), row).base() - 1;
      blocks.emplace_back(first, open.end());
      open.erase(first, open.end());
      for (const uint32_t member : blocks.back()) lowest[member] = kPlaced;
    }
  }
  return blocks;
}

}  // namespace assur
