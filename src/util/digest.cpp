#include "util/digest.h"

#include "util/mesa-blake3.h"

namespace trefoil {

Digest digest_of(std::initializer_list<std::string_view> parts) {
  mesa_blake3 hasher;
  _mesa_blake3_init(&hasher);
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    _mesa_blake3_update(&hasher, &size, sizeof(size));
    _mesa_blake3_update(&hasher, part.data(), part.size());
  }
  Digest digest;
  _mesa_blake3_final(&hasher, digest.data());
  return digest;
}

}  // namespace trefoil
