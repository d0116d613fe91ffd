#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/caps.h"
#include "device/image_view.h"
#include "util/library_use.h"

struct nir_shader;
struct nir_shader_compiler_options;
struct pipe_screen;

namespace trefoil::gallium {

class CopyKernel;
class Pipe;

// One device. Every call is thread-safe.
class Screen {
 public:
  using Handle = std::unique_ptr<pipe_screen, std::function<void(pipe_screen*)>>;
  // Whether the driver's back end succeeded with a compute state that the driver has given.
  using CompileCheck = bool (*)(void* compute_state);

  Screen(Driver driver, Handle handle, std::optional<PciAddress> pci = {},
         CompileCheck compiled = nullptr);
  ~Screen();

  const Caps& caps() const { return caps_; }
  pipe_screen* pipe() const { return handle_.get(); }
  // To be held round a call that reaches a GPU's driver, which exit() shuts down.
  [[nodiscard]] std::optional<LibraryUse> use() const;

  const nir_shader_compiler_options& nir_options() const { return *nir_options_; }
  // The driver's own last lowering. It may delete variables. Throws Failure.
  void finalize(nir_shader* shader) const;

  bool compiled(void* compute_state) const { return !compiled_ || compiled_(compute_state); }

  bool can_sample(pipe_format format, Shape shape) const;
  bool can_store(pipe_format format, Shape shape) const;

  // Now, in nanoseconds, on the clock of Context::timestamp().
  uint64_t timestamp() const;

 private:
  friend class ComputeState;
  friend class Context;
  friend class MappedBuffer;

  // Made on first use, since listing devices needs none.
  Pipe& shared_pipe();
  const CopyKernel& copy_kernel();

  Handle handle_;
  CompileCheck compiled_;
  Caps caps_;
  std::unique_ptr<nir_shader_compiler_options> nir_options_;
  std::once_flag pipe_made_;
  std::unique_ptr<Pipe> pipe_;
  std::once_flag copy_kernel_made_;
  std::unique_ptr<CopyKernel> copy_kernel_;
};

// The devices that TREFOIL_DEVICES names, or else each GPU once and then one CPU device.
std::vector<std::unique_ptr<Screen>> find_screens();

}  // namespace trefoil::gallium
