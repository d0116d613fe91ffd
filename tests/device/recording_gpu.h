#pragma once

// A Gallium driver that poses as a GPU. It does copies in host memory, runs no kernel, and writes
// down what each launch had bound.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/shader_info.h"
#include "pipe/p_state.h"
#include "support/fixture.h"

namespace trefoil::test {

struct RecordedLaunch {
  pipe_grid_info grid;
  const void* state;
  uint32_t static_local_bytes;
  bool after_barrier;
  std::vector<std::byte> arguments;
  std::vector<const pipe_resource*> globals;
  std::vector<pipe_sampler_view> textures;
  std::vector<pipe_image_view> images;
  std::vector<pipe_sampler_state> samplers;
};

struct Record {
  std::vector<RecordedLaunch> launches;
  unsigned compute_states = 0;
  shader_info shader{};   // Of the last compute state. Its pointers dangle.
  uint64_t uploaded = 0;  // Bytes from staging memory to the GPU's own, and back.
  uint64_t downloaded = 0;
  size_t still_bound = 0;

  bool out_of_memory = false;
  bool lost = false;
  bool lost_at_fence = false;
  bool fail_one_fence = false;
  bool back_end_fails = false;
};

// The byte behind an address that the GPU gave a kernel.
std::byte* behind(uint64_t address);

// `device` is the recording GPU, and `context` has it alone. Read `record` after clFinish.
class RecordingTest : public DeviceTest {
 protected:
  RecordingTest();

  // A context of this GPU, or of one with unified memory, and perhaps of the CPU device too.
  void use_gpu(bool unified_memory, bool with_cpu);
  const RecordedLaunch& last_launch() const;

  cl_device_id cpu;
  Record& record;
};

}  // namespace trefoil::test
