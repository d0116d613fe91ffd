#pragma once

#include <deque>
#include <span>
#include <vector>

#include "runtime/schedule/command.h"
#include "trefoil/cl_tokens.h"
#include "util/object_mutex.h"

namespace trefoil {

// A binary semaphore. Its signals and waits are paired in the order in which they are enqueued,
// whichever of a pair comes first, and each pair is then an edge in the graph of events.
class Semaphore final : public ContextObject<cl_semaphore_khr, CL_INVALID_SEMAPHORE_KHR> {
 public:
  Semaphore(Context& context, Device& device, std::vector<cl_properties> properties)
      : ContextObject(context), device_(device), properties_(std::move(properties)) {}
  // Fails the waits that have no signal, since none can come any more.
  ~Semaphore() override;

  Device& device() const { return *device_; }
  std::span<const cl_properties> properties() const { return properties_; }
  bool is_signalled() const;

  void add_signal(Command& signal) { add(&Pair::signal, signal); }
  // The command has been promised an event for this. It fails if there is no memory to pair it.
  void add_wait(Command& wait) noexcept;

 private:
  struct Pair {
    Ref<Command> signal;
    Ref<Command> wait;
  };

  Pair& pair_without(Ref<Command> Pair::*half);
  void add(Ref<Command> Pair::*half, Command& command);

  const Ref<Device> device_;
  const std::vector<cl_properties> properties_;
  mutable ObjectMutex mutex_;
  // Oldest first. Those that lack a half are at the end, and all lack the same.
  std::deque<Pair> pairs_;
};

}  // namespace trefoil
