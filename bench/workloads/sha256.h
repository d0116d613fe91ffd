#pragma once

#include <CL/cl.h>

#include <array>

namespace trefoil::bench {

// The host's SHA-256, on blocks that are already padded.
struct Sha256 {
  void compress(const std::array<cl_uint, 16>& block);

  std::array<cl_uint, 8> state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
};

}  // namespace trefoil::bench
