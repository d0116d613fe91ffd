#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "device/fence.h"
#include "device/launch.h"
#include "device/planned_launch.h"
#include "device/resource.h"

namespace trefoil::device {

class Pipe;
class Screen;

// The first corner of a box of bytes: in linear memory, or in a texture.
struct Place {
  Address address;  // Of a texture, only the resource counts.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  Extent origin{};  // In a texture, in pixels.
};

// A cheap handle to do work on one device, used by one thread at a time. Calls throw Failure.
//
// The streams of a GPU are one: each call sees the results of all calls before it, with
// barriers placed here. Host memory has been read or written by the time a call returns, except
// that of a MappedBuffer of the same screen, which is done with at the next fence.
class Stream {
 public:
  explicit Stream(Screen& screen);
  ~Stream();

  Screen& screen() const { return screen_; }

  // Caps the threads, the caller's included, that later calls use. Zero lifts the cap.
  void limit_threads(unsigned count) { most_threads_ = count; }

  // Throws CodeFailure if the driver compiles this late and fails. Nothing has run then.
  void launch(const Launch& launch);
  // Makes what code that would, and touches no memory.
  void prepare(const Launch& launch);
  // For a launch that has run, and will again.
  PlannedLaunch plan(const Launch& launch);
  // It must have a start. Throws as the other.
  void launch(const PlannedLaunch& planned);
  // How long launches have waited for machine code since the last call. Applications tune
  // themselves by a launch's profiled time, which must not include that.
  std::chrono::nanoseconds take_compile_time() { return std::exchange(compile_time_, {}); }

  // Either side may be host memory, a buffer or a texture. `size[0]` is in bytes.
  void copy(const Place& to, const Place& from, const Extent& size);
  void copy(Address to, Address from, uint64_t size) { copy({to}, {from}, Extent{size, 1, 1}); }
  // The pattern of a texture is one pixel. `size[0]` is in bytes.
  void fill(const Place& to, const Extent& size, std::span<const std::byte> pattern);

  // Whether `host` lies in a MappedBuffer of this screen.
  bool reaches(const void* host);
  // What a kernel's pointer to `address` holds. It stays the same for the buffer's life.
  uint64_t device_address(Address address);

  // Only for a device that is no CPU.
  Timestamp timestamp();

  // Submits the work so far. On a CPU device there is nothing to do and the fence is empty.
  Fence flush();
  // Submits and waits.
  void finish();
  // Throws Failure if the device was lost. A reset signals the fences of the work that it drops.
  void check();

 private:
  Pipe& pipe();

  Screen& screen_;
  std::unique_ptr<Pipe> own_pipe_;
  unsigned most_threads_ = 0;
  std::chrono::nanoseconds compile_time_{};
};

}  // namespace trefoil::device
