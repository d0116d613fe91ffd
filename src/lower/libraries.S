/* The SPIR-V of the built-in libraries. It is not compressed, so that only the pages that a kernel
 * needs are ever read. */

.macro embed name, file
  .balign 4
  .globl \name, \name\()_end
  .hidden \name, \name\()_end
\name:
  .incbin "\file"
\name\()_end:
.endm

.section .rodata
.balign 4
.globl trefoil_own_library, trefoil_own_library_end
trefoil_own_library:
  .long 0x07230203, 0x10000, 0, 1, 0
trefoil_own_library_end:
embed trefoil_libclc, LIBCLC

.section .note.GNU-stack, "", %progbits
