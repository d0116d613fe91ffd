// Mesa's printf needs to see each string literal in the call itself. This one records addresses,
// so a string may be chosen at run time.

#include <bit>

#include "compiler/spirv/OpenCL.std.h"
#include "lower/arguments.h"
#include "lower/printf_buffer.h"
#include "lower/rewrite/rewrites.h"

namespace trefoil::lower {
namespace {

std::vector<nir_def*> record_words(nir_builder* b, std::span<nir_def* const> values) {
  std::vector<nir_def*> words{nir_imm_int(b, static_cast<int>(values.size()))};
  for (nir_def* value : values) {
    if (value->bit_size == 1) value = nir_b2i32(b, value);
    const PrintfValue description{value->bit_size, value->num_components};
    words.push_back(nir_imm_int(b, std::bit_cast<int>(description)));
    for (unsigned i = 0; i < value->num_components; ++i) {
      nir_def* component = nir_channel(b, value, i);
      words.push_back(nir_u2u32(b, component));
      if (value->bit_size == 64) words.push_back(nir_unpack_64_2x32_split_y(b, component));
    }
  }
  return words;
}

nir_def* build_printf(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  const std::vector<nir_def*> words = record_words(b, values);
  const size_t size = words.size() * sizeof(uint32_t);
  nir_def* buffer = load_argument(b, offsetof(HiddenArguments, printf_buffer), 64);
  const auto update = [&](size_t member, nir_atomic_op operation, nir_def* value) {
    return _nir_build_global_atomic(b, 32, nir_iadd_imm(b, buffer, member), value,
                                    {.atomic_op = operation});
  };
  nir_def* offset = update(offsetof(PrintfHeader, next), nir_atomic_op_iadd,
                           nir_imm_int(b, static_cast<int>(size)));
  nir_def* fits = nir_ule_imm(b, offset, printf_buffer_size - size);

  nir_if* room = nir_push_if(b, fits);
  nir_def* record = nir_iadd(b, buffer, nir_u2u64(b, offset));
  for (size_t i = 0; i < words.size(); ++i) {
    nir_store_global(b, nir_iadd_imm(b, record, i * sizeof(uint32_t)), 4, words[i], 1);
  }
  nir_push_else(b, room);
  update(offsetof(PrintfHeader, first_lost), nir_atomic_op_umin, offset);
  // Keeps the offset from wrapping round.
  update(offsetof(PrintfHeader, next), nir_atomic_op_umin, nir_imm_int(b, printf_buffer_size));
  nir_pop_if(b, room);
  return nir_bcsel(b, fits, nir_imm_int(b, 0), nir_imm_int(b, -1));
}

}  // namespace

bool rewrite_printf(Slice& slice, Instruction instruction) {
  if (slice.module().opencl_instruction(instruction) != OpenCLLIB::Printf) return false;
  slice.expand(instruction, instruction.from(5), build_printf);
  return true;
}

}  // namespace trefoil::lower
