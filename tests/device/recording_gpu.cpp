#include "device/recording_gpu.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "device/gallium/driver.h"
#include "device/screen.h"
#include "nir.h"
#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "runtime/objects/device.h"
#include "util/format/u_format.h"

namespace trefoil::test {
namespace {

Record the_record;
RecordedLaunch bound;

// GPU addresses differ from the host's, so that a missing binding shows.
constexpr uint64_t gpu_tag = uint64_t{1} << 56;

struct Memory : pipe_resource {
  std::vector<std::byte> bytes;
};

std::byte* bytes_of(pipe_resource* resource) {
  return static_cast<Memory*>(resource)->bytes.data();
}

template <typename Value>
int answer(void* out, const Value& value) {
  std::memcpy(out, &value, sizeof value);
  return sizeof value;
}

int compute_cap(pipe_screen*, pipe_shader_ir, pipe_compute_cap name, void* out) {
  switch (name) {
    case PIPE_COMPUTE_CAP_MAX_GRID_SIZE: return answer(out, std::array<uint64_t, 3>{100, 100, 100});
    case PIPE_COMPUTE_CAP_MAX_BLOCK_SIZE: return answer(out, std::array<uint64_t, 3>{256, 256, 64});
    case PIPE_COMPUTE_CAP_MAX_THREADS_PER_BLOCK: return answer(out, uint64_t{256});
    case PIPE_COMPUTE_CAP_MAX_LOCAL_SIZE: return answer(out, uint64_t{32} << 10);
    case PIPE_COMPUTE_CAP_MAX_GLOBAL_SIZE:
    case PIPE_COMPUTE_CAP_MAX_MEM_ALLOC_SIZE: return answer(out, uint64_t{1} << 30);
    default: return answer(out, uint32_t{32});
  }
}

pipe_resource* create_resource(pipe_screen* screen, const pipe_resource* description) {
  if (the_record.out_of_memory) return nullptr;
  auto* memory = new Memory{*description};
  memory->reference.count = 1;
  memory->screen = screen;
  memory->bytes.resize(size_t{description->width0} * description->height0 *
                       util_format_get_blocksize(description->format));
  return memory;
}

void* map(pipe_context*, pipe_resource* resource, unsigned, unsigned, const pipe_box* box,
          pipe_transfer** transfer) {
  const size_t pixel = util_format_get_blocksize(resource->format);
  *transfer = new pipe_transfer{.stride = unsigned(resource->width0 * pixel)};
  return bytes_of(resource) + size_t{(*transfer)->stride} * box->y + box->x * pixel;
}

void copy_buffer(pipe_context*, pipe_resource* to, unsigned, unsigned x, unsigned, unsigned,
                 pipe_resource* from, unsigned, const pipe_box* box) {
  std::memcpy(bytes_of(to) + x, bytes_of(from) + box->x, box->width);
  if (to->usage == from->usage) return;
  (from->usage == PIPE_USAGE_STAGING ? the_record.uploaded : the_record.downloaded) += box->width;
}

void bind_globals(pipe_context*, unsigned, unsigned count, pipe_resource** resources,
                  uint32_t** pointers) {
  bound.globals.clear();
  for (unsigned i = 0; resources && i < count; ++i) {
    // As radeonsi does, this reads 32 bits and writes 64.
    const uint64_t address = gpu_tag + uintptr_t(bytes_of(resources[i])) + *pointers[i];
    std::memcpy(pointers[i], &address, sizeof address);
    bound.globals.push_back(resources[i]);
  }
}

void add_bindings(pipe_context& context) {
  context.set_global_binding = bind_globals;
  context.set_constant_buffer = [](auto*, auto, auto, bool, const pipe_constant_buffer* block) {
    const auto* bytes = static_cast<const std::byte*>(block->user_buffer);
    bound.arguments.assign(bytes, bytes + block->buffer_size);
  };
  context.create_sampler_state = [](auto*, const pipe_sampler_state* state) -> void* {
    static std::deque<pipe_sampler_state> states;
    return &states.emplace_back(*state);
  };
  context.bind_sampler_states = [](auto*, auto, unsigned, unsigned count, void** states) {
    bound.samplers.clear();
    for (void* state : std::span(states, count)) {
      bound.samplers.push_back(*static_cast<pipe_sampler_state*>(state));
    }
  };
  context.create_sampler_view = [](auto* owner, auto* resource, const pipe_sampler_view* given) {
    auto* view = new pipe_sampler_view(*given);
    view->reference.count = 1;
    view->texture = resource;
    view->context = owner;
    return view;
  };
  context.sampler_view_destroy = [](auto*, auto* view) { delete view; };
  context.set_sampler_views = [](auto*, auto, unsigned, unsigned count, unsigned, bool,
                                 pipe_sampler_view** views) {
    bound.textures.clear();
    for (const auto* view : std::span(views, count)) bound.textures.push_back(*view);
  };
  context.set_shader_images = [](auto*, auto, unsigned, unsigned count, unsigned,
                                 const pipe_image_view* views) {
    bound.images.assign(views, views + count);
  };
}

void add_kernels(pipe_context& context) {
  context.create_compute_state = [](auto*, const pipe_compute_state* state) -> void* {
    ++the_record.compute_states;
    the_record.shader = static_cast<const nir_shader*>(state->prog)->info;
    ralloc_free(const_cast<void*>(state->prog));
    return new pipe_compute_state(*state);
  };
  context.delete_compute_state = [](auto*, void* state) {
    delete static_cast<pipe_compute_state*>(state);
  };
  context.get_compute_state_info = [](auto*, void*, auto* info) { *info = {256, 32, 32, 0}; };
  context.bind_compute_state = [](auto*, void* state) { bound.state = state; };
  context.memory_barrier = [](auto*, unsigned) { bound.after_barrier = true; };
  context.launch_grid = [](auto*, const pipe_grid_info* grid) {
    bound.grid = *grid;
    bound.static_local_bytes =
        static_cast<const pipe_compute_state*>(bound.state)->static_shared_mem;
    the_record.launches.push_back(bound);
    bound.after_barrier = false;
  };
}

pipe_context* create_context(pipe_screen* screen, void*, unsigned) {
  auto* context = new pipe_context{.screen = screen};
  context->buffer_map = context->texture_map = map;
  context->buffer_unmap = context->texture_unmap = [](auto*, auto* transfer) { delete transfer; };
  context->resource_copy_region = copy_buffer;
  context->create_query = [](auto*, unsigned, unsigned) {
    return reinterpret_cast<pipe_query*>(&the_record);
  };
  context->end_query = [](auto*, auto*) { return true; };
  context->get_query_result = [](auto*, auto*, bool, auto*) { return true; };
  context->flush = [](auto*, pipe_fence_handle** fence, unsigned) {
    if (fence) *fence = reinterpret_cast<pipe_fence_handle*>(&the_record);
    the_record.still_bound = bound.globals.size() + bound.textures.size() + bound.images.size();
  };
  context->get_device_reset_status = [](auto*) {
    return the_record.lost ? PIPE_UNKNOWN_CONTEXT_RESET : PIPE_NO_RESET;
  };
  add_bindings(*context);
  add_kernels(*context);
  return context;
}

class Recorder final : public device::Driver {
 public:
  constexpr Recorder() : Driver("recorder", {}) {}
  void lower(nir_shader* shader, const device::Caps& caps) const override {
    device::radeonsi_driver().lower(shader, caps);
  }
  const char* refusal(pipe_screen* /*screen*/, void* /*compute_state*/) const override {
    return the_record.back_end_fails ? "the driver could not compile the kernel" : nullptr;
  }
};

// Devices live as long as the process, as the platform's do.
cl_device_id make_gpu(bool unified_memory) {
  pipe_caps caps{};
  caps.uma = unified_memory;
  caps.image_store_formatted = true;
  caps.linear_image_pitch_alignment = caps.linear_image_base_address_alignment = 1;
  caps.max_texture_2d_size = caps.max_texture_array_layers = caps.max_texel_buffer_elements = 4096;
  auto* screen = new pipe_screen{.caps = caps};
  screen->get_name = screen->get_device_vendor = [](auto*) { return "recorder"; };
  screen->get_compute_param = compute_cap;
  screen->get_shader_param = [](auto*, auto, pipe_shader_cap name) {
    return name == PIPE_SHADER_CAP_MAX_CONST_BUFFER0_SIZE ? 4096 : 16;
  };
  screen->get_compiler_options = [](auto*, auto, auto) -> const void* {
    static const nir_shader_compiler_options options{.lower_uniforms_to_ubo = true};
    return &options;
  };
  screen->is_format_supported = [](auto*, auto, auto, unsigned, unsigned, unsigned) {
    return true;
  };
  screen->resource_create = create_resource;
  screen->resource_destroy = [](auto*, auto* resource) { delete static_cast<Memory*>(resource); };
  screen->fence_reference = [](auto*, auto** to, auto* fence) { *to = fence; };
  screen->fence_finish = [](auto*, auto*, auto*, uint64_t timeout) {
    if (the_record.lost_at_fence) the_record.lost = true;
    if (timeout == 0) return !the_record.fail_one_fence;  // To a poll that means "not yet".
    return !std::exchange(the_record.fail_one_fence, false);
  };
  screen->get_timestamp = [](auto*) { return uint64_t{0}; };
  screen->context_create = create_context;

  static constexpr Recorder recorder;
  const auto device = make_ref<Device>(std::make_unique<device::Screen>(
      recorder, device::Screen::Handle(screen, [](pipe_screen*) {})));
  device->retain();
  return device->handle();
}

}  // namespace

std::byte* behind(uint64_t address) {
  EXPECT_TRUE(address & gpu_tag) << "the pointer was not bound";
  return reinterpret_cast<std::byte*>(address - gpu_tag);  // NOLINT(performance-no-int-to-ptr)
}

RecordingTest::RecordingTest() : cpu(device), record(the_record) {
  record = {};
  use_gpu(false, false);
}

void RecordingTest::use_gpu(bool unified_memory, bool with_cpu) {
  device = make_gpu(unified_memory);  // An earlier test may have lost its own.
  const std::array devices{device, cpu};
  context = create(clCreateContext, nullptr, with_cpu ? 2 : 1, devices.data(), nullptr, nullptr);
  queue = make_queue();
}

const RecordedLaunch& RecordingTest::last_launch() const {
  check(clFinish(queue), "clFinish");
  return record.launches.at(record.launches.size() - 1);
}

}  // namespace trefoil::test
