#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

struct nir_shader;

namespace trefoil::lanepipe {

// Some integer arguments of a kernel, and their values.
class FixedArguments {
 public:
  // Those that feed a stride, a divisor or the end of a loop. All values are zero.
  static FixedArguments worth_fixing(nir_shader* shader);

  bool empty() const { return count_ == 0; }
  // `block` holds the arguments of a launch.
  bool match(const std::byte* block) const;
  void take_values(const std::byte* block);
  void drop_those_that_differ(const std::byte* block);

  // Puts the values in place of the arguments. Returns whether there were any.
  bool substitute(nir_shader* shader) const;

  std::string text() const;
  bool operator==(const FixedArguments&) const = default;

 private:
  struct Fixed {
    uint32_t offset = 0;
    uint32_t bytes = 0;
    uint64_t value = 0;

    uint64_t read(const std::byte* block) const;
    bool operator==(const Fixed&) const = default;
  };

  std::array<Fixed, 8> all_{};
  uint64_t count_ = 0;
};

}  // namespace trefoil::lanepipe
