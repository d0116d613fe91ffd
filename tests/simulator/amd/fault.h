#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

#include "util/concat.h"

namespace trefoil::simulator {

// What a GPU would fault on or get wrong, or what is not simulated. It ends the process.
class Fault : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Fault(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

// A submission has run for longer than the watchdog allows.
struct Hang {};

inline std::string hexadecimal(uint64_t value) {
  std::ostringstream text;
  text << "0x" << std::hex << value;
  return text.str();
}

}  // namespace trefoil::simulator
