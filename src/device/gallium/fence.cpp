#include "device/fence.h"

#include "device/failure.h"
#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/screen.h"
#include "pipe/p_screen.h"
#include "util/os_time.h"

namespace trefoil::device {

Fence::Fence(pipe_screen* screen, pipe_fence_handle* adopted)
    : screen_(screen), handle_(adopted, [screen](pipe_fence_handle* handle) {
        if (handle) screen->fence_reference(screen, &handle, nullptr);
      }) {}

bool Fence::reached() const {
  return !handle_ || screen_->fence_finish(screen_, nullptr, handle_.get(), 0);
}

bool Fence::wait() const {
  return !handle_ || screen_->fence_finish(screen_, nullptr, handle_.get(), OS_TIMEOUT_INFINITE);
}

bool Fence::wait_eagerly() const {
  constexpr int64_t polling_nanoseconds = 1'000'000;
  for (const int64_t end = os_time_get_nano() + polling_nanoseconds; os_time_get_nano() < end;) {
    if (reached()) return true;
  }
  return wait();
}

Timestamp::Timestamp(Pipe& pipe)
    : pipe_(&pipe), query_(pipe.take_query(), [&pipe](pipe_query* q) { pipe.give_back(q); }) {
  const auto context = pipe.lock();
  const bool apart = context.driver().quirks().timestamps_apart;
  if (apart) context.join_batches();
  context->end_query(context.get(), query_.get());
  if (apart) context.join_batches();
}

uint64_t Timestamp::nanoseconds() const {
  const auto in_use = pipe_->screen().use();
  const auto context = pipe_->lock();
  pipe_query_result result{};
  // After the fence, such a driver lacks the result only if the GPU dropped the work.
  const bool wait = !context.driver().quirks().timestamps_apart;
  context->get_query_result(context.get(), query_.get(), wait, &result);
  return result.u64;
}

}  // namespace trefoil::device
