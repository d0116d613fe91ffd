// Each test builds a shader, runs a pass on it, and compares it with one built as it should end up.

#include "lower/passes/passes.h"
#include "lower/float_rules.h"
#include "lower/memory/memory.h"
#include "nir/waiting_loops.h"

#include <gmock/gmock.h>

#include <functional>
#include <string>

namespace trefoil::lower {
namespace {

using Build = std::function<void(nir_builder*)>;
using Pass = std::function<void(nir_shader*)>;

Shader make(const Build& build) {
  hold_types();
  nir_builder b =
      nir_builder_init_simple_shader(MESA_SHADER_KERNEL, Target::generic().options, "test");
  b.shader->info.cs.ptr_size = 64;
  b.shader->info.workgroup_size_variable = true;
  build(&b);
  return Shader(b.shader);
}

// A value as a nested expression, so that the order of instructions does not matter.
std::string describe(nir_def* value) {
  const nir_scalar scalar = nir_scalar_resolved(value, 0);
  nir_instr* source = scalar.def->parent_instr;
  if (nir_scalar_is_const(scalar)) return std::to_string(nir_scalar_as_uint(scalar));
  if (source->type == nir_instr_type_intrinsic) {
    nir_intrinsic_instr* load = nir_instr_as_intrinsic(source);
    const auto offset = argument_offset(load);
    return nir_intrinsic_infos[load->intrinsic].name + std::to_string(offset.value_or(scalar.comp));
  }
  const nir_op_info& info = nir_op_infos[nir_scalar_alu_op(scalar)];
  std::string text = info.name + std::to_string(scalar.def->bit_size) + "(";
  for (unsigned i = 0; i < info.num_inputs; ++i) {
    text += describe(nir_scalar_chase_alu_src(scalar, i).def) + " ";
  }
  return text + ")";
}

std::vector<nir_intrinsic_instr*> intrinsics(const Shader& shader, nir_intrinsic_op wanted) {
  std::vector<nir_intrinsic_instr*> found;
  rewrite_intrinsics(shader.get(), [&](nir_builder*, nir_intrinsic_instr* instruction) {
    if (instruction->intrinsic == wanted) found.push_back(instruction);
    return false;
  });
  return found;
}

std::vector<std::string> results(const Shader& shader) {
  std::vector<std::string> values;
  for (auto* store : intrinsics(shader, nir_intrinsic_store_global)) {
    values.push_back(describe(store->src[0].ssa));
  }
  return values;
}

void result(nir_builder* b, nir_def* value) {
  nir_store_global(b, nir_imm_int64(b, 0), 8, value, 1);
}

void expect_change(const Pass& pass, const Build& before, const Build& after) {
  const Shader shader = make(before);
  pass(shader.get());
  EXPECT_EQ(results(shader), results(make(after)));
}

void expect_no_change(const Pass& pass, const Build& build) { expect_change(pass, build, build); }

nir_def* input(nir_builder* b, unsigned index, unsigned bit_size = 64) {
  return load_argument(b, sizeof(HiddenArguments) + size_t{8} * index, bit_size);
}

nir_deref_instr* pointer(nir_builder* b, nir_def* address, nir_variable_mode modes) {
  return nir_build_deref_cast(b, address, modes, glsl_uint_type(), 4);
}

TEST(NarrowIntegers, NarrowsAWholeExpression) {
  expect_change(
      narrow_integers,
      [](auto* b) {
        result(b, nir_u2u32(b, nir_iadd(b, nir_imul(b, input(b, 0), input(b, 1)), input(b, 2))));
      },
      [](auto* b) {
        const auto low = [&](unsigned index) { return nir_u2u32(b, input(b, index)); };
        result(b, nir_iadd(b, nir_imul(b, low(0), low(1)), low(2)));
      });
}

TEST(NarrowIntegers, LeavesWhatIsAlsoUsedWhole) {
  expect_no_change(narrow_integers, [](auto* b) {
    nir_def* sum = nir_iadd(b, input(b, 0), input(b, 1));
    result(b, nir_u2u32(b, sum));
    result(b, sum);
  });
}

TEST(NarrowIntegers, LeavesShiftsThatCrossTheHalves) {
  expect_no_change(narrow_integers, [](auto* b) {
    result(b, nir_u2u32(b, nir_ishl_imm(b, input(b, 0), 32)));
    result(b, nir_u2u32(b, nir_ishl(b, input(b, 0), input(b, 1, 32))));
    result(b, nir_u2u32(b, nir_ushr_imm(b, input(b, 0), 1)));
  });
}

void read_launch(nir_builder* b) {
  result(b, load_argument(b, offsetof(HiddenArguments, global_offset) + 16, 64));
  result(b, load_argument(b, offsetof(HiddenArguments, enqueued_group_size) + 4, 32));
  result(b, load_argument(b, offsetof(HiddenArguments, global_size), 64));
  result(b, load_argument(b, offsetof(HiddenArguments, dimensions), 32));
}

TEST(FoldVariant, AWholeRangeStartsAtZeroAndHasTheEnqueuedSize) {
  expect_change(
      [](auto* shader) {
        fold_variant(shader, {true, {8, 5, 1}});
      },
      read_launch,
      [](auto* b) {
        result(b, nir_imm_int64(b, 0));
        result(b, nir_imm_int(b, 5));
        result(b, load_argument(b, offsetof(HiddenArguments, global_size), 64));
        result(b, load_argument(b, offsetof(HiddenArguments, dimensions), 32));
      });
}

TEST(FoldVariant, APieceReadsItAll) {
  expect_no_change([](auto* shader) { fold_variant(shader, {false, {8, 5, 1}}); }, read_launch);
}

TEST(FloatRules, DecideWhetherAProductWithZeroFolds) {
  const Build product = [](auto* b) {
    result(b, nir_fmul(b, input(b, 0, 32), nir_imm_float(b, 0)));
  };
  const auto with = [](unsigned preserved) {
    return [=](nir_shader* shader) {
      set_float_rules(shader, preserved, false);
      optimise(shader);
    };
  };
  expect_no_change(with(FLOAT_CONTROLS_SIGNED_ZERO_INF_NAN_PRESERVE_FP32), product);
  expect_change(with(0), product, [](auto* b) { result(b, nir_imm_float(b, 0)); });
}

// Of a loop that ends when `done(builder, pointer)` is true.
template <typename Done>
bool waits(Done done) {
  nir_loop* loop = nullptr;
  const Shader shader = make([&](nir_builder* b) {
    loop = nir_push_loop(b);
    nir_break_if(b, done(b, pointer(b, input(b, 0), nir_var_mem_global)));
    nir_pop_loop(b, loop);
  });
  lower_to_bytes(shader.get());
  return is_waiting_loop(loop);
}

nir_def* observe(nir_builder* b, nir_deref_instr* place) {
  return nir_load_deref_with_access(b, place, ACCESS_VOLATILE);
}

nir_def* exchanges(nir_builder* b, nir_deref_instr* place, nir_def* expected) {
  return nir_ieq(b, expected,
                 _nir_build_deref_atomic_swap(b, 32, &place->def, expected, input(b, 1, 32),
                                              {.atomic_op = nir_atomic_op_cmpxchg}));
}

TEST(WaitingLoops, AreThoseThatWatchAFlagOrTakeALock) {
  EXPECT_TRUE(waits([](auto* b, auto* flag) { return nir_i2b(b, observe(b, flag)); }));
  EXPECT_TRUE(waits([](auto* b, auto* lock) { return exchanges(b, lock, nir_imm_int(b, 0)); }));
  EXPECT_TRUE(waits([](auto* b, auto* readers) {
    nir_def* count = observe(b, readers);
    return nir_iand(b, nir_ige_imm(b, count, 0), exchanges(b, readers, count));
  }));
}

TEST(WaitingLoops, AreNotThoseThatRetryAnUpdateOrEndOnTheirOwn) {
  EXPECT_FALSE(waits([](auto* b, auto* sum) { return exchanges(b, sum, observe(b, sum)); }));
  EXPECT_FALSE(waits([](auto* b, auto* value) {
    result(b, observe(b, value));
    return nir_i2b(b, nir_load_deref(b, value));
  }));
}

// Each level calls the one below it twice.
Shader call_tree(int depth, const Build& leaf) {
  return make([&](nir_builder* b) {
    nir_function* below = nullptr;
    for (int level = 0; level <= depth; ++level) {
      nir_function* function = nir_function_create(b->shader, nullptr);
      nir_builder inner = nir_builder_at(nir_after_impl(nir_function_impl_create(function)));
      if (below == nullptr) leaf(&inner);
      for (int call = 0; call < 2 && below != nullptr; ++call)
        nir_build_call(&inner, below, 0, nullptr);
      below = function;
    }
    nir_build_call(b, below, 0, nullptr);
  });
}

void store_input(nir_builder* b) { result(b, input(b, 0)); }

TEST(InlineFunctions, InlinesAllOfASmallTree) {
  const Shader shader = call_tree(3, store_input);
  inline_functions(shader.get(), true);
  EXPECT_EQ(exec_list_length(&shader->functions), 1U);
  EXPECT_EQ(results(shader).size(), 8U);
}

TEST(InlineFunctions, KeepsCallsInALargeTree) {
  const Shader shader = call_tree(40, store_input);
  inline_functions(shader.get(), true);
  EXPECT_GT(exec_list_length(&shader->functions), 1U);
  EXPECT_LT(results(shader).size(), 200U);
}

TEST(InlineFunctions, KeepsALargeFunctionThatAsksForIt) {
  for (const bool asks : {false, true}) {
    const Shader shader = call_tree(9, store_input);
    nir_foreach_function(function, shader.get()) function->dont_inline = asks;
    inline_functions(shader.get(), true);
    EXPECT_EQ(exec_list_length(&shader->functions) > 1, asks);
  }
}

TEST(InlineFunctions, FailsWhereALargeTreeMustBeInlined) {
  EXPECT_THROW(inline_functions(call_tree(40, store_input).get(), false), CodeFailure);
  const auto barrier = [](nir_builder* b) { work_group_barrier(b, nir_var_mem_shared); };
  EXPECT_THROW(inline_functions(call_tree(40, barrier).get(), true), CodeFailure);
}

}  // namespace
}  // namespace trefoil::lower
