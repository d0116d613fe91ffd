#include "device/gallium/drivers/pushed_arguments.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "compiler/nir/nir_builder.h"
#include "device/gallium/drivers/mesa_drivers.h"

namespace trefoil::device {
namespace {

constexpr uint32_t word = sizeof(uint32_t);

bool push_load(nir_builder* b, nir_intrinsic_instr* load, std::vector<uint32_t>& offsets) {
  if (!nir_src_is_const(load->src[1])) return false;
  const uint32_t begin = nir_src_as_uint(load->src[1]);
  const uint32_t end = begin + load->def.num_components * load->def.bit_size / 8;
  std::vector<uint32_t> grown = offsets;
  std::vector<unsigned> slots;
  for (uint32_t offset = begin / word * word; offset < end; offset += word) {
    slots.push_back(std::ranges::find(grown, offset) - grown.begin());
    if (slots.back() == grown.size()) grown.push_back(offset);
  }
  if (grown.size() > trefoil_pushed_words) return false;
  offsets = std::move(grown);

  b->cursor = nir_before_instr(&load->instr);
  std::vector<nir_def*> words;
  words.reserve(slots.size());
  for (const unsigned slot : slots) {
    words.push_back(
        _nir_build_load_push_constant_zink(b, 1, 32, nir_imm_int(b, 0), {.component = slot}));
  }
  nir_def_replace(&load->def, nir_extract_bits(b, words.data(), words.size(), begin % word * 8,
                                               load->def.num_components, load->def.bit_size));
  return true;
}

}  // namespace

PushedArguments::PushedArguments(nir_shader* shader) : needs_block_(false) {
  nir_function_impl* function = nir_shader_get_entrypoint(shader);
  nir_builder b = nir_builder_create(function);
  nir_foreach_block(block, function) {
    nir_foreach_instr_safe(instruction, block) {
      if (instruction->type != nir_instr_type_intrinsic) continue;
      auto* load = nir_instr_as_intrinsic(instruction);
      if (load->intrinsic != nir_intrinsic_load_ubo) continue;
      if (!push_load(&b, load, offsets_)) needs_block_ = true;
    }
  }
  nir_metadata_preserve(function, nir_metadata_control_flow);
  if (offsets_.empty()) return;

  glsl_struct_field field;
  field.type = glsl_array_type(glsl_uint_type(), offsets_.size(), word);
  field.name = "words";
  field.offset = 0;
  nir_variable_create(shader, nir_var_mem_push_const, glsl_struct_type(&field, 1, "pushed", false),
                      "pushed");
}

void PushedArguments::push(pipe_context* context, std::span<const std::byte> block) const {
  if (offsets_.empty()) return;
  std::array<uint32_t, trefoil_pushed_words> words{};
  for (size_t slot = 0; slot < offsets_.size(); ++slot) {
    // A kernel may read past the end of a struct argument, and the last may end within a word.
    const size_t offset = std::min<size_t>(offsets_[slot], block.size());
    std::memcpy(&words[slot], block.data() + offset, std::min<size_t>(word, block.size() - offset));
  }
  trefoil_zink_push(context, words.data(), offsets_.size());
}

}  // namespace trefoil::device
