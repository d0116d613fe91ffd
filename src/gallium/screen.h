#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "gallium/caps.h"
#include "gallium/image_view.h"

struct disk_cache;
struct nir_shader;
struct nir_shader_compiler_options;
struct pipe_screen;

namespace trefoil::gallium {

class Context;

// One device. Every call is thread-safe.
class Screen {
 public:
  using Handle = std::unique_ptr<pipe_screen, std::function<void(pipe_screen*)>>;

  Screen(Driver driver, Handle handle);
  ~Screen();

  const Caps& caps() const { return caps_; }
  pipe_screen* pipe() const { return handle_.get(); }

  const nir_shader_compiler_options& nir_options() const;
  // The driver's own last lowering. It may delete variables. Throws Failure.
  void finalize(nir_shader* shader) const;

  bool can_sample(pipe_format format, Shape shape) const;
  bool can_store(pipe_format format, Shape shape) const;

  // Now, in nanoseconds, on the clock of Context::timestamp().
  uint64_t timestamp() const;

  // Runs `work` on the screen's own context, for what happens outside any queue, and waits until
  // the device has done it.
  void run_now(const std::function<void(Context&)>& work);

 private:
  friend class ComputeState;
  friend class Context;

  Context& helper();  // The caller holds `helper_mutex_`.

  Handle handle_;
  Caps caps_;
  std::recursive_mutex helper_mutex_;
  std::unique_ptr<Context> helper_;
};

// The devices that TREFOIL_DEVICES names, or else each GPU once and then one CPU device.
std::vector<std::unique_ptr<Screen>> find_screens();

}  // namespace trefoil::gallium
