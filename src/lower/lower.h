#pragma once

// From an executable's SPIR-V to the NIR that a device wants. Everything here is thread-safe and
// throws CodeFailure.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/image_view.h"
#include "lower/check/catalog.h"
#include "lower/program_storage.h"
#include "lower/shader.h"
#include "lower/target.h"
#include "program/module.h"

namespace trefoil::lower {

// A kernel in the form that all its launches share.
struct LoweredKernel {
  Shader shader;
  std::vector<std::byte> constant_data;
  std::vector<device::SamplerState> inline_samplers;  // Their slots follow the arguments'.
  CheckCatalog checks;                                // Empty without TREFOIL_CHECK.
  uint32_t local_memory_size = 0;
  uint32_t private_memory_size = 0;
  bool waits = false;  // It has a loop that may wait for another work-item.
  // It makes a pointer from an integer that it has computed. So what began as one argument may lead
  // into the memory of another.
  bool computes_pointers = false;
  bool uses_printf = false;
  bool uses_program_storage = false;
};

// What a launch promises, so that its code can be simpler.
struct LaunchPromise {
  // The launch is the whole range, has no offset and, unless the target has wide ids, every
  // global size is below 2^31.
  bool whole_range = false;
  std::array<uint32_t, 3> group_size{};  // Zeros when it may be any.

  bool operator==(const LaunchPromise&) const = default;
};

// An executable, parsed once for all its kernels.
class ParsedExecutable {
 public:
  explicit ParsedExecutable(compiler::ModulePointer module);
  ~ParsedExecutable();

  const ProgramStorage& storage() const { return storage_; }
  LoweredKernel lower(const compiler::KernelInfo& kernel, const Target& target) const;

 private:
  compiler::ModulePointer module_;
  std::unique_ptr<spirv::ModuleIndex> spirv_;
  ProgramStorage storage_;
};

// A shader that is ready for the driver's finalize_nir().
Shader specialize(const LoweredKernel& kernel, const LaunchPromise& variant, const Target& target);

// Every kernel of an executable as NIR text, lowered for the generic target.
std::string print_nir(const compiler::ModulePointer& module);

}  // namespace trefoil::lower
