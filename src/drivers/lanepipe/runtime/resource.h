#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "pipe/p_state.h"

namespace trefoil::lanepipe {

// A buffer or an image in linear host memory, with tight pitches.
struct HostResource : pipe_resource {
  std::byte* address = nullptr;
  uint32_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  std::unique_ptr<void, decltype(&std::free)> owned{nullptr, std::free};
};

void install_resource_hooks(pipe_screen& screen);
void install_transfer_hooks(pipe_context& context);

}  // namespace trefoil::lanepipe
