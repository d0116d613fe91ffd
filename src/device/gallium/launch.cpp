// Stream::launch(), Stream::prepare() and Stream::plan().

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "device/compute_state.h"
#include "device/failure.h"
#include "device/gallium/bindless.h"
#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/screen.h"
#include "device/stream.h"
#include "util/concat.h"
#include "util/format/u_format.h"
#include "util/u_inlines.h"

namespace trefoil::device {
namespace {

// pipe_sampler_view and pipe_image_view have unions of the same shape.
template <typename Range>
void describe_range(Range& range, const Driver& driver, const ImageView& view) {
  const pipe_resource& resource = *view.resource->pipe();
  const unsigned pixel = util_format_get_blocksize(view.format);
  const auto offset = static_cast<uint32_t>(view.offset);
  if (offset != view.offset) throw Failure("an image must start in the first 4 GiB of its buffer");
  if (resource.target != PIPE_BUFFER) {
    range.tex.last_layer = util_max_layer(&resource, 0);
  } else if (view.height == 0) {
    range.buf = {offset, view.width * pixel};
  } else if (view.offset != 0 && !driver.quirks().offsets_images_in_buffers) {
    throw Failure(
        concat(driver.name(), " has no 2D image over a sub-buffer whose origin is not zero"));
  } else {
    range.tex2d_from_buf = {offset / pixel, uint16_t(view.row_pitch), uint16_t(view.width),
                            uint16_t(view.height)};
  }
}

pipe_image_view image_view(const Pipe::Lock& context, const ImageView& view) {
  pipe_image_view result{};
  if (!view.resource) return result;
  result.resource = view.resource->pipe();
  result.format = view.format;
  // iris stores raw integers in an image that may be read, and expects the shader to convert.
  const bool read = view.read && context.caps().read_write_images;
  result.shader_access =
      (read ? PIPE_IMAGE_ACCESS_READ : 0) | (view.written ? PIPE_IMAGE_ACCESS_WRITE : 0);
  result.access = result.shader_access | (view.height ? PIPE_IMAGE_ACCESS_TEX2D_FROM_BUFFER : 0);
  describe_range(result.u, context.driver(), view);
  return result;
}

pipe_sampler_view* sampler_view(const Pipe::Lock& context, const ImageView& view) {
  if (!view.resource) return nullptr;
  pipe_sampler_view description{};
  description.format = view.format;
  description.is_tex2d_from_buf = view.height != 0;
  description.target = view.resource->pipe()->target;  // Even for a 2D image in a buffer.
  description.swizzle_r = PIPE_SWIZZLE_X;
  description.swizzle_g = PIPE_SWIZZLE_Y;
  description.swizzle_b = PIPE_SWIZZLE_Z;
  description.swizzle_a = PIPE_SWIZZLE_W;
  describe_range(description.u, context.driver(), view);
  auto* result = context->create_sampler_view(context.get(), view.resource->pipe(), &description);
  if (!result) throw Failure("the driver could not make a view of an image");
  return result;
}

// What one launch has bound. Nothing stays bound, so a released object's memory is really freed.
class BoundState {
 public:
  BoundState(const Pipe::Lock& context, const Launch& launch)
      : context_(context), launch_(launch) {}
  BoundState(const BoundState&) = delete;
  BoundState& operator=(const BoundState&) = delete;

  void bind() {
    context_->bind_compute_state(context_.get(), launch_.state->pipe());
    bind_samplers();
    bind_textures();
    bind_images();
    if (handles_) handles_->bind();
    // This completes the argument block, so it comes before the upload.
    bind_globals();
    if (!launch_.arguments.empty()) {
      const pipe_constant_buffer block{.buffer_size = unsigned(launch_.arguments.size()),
                                       .user_buffer = launch_.arguments.data()};
      context_->set_constant_buffer(context_.get(), PIPE_SHADER_COMPUTE, 0, false, &block);
    }
  }

  ~BoundState() {
    pipe_context* context = context_.get();
    if (global_count_) context->set_global_binding(context, 0, global_count_, nullptr, nullptr);
    if (image_slots_) {
      context->set_shader_images(context, PIPE_SHADER_COMPUTE, 0, 0, image_slots_, nullptr);
    }
    if (texture_slots_) {
      context->set_sampler_views(context, PIPE_SHADER_COMPUTE, 0, 0, texture_slots_, false,
                                 nullptr);
    }
    handles_.reset();
    for (auto*& view : views_) pipe_sampler_view_reference(&view, nullptr);
    context->bind_compute_state(context, nullptr);
  }

 private:
  void bind_samplers() {
    // Drivers that join textures with samplers want one even for a read that names none.
    const size_t count = std::max(launch_.samplers.size(), size_t{!launch_.textures.empty()});
    if (count == 0) return;
    std::vector<void*> samplers(count, context_.sampler({}));
    std::ranges::transform(launch_.samplers, samplers.begin(),
                           [&](const SamplerState& state) { return context_.sampler(state); });
    context_->bind_sampler_states(context_.get(), PIPE_SHADER_COMPUTE, 0, count, samplers.data());
  }

