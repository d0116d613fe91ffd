#include "device/caps.h"

#include <algorithm>

#include "device/gallium/driver.h"
#include "nir.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"

namespace trefoil::device {
namespace {

template <typename Value>
Value compute_cap(pipe_screen* screen, pipe_compute_cap name) {
  Value value{};
  screen->get_compute_param(screen, PIPE_SHADER_IR_NIR, name, &value);
  return value;
}

std::array<uint32_t, 3> compute_sizes(pipe_screen* screen, pipe_compute_cap name) {
  std::array<uint32_t, 3> result{};
  std::ranges::transform(compute_cap<std::array<uint64_t, 3>>(screen, name), result.begin(),
                         [](uint64_t size) { return std::min<uint64_t>(size, UINT32_MAX); });
  return result;
}

uint32_t shader_cap(pipe_screen* screen, pipe_shader_cap name) {
  return screen->get_shader_param(screen, PIPE_SHADER_COMPUTE, name);
}

void read_identity(Caps& caps, const Driver& driver, pipe_screen* screen) {
  caps.name = screen->get_name(screen);
  if (caps.name.find(driver.name()) == std::string::npos) {
    caps.name += std::string(" (") + driver.name() + ")";
  }
  caps.vendor_id = screen->caps.vendor_id == UINT32_MAX ? 0 : screen->caps.vendor_id;
  caps.vendor = screen->get_device_vendor(screen);
  if (screen->get_device_uuid) {
    screen->get_device_uuid(screen, reinterpret_cast<char*>(caps.device_uuid.data()));
  }
  if (screen->get_driver_uuid) {
    screen->get_driver_uuid(screen, reinterpret_cast<char*>(caps.driver_uuid.data()));
  }
}

void read_memory(Caps& caps, pipe_screen* screen) {
  caps.unified_memory = caps.cpu || screen->caps.uma;
  caps.global_memory = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE);
  caps.max_allocation = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE);
  caps.local_memory = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE);
  caps.max_argument_bytes =
      std::min(shader_cap(screen, PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE), 64U << 10);
}

void read_execution(Caps& caps, pipe_screen* screen) {
  caps.compute_units = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_COMPUTE_UNITS);
  caps.clock_megahertz = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY);
  caps.timer_resolution = std::max(screen->caps.timer_resolution, 1U);
  caps.max_block_threads = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK);
  caps.max_unsized_block_threads =
      caps.cpu ? caps.max_block_threads
               : compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_VARIABLE_THREADS_PER_BLOCK);
  caps.max_block = compute_sizes(screen, PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE);
  caps.max_grid = compute_sizes(screen, PIPE_COMPUTE_CAP_MAX_GRID_SIZE);
  caps.subgroup_sizes = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_SUBGROUP_SIZES);
  caps.max_subgroups = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_SUBGROUPS);

  const auto* options = static_cast<const nir_shader_compiler_options*>(
      screen->get_compiler_options(screen, PIPE_SHADER_IR_NIR, PIPE_SHADER_COMPUTE));
  caps.fp16 = shader_cap(screen, PIPE_SHADER_CAP_FP16);
  // Where doubles are emulated, the emulation is part of Mesa's OpenGL frontend.
  caps.fp64 =
      screen->caps.doubles && !(options->lower_doubles_options & nir_lower_fp64_full_software);
  caps.int64_atomics = screen->caps.shader_atomic_int64;
}

void read_images(Caps& caps, pipe_screen* screen) {
  const pipe_caps& driver = screen->caps;
  caps.images_as_deref = driver.nir_images_as_deref;
  caps.samplers_as_deref = driver.nir_samplers_as_deref;
  caps.max_textures = shader_cap(screen, PIPE_SHADER_CAP_MAX_SAMPLER_VIEWS);
  caps.max_images = shader_cap(screen, PIPE_SHADER_CAP_MAX_SHADER_IMAGES);
  caps.max_samplers = shader_cap(screen, PIPE_SHADER_CAP_MAX_TEXTURE_SAMPLERS);
  caps.images = caps.max_textures && caps.max_images && driver.image_store_formatted;
  caps.read_write_images = caps.images && driver.image_load_formatted;
  // A resource's height and a box's depth have 16 bits.
  caps.max_image_2d = std::min(driver.max_texture_2d_size, 32768U);
  caps.max_image_3d = (1U << driver.max_texture_3d_levels) / 2;
  caps.max_image_layers = driver.max_texture_array_layers;
  // The widest pixel has 16 bytes, and a view must fit in a Gallium buffer.
  caps.max_image_buffer = std::min(driver.max_texel_buffer_elements, (2047U << 20) / 16);
  caps.image_pitch_alignment = driver.linear_image_pitch_alignment;
  caps.image_base_alignment = driver.linear_image_base_address_alignment;
}

}  // namespace

Caps read_caps(const Driver& driver, pipe_screen* screen) {
  Caps caps;
  caps.cpu = driver.quirks().cpu;
  read_identity(caps, driver, screen);
  read_memory(caps, screen);
  read_execution(caps, screen);
  read_images(caps, screen);
  driver.amend_caps(caps, screen);
  // The size of a Gallium buffer has 32 bits.
  if (!caps.cpu && !driver.quirks().has_large_buffers) {
    caps.max_allocation = std::min<uint64_t>(caps.max_allocation, 4095U << 20);
  }
  return caps;
}

}  // namespace trefoil::device
