#include "device/stream.h"

#include "device/gallium/driver.h"
#include "device/gallium/pipe.h"
#include "device/screen.h"

namespace trefoil::device {

Stream::Stream(Screen& screen) : screen_(screen) {}

Stream::~Stream() = default;

Pipe& Stream::pipe() {
  if (!screen_.driver().quirks().context_per_stream) return screen_.shared_pipe();
  if (!own_pipe_) own_pipe_ = std::make_unique<Pipe>(screen_);
  return *own_pipe_;
}

bool Stream::reaches(const void* host) { return pipe().resolve(Address::of(host)).resource; }

uint64_t Stream::device_address(Address address) {
  if (!address.resource) return address.offset;
  pipe_resource* resource = address.resource->pipe();
  auto* pointer = reinterpret_cast<uint32_t*>(&address.offset);
  const auto context = pipe().lock();
  context->set_global_binding(context.get(), 0, 1, &resource, &pointer);
  context->set_global_binding(context.get(), 0, 1, nullptr, nullptr);
  return address.offset;
}

Timestamp Stream::timestamp() {
  const auto in_use = screen_.use();
  return Timestamp(pipe());
}

Fence Stream::flush() { return screen_.caps().cpu ? Fence() : pipe().flush(); }

void Stream::check() { pipe().lock().check(); }

void Stream::finish() {
  if (!screen_.caps().cpu) pipe().wait(pipe().flush());
}

}  // namespace trefoil::device
