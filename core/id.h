// Typed 32-bit indices, and the flat stores that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace assur {

template <class Tag>
struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
  constexpr explicit operator bool() const { return index != kNone; }
  friend constexpr auto operator<=>(Id, Id) = default;
};

using Expr = Id<struct ExprTag>;
using VarId = Id<struct VariableTag>;
using InstanceId = Id<struct InstanceTag>;
using FileId = Id<struct FileTag>;

template <class Key, class Value>
class Store : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;

  Value& operator[](Key key) { return this->data()[key.index]; }
  const Value& operator[](Key key) const { return this->data()[key.index]; }
  Key add(Value value) {
    this->push_back(std::move(value));
    return Key(this->size() - 1);
  }
};

}  // namespace assur

template <class Tag>
struct std::hash<assur::Id<Tag>> {
  // Neighbours stay together, since walks meet them together, and a large table would miss the cache at every node.
  size_t operator()(assur::Id<Tag> id) const noexcept {
    return (((id.index >> 4U) * 0x9E3779B97F4A7C15ULL) >> 32U) + (id.index & 15U);
  }
};
