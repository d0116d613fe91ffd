#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace trefoil::device {

struct PciAddress {
  uint32_t domain, bus, device, function;
  bool operator==(const PciAddress&) const = default;
};

// What a device is and what it can do, as plain values.
struct Caps {
  std::string name;  // Contains the driver's name.
  std::string vendor;
  uint32_t vendor_id = 0;
  std::optional<PciAddress> pci;
  std::array<uint8_t, 16> device_uuid{};
  std::array<uint8_t, 16> driver_uuid{};

  // A CPU device shares the host's address space, and its work is done when a call returns.
  // Any other device has memory of its own, and its work is done when a fence says so.
  bool cpu = false;
  bool unified_memory = false;
  // The host can put memory at an address that Stream::device_address() gave.
  bool maps_at_device_addresses = false;
  uint32_t compute_units = 0;
  bool limits_threads = false;  // It heeds Stream::limit_threads().
  uint32_t vector_bytes = 0;    // Of a CPU's registers.
  uint32_t clock_megahertz = 0;
  uint32_t timer_resolution = 1;  // In nanoseconds.

  // It needs no thread that it has started, so a forked child can go on with it.
  bool survives_fork = false;
  // A launch of a kernel that has run before needs nothing that exit() shuts down.
  bool survives_exit = false;
  // It makes code for the facts of a launch, and Stream::prepare() does that beforehand.
  bool prepares_launches = false;
  // It is reset if one submission takes some seconds, however many kernels that has.
  bool times_submissions = false;

  uint64_t global_memory = 0;
  uint64_t max_allocation = 0;
  // Its driver would allocate more than this in all, and then could not submit work.
  uint64_t resident_memory = UINT64_MAX;
  uint64_t local_memory = 0;
  uint64_t private_memory = UINT64_MAX;  // For each work-item.
  uint64_t max_argument_bytes = 0;       // The whole argument block, hidden arguments included.

  uint32_t max_block_threads = 0;
  uint32_t max_unsized_block_threads = 0;  // For code that is not made for one size of group.
  std::array<uint32_t, 3> max_block{};
  std::array<uint32_t, 3> max_grid{};  // Groups in one launch.
  bool wide_ids = false;               // It counts work-items and groups in more than 31 bits.

  uint32_t subgroup_sizes = 0;  // The sum of the possible sizes, each a power of two.
  uint32_t max_subgroups = 0;   // In one group.

  bool fp16 = false;
  bool fp64 = false;
  bool fp32_denormals = false;
  bool fused_multiply_add = false;
  bool exact_divide_and_sqrt = false;
  bool exact_doubles = false;   // Their division and square root are correctly rounded.
  bool accurate_exp2 = false;   // Its own exp2 of a float is within 2 ulp.
  bool accurate_rsqrt = false;  // So is its own inverse root of a float or a double, denormals too.
  bool exact_ldexp = false;     // That is one instruction, which rounds once and keeps denormals.
  bool int64_atomics = false;
  bool kernel_clock = false;  // Kernels can read a clock that all work-items share.

  // The driver takes every sub-group operation, and an access to an object or of any alignment, as
  // it is.
  bool lowers_all_operations = false;
  bool prefers_dense_stores = false;    // Storing a whole struct costs less than leaving gaps.
  bool interleaves_sub_groups = false;  // One that spins does not keep the others from running.
  bool orders_sub_groups = false;       // After a barrier they run one by one, in order.
  bool uses_gallivm = false;            // Mesa's code generator for CPUs makes its code.

  bool images = false;
  bool images_as_deref = false;
  bool samplers_as_deref = false;
  uint32_t max_textures = 0;  // Read-only images.
  uint32_t max_images = 0;    // Images that a kernel may write.
  uint32_t max_samplers = 0;
  uint32_t max_image_2d = 0;
  uint32_t max_image_3d = 0;
  uint32_t max_image_layers = 0;
  uint32_t max_image_buffer = 0;  // In pixels.
  bool read_write_images = false;
  bool raw_image_access = false;  // It knows the levels of nir/raw_images.h.
  bool host_textures = false;     // A texture can lie in tightly packed host memory.
  // For 2D images over buffers, in pixels. Zero where the driver has no such images.
  uint32_t image_pitch_alignment = 0;
  uint32_t image_base_alignment = 0;
};

}  // namespace trefoil::device
