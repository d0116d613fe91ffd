#pragma once

// From the NIR that lowering gives to what write_spirv() takes. A Vulkan compiler sees addresses
// only as integers and knows nothing of a launch, so it does little for loops over arrays.

#include <vector>

#include "device/gallium/passes/passes.h"
#include "device/vulkan/passes/regions.h"
#include "device/vulkan/pushed_arguments.h"
#include "device/vulkan/variant.h"

namespace trefoil::device::vulkan {

constexpr uint32_t widest_access = 16;  // In bytes.

// A kernel may read this many bytes past the end of a buffer.
constexpr uint32_t buffer_padding = 4;

nir_shader_compiler_options nir_options(bool fuses_multiply_add);

// Runs the passes below. Throws CodeFailure.
PushedArguments lower_for_vulkan(nir_shader* shader, const Variant& variant,
                                 const Features& features);

// How many work-items it pays to run side by side in one invocation. Zero if the kernel can tell
// how they are grouped.
unsigned most_copies_of(const nir_shader* shader);
// Gives the shader its size of group, and each work-item its global id.
void regroup(nir_shader* shader, const Grouping& grouping);

// Removes the loops of a few known turns, which may be longer than NIR would unroll.
bool unroll_whole_loops(nir_shader* shader);
// Puts a loop that does four turns at once before each short counted loop that only loads, so that
// the loads of several turns are in flight together.
bool unroll_counted_loops(nir_shader* shader);

// Marks the loads from regions that the kernel never writes.
void mark_read_only_loads(nir_shader* shader, const Regions& regions);
// Keeps a value that a loop stores to one place on each turn in a register until the loop ends.
bool keep_accesses_out_of_loops(nir_shader* shader, const Regions& regions);

// Where two accesses of a block are a constant apart, gives the second the first one's address
// plus that constant. It relies on every buffer being smaller than 2 GiB.
bool share_addresses(nir_shader* shader);

// The arguments that a kernel with a loop multiplies by. A row's alignment follows from them.
std::vector<uint32_t> pitches_of(const nir_shader* shader);
// C promises only the alignment of a type, but that of a buffer and of its rows is known.
void raise_alignments(nir_shader* shader, const Variant& variant);

// Joins neighbouring accesses where their alignment allows, and cuts those that Vulkan lacks.
void size_accesses(nir_shader* shader, const Features& features);

// Puts private memory that is small into local memory, where an index costs nothing.
void move_private_to_local(nir_shader* shader, const Features& features);

// Rewrites the operations on 8 and 16 bits that NVIDIA's compiler makes slow or wrong.
void lower_narrow_integers(nir_shader* shader);

// Needs scalar operations.
void hide_from_nvidia(nir_shader* shader);

}  // namespace trefoil::device::vulkan
