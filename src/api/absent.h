#pragma once

// Dispatch slots of extensions that the platform does not report, such as GL sharing.

#include <algorithm>
#include <array>
#include <tuple>
#include <type_traits>

#include "runtime/objects/error.h"

namespace trefoil {

template <size_t size>
struct EntryPointName {
  constexpr EntryPointName(const char (&name)[size]) { std::copy_n(name, size, text.begin()); }
  std::array<char, size> text{};
};

// Reports that the entry point `name` is absent, and gives CL_INVALID_OPERATION.
cl_int refuse_absent(const char* name) noexcept;

template <EntryPointName name, typename Result, typename... Parameters>
void set_absent(Result (*&slot)(Parameters...)) {
  slot = [](Parameters... parameters) -> Result {
    const cl_int code = refuse_absent(name.text.data());
    if constexpr (std::is_pointer_v<Result>) {
      cl_int* status_out = std::get<sizeof...(parameters) - 1>(std::tie(parameters...));
      if (status_out) *status_out = code;
      return nullptr;
    } else {
      (static_cast<void>(parameters), ...);
      return code;
    }
  };
}

// The headers give no type to the slots of calls that exist only on Windows.
template <EntryPointName name>
void set_absent(void*& slot) {
  cl_int (*function)() = nullptr;
  set_absent<name>(function);
  slot = reinterpret_cast<void*>(function);
}

}  // namespace trefoil
