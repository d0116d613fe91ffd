#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/caps.h"
#include "device/image_view.h"
#include "util/working.h"

struct nir_shader;
struct nir_shader_compiler_options;
struct pipe_screen;

namespace trefoil::device {

struct Address;
class CopyKernel;
class Driver;
class Pipe;

// One device. Every call is thread-safe.
class Screen {
 public:
  using Handle = std::unique_ptr<pipe_screen, std::function<void(pipe_screen*)>>;

  Screen(const Driver& driver, Handle handle, std::optional<PciAddress> pci = {});
  ~Screen();

  const Caps& caps() const { return caps_; }
  // These two are for gallium/.
  const Driver& driver() const { return driver_; }
  pipe_screen* pipe() const { return handle_.get(); }
  // To be held round a call that reaches a GPU's driver, which exit() shuts down.
  [[nodiscard]] std::optional<Working> use() const;

  const nir_shader_compiler_options& nir_options() const { return *nir_options_; }
  // The driver's own last lowering. It may delete variables. Throws Failure.
  void finalize(nir_shader* shader) const;

  // Of a finalized shader, for its author: what makes it slow, and its machine code. Each is empty
  // where the driver cannot tell.
  std::string remarks(nir_shader* shader) const;
  std::string assembly(nir_shader* shader) const;

  // The most work-items in a group if each has that much private memory.
  uint32_t largest_group(uint64_t private_bytes) const;

  bool can_sample(pipe_format format, TextureShape shape) const;
  bool can_store(pipe_format format, TextureShape shape) const;

  // Between host memory and a buffer, where copies_aside(). It waits for no work of the streams,
  // so what that does to those bytes must have ended. It returns when done, and throws Failure.
  bool copies_aside() const;
  void copy_aside(Address to, Address from, uint64_t size);

  // Asks for full speed for the next seconds, where short work would not bring that about.
  void raise_clock() const;

  // Now, in nanoseconds, on the clock of Stream::timestamp().
  uint64_t timestamp() const;

 private:
  friend class ComputeState;
  friend class Pipe;
  friend class Resource;
  friend class Stream;
  friend class MappedBuffer;
  friend std::vector<std::unique_ptr<Screen>> find_screens();

  // Made on first use, since listing devices needs none.
  Pipe& shared_pipe();
  const CopyKernel& copy_kernel();

  const Driver& driver_;
  Handle handle_;
  Caps caps_;
  std::unique_ptr<nir_shader_compiler_options> nir_options_;
  mutable std::atomic<uint64_t> allocated_ = 0;  // In bytes, by all resources.
  std::once_flag pipe_made_;
  std::unique_ptr<Pipe> pipe_;
  std::once_flag copy_kernel_made_;
  std::unique_ptr<CopyKernel> copy_kernel_;
};

// The devices that TREFOIL_DEVICES names, or else each GPU once and then one CPU device.
std::vector<std::unique_ptr<Screen>> find_screens();

}  // namespace trefoil::device
