#include "device/mapped_buffer.h"

#include "device/failure.h"
#include "device/gallium/pipe.h"
#include "device/screen.h"
#include "util/u_inlines.h"
#include "util/working.h"

namespace trefoil::device {

MappedBuffer::MappedBuffer(Screen& screen, uint64_t size)
    : MappedBuffer(screen.shared_pipe(), size) {}

MappedBuffer::MappedBuffer(Pipe& pipe, uint64_t size)
    : pipe_(pipe), resource_(Resource::staging(pipe.screen(), size)), size_(size) {
  constexpr unsigned usage =
      PIPE_MAP_READ_WRITE | PIPE_MAP_PERSISTENT | PIPE_MAP_COHERENT | PIPE_MAP_UNSYNCHRONIZED;
  const auto context = pipe_.lock();
  data_ =
      static_cast<std::byte*>(pipe_buffer_map(context.get(), resource_.pipe(), usage, &transfer_));
  if (!data_) throw AllocationFailure("the driver could not map host memory");
  context.mapped_buffers().emplace(data_, this);
}

MappedBuffer::~MappedBuffer() {
  const auto context = pipe_.lock();
  context.mapped_buffers().erase(data_);
  if (!libraries_are_closed()) pipe_buffer_unmap(context.get(), transfer_);
}

}  // namespace trefoil::device
