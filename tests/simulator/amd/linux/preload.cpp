// The library is preloaded before Mesa's shim, which hides every real GPU. So each request of DRM's
// is for the simulated one.

#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "simulator/amd/linux/amdgpu.h"

namespace trefoil::simulator {
namespace {

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int forward_ioctl(int descriptor, unsigned long request, void* argument) {
  static auto* const next = next_definition<int(int, unsigned long, ...)>("ioctl");
  return next(descriptor, request, argument);
}

template <typename Answer>
Answer ask_shim(int descriptor, uint32_t question) {
  Answer answer{};
  drm_amdgpu_info query{reinterpret_cast<uint64_t>(&answer), sizeof answer, question};
  forward_ioctl(descriptor, DRM_IOCTL_AMDGPU_INFO, &query);
  return answer;
}

std::atomic<int> memory_file = -1;

Amdgpu& driver(int descriptor) {
  // Mesa's thread may still submit while the process exits.
  static Amdgpu& only = [&]() -> Amdgpu& {
    auto* made = new Amdgpu(ask_shim<drm_amdgpu_info_device>(descriptor, AMDGPU_INFO_DEV_INFO),
                            ask_shim<drm_amdgpu_memory_info>(descriptor, AMDGPU_INFO_MEMORY));
    memory_file = made->memory_file();
    return *made;
  }();
  return only;
}

int handle(int descriptor, unsigned long request, void* argument) try {
  const auto error = _IOC_TYPE(request) == DRM_IOCTL_BASE
                         ? driver(descriptor).handle(request, argument)
                         : std::nullopt;
  if (!error) return forward_ioctl(descriptor, request, argument);
  if (*error != 0) errno = *error;
  return *error == 0 ? 0 : -1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "trefoil simulator: %s\n", fault.what());
  std::abort();
}

void* map(void* address, size_t size, int protection, int flags, int descriptor, uint64_t offset) {
  static auto* const next = next_definition<void*(void*, size_t, int, int, int, off64_t)>("mmap64");
  if (offset < Buffers::first_offset)
    return next(address, size, protection, flags, descriptor, offset);
  return next(address, size, protection, flags, memory_file, offset - Buffers::first_offset);
}

}  // namespace
}  // namespace trefoil::simulator

// By their symbols, since the C library's headers may rename them.
extern "C" {
[[gnu::visibility("default")]] int simulated_ioctl(int, unsigned long, ...) asm("ioctl");
[[gnu::visibility("default")]] void* simulated_mmap(void*, size_t, int, int, int,
                                                    off64_t) asm("mmap64");

int simulated_ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  return trefoil::simulator::handle(descriptor, request, argument);
}

void* simulated_mmap(void* address, size_t size, int protection, int flags, int descriptor,
                     off64_t offset) {
  return trefoil::simulator::map(address, size, protection, flags, descriptor, offset);
}
}
