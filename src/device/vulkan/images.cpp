#include "device/vulkan/images.h"

#include <algorithm>

#include "nir/instructions.h"

namespace trefoil::device::vulkan {
namespace {

unsigned coordinates_of(glsl_sampler_dim shape, bool is_array) {
  return glsl_get_sampler_dim_coordinate_components(shape) + is_array;
}

SpvOp conversion_of(Kind kind) {
  return kind == Kind::real ? SpvOpFConvert : kind == Kind::integer ? SpvOpSConvert : SpvOpUConvert;
}

}  // namespace

Images::Images(Writing& writing) : writing_(writing), module_(writing.module) {
  for_each_intrinsic(writing.shader, [&](nir_intrinsic_instr* barrier) {
    is_fenced_ |= barrier->intrinsic == nir_intrinsic_barrier &&
                  (nir_intrinsic_memory_modes(barrier) & nir_var_image);
  });
}

Id Images::type_of(const Use& use) {
  SpvDim shape = use.shape == GLSL_SAMPLER_DIM_3D ? SpvDim3D : SpvDim2D;
  if (use.shape == GLSL_SAMPLER_DIM_1D) {
    shape = SpvDim1D;
    module_.require(use.is_texture ? SpvCapabilitySampled1D : SpvCapabilityImage1D);
  } else if (use.shape == GLSL_SAMPLER_DIM_BUF) {
    shape = SpvDimBuffer;
    module_.require(use.is_texture ? SpvCapabilitySampledBuffer : SpvCapabilityImageBuffer);
  }
  constexpr uint32_t no_depth = 0, one_sample = 0;
  return module_.type(SpvOpTypeImage,
                      {module_.type(use.texel, 32), shape, no_depth, use.is_array, one_sample,
                       use.is_texture ? 1U : 2U, SpvImageFormatUnknown});
}

Id Images::load(const Descriptor& descriptor, Id type) {
  const uint32_t binding = std::ranges::find(descriptors_, descriptor) - descriptors_.begin();
  if (binding == descriptors_.size()) descriptors_.push_back(descriptor);
  Id& variable = variables_[{binding, type}];
  if (variable == 0) {
    variable = module_.variable(SpvStorageClassUniformConstant, type);
    module_.decorate(variable, SpvDecorationDescriptorSet, {0});
    module_.decorate(variable, SpvDecorationBinding, {binding});
    const bool is_stored = descriptor.type == Descriptor::Type::image ||
                           descriptor.type == Descriptor::Type::buffer_image;
    if (is_stored && is_fenced_ && !writing_.features.memory_model) {
      module_.decorate(variable, SpvDecorationCoherent);
    }
  }
  return module_.value(SpvOpLoad, type, {variable});
}

Id Images::load(const Use& use) {
  using enum Descriptor::Type;
  const bool is_buffer = use.shape == GLSL_SAMPLER_DIM_BUF;
  const auto type =
      use.is_texture ? (is_buffer ? buffer_texture : texture) : (is_buffer ? buffer_image : image);
  return load({type, use.slot}, type_of(use));
}

void Images::write_size(const Use& use, nir_def* size) {
  module_.require(SpvCapabilityImageQuery);
  const unsigned components = coordinates_of(use.shape, use.is_array);
  const Id type = module_.type(Kind::natural, 32, components);
  const Id sizes = use.is_texture && use.shape != GLSL_SAMPLER_DIM_BUF
                       ? module_.value(SpvOpImageQuerySizeLod, type, {load(use), module_.number(0)})
                       : module_.value(SpvOpImageQuerySize, type, {load(use)});
  writing_.values.scatter(size, sizes, Kind::natural, components);
}

void Images::take_texel(nir_def* result, Id texel, Kind kind) {
  if (result->bit_size != 32) {
    texel = module_.value(conversion_of(kind), module_.type(kind, result->bit_size, 4), {texel});
  }
  writing_.values.scatter(result, texel, kind, 4);
}

void Images::write(nir_tex_instr* read) {
  const bool asks_size = read->op == nir_texop_txs;
  const Use use{true, read->texture_index, read->sampler_dim, read->is_array,
                asks_size ? Kind::real : kind_of(read->dest_type)};
  if (asks_size) return write_size(use, &read->def);

  nir_def* place = read->src[nir_tex_instr_src_index(read, nir_tex_src_coord)].src.ssa;
  const Id type = module_.type(use.texel, 32, 4);
  Id texel = 0;
  if (read->op == nir_texop_txf) {
    Words operands{load(use), writing_.values.gather(place, Kind::integer, read->coord_components)};
    if (use.shape != GLSL_SAMPLER_DIM_BUF) {
      operands.insert(operands.end(), {SpvImageOperandsLodMask, module_.number(0)});
    }
    texel = module_.value(SpvOpImageFetch, type, operands);
  } else if (read->op == nir_texop_txl || read->op == nir_texop_tex) {
    const Id sampler =
        load({Descriptor::Type::sampler, read->sampler_index}, module_.type(SpvOpTypeSampler, {}));
    const Id both =
        module_.value(SpvOpSampledImage, module_.type(SpvOpTypeSampledImage, {type_of(use)}),
                      {load(use), sampler});
    texel = module_.value(SpvOpImageSampleExplicitLod, type,
                          {both, writing_.values.gather(place, Kind::real, read->coord_components),
                           SpvImageOperandsLodMask, module_.constant(Kind::real, 32, 0)});
  } else {
    refuse("levels and gradients");
  }
  take_texel(&read->def, texel, use.texel);
}

Words Images::fence_operands(SpvImageOperandsMask publication) {
  if (!is_fenced_ || !writing_.features.memory_model) return {};
  return {uint32_t{SpvImageOperandsNonPrivateTexelMask} | publication, writing_.device_scope()};
}

bool Images::write(nir_intrinsic_instr* access) {
  const bool loads = access->intrinsic == nir_intrinsic_image_load;
  const bool stores = access->intrinsic == nir_intrinsic_image_store;
  if (!loads && !stores && access->intrinsic != nir_intrinsic_image_size) return false;
  const Use use{false, unsigned(nir_src_as_uint(access->src[0])), nir_intrinsic_image_dim(access),
                nir_intrinsic_image_array(access),
                loads    ? kind_of(nir_intrinsic_dest_type(access))
                : stores ? kind_of(nir_intrinsic_src_type(access))
                         : Kind::real};
  if (!loads && !stores) {
    write_size(use, &access->def);
    return true;
  }

  Values& values = writing_.values;
  const Id type = module_.type(use.texel, 32, 4);
  Words operands{load(use), values.gather(access->src[1].ssa, Kind::integer,
                                          coordinates_of(use.shape, use.is_array))};
  if (stores) {
    nir_def* colour = access->src[3].ssa;
    Words parts;
    for (unsigned index = 0; index < 4; ++index) {
      Id part = values.get({colour, std::min(index, colour->num_components - 1U)}, use.texel);
      if (colour->bit_size != 32) {
        part = module_.value(conversion_of(use.texel), module_.type(use.texel, 32), {part});
      }
      parts.push_back(part);
    }
    operands.push_back(module_.value(SpvOpCompositeConstruct, type, parts));
  }
  const Words fence = fence_operands(stores ? SpvImageOperandsMakeTexelAvailableMask
                                            : SpvImageOperandsMakeTexelVisibleMask);
  operands.insert(operands.end(), fence.begin(), fence.end());
  if (stores) {
    module_.require(SpvCapabilityStorageImageWriteWithoutFormat);
    module_.statement(SpvOpImageWrite, operands);
  } else {
    module_.require(SpvCapabilityStorageImageReadWithoutFormat);
    take_texel(&access->def, module_.value(SpvOpImageRead, type, operands), use.texel);
  }
  return true;
}

}  // namespace trefoil::device::vulkan
