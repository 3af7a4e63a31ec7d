// Union-find over the numbers from 0, which grows as numbers are met.
#pragma once

#include <cstdint>
#include <vector>

namespace assur::frontend {

class DisjointSets {
 public:
  uint32_t find(uint32_t item) {
    while (parent_.size() <= item) parent_.push_back(static_cast<uint32_t>(parent_.size()));
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  // False if they were in one set already.
  bool unite(uint32_t a, uint32_t b) {
    a = find(a);
    b = find(b);
    parent_[b] = a;
    return a != b;
  }

 private:
  std::vector<uint32_t> parent_;
};

}  // namespace assur::frontend
