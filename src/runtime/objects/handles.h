#pragma once

#include <cstdint>

// A handle is the address of a slot in a table that never shrinks. The ICD loader can so read the
// dispatch pointer of a released handle, and any pointer can be checked without following it.

namespace trefoil {

class Object;

namespace handles {

struct Slot;

// What the loader finds at the start of every slot. Set before the first object is made.
void set_dispatch_table(const void* table);

Slot* allocate(Object& object);
// The slot stays taken until free().
void invalidate(Slot* slot) noexcept;
void free(Slot* slot) noexcept;

// Null for anything but the handle of a living object.
Object* find(const void* handle) noexcept;

// How many objects have had the slot before.
uint64_t generation(const Slot* slot) noexcept;
// Calls `hold` with the slot's object of that generation, if it has not been freed, and keeps it
// from being freed meanwhile. Gives the object if `hold` gave true.
Object* hold_if_living(const Slot* slot, uint64_t generation, bool (*hold)(const Object&)) noexcept;

}  // namespace handles
}  // namespace trefoil
