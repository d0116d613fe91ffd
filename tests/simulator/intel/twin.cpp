// A screen that answers as iris does and has iris compile each kernel, but keeps memory and runs
// kernels on llvmpipe. The linker puts it between Trefoil and iris.

#include <cstring>
#include <memory>
#include <utility>

#include "device/gallium/drivers/mesa_drivers.h"
#include "nir.h"
#include "pipe/p_context.h"
#include "pipe/p_screen.h"
#include "simulator/intel/translation.h"
#include "util/u_inlines.h"

namespace trefoil::simulator {
namespace {

// A shim shows one GPU, which has one context.
pipe_screen* iris;
pipe_context* iris_context;
// llvmpipe's own functions.
decltype(pipe_screen::context_create) create_llvmpipe_context;
decltype(pipe_screen::resource_create) create_llvmpipe_resource;
pipe_context llvmpipe_context;

struct State {
  void* compiled;
  void* executed;
};

State& state_of(void* state) { return *static_cast<State*>(state); }

void* create_state(pipe_context* context, const pipe_compute_state* description) {
  auto* shader = static_cast<nir_shader*>(const_cast<void*>(description->prog));
  nir_shader* copy = nir_shader_clone(nullptr, shader);
  iris->finalize_nir(iris, copy);
  pipe_compute_state for_iris = *description;
  for_iris.prog = copy;
  void* compiled = iris_context->create_compute_state(iris_context, &for_iris);
  translate_for_llvmpipe(shader, iris);
  return new State{compiled, llvmpipe_context.create_compute_state(context, description)};
}

void delete_state(pipe_context* context, void* state) {
  const std::unique_ptr<State> owned(&state_of(state));
  iris_context->delete_compute_state(iris_context, owned->compiled);
  llvmpipe_context.delete_compute_state(context, owned->executed);
}

void bind_state(pipe_context* context, void* state) {
  iris_context->bind_compute_state(iris_context, state ? state_of(state).compiled : nullptr);
  llvmpipe_context.bind_compute_state(context, state ? state_of(state).executed : nullptr);
}

void describe_state(pipe_context*, void* state, pipe_compute_state_object_info* info) {
  iris_context->get_compute_state_info(iris_context, state_of(state).compiled, info);
  info->preferred_simd_size = info->simd_sizes = sub_group_size();
}

// As iris does it: with no kernel bound too, and adding to an offset of 64 bits.
void bind_globals(pipe_context* context, unsigned, unsigned count, pipe_resource** buffers,
                  uint32_t** pointers) {
  for (unsigned index = 0; buffers && index < count; ++index) {
    pipe_transfer* transfer = nullptr;
    const void* bytes = pipe_buffer_map_range(context, buffers[index], 0, 1,
                                              PIPE_MAP_READ | PIPE_MAP_UNSYNCHRONIZED, &transfer);
    pipe_buffer_unmap(context, transfer);
    uint64_t address = 0;
    std::memcpy(&address, pointers[index], sizeof address);
    address += reinterpret_cast<uintptr_t>(bytes);
    std::memcpy(pointers[index], &address, sizeof address);
  }
}

pipe_context* create_context(pipe_screen* screen, void* data, unsigned flags) {
  iris_context = iris->context_create(iris, data, flags);
  pipe_context* context = create_llvmpipe_context(screen, data, flags);
  llvmpipe_context = *context;
  context->create_compute_state = create_state;
  context->delete_compute_state = delete_state;
  context->bind_compute_state = bind_state;
  context->get_compute_state_info = describe_state;
  context->set_global_binding = bind_globals;
  return context;
}

// A GPU's buffer has whole pages, and programs get away with using the rest.
pipe_resource* create_resource(pipe_screen* screen, const pipe_resource* description) {
  pipe_resource padded = *description;
  if (padded.target == PIPE_BUFFER) padded.width0 |= 4095;
  pipe_resource* resource = create_llvmpipe_resource(screen, &padded);
  if (resource) resource->width0 = description->width0;
  return resource;
}

template <auto question>
constexpr auto ask_iris =
    [](pipe_screen*, auto... arguments) { return (iris->*question)(iris, arguments...); };

pipe_screen* create_twin() {
  pipe_screen* twin = trefoil_create_llvmpipe();
  create_llvmpipe_context = twin->context_create;
  create_llvmpipe_resource = std::exchange(twin->resource_create, create_resource);
  const_cast<pipe_caps&>(twin->caps) = iris->caps;
  twin->get_name = ask_iris<&pipe_screen::get_name>;
  twin->get_device_vendor = ask_iris<&pipe_screen::get_device_vendor>;
  twin->get_device_uuid = ask_iris<&pipe_screen::get_device_uuid>;
  twin->get_compute_param = ask_iris<&pipe_screen::get_compute_param>;
  twin->get_shader_param = ask_iris<&pipe_screen::get_shader_param>;
  twin->get_compiler_options = ask_iris<&pipe_screen::get_compiler_options>;
  twin->is_format_supported = ask_iris<&pipe_screen::is_format_supported>;
  twin->finalize_nir = nullptr;  // Each of the two has its own.
  twin->context_create = create_context;
  return twin;
}

}  // namespace
}  // namespace trefoil::simulator

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names.
extern "C" {
pipe_screen* __real_pipe_loader_create_screen(struct pipe_loader_device* device, bool software);
unsigned __real_trefoil_iris_private_memory(pipe_screen* screen);
const char* __real_trefoil_iris_refusal(pipe_screen* screen, void* state);
bool __real_trefoil_iris_reserve_scratch(pipe_context* context);

pipe_screen* __wrap_pipe_loader_create_screen(struct pipe_loader_device* device, bool software) {
  trefoil::simulator::iris = __real_pipe_loader_create_screen(device, software);
  return trefoil::simulator::iris ? trefoil::simulator::create_twin() : nullptr;
}

unsigned __wrap_trefoil_iris_private_memory(pipe_screen*) {
  return __real_trefoil_iris_private_memory(trefoil::simulator::iris);
}

const char* __wrap_trefoil_iris_refusal(pipe_screen*, void* state) {
  return __real_trefoil_iris_refusal(trefoil::simulator::iris,
                                     trefoil::simulator::state_of(state).compiled);
}

bool __wrap_trefoil_iris_reserve_scratch(pipe_context*) {
  return __real_trefoil_iris_reserve_scratch(trefoil::simulator::iris_context);
}
}
// NOLINTEND(bugprone-reserved-identifier)
