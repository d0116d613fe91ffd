// The block reads and writes of SPV_INTEL_subgroups. Mesa leaves those of buffers to Intel's back
// end, and lacks those of images.

#include <array>

#include "lower/rewrite/rewrites.h"
#include "nir/raw_images.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

// Each component has a run of elements, with one for each work-item that a sub-group can have.
nir_deref_instr* element(nir_builder* b, nir_def* pointer, nir_variable_mode mode,
                         unsigned component, unsigned bit_size) {
  nir_def* index = nir_iadd(b, nir_imul_imm(b, nir_load_subgroup_size(b), component),
                            nir_load_subgroup_invocation(b));
  nir_deref_instr* first =
      nir_build_deref_cast(b, pointer, mode, glsl_uintN_t_type(bit_size), bit_size / 8);
  return nir_build_deref_ptr_as_array(b, first, nir_u2u64(b, index));
}

// Each component has a row, and one of 64 bits goes as two words.
class ImageBlock {
 public:
  ImageBlock(nir_builder* b, Operands operands, unsigned bit_size)
      : b(b), start_(operands[1]), bytes_(bit_size / 8) {
    const glsl_type* type = glsl_image_type(GLSL_SAMPLER_DIM_2D, false, GLSL_TYPE_VOID);
    image_ = &nir_build_deref_cast(b, operands[0], nir_var_image, type, 0)->def;
  }

  nir_def* load(unsigned row) const {
    const auto piece = [&](unsigned offset) {
      nir_def* loaded = _nir_build_image_deref_load(
          b, 4, 32, image_, place(row, offset), nir_undef(b, 1, 32), level(),
          {.image_dim = GLSL_SAMPLER_DIM_2D, .dest_type = nir_type_uint32});
      return nir_channel(b, loaded, 0);
    };
    nir_def* low = piece(0);
    return bytes_ == 8 ? nir_pack_64_2x32_split(b, low, piece(4)) : nir_u2uN(b, low, 8 * bytes_);
  }

  void store(unsigned row, nir_def* value) const {
    for (unsigned offset = 0; offset < bytes_; offset += 4) {
      nir_def* piece = nir_u2u32(b, nir_ushr_imm(b, value, 8 * offset));
      _nir_build_image_deref_store(b, image_, place(row, offset), nir_undef(b, 1, 32),
                                   nir_pad_vec4(b, piece), level(),
                                   {.image_dim = GLSL_SAMPLER_DIM_2D, .src_type = nir_type_uint32});
    }
  }

 private:
  nir_def* level() const { return nir_imm_int(b, raw_level(std::min(bytes_, 4U))); }

  nir_def* place(unsigned row, unsigned offset) const {
    nir_def* own =
        nir_iadd_imm(b, nir_imul_imm(b, nir_load_subgroup_invocation(b), bytes_), offset);
    return nir_pad_vec4(b, nir_iadd(b, start_, nir_vec2(b, own, nir_imm_intN_t(b, row, 32))));
  }

  nir_builder* b;
  nir_def* image_ = nullptr;
  nir_def* start_;
  unsigned bytes_;
};

Expansion read_block(std::optional<nir_variable_mode> buffer) {
  return [buffer](nir_builder* b, Operands operands, const glsl_type* type) {
    const unsigned bit_size = glsl_get_bit_size(type);
    std::array<nir_def*, NIR_MAX_VEC_COMPONENTS> values{};
    for (unsigned i = 0; i < glsl_get_vector_elements(type); ++i) {
      values[i] = buffer ? nir_load_deref(b, element(b, operands[0], *buffer, i, bit_size))
                         : ImageBlock(b, operands, bit_size).load(i);
    }
    return nir_vec(b, values.data(), glsl_get_vector_elements(type));
  };
}

Expansion write_block(std::optional<nir_variable_mode> buffer) {
  return [buffer](nir_builder* b, Operands operands, const glsl_type*) {
    nir_def* data = operands.back();
    for (unsigned i = 0; i < data->num_components; ++i) {
      nir_def* value = nir_channel(b, data, i);
      if (buffer) {
        nir_store_deref(b, element(b, operands[0], *buffer, i, data->bit_size), value, 1);
      } else {
        ImageBlock(b, operands, data->bit_size).store(i, value);
      }
    }
    return nullptr;
  };
}

// The validator knows nothing of these instructions.
void check_types(const spirv::ModuleIndex& module, Words operands, Id value, bool is_image) {
  const auto is_numbers = [&](Id id, std::optional<std::array<uint32_t, 2>> count_and_bits) {
    const Instruction type = module.type_of(id);
    const bool is_vector = type.opcode() == SpvOpTypeVector;
    const Instruction scalar = is_vector ? module.definition(type[2]) : type;
    return (scalar.opcode() == SpvOpTypeInt || scalar.opcode() == SpvOpTypeFloat) &&
           (!count_and_bits || count_and_bits == std::array{is_vector ? type[3] : 1, scalar[2]});
  };
  const Instruction memory = module.type_of(operands[0]);
  const bool suits = is_image ? memory.opcode() == SpvOpTypeImage && memory[3] == SpvDim2D &&
                                    memory[5] == 0 && is_numbers(operands[1], {{2, 32}})
                              : memory.opcode() == SpvOpTypePointer;
  if (!suits || !is_numbers(value, {})) {
    throw CodeFailure("a block read or write has operands of the wrong types");
  }
}

}  // namespace

bool rewrite_block_access(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  if (opcode < SpvOpSubgroupBlockReadINTEL || opcode > SpvOpSubgroupImageBlockWriteINTEL) {
    return false;
  }
  const bool is_image = opcode >= SpvOpSubgroupImageBlockReadINTEL;
  const bool reads = instruction.result() != 0;
  const Words operands = instruction.from(reads ? 3 : 1);
  check_types(slice.module(), operands, reads ? instruction.result() : operands.back(), is_image);
  std::optional<nir_variable_mode> buffer;
  if (!is_image) buffer = mode_of(slice.module().type_of(operands[0]));
  slice.expand(instruction, operands, reads ? read_block(buffer) : write_block(buffer));
  return true;
}

}  // namespace trefoil::lower
