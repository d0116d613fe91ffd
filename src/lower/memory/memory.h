#pragma once

// The passes over C's memory, in the form that nir/access.h describes. Those that return a bool say
// whether they changed the shader.

#include <cstddef>
#include <span>
#include <unordered_set>
#include <vector>

#include "lower/arguments.h"
#include "lower/nir_tools.h"
#include "nir/access.h"
#include "nir/place_objects.h"

namespace trefoil::lower {

// Turns Mesa's typed pointers into numbers, and what is done through them into accesses. Only a
// long copy stays one instruction. No pass may optimise the shader before this one.
bool lower_to_bytes(nir_shader* shader);

// Finds the object, or at least the address spaces, that each access is in.
bool find_objects(nir_shader* shader);

// Keeps in registers each part of a private object that is reached only at known offsets.
bool promote_private_memory(nir_shader* shader);

// Reads a private copy of a constant table, or of an argument, from the original.
bool share_read_only_copies(nir_shader* shader);

// Replaces loads at known offsets of constant objects.
bool fold_constant_loads(nir_shader* shader);

// Replaces a load with the value that is known to be there, and removes a store that is overwritten
// before anything can read it. An idle store is one of what is there already.
bool forward_stores(nir_shader* shader, bool keeps_idle_stores);

// Makes a loop of each long copy.
bool expand_long_copies(nir_shader* shader);

// Makes each access to an object claim the alignment that it has.
bool settle_alignments(nir_shader* shader);

// Cuts each access that is long and has little alignment.
bool split_wide_accesses(nir_shader* shader);

// Lays out local and constant objects and binds the arguments. Returns the constants' contents.
// Accesses through pointers become those that drivers know; the rest wait for flatten_objects().
std::vector<std::byte> bind_memory(nir_shader* shader, const ArgumentLayout& layout);

// What the passes share.

// Those that may be reached in some other way than by an access that names them.
std::unordered_set<const nir_variable*> escaping_objects(nir_function_impl* function);

// A Boolean takes four bytes, as Mesa lays it out.
inline unsigned element_bytes(unsigned bit_size) { return bit_size == 1 ? 4 : bit_size / 8; }
// Of each member of a struct.
std::vector<uint32_t> member_offsets(const glsl_type* type);

// Fills `bytes` with a constant object's contents from `offset` on. Padding is left as it is.
void read_constant(const nir_variable* object, uint64_t offset, std::span<std::byte> bytes);

// A value made of the bytes of `parts`, from the `first` on.
nir_def* extract_bytes(nir_builder* b, std::span<nir_def*> parts, uint64_t first,
                       unsigned components, unsigned bit_size);

// TREFOIL_CHECK puts this on both sides of a copy, to know its pieces. All of those that read then
// come before those that write.
inline constexpr gl_access_qualifier copied_access = ACCESS_IS_SWIZZLED_AMD;

struct MemoryCopy {
  ObjectPlace to;
  ObjectPlace from;
  gl_access_qualifier to_flags{};
  gl_access_qualifier from_flags{};
};

// As loads and stores. They follow the members of `like`, which is a guess at how they will be
// used.
void build_straight_copy(nir_builder* b, const MemoryCopy& copy, uint32_t size,
                         const glsl_type* like);
// Its counter is a variable, for which lower_to_bytes() must run afterwards.
void build_copy_loop(nir_builder* b, const MemoryCopy& copy, nir_def* size);
// As the instruction that expand_long_copies() expands.
void build_long_copy(nir_builder* b, const MemoryCopy& copy, nir_def* size);
std::optional<MemoryCopy> as_long_copy(nir_builder* b, nir_instr* instruction);

}  // namespace trefoil::lower
