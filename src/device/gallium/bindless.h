#pragma once

// For a driver with fewer slots for images than OpenCL's full profile asks for. The kernel reads
// the handles of the rest from constant buffer 1.

#include <array>
#include <cstdint>

struct nir_shader;
struct pipe_context;
struct pipe_image_view;
struct pipe_sampler_view;

namespace trefoil::device {

struct Quirks;

// Needs images and textures as variables.
bool use_handles_beyond_slots(nir_shader* shader, const Quirks& quirks);

// Those of one launch, by slot.
class Handles {
 public:
  static constexpr unsigned most_textures = 128;
  static constexpr unsigned most_images = 64;

  explicit Handles(pipe_context* context) : context_(context) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles();

  // These two throw Failure.
  void add_texture(unsigned slot, pipe_sampler_view* view);
  void add_image(unsigned slot, const pipe_image_view& view);
  void bind() const;

 private:
  pipe_context* context_;
  std::array<uint64_t, most_textures + most_images> handles_{};
};

}  // namespace trefoil::device
