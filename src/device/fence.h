#pragma once

#include <cstdint>
#include <memory>

struct pipe_fence_handle;
struct pipe_query;
struct pipe_screen;

namespace trefoil::device {

class Pipe;

// The end of a batch of GPU work. Any thread may wait for it. An empty fence has been reached.
class Fence {
 public:
  Fence() = default;
  Fence(pipe_screen* screen, pipe_fence_handle* adopted);

  bool reached() const;
  // False if the device was lost.
  [[nodiscard]] bool wait() const;
  // The same, but it polls for a while first, since a wake-up takes longer than a short kernel.
  [[nodiscard]] bool wait_eagerly() const;

 private:
  pipe_screen* screen_ = nullptr;
  std::shared_ptr<pipe_fence_handle> handle_;
};

// When a GPU came to a point in its work. Any thread may read it, once a later fence is reached.
class Timestamp {
 public:
  Timestamp() = default;
  explicit Timestamp(Pipe& pipe);

  uint64_t nanoseconds() const;

 private:
  Pipe* pipe_ = nullptr;
  std::shared_ptr<pipe_query> query_;
};

}  // namespace trefoil::device
