#pragma once

// One pass a file; lower.cpp puts them in order. Those that return a bool say whether they changed
// the shader.

#include <cstddef>
#include <vector>

#include "lower/arguments.h"
#include "lower/lower.h"
#include "lower/nir_tools.h"

namespace trefoil::lower {

// Throws if the variables are too large for NIR to give them addresses.
void require_addressable_variables(nir_shader* shader);

// Leaves only the entry point, unless calls may stay and inlining all would make too much code.
void inline_functions(nir_shader* shader, bool may_keep_calls);
// Leaves only the calls to the built-in library.
void inline_own_functions(nir_shader* shader);

// The cheap clean-up that unoptimised SPIR-V needs.
void tidy(nir_shader* shader);
struct Optimisation {
  bool may_add_tables = false;  // Constant variables are not laid out yet.
  bool keeps_idle_stores = true;
};
// Optimises until nothing changes.
void optimise(nir_shader* shader, const Optimisation& chosen = {});

// Unrolls counted loops that index private arrays, so that those arrays can become registers. NIR's
// own unrolling stops at a few dozen turns, and at loops with loops inside.
bool unroll_private_loops(nir_shader* shader);

// Makes two accesses of one whose pointer is chosen among private objects.
bool split_chosen_pointers(nir_shader* shader);

// NIR would make a signed division by a power of two into a product with the sign, which is longer
// and hides that neighbouring work-items mostly get the same.
bool divide_by_shifts(nir_shader* shader);

// Computes in 32 bits what is only used in 32 bits, such as an offset in local memory.
bool narrow_integers(nir_shader* shader);

// Expands the conversions that saturate or have a rounding mode, and that of double to half.
void lower_conversions(nir_shader* shader);

// Lets a sub-group wait for another one of its work-group, on a driver that runs them one by one.
// That is for kernels that ask about their sub-group, or else `for_any_kernel`. In one that has
// nothing of sub-groups, any work-item may then wait for any other. It adds variables, for which
// lower_to_bytes() must run afterwards.
bool ensure_forward_progress(nir_shader* shader, bool for_any_kernel);

// The load from local memory that drivers know cannot be marked as volatile or atomic, so their
// compilers would take it out of a loop, or move it past a store.
bool fence_volatile_local_loads(nir_shader* shader);

// Makes global the generic accesses whose pointers cannot lead elsewhere. Long copies must have
// been expanded.
bool find_global_pointers(nir_shader* shader, const compiler::KernelInfo& kernel);

// Makes loops of the atomic sums, minima and maxima of floats, which few GPUs have in every memory
// and with denormals.
bool expand_float_atomics(nir_shader* shader);

// Binds images and samplers to their slots, and returns the samplers that the source defines.
std::vector<device::SamplerState> lower_images(nir_shader* shader, const ArgumentLayout& layout,
                                               const Target& target);

// Mesa's drivers index arguments, local and private memory by element, so a member of a packed
// struct is reached in smaller elements.
bool split_unaligned_access(nir_shader* shader);

// Replaces the hidden arguments and the system values that a variant fixes.
bool fold_variant(nir_shader* shader, const LaunchPromise& variant);

// Reduces sub-group operations to those that every driver takes.
bool lower_sub_groups(nir_shader* shader);

// Replaces the operations that llvmpipe gets wrong.
bool work_around_llvmpipe(nir_shader* shader);

}  // namespace trefoil::lower
