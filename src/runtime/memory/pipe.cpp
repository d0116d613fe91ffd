#include "runtime/memory/pipe.h"

#include <cstring>

#include "lower/pipe_layout.h"
#include "runtime/memory/storage.h"
#include "util/u_math.h"

namespace trefoil {
namespace {

uint64_t first_packet(cl_uint capacity) {
  return align64(sizeof(lower::PipeHeader) + capacity, device::HostMemory::alignment);
}

uint64_t size_of(cl_uint packet_size, cl_uint capacity) {
  return first_packet(capacity) + uint64_t{packet_size} * capacity;
}

}  // namespace

Pipe::Pipe(Context& context, const MemoryRequest& request, cl_uint packet_size, cl_uint capacity)
    : Memory(context, CL_MEM_OBJECT_PIPE, request, size_of(packet_size, capacity),
             std::make_shared<Storage>(context, size_of(packet_size, capacity), request.flags,
                                       nullptr)),
      packet_size_(packet_size),
      capacity_(capacity) {
  const lower::PipeHeader header{capacity, packet_size, first_packet(capacity)};
  storage().acquire(nullptr, {0, size()}, Access::overwrite);
  std::memcpy(storage().host(), &header, sizeof header);
  std::memset(storage().host() + sizeof header, 0, capacity);
}

}  // namespace trefoil
