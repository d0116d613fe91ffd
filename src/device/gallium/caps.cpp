#include "device/caps.h"

#include <algorithm>

#include "device/gallium/drivers/mesa_drivers.h"
#include "nir.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"
#include "util/u_cpu_detect.h"

namespace trefoil::gallium {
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

void read_identity(Caps& caps, pipe_screen* screen) {
  caps.name = screen->get_name(screen);
  if (caps.name.find(driver_name(caps.driver)) == std::string::npos) {
    caps.name += std::string(" (") + driver_name(caps.driver) + ")";
  }
  caps.vendor_id = screen->caps.vendor_id == UINT32_MAX ? 0 : screen->caps.vendor_id;
  // zink knows only the number.
  switch (caps.driver == Driver::zink ? caps.vendor_id : 0) {
    case 0x1002: caps.vendor = "AMD"; break;
    case 0x10de: caps.vendor = "NVIDIA"; break;
    case 0x8086: caps.vendor = "Intel"; break;
    case 0x10005: caps.vendor = "Mesa"; break;
    default: caps.vendor = screen->get_device_vendor(screen);
  }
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
  // These two answer with a constant.
  if (caps.driver == Driver::llvmpipe || caps.driver == Driver::iris) {
    caps.global_memory = uint64_t{screen->caps.video_memory} << 20;
    caps.max_allocation = caps.global_memory / 2;
  }
  // Offsets into a Gallium buffer are signed and have 32 bits.
  if (!caps.cpu) caps.max_allocation = std::min<uint64_t>(caps.max_allocation, 2047U << 20);
  caps.local_memory = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE);
  caps.max_argument_bytes =
      std::min(shader_cap(screen, PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE), 64U << 10);
}

void read_execution(Caps& caps, pipe_screen* screen) {
  caps.compute_units = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_COMPUTE_UNITS);
  caps.clock_megahertz = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_CLOCK_FREQUENCY);
  caps.timer_resolution = std::max(screen->caps.timer_resolution, 1U);
  caps.max_block_threads = compute_cap<uint64_t>(screen, PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK);
  caps.max_block = compute_sizes(screen, PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE);
  caps.max_grid = compute_sizes(screen, PIPE_COMPUTE_CAP_MAX_GRID_SIZE);
  if (caps.driver == Driver::llvmpipe) {
    caps.compute_units = util_get_cpu_caps()->nr_cpus;
    // It counts a launch's groups in an int.
    caps.max_grid = {65535, 1024, 32};
  }
  if (caps.driver == Driver::zink) {
    caps.compute_units = std::max(caps.compute_units, trefoil_zink_compute_units(screen));
    caps.overlays_local_memory = trefoil_zink_overlays_local_memory(screen);
  }

  caps.subgroup_sizes = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_SUBGROUP_SIZES);
  caps.max_subgroups = compute_cap<uint32_t>(screen, PIPE_COMPUTE_CAP_MAX_SUBGROUPS);
  // Lavapipe starts a new sub-group on each row of a work-group.
  if (caps.over_lavapipe) caps.max_subgroups = 0;

  const auto* options = static_cast<const nir_shader_compiler_options*>(
      screen->get_compiler_options(screen, PIPE_SHADER_IR_NIR, PIPE_SHADER_COMPUTE));
  caps.fp16 = shader_cap(screen, PIPE_SHADER_CAP_FP16);
  // Where doubles are emulated, the emulation is part of Mesa's OpenGL frontend.
  caps.fp64 =
      screen->caps.doubles && !(options->lower_doubles_options & nir_lower_fp64_full_software);
  caps.fp32_denormals = caps.driver == Driver::lanepipe || caps.driver == Driver::llvmpipe;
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
  caps.host_textures = caps.driver == Driver::lanepipe;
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

const char* driver_name(Driver driver) {
  constexpr std::array names{"lanepipe", "llvmpipe", "radeonsi", "iris", "zink"};
  return names.at(static_cast<size_t>(driver));
}

Caps read_caps(Driver driver, pipe_screen* screen) {
  Caps caps;
  caps.driver = driver;
  caps.cpu = driver == Driver::lanepipe || driver == Driver::llvmpipe;
  caps.over_lavapipe = driver == Driver::zink && !screen->caps.accelerated;
  read_identity(caps, screen);
  read_memory(caps, screen);
  read_execution(caps, screen);
  read_images(caps, screen);
  return caps;
}

}  // namespace trefoil::gallium
