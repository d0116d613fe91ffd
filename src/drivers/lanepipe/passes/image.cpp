#include "drivers/lanepipe/passes/image.h"

#include "compiler/nir/nir_builtin_builder.h"
#include "compiler/nir/nir_format_convert.h"
#include "drivers/lanepipe/abi.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "util/format/u_format.h"

namespace trefoil::lanepipe {
namespace {

pipe_format colour_format(pipe_format format) {
  switch (format) {
    case PIPE_FORMAT_Z16_UNORM: return PIPE_FORMAT_R16_UNORM;
    case PIPE_FORMAT_Z32_FLOAT: return PIPE_FORMAT_R32_FLOAT;
    case PIPE_FORMAT_NONE: return PIPE_FORMAT_R8_UNORM;  // Bound to nothing, so never reached.
    default: return format;
  }
}

// Mesa normalises by dividing. The reciprocal is within OpenCL's bound, and exact at both ends.
nir_def* without_division(nir_builder* b, nir_def* colour) {
  std::array<nir_def*, 4> channels{};
  for (unsigned index = 0; index < channels.size(); ++index) {
    const nir_scalar channel = nir_scalar_resolved(colour, index);
    channels.at(index) = operation_of(channel) != nir_op_fdiv
                             ? value_of(b, channel)
                             : nir_fmul(b, value_of(b, operand(channel, 0)),
                                        nir_frcp(b, value_of(b, operand(channel, 1))));
  }
  return nir_vec(b, channels.data(), channels.size());
}

}  // namespace

ShaderImage::ShaderImage(nir_builder* builder, unsigned slot, pipe_format format,
                         glsl_sampler_dim shape, bool layered)
    : b(builder),
      slot_(slot),
      format_(colour_format(format)),
      bytes_(util_format_get_blocksize(format_)),
      axes_(glsl_get_sampler_dim_coordinate_components(shape)),
      layered_(layered) {}

nir_def* ShaderImage::field(size_t offset, unsigned bit_size) const {
  nir_def* value = nir_load_ubo(b, 1, bit_size, nir_imm_int(b, image_block),
                                nir_imm_int(b, int(slot_ * sizeof(ImageDescriptor) + offset)));
  nir_intrinsic_set_range(nir_instr_as_intrinsic(value->parent_instr), UINT32_MAX);
  return value;
}

nir_def* ShaderImage::size(unsigned axis) const {
  return field(offsetof(ImageDescriptor, size) + axis * sizeof(uint32_t), 32);
}

nir_def* ShaderImage::sizes() const {
  return nir_vec3(b, size(0), size(layered_ && axes_ == 1 ? 2 : 1), size(2));
}

Pixel ShaderImage::pixel(nir_def* coordinates) const {
  Pixel result{};
  for (unsigned axis = 0; axis < axes_; ++axis) result.at(axis) = nir_channel(b, coordinates, axis);
  if (layered_) result[2] = nir_channel(b, coordinates, axes_);
  return result;
}

nir_def* ShaderImage::contains(const Pixel& pixel, unsigned axes) const {
  nir_def* inside = nir_imm_true(b);
  for (unsigned axis = 0; axis < axes; ++axis) {
    if (pixel.at(axis)) inside = nir_iand(b, inside, nir_ult(b, pixel.at(axis), size(axis)));
  }
  return inside;
}

// A slice has fewer than 2^31 pixels, so the index within it is a 32-bit one, as gathers like.
nir_def* ShaderImage::address(const Pixel& pixel) const {
  nir_def* slice = field(offsetof(ImageDescriptor, address), 64);
  if (pixel[2]) {
    nir_def* pitch = field(offsetof(ImageDescriptor, slice_pitch), 64);
    slice = nir_iadd(b, slice, nir_imul(b, nir_u2u64(b, pixel[2]), pitch));
  }
  nir_def* index = pixel[0];
  if (pixel[1]) {
    nir_def* pitch = nir_udiv_imm(b, field(offsetof(ImageDescriptor, row_pitch), 32), bytes_);
    index = nir_iadd(b, index, nir_imul(b, pixel[1], pitch));
  }
  return nir_iadd(b, slice, nir_imul_imm(b, nir_i2i64(b, index), bytes_));
}

nir_def* ShaderImage::load(const Pixel& pixel, bool border) const {
  Pixel nearest = pixel;
  for (unsigned axis = 0; axis < nearest.size(); ++axis) {
    if (!pixel.at(axis)) continue;
    nearest.at(axis) =
        nir_iclamp(b, pixel.at(axis), nir_imm_int(b, 0), nir_iadd_imm(b, size(axis), -1));
  }
  const unsigned word = std::min(bytes_, 4U);
  nir_def* packed =
      nir_u2u32(b, nir_load_global(b, address(nearest), word, bytes_ / word, word * 8));
  // Zero bits unpack to the border colour, which has an alpha of one where the format has none.
  if (border) packed = nir_bcsel(b, contains(pixel, axes_), packed, nir_imm_int(b, 0));
  return without_division(b, nir_format_unpack_rgba(b, packed, format_));
}

void ShaderImage::store(const Pixel& pixel, nir_def* colour) const {
  if (colour->bit_size == 16) colour = nir_f2f32(b, colour);
  // Mesa would take the last of the channels that share the one value.
  if (util_format_is_luminance(format_) || util_format_is_intensity(format_)) {
    colour = nir_replicate(b, nir_channel(b, colour, 0), 4);
  }
  // Not-a-number must become zero in a normalised channel.
  if (util_format_is_snorm(format_)) {
    colour = nir_bcsel(b, nir_fisnan(b, colour), nir_imm_float(b, 0), colour);
  }
  const unsigned word = std::min(bytes_, 4U);
  nir_def* packed = nir_format_pack_rgba(b, format_, nir_pad_vec4(b, colour));
  packed = nir_u2uN(b, nir_trim_vector(b, packed, bytes_ / word), word * 8);
  nir_push_if(b, contains(pixel, pixel.size()));
  nir_store_global(b, address(pixel), word, packed, nir_component_mask(packed->num_components));
  nir_pop_if(b, nullptr);
}

nir_def* ShaderImage::row_holds(nir_def* column, unsigned count) const {
  nir_def* last = nir_iadd_imm(b, nir_imul_imm(b, size(0), bytes_), -int64_t{count});
  return nir_iand(b, nir_ige_imm(b, column, 0), nir_ige(b, last, column));
}

nir_def* ShaderImage::byte_address(nir_def* column, nir_def* row) const {
  return nir_iadd(b, address({nir_imm_int(b, 0), row}), nir_i2i64(b, column));
}

nir_def* ShaderImage::load_bytes(const Pixel& place, unsigned count) const {
  const auto within = [&](nir_def* index, unsigned axis) {
    return nir_iclamp(b, index, nir_imm_int(b, 0), nir_iadd_imm(b, size(axis), -1));
  };
  nir_def* row = within(place[1], 1);
  nir_push_if(b, row_holds(place[0], count));
  nir_def* whole =
      nir_u2u32(b, nir_load_global(b, byte_address(place[0], row), count, 1, 8 * count));
  nir_push_else(b, nullptr);
  nir_def* joined = nir_imm_int(b, 0);
  for (unsigned index = 0; index < count; ++index) {
    nir_def* column = nir_iadd_imm(b, place[0], index);
    nir_def* pixel = within(nir_ishr_imm(b, column, util_logbase2(bytes_)), 0);
    column = nir_iadd(b, nir_imul_imm(b, pixel, bytes_), nir_iand_imm(b, column, bytes_ - 1));
    nir_def* byte = nir_u2u32(b, nir_load_global(b, byte_address(column, row), 1, 1, 8));
    joined = nir_ior(b, joined, nir_ishl_imm(b, byte, 8 * index));
  }
  nir_pop_if(b, nullptr);
  return nir_if_phi(b, whole, joined);
}

void ShaderImage::store_bytes(const Pixel& place, nir_def* value, unsigned count) const {
  const auto store = [&](unsigned first, unsigned bytes) {
    nir_def* column = nir_iadd_imm(b, place[0], first);
    nir_push_if(b, nir_iand(b, row_holds(column, bytes), nir_ult(b, place[1], size(1))));
    nir_store_global(b, byte_address(column, place[1]), bytes,
                     nir_u2uN(b, nir_ushr_imm(b, value, 8 * first), 8 * bytes), 1);
  };
  store(0, count);
  // A row of narrow pixels may end within the value.
  nir_if* whole = nir_push_else(b, nullptr);
  for (unsigned first = 0; bytes_ < count && first < count; first += bytes_) {
    store(first, bytes_);
    nir_pop_if(b, nullptr);
  }
  nir_pop_if(b, whole);
}

}  // namespace trefoil::lanepipe
