// A range's elements, each through a function, as a vector.
#pragma once

#include <iterator>
#include <type_traits>
#include <vector>

namespace assur {

template <class Range, class Map>
auto mapped(const Range& range, Map&& map) {
  std::vector<std::decay_t<decltype(map(*std::begin(range)))>> result;
  result.reserve(std::size(range));
  for (const auto& element : range) result.push_back(map(element));
  return result;
}

}  // namespace assur
