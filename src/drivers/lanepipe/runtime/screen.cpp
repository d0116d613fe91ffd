#include <array>
#include <cstring>
#include <string>

#include "drivers/lanepipe/abi.h"
#include "drivers/lanepipe/lanepipe.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/runtime/context.h"
#include "drivers/lanepipe/runtime/resource.h"
#include "drivers/lanepipe/target.h"
#include "pipe/p_screen.h"
#include "util/format/u_format.h"
#include "util/machine.h"
#include "util/mesa-sha1.h"
#include "util/os_time.h"
#include "util/thread_pool.h"
#include "util/version.h"

namespace trefoil::lanepipe {
namespace {

struct CpuScreen : pipe_screen {
  std::string name;
};

pipe_caps capabilities() {
  pipe_caps caps{};
  caps.compute = caps.uma = caps.system_svm = caps.shareable_shaders = true;
  caps.resource_from_user_memory = true;
  caps.doubles = caps.int64 = caps.shader_atomic_int64 = true;
  caps.image_load_formatted = caps.image_store_formatted = true;
  caps.vendor_id = caps.device_id = UINT32_MAX;
  caps.timer_resolution = 1;
  caps.video_memory = usable_memory() >> 20;
  caps.max_texture_2d_size = 16384;
  caps.max_texture_3d_levels = 12;
  caps.max_texture_array_layers = 2048;
  caps.max_texel_buffer_elements = 1U << 27;
  caps.linear_image_pitch_alignment = caps.linear_image_base_address_alignment = 1;
  caps.shader_subgroup_size = host_target().lanes();
  caps.shader_subgroup_supported_features =
      PIPE_SHADER_SUBGROUP_FEATURE_BASIC | PIPE_SHADER_SUBGROUP_FEATURE_VOTE |
      PIPE_SHADER_SUBGROUP_FEATURE_ARITHMETIC | PIPE_SHADER_SUBGROUP_FEATURE_BALLOT |
      PIPE_SHADER_SUBGROUP_FEATURE_SHUFFLE | PIPE_SHADER_SUBGROUP_FEATURE_SHUFFLE_RELATIVE |
      PIPE_SHADER_SUBGROUP_FEATURE_CLUSTERED;
  return caps;
}

int shader_limit(pipe_screen* /*screen*/, pipe_shader_type stage, pipe_shader_cap limit) {
  if (stage != PIPE_SHADER_COMPUTE) return 0;
  switch (limit) {
    case PIPE_SHADER_CAP_MAX_INSTRUCTIONS: return INT32_MAX;
    case PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE: return 64 << 10;
    case PIPE_SHADER_CAP_MAX_TEXTURE_SAMPLERS: return max_samplers;
    case PIPE_SHADER_CAP_MAX_SAMPLER_VIEWS: return max_textures;
    case PIPE_SHADER_CAP_MAX_SHADER_IMAGES: return max_images;
    case PIPE_SHADER_CAP_SUPPORTED_IRS: return 1 << PIPE_SHADER_IR_NIR;
    case PIPE_SHADER_CAP_MAX_CONST_BUFFERS:
    case PIPE_SHADER_CAP_INTEGERS:
    case PIPE_SHADER_CAP_INT16:
    case PIPE_SHADER_CAP_INT64_ATOMICS:
    case PIPE_SHADER_CAP_FP16: return 1;
    default: return 0;
  }
}

int compute_limit(pipe_screen* /*screen*/, pipe_shader_ir /*form*/, pipe_compute_cap limit,
                  void* result) {
  const auto answer = [result]<typename Value>(Value value) -> int {
    if (result) std::memcpy(result, &value, sizeof value);
    return sizeof value;
  };
  const auto each_axis = [](uint64_t size) { return std::array{size, size, size}; };
  switch (limit) {
    case PIPE_COMPUTE_CAP_ADDRESS_BITS: return answer(uint32_t{64});
    case PIPE_COMPUTE_CAP_GRID_DIMENSION: return answer(uint64_t{3});
    case PIPE_COMPUTE_CAP_MAX_GRID_SIZE: return answer(each_axis(UINT32_MAX));
    case PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE: return answer(each_axis(max_block_items));
    case PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK: return answer(uint64_t{max_block_items});
    case PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE: return answer(usable_memory());
    case PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE: return answer(usable_memory() / 8 * 7);
    case PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE: return answer(uint64_t{max_shared_bytes});
    case PIPE_COMPUTE_CAP_MAX_COMPUTE_UNITS: return answer(uint32_t{thread_count()});
    case PIPE_COMPUTE_CAP_IMAGES_SUPPORTED: return answer(uint32_t{1});
    case PIPE_COMPUTE_CAP_SUBGROUP_SIZES:
      return answer(uint32_t{2 * max_subgroup_size - min_subgroup_size});
    case PIPE_COMPUTE_CAP_MAX_SUBGROUPS: return answer(max_block_items / min_subgroup_size);
    case PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY: return answer(processor_megahertz());
    default: return 0;
  }
}

bool supports_format(pipe_screen* /*screen*/, pipe_format format, pipe_texture_target /*target*/,
                     unsigned samples, unsigned /*storage_samples*/, unsigned /*bindings*/) {
  const auto* description = util_format_description(format);
  if (samples > 1 || description->layout != UTIL_FORMAT_LAYOUT_PLAIN) return false;
  return util_is_power_of_two_nonzero(description->block.bits) && description->block.bits <= 128 &&
         description->channel[0].size <= 32 && !util_format_has_stencil(description);
}

void write_uuid(const std::string& text, char* uuid) {
  std::array<unsigned char, SHA1_DIGEST_LENGTH> digest{};
  _mesa_sha1_compute(text.data(), text.size(), digest.data());
  std::memcpy(uuid, digest.data(), PIPE_UUID_SIZE);
}

}  // namespace

bool uses_avx512() { return host_target().mask_registers; }

uint32_t vector_bytes() { return host_target().lanes() * sizeof(float); }

pipe_screen* create_screen() {
  auto* screen = new CpuScreen{{.caps = capabilities()}};
  std::string model = processor_name();
  if (model.empty()) model = host_target().model;
  screen->name = "lanepipe (" + (model.empty() ? "" : model + ", ") + host_target().name + ")";

  screen->destroy = [](pipe_screen* self) { delete static_cast<CpuScreen*>(self); };
  screen->get_name = [](pipe_screen* self) { return static_cast<CpuScreen*>(self)->name.c_str(); };
  screen->get_vendor = screen->get_device_vendor = [](pipe_screen*) { return "Trefoil"; };
  screen->get_device_uuid = [](pipe_screen* self, char* uuid) {
    write_uuid(self->get_name(self), uuid);
  };
  screen->get_driver_uuid = [](pipe_screen*, char* uuid) {
    write_uuid("lanepipe " TREFOIL_VERSION, uuid);
  };
  screen->get_timestamp = [](pipe_screen*) -> uint64_t { return os_time_get_nano(); };
  screen->get_shader_param = shader_limit;
  screen->get_compute_param = compute_limit;
  screen->is_format_supported = supports_format;
  screen->get_compiler_options = [](pipe_screen*, pipe_shader_ir, pipe_shader_type) -> const void* {
    return &nir_options();
  };
  screen->finalize_nir = [](pipe_screen*, nir_shader* shader) -> char* {
    try {
      finalize(shader);
      return nullptr;
    } catch (const std::exception& error) {
      return strdup(error.what());
    }
  };
  screen->context_create = create_context;
  screen->fence_reference = [](pipe_screen*, pipe_fence_handle** to, pipe_fence_handle* from) {
    *to = from;
  };
  screen->fence_finish = [](pipe_screen*, pipe_context*, pipe_fence_handle*, uint64_t) {
    return true;
  };
  install_resource_hooks(*screen);
  return screen;
}

}  // namespace trefoil::lanepipe
