#pragma once

// The translator crashes on a null queue_t, and on most ways to give ndrange_2D() its arrays.

#include "spirv/editable_module.h"

namespace llvm {
class Module;
}

namespace trefoil::compiler {

// Lets queues, events and reservations pass for ordinary pointers, and makes ranges by plain
// stores.
void hide_device_handles(llvm::Module& module);
// Gives them SPIR-V's types for them.
void restore_device_handles(spirv::EditableModule& module);
// The translator declares such a type again for each address space that LLVM has it in.
void merge_handle_types(spirv::EditableModule& module);

}  // namespace trefoil::compiler
