#pragma once

// The NIR passes that one of Mesa's drivers needs after our lowering.

#include "compiler/nir/nir_builder.h"

namespace trefoil::device {

struct Caps;

template <typename Visit>
void for_each_instruction(nir_shader* shader, nir_instr_type type, const Visit& visit) {
  nir_foreach_block(block, nir_shader_get_entrypoint(shader)) {
    nir_foreach_instr(instruction, block) {
      if (instruction->type == type) visit(instruction);
    }
  }
}

// A generic pointer of unknown origin has a branch for private memory even in a kernel that has
// none. This gives such a kernel some, so that a driver can compile the branch.
bool provide_private_memory(nir_shader* shader);

// Marks the global accesses of a kernel that has a fence of at least that scope, and volatile ones.
void mark_coherent_accesses(nir_shader* shader, mesa_scope least_scope);

// Leaves each access with at most four elements, which are aligned, and are words where they can
// be. So a uchar4 is one access of a word, and a uchar16 one of four words.
void widen_global_accesses(nir_shader* shader);

void lower_for_radeonsi(nir_shader* shader, const Caps& caps);
void lower_for_iris(nir_shader* shader, const Caps& caps);

// Brings the kernel into the form from which zink makes right SPIR-V, and runs the passes below. A
// Vulkan compiler sees addresses only as integers, and does little for loops over arrays.
void lower_for_zink(nir_shader* shader, const Caps& caps);

// Puts a loop that does four turns at once before each short counted loop that reads global
// memory, so that the loads of several turns are in flight together.
bool unroll_counted_loops(nir_shader* shader);

// Rewrites the operations on 8 and 16 bits that NVIDIA's compiler makes slow or wrong.
void lower_narrow_integers(nir_shader* shader);

// Needs scalar operations.
void hide_from_nvidia(nir_shader* shader);

// Where two accesses of a block are a constant apart, gives the second the first one's address
// plus that constant. It relies on every buffer being smaller than 2 GiB.
bool share_addresses(nir_shader* shader);

}  // namespace trefoil::device