  void bind_textures() {
    if (launch_.textures.empty()) return;
    views_.reserve(launch_.textures.size());
    for (const auto& view : launch_.textures) views_.push_back(sampler_view(context_, view));
    texture_slots_ = std::min<size_t>(views_.size(), context_.driver().quirks().texture_slots);
    context_->set_sampler_views(context_.get(), PIPE_SHADER_COMPUTE, 0, texture_slots_, 0, false,
                                views_.data());
    for (unsigned slot = texture_slots_; slot < views_.size(); ++slot) {
      handles().add_texture(slot, views_[slot]);
    }
  }

  void bind_images() {
    if (launch_.images.empty()) return;
    std::vector<pipe_image_view> views(launch_.images.size());
    std::ranges::transform(launch_.images, views.begin(),
                           [&](const ImageView& view) { return image_view(context_, view); });
    image_slots_ = std::min<size_t>(views.size(), context_.driver().quirks().image_slots);
    context_->set_shader_images(context_.get(), PIPE_SHADER_COMPUTE, 0, image_slots_, 0,
                                views.data());
    for (unsigned slot = image_slots_; slot < views.size(); ++slot)
      handles().add_image(slot, views[slot]);
  }

  Handles& handles() {
    if (!handles_) handles_ = std::make_unique<Handles>(context_.get());
    return *handles_;
  }

  void bind_globals() {
    std::vector<pipe_resource*> resources;
    std::vector<uint32_t*> pointers;
    uint64_t unused_address = 0;
    for (const GlobalBinding& global : launch_.globals) {
      void* pointer = &unused_address;
      if (global.argument_offset) pointer = &launch_.arguments[*global.argument_offset];
      std::memcpy(pointer, &global.address.offset, sizeof global.address.offset);
      if (!global.address.resource) continue;
      resources.push_back(global.address.resource->pipe());
      pointers.push_back(static_cast<uint32_t*>(pointer));
    }
    if (resources.empty()) return;
    if (const Driver& driver = context_.driver(); resources.size() > driver.quirks().most_buffers) {
      throw Failure(concat(driver.name(), " gives a kernel at most ", driver.quirks().most_buffers,
                           " buffers"));
    }
    global_count_ = resources.size();
    context_->set_global_binding(context_.get(), 0, global_count_, resources.data(),
                                 pointers.data());
  }

  const Pipe::Lock& context_;
  const Launch& launch_;
  std::vector<pipe_sampler_view*> views_;
  std::unique_ptr<Handles> handles_;
  unsigned texture_slots_ = 0;
  unsigned image_slots_ = 0;
  unsigned global_count_ = 0;
};

std::vector<ResourceUse> uses(const Launch& launch) {
  std::vector<ResourceUse> result;
  const auto add = [&](const Resource* resource, bool written) {
    if (resource) result.push_back({resource->pipe(), written});
  };
  for (const auto& global : launch.globals) add(global.address.resource, global.written);
  for (const auto& view : launch.textures) add(view.resource, false);
  for (const auto& view : launch.images) add(view.resource, view.written);
  return result;
}

pipe_grid_info grid_of(const Launch& launch) {
  pipe_grid_info grid{};
  grid.variable_shared_mem = launch.variable_local_bytes;
  grid.work_dim = launch.dimensions;
  std::ranges::copy(launch.block, grid.block);
  std::ranges::copy(launch.grid, grid.grid);
  return grid;
}

}  // namespace

void Stream::prepare(const Launch& launch) {
  const auto context = pipe().lock();
  BoundState bindings(context, launch);
  bindings.bind();
  screen_.driver().prepare(context.get(), grid_of(launch), launch);
}

void Stream::launch(const Launch& launch) {
  const auto context = pipe().lock();
  if (!screen_.caps().cpu) context.order(uses(launch));
  BoundState bindings(context, launch);
  bindings.bind();
  compile_time_ += screen_.driver().launch(context.get(), grid_of(launch), launch, most_threads_);
}

PlannedLaunch Stream::plan(const Launch& launch) {
  const auto context = pipe().lock();
  BoundState bindings(context, launch);
  bindings.bind();
  return {screen_.driver().plan(context.get(), grid_of(launch), launch), uses(launch)};
}

void Stream::launch(const PlannedLaunch& planned) {
  // Such a plan needs no context.
  if (screen_.driver().quirks().context_per_stream) {
    compile_time_ += planned.start(most_threads_);
    return;
  }
  const auto context = pipe().lock();
  context.order(planned.uses);
  compile_time_ += planned.start(most_threads_);
}

}  // namespace trefoil::device
