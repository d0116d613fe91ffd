#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace trefoil::spirv {
class ModuleIndex;
}

namespace trefoil::lower {

// The memory that all kernels of a program share on one device: its `global` variables, and the
// `constant` ones that are large, hold an address, or whose address an initialiser holds.
struct ProgramStorage {
  explicit ProgramStorage(const spirv::ModuleIndex& module);  // Throws CodeFailure.

  // The initial contents, for memory that starts at `address`. The rest is zero.
  std::vector<std::byte> contents_at(uint64_t address) const;

  struct HostVariable {
    uint64_t offset = 0;
    uint64_t size = 0;
    bool readable = true;
    bool writable = true;
  };

  uint64_t size = 0;
  // The `global` variables, by the name that a module gives each for the host or exports it as.
  std::map<std::string, HostVariable, std::less<>> host_variables;
  std::map<uint32_t, uint64_t> offsets;  // By the variable's SPIR-V id.
  std::vector<std::byte> contents;
  std::vector<uint64_t> pointers;  // Where `contents` holds an offset that stands for an address.
};

}  // namespace trefoil::lower
