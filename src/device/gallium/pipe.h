#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "device/fence.h"
#include "device/gallium/hazards.h"
#include "device/image_view.h"
#include "device/resource.h"
#include "pipe/p_context.h"
#include "util/object_mutex.h"

namespace trefoil::device {

struct Caps;
class Driver;
class MappedBuffer;
struct Place;
class Screen;
class SideTransfers;
class Staging;

// A driver's context and what belongs to it. Only this folder uses it.
//
// A GPU has one, so that all its work is in order without fences. So has llvmpipe, whose shaders
// belong to one context. See Quirks::context_per_stream for the rest.
class Pipe {
 public:
  // The right to call the driver's context.
  class Lock {
   public:
    explicit Lock(Pipe& pipe) : guard_(pipe.mutex_), pipe_(pipe) {}

    pipe_context* get() const { return pipe_.context_; }
    pipe_context* operator->() const { return get(); }

    const Caps& caps() const;
    const Driver& driver() const;
    auto& mapped_buffers() const { return pipe_.mapped_buffers_; }
    void* sampler(const SamplerState& state) const;
    // Call before each piece of work, with all the resources it uses.
    void order(std::span<const ResourceUse> uses) const;
    // Makes all later work wait, on the device, for all earlier work.
    void join_batches() const;
    // Throws Failure if the device was ever lost.
    void check() const;

   private:
    std::lock_guard<ObjectMutex> guard_;
    Pipe& pipe_;
  };

  explicit Pipe(Screen& screen);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  const Screen& screen() const { return screen_; }
  Lock lock() { return Lock(*this); }
  Staging& staging() { return *staging_; }
  SideTransfers& side_transfers() { return *side_transfers_; }

  // The GPU's own address of host memory that lies in a MappedBuffer; any other is unchanged.
  Address resolve(Address address);
  // Between two buffers.
  void copy_box(const Place& to, const Place& from, const Extent& size);
  // A GPU's driver keeps its own staging memory, and the image that it is for, until a submission
  // has ended. A program that only makes images would never cause one.
  void note_staged(uint64_t bytes);
  Fence flush();
  void wait(const Fence& fence);

  // Timestamp queries are reused, since a new one costs a buffer.
  pipe_query* take_query();
  void give_back(pipe_query* query);

 private:
  Screen& screen_;
  pipe_context* context_;
  ObjectMutex mutex_;
  bool lost_ = false;
  uint64_t checked_submissions_ = 0;
  std::atomic<uint64_t> staged_ = 0;  // Since the last submission.
  Hazards hazards_;
  std::map<const std::byte*, const MappedBuffer*> mapped_buffers_;
  std::vector<std::pair<SamplerState, void*>> samplers_;
  std::vector<pipe_query*> idle_queries_;
  std::unique_ptr<Staging> staging_;
  std::unique_ptr<SideTransfers> side_transfers_;
};

}  // namespace trefoil::device
