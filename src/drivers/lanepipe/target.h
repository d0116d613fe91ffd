#pragma once

#include <string>

namespace trefoil::lanepipe {

// The processor that code is made for, and what is worth knowing of it when choosing instructions.
struct HostProcessor {
  std::string processor;  // LLVM's name for it.
  std::string features;   // In LLVM's form: "+avx2,-avx512f".
  std::string name;       // Of the instruction set, as TREFOIL_CPU spells it.
  std::string model;      // What LLVM knows it as, if Linux has no name for it.
  bool x86 = false;
  bool arm = false;
  unsigned vector_bits = 128;
  unsigned vector_registers = 16;
  bool fused_multiply_add = false;
  bool mask_registers = false;  // Booleans have registers of their own, and masks cost nothing.
  bool masked_access = false;   // Masked loads, stores and gathers of 32 and 64 bits.
  bool quick_gather = false;    // The gather instruction beats a load per lane.

  unsigned lanes() const { return vector_bits / 32; }
};

// This processor, held back to the instruction set that TREFOIL_CPU names.
const HostProcessor& host_target();

}  // namespace trefoil::lanepipe
