#pragma once

// One pass a file; lower.cpp puts them in order. Those that return a bool say whether they changed
// the shader.

#include <cstddef>
#include <vector>

#include "lower/arguments.h"
#include "lower/lower.h"
#include "lower/nir_tools.h"

namespace trefoil::lower {

// Makes the copy of an argument that holds a union a copy of all its bytes.
bool copy_unions_whole(nir_shader* shader);

// Throws if the variables are too large for NIR to give them addresses.
void require_addressable_variables(nir_shader* shader);

// Leaves only the entry point, unless calls may stay and inlining all would make too much code.
void inline_functions(nir_shader* shader, bool may_keep_calls);

// The cheap clean-up that unoptimised SPIR-V needs.
void tidy(nir_shader* shader);
// Optimises until nothing changes.
void optimise(nir_shader* shader);

// Drops casts that only state the alignment of private memory, since they hide which variable is
// meant and so keep it out of registers.
bool drop_private_alignment(nir_shader* shader);

// Removes stores that are overwritten before anything reads them.
bool remove_dead_stores(nir_shader* shader);

// Makes loads and stores of each copy of a vector, and of each whose source may change afterwards.
bool expand_stale_copies(nir_shader* shader);
// Replaces a load with the value that is known to be there. It needs the pass above to run first.
bool forward_stores(nir_shader* shader);

// Between them, these keep an index that may pass the end of its row in an array of arrays from
// looking like one that cannot. The first follows nir_opt_deref(), and the second precedes it.
bool index_rows_by_pointer(nir_shader* shader);
bool index_rows_directly(nir_shader* shader);

// Must precede a pass that expands copies, whenever pointers have changed.
bool keep_strides_of_copies(nir_shader* shader);

// Keeps from nir_opt_deref() the loads and stores through a cast that it would get wrong.
bool shield_vector_casts(nir_shader* shader);

// Runs a pass that reshapes loops, which alone would lose a pointer that goes on to a phi.
bool keeping_pointers_from_loops(nir_shader* shader, bool (*pass)(nir_shader*));

// Unrolls counted loops that index private arrays, so that those arrays can become registers. NIR's
// own unrolling stops at a few dozen turns, and at loops with loops inside.
bool unroll_private_loops(nir_shader* shader);

// Gives a generic pointer the address spaces that its sources have, through loops and selections.
bool infer_address_spaces(nir_shader* shader);
// Makes a pointer just before the first local or private variable compare as less than it.
bool compare_offsets_as_signed(nir_shader* shader);

// Computes in 32 bits what is only used in 32 bits, such as an offset in local memory.
bool narrow_integers(nir_shader* shader);

// Expands the conversions that saturate or have a rounding mode, and that of double to half.
void lower_conversions(nir_shader* shader);

// Lets a sub-group wait for another one of its work-group, on a driver that runs them one by one.
bool ensure_forward_progress(nir_shader* shader);

// Makes a loop of each copy that would be too long as straight code.
bool lower_long_copies(nir_shader* shader);

// Binds images and samplers to their slots, and returns the samplers that the source defines.
std::vector<gallium::SamplerState> lower_images(nir_shader* shader, const ArgumentLayout& layout,
                                                const Target& target);

// Turns derefs of global, constant, local and private memory into addresses. Returns the contents
// of the constant variables.
std::vector<std::byte> lower_memory(nir_shader* shader);

// Makes the kernel read its arguments from the block in constant buffer 0.
void lower_arguments(nir_shader* shader, const ArgumentLayout& layout);

// Mesa's drivers index arguments, local and private memory by element, so a member of a packed
// struct is reached in smaller elements.
bool split_unaligned_access(nir_shader* shader);

// Replaces the hidden arguments and the system values that a variant fixes.
bool fold_variant(nir_shader* shader, const Variant& variant);

// Reduces sub-group operations to those that every driver takes.
bool lower_sub_groups(nir_shader* shader);

// Replaces the operations that llvmpipe gets wrong.
bool work_around_llvmpipe(nir_shader* shader);

}  // namespace trefoil::lower
