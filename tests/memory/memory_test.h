#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "support/fixture.h"

namespace trefoil::test {

using Bytes = std::vector<uint8_t>;
using Triple = std::array<size_t, 3>;

// Bytes with no short period, so that a shifted or repeated piece shows.
inline Bytes noise(size_t size, uint32_t seed = 1) {
  Bytes bytes(size);
  uint8_t* byte = bytes.data();
  for (size_t i = 0; i < size; ++i) {
    seed = seed * 1664525 + 1013904223;
    byte[i] = seed >> 24;
  }
  return bytes;
}

// The host's own rectangular copy, between two first bytes.
struct Pitches {
  size_t row;
  size_t slice;
};
inline void copy_box(uint8_t* to, Pitches to_pitch, const uint8_t* from, Pitches from_pitch,
                     const Triple& size) {
  for (size_t z = 0; z < size[2]; ++z) {
    for (size_t y = 0; y < size[1]; ++y) {
      std::copy_n(from + z * from_pitch.slice + y * from_pitch.row, size[0],
                  to + z * to_pitch.slice + y * to_pitch.row);
    }
  }
}

class MemoryTest : public DeviceTest {
 protected:
  Bytes contents(cl_mem buffer) const { return download<uint8_t>(buffer); }

  static Owned<cl_mem> sub_buffer(cl_mem parent, size_t origin, size_t size,
                                  cl_mem_flags flags = 0) {
    const cl_buffer_region region{origin, size};
    return create(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }

  uint8_t* map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) const {
    cl_int code = 1;
    void* pointer =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr, &code);
    check(code, "clEnqueueMapBuffer");
    return static_cast<uint8_t*>(pointer);
  }

  cl_int unmap(cl_mem object, void* pointer) const {
    return clEnqueueUnmapMemObject(queue, object, pointer, 0, nullptr, nullptr);
  }

  cl_int write(cl_mem buffer, size_t offset, const Bytes& bytes) const {
    return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes.size(), bytes.data(), 0,
                                nullptr, nullptr);
  }

  // Adds one to every byte, on the device.
  void increment(cl_mem buffer) const {
    const auto kernel = build_kernel("kernel void k(global uchar* p) { p[get_global_id(0)]++; }");
    set_arguments(kernel, buffer);
    launch(kernel, {info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE)});
  }

  static Bytes incremented(Bytes bytes, size_t begin = 0, size_t end = SIZE_MAX) {
    for (size_t i = begin; i < std::min(end, bytes.size()); ++i) ++bytes[i];
    return bytes;
  }
};

}  // namespace trefoil::test
