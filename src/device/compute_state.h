#pragma once

#include <array>
#include <cstdint>

struct nir_shader;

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
  void* pipe() const { return state_; }  // The driver's object.

 private:
  Pipe& pipe_;
  void* state_ = nullptr;
  ComputeLimits limits_{};
};

}  // namespace trefoil::device
