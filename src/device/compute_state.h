#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "device/gallium/drivers/pushed_arguments.h"

struct nir_shader;
struct pipe_context;

namespace trefoil::device {

class Pipe;
class Screen;

struct ComputeLimits {
  uint32_t max_threads;
  uint32_t preferred_simd_size;
  uint32_t simd_sizes;  // The sum of the possible sizes.
  uint32_t private_bytes;
};

// A kernel as the driver holds it. It serves every context of its screen, from any thread, and may
// be destroyed once its launches are complete.
class ComputeState {
 public:
  // Takes ownership of `shader`, which Screen::finalize() has seen. Throws Failure.
  ComputeState(Screen& screen, nir_shader* shader);
  ComputeState(const ComputeState&) = delete;
  ComputeState& operator=(const ComputeState&) = delete;
  ~ComputeState();

  const ComputeLimits& limits() const { return limits_; }
  uint32_t subgroup_size(const std::array<uint32_t, 3>& block) const;
  const PushedArguments& pushed_arguments() const { return pushed_arguments_; }

  // The driver's object. The caller holds the lock of `context`.
  void* for_launch(pipe_context* context, uint32_t variable_local_bytes) const;

 private:
  Pipe& pipe_;
  // Where the driver fixes the size of local memory, a kernel with local arguments is kept as NIR,
  // and has a state for each size. Any other has one state.
  nir_shader* unsized_ = nullptr;
  mutable std::map<uint32_t, void*> states_;
  PushedArguments pushed_arguments_;
  ComputeLimits limits_{};
};

}  // namespace trefoil::device
