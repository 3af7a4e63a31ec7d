// A vector of plain values that needs no heap while it is short. Nearly every Modelica value is.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace assur::frontend {

template <class T, uint32_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  SmallVector() = default;
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }
  ~SmallVector() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return heap_ != nullptr ? heap_ : local_.data(); }
  const T* data() const { return heap_ != nullptr ? heap_ : local_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }
  std::span<const T> from(size_t first) const { return {data() + first, size_ - first}; }

  void clear() { size_ = 0; }
  void push_back(T item) {
    reserve(size_ + size_t{1});
    data()[size_++] = item;
  }
  // `items` must not lie in this vector.
  void append(std::span<const T> items) {
    reserve(size_ + items.size());
    for (T* next = end(); const T& item : items) *next++ = item;
    size_ += static_cast<uint32_t>(items.size());
  }
  void resize(size_t size, T filler = {}) {
    reserve(size);
    if (size > size_) std::fill(end(), data() + size, filler);
    size_ = static_cast<uint32_t>(size);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  void reserve(size_t size) {
    if (size > capacity_) grow(std::max(size, size_t{2} * capacity_));
  }
  [[gnu::noinline]] void grow(size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_copy(begin(), end(), larger);
    release();
    heap_ = larger;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    if (heap_ != nullptr) std::allocator<T>().deallocate(heap_, capacity_);
  }
  void take(SmallVector& other) {
    heap_ = std::exchange(other.heap_, nullptr);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, kInline);
    local_ = other.local_;
  }

  T* heap_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
  std::array<T, kInline> local_{};
};

}  // namespace assur::frontend
