// Clang's header is built in, so that Clang's own files need not be installed. ccache keeps nothing
// that includes a file in this way, so this is C, which stays out of the units of C++.
__asm__(
    ".pushsection .rodata\n"
    ".globl opencl_base_header\n"
    "opencl_base_header:\n"
    ".ascii \"#pragma clang system_header\\n#line 1\\n\"\n"
    ".incbin \"" OPENCL_BASE_HEADER
    "\"\n"
    ".byte 0\n"
    ".popsection");
