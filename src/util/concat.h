#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace trefoil {

// Joins texts, characters and integers into a message, whatever the application's locale is.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

}  // namespace trefoil
