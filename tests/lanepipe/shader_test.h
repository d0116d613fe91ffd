#pragma once

// Builds small kernels in NIR, in the form that lanepipe's passes and analyses get them.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "compiler/nir/nir_builder.h"
#include "drivers/lanepipe/analysis/shapes.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"

namespace trefoil::lanepipe {

class ShaderTest : public testing::Test {
 protected:
  ShaderTest();
  ~ShaderTest() override;

  // The argument at byte 8 * `slot`.
  nir_def* argument(unsigned slot, unsigned bits = 64);
  nir_def* id(unsigned axis = 0, unsigned bits = 32);
  // The address of a four-byte element of the buffer in `slot`.
  nir_def* element(unsigned slot, nir_def* index);
  nir_def* load(nir_def* address) { return nir_load_global(b, address, 4, 1, 32); }
  void store(nir_def* address, nir_def* value) { nir_store_global(b, address, 4, value, 1); }
  // Makes a value the next of results().
  void result(nir_def* value) { store(nir_imm_int64(b, 0), value); }
  void barrier();
  // for (turn = 0; turn < end; ++turn) sum = body(turn, sum), and gives the last sum.
  nir_def* repeat(nir_def* end, llvm::function_ref<nir_def*(nir_def*, nir_def*)> body);

  // The finished function, with its indices and dominance.
  nir_function_impl* function();
  Shapes shapes(const Gang& gang = {.lanes = 8}) { return {function(), variant, gang}; }
  std::vector<nir_instr*> accesses(AccessInfo::Kind kind);
  // What each store writes, as text.
  std::vector<std::string> results();

  nir_builder* const b = &builder_;
  Variant variant{.small_objects = true, .bound_arguments = 0b111};

 private:
  nir_builder builder_{};
};

// A value as a nested expression, such as "iadd(a0, 4)", where a0 is the first argument.
std::string expression(nir_scalar value);

}  // namespace trefoil::lanepipe
