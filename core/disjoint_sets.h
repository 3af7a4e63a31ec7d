// Union-find. Each set is named by its lowest member.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace assur {

class DisjointSets {
 public:
  uint32_t find(uint32_t member) {
    while (parent_.size() <= member) parent_.push_back(parent_.size());
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  bool same(uint32_t a, uint32_t b) { return find(a) == find(b); }
  // False if they were one already.
  bool join(uint32_t a, uint32_t b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

 private:
  std::vector<uint32_t> parent_;
};

}  // namespace assur
