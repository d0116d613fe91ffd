#include "drivers/lanepipe/emit/emit.h"

#include "drivers/lanepipe/llvm_version.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/raw_ostream.h"
#include "shader_test.h"

namespace trefoil::lanepipe {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Emission : public ShaderTest {
 protected:
  std::string code() {
    function();
    llvm::LLVMContext context;
    use_opaque_pointers(context);
    llvm::Module module("test", context);
    emit_kernel(module, b->shader, variant, {}, {.lanes = 4}, Style::careful);
    std::string text;
    llvm::raw_string_ostream(text) << module;
    return text;
  }
};

TEST_F(Emission, AFenceForTheGroupIsAFullOneWhereThreadsShareAGroup) {
  nir_scoped_memory_barrier(b, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL, nir_var_mem_global);
  EXPECT_THAT(code(), HasSubstr("fence seq_cst"));
  variant = {.walk = Walk::grouped, .block = {64, 1, 1}};
  EXPECT_THAT(code(), Not(HasSubstr("fence seq_cst")));
}

// qemu on x86 would never show the lack of these.
TEST_F(Emission, VolatileAccessesOfAKernelThatWaitsKeepTheirOrder) {
  nir_def* flag =
      _nir_build_load_global(b, 1, 32, argument(0), {.access = ACCESS_VOLATILE, .align_mul = 4});
  _nir_build_store_global(b, flag, argument(1),
                          {.write_mask = 1, .access = ACCESS_VOLATILE, .align_mul = 4});
  EXPECT_THAT(code(), Not(HasSubstr("fence")));
  variant.waits = true;
  EXPECT_THAT(code(), ContainsRegex("load volatile.*fence acquire.*fence release.*store volatile"));
}

TEST_F(Emission, AVectorAccessAssumesNoAlignment) {
  nir_def* value = nir_load_global(b, element(0, id()), 64, 1, 32);
  nir_store_global(b, element(1, id()), 64, value, 1);
  EXPECT_THAT(code(), ContainsRegex("load <4 x i32>, ptr %[0-9]+, align 1,"));
  EXPECT_THAT(code(), ContainsRegex("store <4 x i32> %[0-9]+, ptr %[0-9]+, align 1,"));
}

}  // namespace
}  // namespace trefoil::lanepipe
