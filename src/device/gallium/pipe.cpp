#include "device/gallium/pipe.h"

#include <algorithm>

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/drivers/copy_kernel.h"
#include "device/gallium/side_transfers.h"
#include "device/gallium/staging.h"
#include "device/mapped_buffer.h"
#include "device/rows.h"
#include "device/screen.h"
#include "device/stream.h"
#include "pipe/p_screen.h"
#include "pipe/p_state.h"
#include "util/box.h"

namespace trefoil::device {
namespace {

pipe_tex_wrap wrap_mode(Addressing addressing) {
  switch (addressing) {
    case Addressing::clamp: return PIPE_TEX_WRAP_CLAMP_TO_BORDER;
    case Addressing::repeat: return PIPE_TEX_WRAP_REPEAT;
    case Addressing::mirrored_repeat: return PIPE_TEX_WRAP_MIRROR_REPEAT;
    default: return PIPE_TEX_WRAP_CLAMP_TO_EDGE;
  }
}

bool suits_kernel(const Driver& driver, const Rows& rows) {
  const Address to = rows.to(0);
  const Address from = rows.from(0);
  // Gallium copies one row at a time, and its offsets are signed.
  if (rows.count() > 1 || std::max(to.offset, from.offset) + rows.length() > INT32_MAX) return true;
  constexpr uint64_t shortest = 256 << 10;
  const auto on_card = [](Address at) { return at.resource->pipe()->usage != PIPE_USAGE_STAGING; };
  return driver.quirks().copies_slowly && rows.length() >= shortest && on_card(to) &&
         on_card(from) && (to.offset | from.offset | rows.length()) % CopyKernel::widest_unit == 0;
}

}  // namespace

const Caps& Pipe::Lock::caps() const { return pipe_.screen_.caps(); }

const Driver& Pipe::Lock::driver() const { return pipe_.screen_.driver(); }

void* Pipe::Lock::sampler(const SamplerState& state) const {
  auto& samplers = pipe_.samplers_;
  const auto known = std::ranges::find(samplers, state, [](auto& entry) { return entry.first; });
  if (known != samplers.end()) return known->second;

  pipe_sampler_state description{};
  // Repeating is defined only for normalized coordinates, and Vulkan forbids it for others.
  const bool repeats = state.addressing >= Addressing::repeat;
  const auto wrap = wrap_mode(repeats && !state.normalized ? Addressing::none : state.addressing);
  description.wrap_s = description.wrap_t = description.wrap_r = wrap;
  description.min_img_filter = description.mag_img_filter =
      state.linear ? PIPE_TEX_FILTER_LINEAR : PIPE_TEX_FILTER_NEAREST;
  description.min_mip_filter = PIPE_TEX_MIPFILTER_NONE;
  description.unnormalized_coords = !state.normalized;
  void* sampler = get()->create_sampler_state(get(), &description);
  if (!sampler) throw Failure("the driver could not make a sampler");
  return samplers.emplace_back(state, sampler).second;
}

void Pipe::Lock::order(std::span<const ResourceUse> uses) const {
  if (caps().cpu) return;
  if (pipe_.hazards_.add(uses)) {
    get()->memory_barrier(get(), PIPE_BARRIER_GLOBAL_BUFFER | PIPE_BARRIER_SHADER_BUFFER |
                                     PIPE_BARRIER_IMAGE | PIPE_BARRIER_TEXTURE |
                                     PIPE_BARRIER_CONSTANT_BUFFER | PIPE_BARRIER_UPDATE);
  }
}

void Pipe::Lock::join_batches() const {
  pipe_fence_handle* handle = nullptr;
  get()->flush(get(), &handle, 0);
  const Fence fence(pipe_.screen_.pipe(), handle);
  if (handle) get()->fence_server_sync(get(), handle);
}

void Pipe::Lock::check() const {
  // Drivers report a reset only once.
  pipe_.lost_ =
      pipe_.lost_ ||
      (get()->get_device_reset_status && get()->get_device_reset_status(get()) != PIPE_NO_RESET) ||
      driver().dropped_work(get(), pipe_.checked_submissions_);
  if (pipe_.lost_) throw Failure("the device was lost");
}

Pipe::Pipe(Screen& screen)
    : screen_(screen),
      // Without the second flag radeonsi ends the process when the GPU is reset.
      context_(screen.pipe()->context_create(
          screen.pipe(), nullptr, PIPE_CONTEXT_COMPUTE_ONLY | PIPE_CONTEXT_LOSE_CONTEXT_ON_RESET)) {
  if (!context_) throw Failure("the driver could not make a context");
  screen.driver().adapt_context(context_);
  // iris may learn of a reset while it submits, and tells only this. The lock is held then.
  if (context_->set_device_reset_callback) {
    const pipe_device_reset_callback callback{
        [](void* pipe, pipe_reset_status) { static_cast<Pipe*>(pipe)->lost_ = true; }, this};
    context_->set_device_reset_callback(context_, &callback);
  }
  if (!screen.caps().cpu) staging_ = std::make_unique<Staging>(*this);
  if (screen.copies_aside()) side_transfers_ = std::make_unique<SideTransfers>(*this);
}

Pipe::~Pipe() {
  staging_.reset();
  side_transfers_.reset();
  for (const auto& [state, sampler] : samplers_) context_->delete_sampler_state(context_, sampler);
  for (pipe_query* query : idle_queries_) context_->destroy_query(context_, query);
  context_->destroy(context_);
}

Address Pipe::resolve(Address address) {
  if (address.resource) return address;
  const auto context = lock();
  auto after = mapped_buffers_.upper_bound(address.host());
  if (after == mapped_buffers_.begin()) return address;
  const MappedBuffer& buffer = *std::prev(after)->second;
  const uint64_t offset = address.host() - buffer.data();
  return offset < buffer.size() ? buffer.address() + offset : address;
}

void Pipe::copy_box(const Place& to_place, const Place& from_place, const Extent& size) {
  const Rows rows(to_place, from_place, size);
  if (suits_kernel(screen_.driver(), rows)) {
    Stream stream(screen_);
    return screen_.copy_kernel().run(stream, to_place, from_place, rows.size());
  }
  const Address to = rows.to(0);
  const Address from = rows.from(0);
  pipe_box box;
  u_box_1d(from.offset, rows.length(), &box);
  const auto context = lock();
  context.order(std::array{ResourceUse{to.resource->pipe(), true},
                           ResourceUse{from.resource->pipe(), false}});
  context->resource_copy_region(context.get(), to.resource->pipe(), 0, to.offset, 0, 0,
                                from.resource->pipe(), 0, &box);
}

void Pipe::note_staged(uint64_t bytes) {
  constexpr uint64_t least_counted = 64 << 10, most_staged = 64 << 20;
  if (!screen_.caps().cpu && (staged_ += std::max(bytes, least_counted)) >= most_staged)
    wait(flush());
}

Fence Pipe::flush() {
  staged_ = 0;
  const auto in_use = screen_.use();
  const auto context = lock();
  pipe_fence_handle* handle = nullptr;
  context->flush(context.get(), &handle, 0);
  Fence fence(screen_.pipe(), handle);
  context.check();
  return fence;
}

void Pipe::wait(const Fence& fence) {
  if (!fence.wait_eagerly()) throw Failure("the device was lost");
  lock().check();
}

pipe_query* Pipe::take_query() {
  const auto context = lock();
  if (idle_queries_.empty()) {
    pipe_query* query = context->create_query(context.get(), PIPE_QUERY_TIMESTAMP, 0);
    if (!query) throw Failure("the driver could not make a timestamp query");
    return query;
  }
  pipe_query* query = idle_queries_.back();
  idle_queries_.pop_back();
  return query;
}

void Pipe::give_back(pipe_query* query) {
  const auto context = lock();
  idle_queries_.push_back(query);
}

}  // namespace trefoil::device
