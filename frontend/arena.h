// Memory for trees whose nodes point at each other and all die together.
#pragma once

#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "frontend/limits.h"

namespace assur::frontend {

class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const auto& [object, destroy] : owned_) destroy(object);
  }

  template <class T>
  T* make(T value = {}) {
    T* object = std::construct_at(allocate<T>(1), std::move(value));
    if constexpr (!std::is_trivially_destructible_v<T>) {
      owned_.emplace_back(object, [](void* erased) { std::destroy_at(static_cast<T*>(erased)); });
    }
    return object;
  }

  template <class T>
  std::span<T> array(size_t size) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (size == 0) return {};
    T* first = allocate<T>(size);
    std::uninitialized_value_construct_n(first, size);
    return {first, size};
  }

  template <class Range>
  auto copy(const Range& range) {
    const auto result = array<std::remove_cvref_t<decltype(*range.begin())>>(range.size());
    std::copy(range.begin(), range.end(), result.begin());
    return result;
  }

  std::string_view text(std::string_view text) { return {copy(text).data(), text.size()}; }

  // Counts memory against the limit, be it the arena's own or held elsewhere.
  void charge(size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > kMaxTreeBytes) refuse_more_memory();
  }

 private:
  template <class T>
  T* allocate(size_t count) {
    charge(count * sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may well be a pointer
    return std::pmr::polymorphic_allocator<T>(&memory_).allocate(count);
  }

  std::pmr::monotonic_buffer_resource memory_{size_t{1} << 15U};
  std::vector<std::pair<void*, void (*)(void*)>> owned_;
  size_t bytes_ = 0;
};

}  // namespace assur::frontend
