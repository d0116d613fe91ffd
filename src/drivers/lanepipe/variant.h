#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "drivers/lanepipe/arguments.h"
#include "drivers/lanepipe/launch.h"

struct nir_shader;

namespace trefoil::lanepipe {

// A small object is at least this far below 4 GiB. An address that has wrapped is a multiple of
// 4 GiB from where its stride leads, and so out of bounds if the lanes span no more than this.
constexpr uint64_t small_object_slack = 1 << 20;

// Rows are worth sharing work between when a launch has at least this many.
constexpr uint64_t many_rows = 16;

// Below this, an id leaves room in an int for some arithmetic.
constexpr uint32_t small_id_limit = 1 << 29;

// What a kernel asks of a launch.
struct Traits {
  bool cooperative = false;  // Has barriers, shared memory, sub-group operations or waits.
  bool subgroups = false;
  uint32_t subgroup_size = 0;
  bool reads_clock = false;
  bool waits = false;  // Has a loop that waits for another work-item.
  bool loops = false;
  bool reads_groups = false;  // Reads a local id or a group id.
  // Has global atomics, or stores in a loop or in several branches, and so gains from knowing which
  // buffers are separate.
  bool fears_overlap = false;
  uint8_t densest_axis = 0;
  uint32_t textures = 0;
  uint32_t images = 0;
  uint32_t samplers = 0;
};

Traits traits_of(nir_shader* shader);

// The size that the kernel requires, or else that of a register.
uint32_t subgroup_size_of(const nir_shader& shader);

// How work-items are laid on lanes. Generated code knows a work-item only by its position, whose
// first coordinate runs along the lanes and whose second runs across a gang's rows.
enum class Walk : uint8_t {
  flat,     // The position is the global id, and gangs ignore the edges of work-groups.
  grouped,  // The position is the local id.
  linear,   // The position is the local index, as sub-groups need when rows are ragged.
};

// The facts of a launch that machine code is specialized on.
struct Variant {
  Walk walk = Walk::flat;
  std::array<uint8_t, 3> axes{0, 1, 2};  // The id's axis for each coordinate of the position.
  std::array<uint32_t, 3> block{};       // Zero where the code does not depend on it.
  bool scalar = false;                   // Work-items run one at a time.
  bool refills = false;                  // The position is that of the first work-item of many.
  uint16_t turns_in_refill = 0;  // What a refill costs, in turns of the loop that it pauses.
  bool subgroups = false;
  bool reads_clock = false;
  bool waits = false;
  bool audited = false;  // The code checks each shape and guard as it runs.
  bool small_ids = false;
  bool several_rows = false;
  bool short_rows = false;
  bool small_objects = false;        // All that are bound are below 4 GiB.
  bool beyond_cache = false;         // The launch goes through more memory than can stay cached.
  uint64_t separate_arguments = 0;   // As in MemoryFacts, where the code depends on it.
  uint64_t bound_arguments = 0;      // As in MemoryFacts, if the objects are small.
  FixedArguments fixed;              // Only the tuner fixes any.
  std::vector<pipe_format> formats;  // Of the textures, then of the images.
  std::vector<SamplerMode> samplers;

  // The positions in one work-group, for walks that are not flat.
  std::array<uint32_t, 3> extent() const;

  // Says all of it, for the disk cache.
  std::string text() const;

  bool operator==(const Variant&) const = default;
};

Variant variant_for(const Traits& traits, const BoundLaunch& launch);

// The work-items that run together: `rows` by `columns` vectors, called parts, of `lanes` each.
// Several parts hide latency, and parts in different rows share what does not depend on the row.
struct Gang {
  uint32_t lanes = 1;
  uint32_t columns = 1;
  uint32_t rows = 1;
  uint32_t element_bits = 32;  // Of most of its arithmetic, and so of its booleans.

  uint32_t width() const { return lanes * columns; }
  uint32_t parts() const { return columns * rows; }
  uint32_t items() const { return lanes * parts(); }
};

// A flat kernel has up to three pieces of code, each made before the first launch that may need it.
enum class Style : uint8_t {
  optimistic,  // Whole gangs. It gives a gang up, before any effect, where a guess fails.
  narrow,      // One masked vector, for ragged ends and for what was given up.
  careful,     // Whole gangs with every fallback in line. Work-groups always run in this style.
};

}  // namespace trefoil::lanepipe
