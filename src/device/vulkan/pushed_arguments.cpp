#include "device/vulkan/pushed_arguments.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "compiler/nir/nir_builder.h"
#include "nir/instructions.h"

namespace trefoil::device::vulkan {
namespace {

constexpr uint32_t word_bytes = sizeof(uint32_t);
constexpr uint32_t address_size = sizeof(uint64_t);

nir_def* load_pushed(nir_builder* b, uint32_t place, uint32_t size) {
  return _nir_build_load_push_constant(b, 1, size * 8, nir_imm_int(b, 0),
                                       {.base = int(place), .range = size});
}

nir_def* load_from_block(nir_builder* b, const nir_intrinsic_instr* load) {
  nir_def* address = nir_iadd(b, load_pushed(b, 0, address_size), nir_u2u64(b, load->src[1].ssa));
  return _nir_build_load_global(
      b, load->num_components, load->def.bit_size, address,
      {.access = gl_access_qualifier(ACCESS_NON_WRITEABLE | ACCESS_CAN_REORDER),
       .align_mul = nir_intrinsic_align_mul(load),
       .align_offset = nir_intrinsic_align_offset(load)});
}

}  // namespace

// None if the offset is not known, since all work-items must read the same push constant.
std::vector<PushedArguments::Part> PushedArguments::parts_of(const nir_intrinsic_instr* load) {
  std::vector<Part> parts;
  if (!nir_src_is_const(load->src[1])) return parts;
  const uint32_t begin = nir_src_as_uint(load->src[1]);
  const uint32_t size = std::max(load->def.bit_size / 8U, word_bytes);
  for (uint32_t offset = begin / word_bytes * word_bytes;
       offset < begin + load->num_components * load->def.bit_size / 8; offset += size) {
    parts.push_back({offset, size});
  }
  return parts;
}

void PushedArguments::choose_parts(const nir_shader* shader, uint32_t room) {
  for_each_intrinsic(shader, [&](const nir_intrinsic_instr* load) {
    if (load->intrinsic != nir_intrinsic_load_ubo) return;
    const std::vector<Part> parts = parts_of(load);
    needs_block_ |= parts.empty();
    for (const Part& part : parts) {
      if (size_ > room || std::ranges::count(parts_, part) != 0) continue;
      parts_.push_back(part);
      size_ += part.size;
    }
  });
  needs_block_ |= size_ > room;
  for (; needs_block_ && size_ + address_size > room; parts_.pop_back())
    size_ -= parts_.back().size;

  std::ranges::stable_sort(parts_, std::greater{}, &Part::size);
  size_ = needs_block_ ? address_size : 0;
  for (Part& part : parts_) part.place = std::exchange(size_, size_ + part.size);
}

PushedArguments::PushedArguments(nir_shader* shader, uint32_t room) {
  constexpr uint32_t range_size = sizeof(LaunchValues::range);
  choose_parts(shader, std::min(room, most_bytes) - range_size);
  for_each_intrinsic(shader, [&](nir_intrinsic_instr* load) {
    nir_builder b = nir_builder_at(nir_before_instr(&load->instr));
    if (load->intrinsic == nir_intrinsic_load_global_size) {
      if (!range_place_) range_place_ = std::exchange(size_, size_ + range_size);
      const auto side = [&](uint32_t axis) {
        return load_pushed(&b, *range_place_ + axis * word_bytes, word_bytes);
      };
      return nir_def_replace(&load->def, nir_vec3(&b, side(0), side(1), side(2)));
    }
    if (load->intrinsic != nir_intrinsic_load_ubo) return;
    const std::vector<Part> parts = parts_of(load);
    std::vector<nir_def*> values;
    for (const Part& part : parts) {
      const auto pushed = std::ranges::find(parts_, part);
      if (pushed != parts_.end()) values.push_back(load_pushed(&b, pushed->place, part.size));
    }
    const bool is_pushed = !parts.empty() && values.size() == parts.size();
    nir_def_replace(&load->def,
                    is_pushed ? nir_extract_bits(&b, values.data(), values.size(),
                                                 nir_src_as_uint(load->src[1]) % word_bytes * 8,
                                                 load->num_components, load->def.bit_size)
                              : load_from_block(&b, load));
  });
  nir_metadata_preserve(nir_shader_get_entrypoint(shader), nir_metadata_control_flow);
}

void PushedArguments::fill(std::span<std::byte> pushed, std::span<const std::byte> block,
                           const LaunchValues& values) const {
  if (needs_block_) std::memcpy(pushed.data(), &values.block_address, address_size);
  if (range_place_) std::memcpy(&pushed[*range_place_], &values.range, sizeof values.range);
  for (const Part& part : parts_) {
    // A kernel may read past the end of a struct argument, and the last may end within a word.
    const size_t offset = std::min<size_t>(part.offset, block.size());
    std::memcpy(&pushed[part.place], block.data() + offset,
                std::min<size_t>(part.size, block.size() - offset));
  }
}

}  // namespace trefoil::device::vulkan
