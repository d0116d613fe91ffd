#include <bit>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/image.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/passes/rewrite.h"
#include "drivers/lanepipe/variant.h"
#include "nir/raw_images.h"
#include "pipe/p_defines.h"

namespace trefoil::lanepipe {
namespace {

// Where a sample falls on one axis. A filter blends `low` and `high` by `weight`.
struct FilterFootprint {
  nir_def* low;
  nir_def* high = nullptr;
  nir_def* weight = nullptr;
};

// spirv_to_nir turns an integer coordinate into the centre of its pixel. Undoing that keeps the
// coordinate's stride visible.
nir_def* whole_coordinate(nir_builder* b, nir_scalar coordinate) {
  for (unsigned side = 0; side < 2 && operation_of(coordinate) == nir_op_fadd; ++side) {
    const nir_scalar half = operand(coordinate, side);
    const nir_scalar whole = operand(coordinate, 1 - side);
    if (nir_scalar_is_const(half) && nir_scalar_as_float(half) == 0.5 &&
        operation_of(whole) == nir_op_i2f32 && operand(whole, 0).def->bit_size == 32) {
      return value_of(b, operand(whole, 0));
    }
  }
  return nullptr;
}

// Far from any image, a number only has to stay on its side.
nir_def* to_index(nir_builder* b, nir_def* whole) {
  return nir_f2i32(b, nir_fmin(b, whole, nir_imm_float(b, 1 << 30)));
}

FilterFootprint locate(nir_builder* b, nir_scalar coordinate, nir_def* size,
                       const SamplerMode& sampler) {
  if (!sampler.normalized && !sampler.linear) {
    if (nir_def* whole = whole_coordinate(b, coordinate)) return {whole};
  }
  nir_def* place = value_of(b, coordinate);
  const bool repeats = sampler.wrap == PIPE_TEX_WRAP_REPEAT && sampler.normalized;
  if (repeats) place = nir_fsub(b, place, nir_ffloor(b, place));
  if (sampler.wrap == PIPE_TEX_WRAP_MIRROR_REPEAT) {
    nir_def* even = nir_fmul_imm(b, nir_fround_even(b, nir_fmul_imm(b, place, 0.5)), 2);
    place = nir_fabs(b, nir_fsub(b, place, even));
  }
  if (sampler.normalized) place = nir_fmul(b, place, nir_i2f32(b, size));
  if (sampler.linear) place = nir_fadd_imm(b, place, -0.5);

  const auto wrap = [&](nir_def* index) {
    if (!repeats) return index;
    index = nir_bcsel(b, nir_ilt_imm(b, index, 0), nir_iadd(b, index, size), index);
    return nir_bcsel(b, nir_ige(b, index, size), nir_isub(b, index, size), index);
  };
  nir_def* floor = nir_ffloor(b, place);
  nir_def* low = to_index(b, floor);
  if (!sampler.linear) return {wrap(low)};
  return {wrap(low), wrap(nir_iadd_imm(b, low, 1)), nir_fsub(b, place, floor)};
}

// Blends along the first `axes` axes, with the coordinates of the others already in `pixel`.
nir_def* filter(nir_builder* b, const ShaderImage& image,
                const std::vector<FilterFootprint>& footprints, bool border, Pixel pixel,
                unsigned axes) {
  if (axes == 0) return image.load(pixel, border);
  const FilterFootprint& footprint = footprints[axes - 1];
  pixel.at(axes - 1) = footprint.low;
  nir_def* low = filter(b, image, footprints, border, pixel, axes - 1);
  if (!footprint.high) return low;
  pixel.at(axes - 1) = footprint.high;
  nir_def* high = filter(b, image, footprints, border, pixel, axes - 1);
  nir_def* rest = nir_fsub_imm(b, 1, footprint.weight);
  return nir_ffma(b, high, footprint.weight, nir_fmul(b, low, rest));
}

nir_def* sample(nir_builder* b, const ShaderImage& image, nir_def* coordinates,
                const SamplerMode& sampler) {
  std::vector<FilterFootprint> footprints;
  for (unsigned axis = 0; axis < image.axes(); ++axis) {
    footprints.push_back(
        locate(b, nir_scalar_resolved(coordinates, axis), image.size(axis), sampler));
  }
  Pixel pixel{};
  if (image.layered()) {
    pixel[2] = to_index(b, nir_fround_even(b, nir_channel(b, coordinates, image.axes())));
  }
  return filter(b, image, footprints, sampler.wrap == PIPE_TEX_WRAP_CLAMP_TO_BORDER, pixel,
                image.axes());
}

// Which image or sampler an instruction uses must be known, or the instruction stays as it is and
// the emitter refuses it.
std::optional<unsigned> slot(unsigned first, const nir_def* offset, size_t count) {
  const nir_scalar added{const_cast<nir_def*>(offset), 0};
  if (offset && !nir_scalar_is_const(nir_scalar_chase_movs(added))) return std::nullopt;
  const uint64_t index = first + (offset ? nir_scalar_as_uint(nir_scalar_chase_movs(added)) : 0);
  return index < count ? std::optional<unsigned>(index) : std::nullopt;
}

nir_def* input(const nir_tex_instr* texture, nir_tex_src_type type) {
  const int index = nir_tex_instr_src_index(texture, type);
  return index < 0 ? nullptr : texture->src[index].src.ssa;
}

unsigned raw_bytes_at(nir_def* level) {
  if (!level) return 0;
  const nir_scalar value = nir_scalar_resolved(level, 0);
  return nir_scalar_is_const(value) ? raw_bytes(nir_scalar_as_int(value)) : 0;
}

nir_def* load(const ShaderImage& image, const Pixel& pixel, nir_def* level) {
  const unsigned bytes = raw_bytes_at(level);
  return bytes != 0 && pixel[1] ? image.load_bytes(pixel, bytes) : image.load(pixel, true);
}

nir_def* lower_texture(nir_builder* b, const nir_tex_instr* texture, const Variant& variant) {
  const auto index = slot(texture->texture_index, input(texture, nir_tex_src_texture_offset),
                          variant.formats.size());
  if (!index) return nullptr;
  const ShaderImage image(b, *index, variant.formats[*index], texture->sampler_dim,
                          texture->is_array);
  nir_def* coordinates = input(texture, nir_tex_src_coord);
  if (texture->op == nir_texop_txs) return image.sizes();
  if (texture->op == nir_texop_txf) {
    return load(image, image.pixel(coordinates), input(texture, nir_tex_src_lod));
  }
  const auto sampler = slot(texture->sampler_index, input(texture, nir_tex_src_sampler_offset),
                            variant.samplers.size());
  if (!sampler || !coordinates) return nullptr;
  return sample(b, image, coordinates, variant.samplers[*sampler]);
}

nir_def* lower_image(nir_builder* b, const nir_intrinsic_instr* use, const Variant& variant) {
  const auto index =
      slot(BITSET_LAST_BIT(b->shader->info.textures_used), use->src[0].ssa, variant.formats.size());
  if (!index) return nullptr;
  const ShaderImage image(b, *index, variant.formats[*index], nir_intrinsic_image_dim(use),
                          nir_intrinsic_image_array(use));
  if (use->intrinsic == nir_intrinsic_image_size) return image.sizes();
  const Pixel pixel = image.pixel(use->src[1].ssa);
  if (use->intrinsic == nir_intrinsic_image_load) return load(image, pixel, use->src[3].ssa);
  if (const unsigned bytes = raw_bytes_at(use->src[4].ssa); bytes != 0 && pixel[1]) {
    image.store_bytes(pixel, nir_channel(b, use->src[3].ssa, 0), bytes);
  } else {
    image.store(pixel, use->src[3].ssa);
  }
  return NIR_LOWER_INSTR_PROGRESS_REPLACE;
}

bool uses_image(const nir_instr* instruction, const void* /*data*/) {
  if (instruction->type != nir_instr_type_intrinsic) return instruction->type == nir_instr_type_tex;
  const nir_intrinsic_op operation = nir_instr_as_intrinsic(instruction)->intrinsic;
  return operation == nir_intrinsic_image_load || operation == nir_intrinsic_image_store ||
         operation == nir_intrinsic_image_size;
}

}  // namespace

bool lower_images(nir_shader* shader, const Variant& variant) {
  const auto lower = [](nir_builder* b, nir_instr* instruction, void* data) {
    const auto& variant = *static_cast<const Variant*>(data);
    const bool texture = instruction->type == nir_instr_type_tex;
    nir_def* value = texture ? lower_texture(b, nir_instr_as_tex(instruction), variant)
                             : lower_image(b, nir_instr_as_intrinsic(instruction), variant);
    const nir_def* old = nir_instr_def(instruction);
    if (!value || !old) return value;
    value = nir_resize_vector(b, value, old->num_components);
    if (old->bit_size == 32) return value;
    const bool colour = texture ? nir_instr_as_tex(instruction)->op != nir_texop_txs
                                : nir_intrinsic_has_dest_type(nir_instr_as_intrinsic(instruction));
    return colour ? nir_f2f16_rtne(b, value) : nir_u2uN(b, value, old->bit_size);
  };
  return !variant.formats.empty() &&
         nir_shader_lower_instructions(shader, uses_image, lower, const_cast<Variant*>(&variant));
}

}  // namespace trefoil::lanepipe
