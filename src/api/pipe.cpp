#include "runtime/memory/pipe.h"

#include "api/info.h"
#include "api/memory_arguments.h"
#include "lower/pipe_layout.h"

using namespace trefoil;

namespace {

Ref<Pipe> create_pipe(Context& context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                      const cl_pipe_properties* properties) {
  require(context.any_device_has(&Features::pipes), CL_INVALID_OPERATION,
          "no device of the context has pipes");
  require(!(flags & ~Pipe::only_flags), CL_INVALID_VALUE,
          "a pipe's only flags are CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
  require(!properties, CL_INVALID_VALUE, "a pipe has no properties");
  cl_uint largest = 0;
  for (const Ref<Device>& device : context.devices()) {
    largest = std::max(largest, device->limits().max_pipe_packet);
  }
  require(packet_size != 0 && packet_size <= largest, CL_INVALID_PIPE_SIZE, "a packet has 1 to ",
          largest, " bytes, not ", packet_size);
  require(capacity != 0, CL_INVALID_PIPE_SIZE, "the pipe has room for no packet");
  const uint64_t most =
      std::min<uint64_t>(lower::most_pipe_packets, max_allocation(context) / packet_size);
  require(capacity <= most, CL_MEM_OBJECT_ALLOCATION_FAILURE, "a pipe holds at most ", most,
          " packets of that size, not ", capacity);
  return make_ref<Pipe>(context, MemoryRequest{flags != 0 ? flags : Pipe::only_flags}, packet_size,
                        capacity);
}

Answered query(const Pipe& pipe, cl_pipe_info name, InfoWriter out) {
  switch (name) {
    case CL_PIPE_PACKET_SIZE: return out.value<cl_uint>(pipe.packet_size());
    case CL_PIPE_MAX_PACKETS: return out.value<cl_uint>(pipe.capacity());
    case CL_PIPE_PROPERTIES: return out.array<cl_pipe_properties>({});
    default: unknown_query(name);
  }
}

}  // namespace

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                    const cl_pipe_properties* properties, cl_int* status_out) {
  return guard(status_out, [&] {
    return create_pipe(from_handle<Context>(context), flags, packet_size, capacity, properties);
  });
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t capacity, void* value,
                     size_t* size_out) {
  return guard([&] { query(from_handle<Pipe>(pipe), name, {capacity, value, size_out}); });
}
