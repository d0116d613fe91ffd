#include "nir/waiting_loops.h"

#include "shader_test.h"

namespace trefoil::lanepipe {
namespace {

class WaitingLoops : public ShaderTest {
 protected:
  // Of a loop that ends when `done()` is true.
  bool waits(llvm::function_ref<nir_def*()> done) {
    nir_loop* loop = nir_push_loop(b);
    nir_break_if(b, done());
    nir_pop_loop(b, loop);
    nir_metadata_preserve(b->impl, nir_metadata_none);
    return is_waiting_loop(loop);
  }

  static nir_intrinsic_instr* maker(nir_def* value) {
    return nir_instr_as_intrinsic(value->parent_instr);
  }

  // In the form that src/lower has, where an access names the modes that its memory may have.
  nir_def* look(gl_access_qualifier access) {
    nir_def* value = nir_load_ssbo(b, 1, 32, nir_imm_int(b, nir_var_mem_global), argument(0));
    nir_intrinsic_set_access(maker(value), access);
    return value;
  }

  nir_def* exchanges(nir_def* expected) {
    nir_def* found = nir_ssbo_atomic_swap(b, 32, nir_imm_int(b, nir_var_mem_global), argument(0),
                                          expected, id());
    nir_intrinsic_set_atomic_op(maker(found), nir_atomic_op_cmpxchg);
    return nir_ieq(b, found, expected);
  }
};

TEST_F(WaitingLoops, WatchWhatIsVolatile) {
  EXPECT_TRUE(waits([&] { return nir_i2b(b, look(ACCESS_VOLATILE)); }));
  EXPECT_FALSE(waits([&] { return nir_i2b(b, look({})); }));
}

TEST_F(WaitingLoops, ExpectSomethingOtherThanWhatTheySaw) {
  EXPECT_TRUE(waits([&] { return exchanges(nir_imm_int(b, 0)); }));
  EXPECT_TRUE(waits([&] { return exchanges(nir_iand_imm(b, look(ACCESS_VOLATILE), ~1U)); }));
  EXPECT_FALSE(waits([&] { return exchanges(look(ACCESS_VOLATILE)); }));
  EXPECT_FALSE(waits([&] { return exchanges(look({})); }));
}

TEST_F(WaitingLoops, MayDecideThroughPrivateMemory) {
  const auto stores_to = [&](nir_def* object) {
    return waits([&] {
      nir_store_ssbo(b, look(ACCESS_VOLATILE), object, argument(1));
      return nir_i2b(b, look({}));
    });
  };
  nir_variable* own = nir_local_variable_create(b->impl, glsl_int_type(), "own");
  EXPECT_TRUE(stores_to(&nir_build_deref_var(b, own)->def));
  EXPECT_TRUE(stores_to(nir_imm_int(b, nir_var_mem_generic)));
  EXPECT_FALSE(stores_to(nir_imm_int(b, nir_var_mem_global)));
}

}  // namespace
}  // namespace trefoil::lanepipe
