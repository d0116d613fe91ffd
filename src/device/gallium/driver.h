#pragma once

#include <chrono>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "device/caps.h"
#include "device/compute_state.h"
#include "device/gallium/copy_queue.h"
#include "device/launch.h"
#include "device/planned_launch.h"

struct nir_shader;
struct nir_shader_compiler_options;
struct pipe_context;
struct pipe_grid_info;
struct pipe_resource;
struct pipe_screen;

namespace trefoil::device {

// Where a driver wants other treatment than Gallium's interface describes.
struct Quirks {
  bool cpu = false;
  // Compute states serve all its contexts, so each stream can have its own and launches overlap.
  bool context_per_stream = false;
  // It takes timestamps in a batch that runs beside that of the kernels, and would spin for ever
  // on one that the GPU dropped.
  bool timestamps_apart = false;
  bool fills_on_host = false;
  bool copies_slowly = false;  // A kernel is faster.
  bool has_copy_queues = false;
  // An image's size comes from its view, so its buffer may be larger than Gallium can describe.
  bool sizes_images_by_view = false;
  bool has_large_buffers = false;  // Of 4 GiB and more, which Gallium cannot describe.
  bool stores_alpha_images = true;
  bool offsets_images_in_buffers = true;
  // It may store an image compressed, and then lose the contents when a kernel is to write it.
  bool loses_compressed_images = false;
  size_t most_buffers = SIZE_MAX;  // In one launch.
  // Images beyond these slots are bindless.
  unsigned texture_slots = UINT_MAX;
  unsigned image_slots = UINT_MAX;
};

// All that is particular to one Gallium driver. Each has a file in drivers/, and nothing else asks
// which driver it has. They are constants that live as long as the process.
class Driver {
 public:
  const char* name() const { return name_; }
  const Quirks& quirks() const { return quirks_; }

  // A screen that needs no render node, or null.
  virtual pipe_screen* create_screen() const { return nullptr; }
  // Whether it is worth trying on render nodes.
  virtual bool opens_nodes() const { return false; }
  // Sets a new screen up for kernels. Gives the reason if it cannot run them.
  virtual const char* adapt(pipe_screen* /*screen*/) const { return nullptr; }
  virtual void adapt_context(pipe_context* /*context*/) const {}
  // `size` is the description's width, unless that cannot hold it. Null if there is no room.
  virtual pipe_resource* create_buffer(pipe_screen* screen, const pipe_resource& description,
                                       uint64_t size) const;

  // Host memory at the addresses by which kernels reach a new buffer of whole pages, or null if
  // those are taken. Needed for Caps::maps_at_device_addresses.
  virtual std::shared_ptr<std::byte> mirror(pipe_resource* /*buffer*/, uint64_t /*size*/) const {
    return nullptr;
  }
  // One for each direction. Needed for Quirks::has_copy_queues.
  virtual std::unique_ptr<CopyQueue> create_copy_queue(pipe_screen* /*screen*/,
                                                       bool /*to_host*/) const {
    return nullptr;
  }

  // These correct and complete what the screen says of itself.
  virtual void amend_caps(Caps& /*caps*/, pipe_screen* /*screen*/) const {}
  virtual void amend_options(nir_shader_compiler_options& /*options*/) const {}

  // Our passes before the screen's finalize_nir(), and those that it would undo.
  virtual void lower(nir_shader* shader, const Caps& caps) const;
  virtual void lower_last(nir_shader* /*shader*/) const {}
  // Why a compute state that the driver has given cannot run, or null.
  virtual const char* refusal(pipe_screen* /*screen*/, void* /*compute_state*/) const {
    return nullptr;
  }
  virtual void amend_limits(ComputeLimits& /*limits*/, uint32_t /*private_bytes*/) const {}
  // The most work-items in a group if each has that much private memory.
  virtual uint32_t largest_group(uint64_t /*private_bytes*/, const Caps& caps) const {
    return caps.max_block_threads;
  }

  // With all of `launch` bound. Returns how long it waited for machine code, where it can tell.
  // Throws.
  virtual std::chrono::nanoseconds launch(pipe_context* context, const pipe_grid_info& grid,
                                          const Launch& launch, unsigned most_threads) const;

  // With all of `launch` bound, which has run before. The result keeps copies of what it needs.
  virtual PlannedLaunch::Start plan(pipe_context* /*context*/, const pipe_grid_info& /*grid*/,
                                    const Launch& /*launch*/) const {
    return nullptr;
  }

  // See those of Screen.
  virtual std::string remarks(nir_shader* /*shader*/) const { return {}; }
  virtual std::string assembly(nir_shader* /*shader*/) const { return {}; }

  // See Screen::raise_clock(). It does not wait.
  virtual void raise_clock(const Caps& /*caps*/) const {}

  // Whether a submission has ended in an error that Gallium does not report. `checked` counts those
  // that are known to have ended well, from zero.
  virtual bool dropped_work(pipe_context* /*context*/, uint64_t& /*checked*/) const {
    return false;
  }

  // As launch(), but it only makes that code. Needed for Caps::prepares_launches.
  virtual void prepare(pipe_context* /*context*/, const pipe_grid_info& /*grid*/,
                       const Launch& /*launch*/) const {}

 protected:
  constexpr Driver(const char* name, const Quirks& quirks) : name_(name), quirks_(quirks) {}
  ~Driver() = default;

 private:
  const char* name_;
  Quirks quirks_;
};

const Driver& lanepipe_driver();
const Driver& llvmpipe_driver();
const Driver& radeonsi_driver();
const Driver& iris_driver();
const Driver& zink_driver();

Caps read_caps(const Driver& driver, pipe_screen* screen);

}  // namespace trefoil::device
