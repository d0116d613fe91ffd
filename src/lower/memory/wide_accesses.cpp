#include <algorithm>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

// Drivers cut an access into aligned pieces with a pass of Mesa's that overruns an array past this.
constexpr unsigned most_pieces = 32;

bool split_access(nir_builder* b, nir_intrinsic_instr* instruction) noexcept {
  const auto access = MemoryAccess::of(&instruction->instr);
  if (!access || access->size() <= most_pieces * access->place().alignment.bytes()) return false;
  nir_def* value = access->value();
  const unsigned step = value->bit_size / 8;
  std::vector<nir_def*> parts;
  for (unsigned first = 0; first < value->num_components; first += most_pieces / step) {
    const unsigned count = std::min(most_pieces / step, value->num_components - first);
    const ObjectPlace place = access->place().plus(b, uint64_t{first} * step);
    if (access->is_load()) {
      parts.push_back(build_load(b, place, count, value->bit_size, access->flags()));
    } else {
      build_store(b, place, nir_channels(b, value, BITFIELD_RANGE(first, count)), access->flags());
    }
  }
  if (access->is_load()) {
    nir_def_rewrite_uses(value, extract_bytes(b, parts, 0, value->num_components, value->bit_size));
  }
  nir_instr_remove(&instruction->instr);
  return true;
}

}  // namespace

bool split_wide_accesses(nir_shader* shader) { return rewrite_intrinsics(shader, split_access); }

}  // namespace trefoil::lower
