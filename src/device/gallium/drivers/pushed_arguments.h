#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

struct nir_shader;
struct pipe_context;

namespace trefoil::device {

// The words of the argument block that a kernel on zink gets as push constants. zink keeps constant
// buffers in host memory, so every launch would start by reading across the bus.
class PushedArguments {
 public:
  PushedArguments() = default;
  // Rewrites as many of the shader's loads from the block as there is room for.
  explicit PushedArguments(nir_shader* shader);

  // Whether the kernel still reads constant buffer 0.
  bool needs_block() const { return needs_block_; }
  void push(pipe_context* context, std::span<const std::byte> block) const;

 private:
  std::vector<uint32_t> offsets_;  // In the block, of each pushed word.
  bool needs_block_ = true;
};

}  // namespace trefoil::device
