// Each pass, on code that it must change and on code that it must leave alone.

#include <cmath>

#include "drivers/lanepipe/analysis/turns.h"
#include "drivers/lanepipe/target.h"
#include "shader_test.h"

namespace trefoil::lanepipe {
namespace {

using testing::ElementsAre;
using Passes = ShaderTest;

TEST_F(Passes, FlatCodeDerivesGroupsFromThePosition) {
  variant.block = {64, 1, 1};
  result(nir_channel(b, nir_load_local_invocation_id(b), 0));
  result(nir_channel(b, nir_load_local_invocation_id(b), 1));
  result(nir_channel(b, nir_load_workgroup_id(b), 0));
  result(nir_channel(b, nir_load_workgroup_size(b), 0));
  EXPECT_TRUE(lower_ids(b->shader, variant));
  EXPECT_THAT(results(),
              ElementsAre("u2u32(iand(position0, 63))", "0", "u2u32(ushr(position0, 6))", "64"));
}

TEST_F(Passes, GroupedCodeDerivesTheGlobalIdAlongItsOwnAxes) {
  variant = {.walk = Walk::grouped, .axes = {1, 0, 2}, .block = {4, 16, 1}};
  result(id(1, 64));
  EXPECT_TRUE(lower_ids(b->shader, variant));
  EXPECT_THAT(results(), ElementsAre("iadd(ishl(u2u64(group1), 4), u2u64(u2u32(position0)))"));
}

TEST_F(Passes, ArithmeticThatIsCutIsDoneNarrow) {
  nir_def* first = nir_u2u64(b, argument(0, 32));
  nir_def* product = nir_imul(b, first, argument(1));
  result(nir_u2u32(b, nir_ishl_imm(b, product, 3)));
  result(nir_u2u32(b, nir_ishl_imm(b, product, 40)));
  EXPECT_TRUE(narrow_arithmetic(b->shader));
  EXPECT_THAT(results(), ElementsAre("ishl(imul(a0, u2u32(a1)), 3)", "0"));
}

TEST_F(Passes, BytesThatCWidensAreAddedAndComparedAsBytes) {
  nir_def* sum = nir_iadd(b, nir_i2i32(b, argument(0, 8)), nir_u2u32(b, argument(1, 8)));
  result(nir_u2u8(b, sum));
  result(nir_b2i32(b, nir_ilt(b, nir_u2u32(b, argument(2, 8)), nir_u2u32(b, argument(3, 8)))));
  EXPECT_TRUE(narrow_arithmetic(b->shader));
  EXPECT_THAT(results(),
              ElementsAre("iadd(a0, a1)", "b2i32(ult(u2u8(u2u32(a2)), u2u8(u2u32(a3))))"));
}

TEST_F(Passes, AByteIsComparedWideWithWhatNoByteHolds) {
  result(nir_b2i32(b, nir_ilt_imm(b, nir_u2u32(b, argument(0, 8)), 256)));
  result(nir_b2i32(b, nir_ige_imm(b, nir_u2u32(b, argument(1, 8)), -1)));
  EXPECT_FALSE(narrow_arithmetic(b->shader));
}

TEST_F(Passes, AFilterOfBytesIsDoneInShorts) {
  nir_def* sum = nir_iadd(b, nir_u2u32(b, argument(0, 8)), nir_u2u32(b, argument(1, 8)));
  result(nir_idiv(b, sum, nir_imm_int(b, 9)));
  function();
  EXPECT_TRUE(narrow_to_shorts(b->shader));
  nir_opt_constant_folding(b->shader);
  EXPECT_THAT(results(), ElementsAre("u2u32(udiv(iadd(u2u16(a0), u2u16(a1)), 9))"));
}

TEST_F(Passes, ASumOfBytesIsAShortOnlyWhileItsTurnsAreFew) {
  const auto sum_over = [&](nir_def* turns) {
    result(repeat(turns, [&](nir_def* turn, nir_def* sum) {
      return nir_iadd(b, sum, nir_u2u32(b, nir_load_global(b, element(0, turn), 1, 1, 8)));
    }));
  };
  sum_over(nir_imm_int(b, 200));
  sum_over(nir_imm_int(b, 258));
  sum_over(argument(1, 32));
  function();
  EXPECT_TRUE(narrow_to_shorts(b->shader));
  std::vector<unsigned> widths;
  for_each_instruction(&function()->cf_node, [&](nir_instr* instruction) {
    const auto* value = nir_instr_def(instruction);
    if (instruction->type == nir_instr_type_phi) widths.push_back(value->bit_size);
  });
  // Each loop has its counter too.
  EXPECT_THAT(widths, testing::UnorderedElementsAre(16, 32, 32, 32, 32, 32));
  EXPECT_EQ(std::min(widths.at(0), widths.at(1)), 16U);
}

TEST_F(Passes, AByteThatIsOnlyZeroOrOneBecomesABoolean) {
  nir_def* truth = nir_b2i8(b, nir_ieq_imm(b, argument(0), 0));
  nir_def* test = nir_ieq_imm(b, argument(1), 0);
  result(nir_u2u32(b, nir_bcsel(b, test, truth, nir_imm_intN_t(b, 1, 8))));
  result(nir_u2u32(b, nir_bcsel(b, test, truth, nir_imm_intN_t(b, 2, 8))));
  function();
  EXPECT_TRUE(restore_booleans(b->shader));
  EXPECT_THAT(results(), ElementsAre(testing::StartsWith("u2u32(b2i8(bcsel("),
                                     testing::StartsWith("u2u32(bcsel(")));
}

TEST_F(Passes, ACounterStaysWithinTheBoundOfItsLoop) {
  repeat(nir_imm_int(b, 40), [&](nir_def* turn, nir_def* sum) {
    result(nir_b2i32(b, nir_ilt_imm(b, turn, 50)));
    result(nir_b2i32(b, nir_ilt_imm(b, turn, 39)));
    return sum;
  });
  function();
  EXPECT_TRUE(use_ranges(b->shader, variant));
  nir_opt_constant_folding(b->shader);
  const auto stores = accesses(AccessInfo::Kind::store);
  const auto is_settled = [&](size_t index) {
    return nir_src_is_const(nir_instr_as_intrinsic(stores.at(index))->src[0]);
  };
  EXPECT_TRUE(is_settled(0));
  EXPECT_FALSE(is_settled(1));
}

TEST_F(Passes, ArithmeticThatNeedsTheHighHalfStaysWide) {
  result(nir_u2u32(b, nir_ushr_imm(b, argument(0), 5)));
  EXPECT_FALSE(narrow_arithmetic(b->shader));
  EXPECT_THAT(results(), ElementsAre("u2u32(ushr(a0, 5))"));
}

TEST_F(Passes, AComparisonOfAMinimumComesApart) {
  nir_def* x = argument(0, 32);
  nir_def* y = argument(1, 32);
  nir_def* z = argument(2, 32);
  result(nir_b2i32(b, nir_ilt(b, z, nir_imin(b, x, y))));
  result(nir_b2i32(b, nir_uge(b, nir_umax(b, x, y), z)));
  result(nir_b2i32(b, nir_ieq_imm(b, nir_umin(b, x, y), 0)));
  EXPECT_TRUE(restore_comparisons(b->shader));
  EXPECT_THAT(results(), ElementsAre("b2i32(iand(ilt(a2, a0), ilt(a2, a1)))",
                                     "b2i32(ior(uge(a0, a2), uge(a1, a2)))",
                                     "b2i32(ior(ieq(a0, 0), ieq(a1, 0)))"));
}

TEST_F(Passes, ABitOfALongIsTestedInPlace) {
  nir_def* low = nir_unpack_64_2x32_split_x(b, argument(0));
  result(nir_b2i32(b, nir_ine_imm(b, nir_iand_imm(b, low, 0x80000000), 0)));
  EXPECT_TRUE(restore_comparisons(b->shader));
  EXPECT_THAT(results(), ElementsAre("b2i32(ine(iand(a0, 2147483648), 0))"));
}

TEST_F(Passes, AMinimumOfTheOtherSignednessStays) {
  result(nir_b2i32(b, nir_ult(b, argument(2, 32), nir_imin(b, argument(0, 32), id()))));
  EXPECT_FALSE(restore_comparisons(b->shader));
}

TEST_F(Passes, TheLatestTermIsAddedLast) {
  nir_def* late = argument(0, 32);
  for (int step = 0; step < 12; ++step) late = nir_bitfield_reverse(b, late);
  const std::string term = expression({late, 0});
  nir_def* sum = nir_iadd(b, late, argument(1, 32));
  result(nir_iadd(b, sum, argument(2, 32)));
  EXPECT_TRUE(balance_sums(b->shader));
  EXPECT_THAT(results(), ElementsAre("iadd(iadd(a2, a1), " + term + ")"));
  EXPECT_FALSE(balance_sums(b->shader));
}

class OrderForRegisters : public ShaderTest {
 protected:
  // How many steps of all chains come before the first chain's last.
  unsigned steps_before_first_ends(unsigned chains) {
    std::vector<nir_def*> values;
    for (unsigned chain = 0; chain < chains; ++chain) values.push_back(argument(chain, 32));
    for (unsigned step = 0; step < steps; ++step) {
      for (nir_def*& value : values) value = nir_bitfield_reverse(b, value);
    }
    for (nir_def* value : values) result(value);
    const auto before = results();
    order_for_registers(b->shader);
    EXPECT_EQ(results(), before);
    unsigned count = 0;
    for (nir_instr* each = values[0]->parent_instr; (each = nir_instr_prev(each));) {
      count += each->type == nir_instr_type_alu;
    }
    return count;
  }

  static constexpr unsigned steps = 20;
};

TEST_F(OrderForRegisters, ManyChainsRunSomeAtATime) {
  EXPECT_EQ(steps_before_first_ends(60), (steps - 1) * host_target().vector_registers);
}

TEST_F(OrderForRegisters, AFewStayInterleaved) {
  EXPECT_EQ(steps_before_first_ends(8), (steps - 1) * 8);
}

TEST_F(Passes, AConstantLeavesAnIndexThatCannotWrap) {
  nir_def* index = nir_iadd_imm(b, argument(1, 32), 3);
  nir_instr_as_alu(index->parent_instr)->no_signed_wrap = true;
  result(load(element(0, index)));
  split_offsets(b->shader);
  EXPECT_THAT(results(), ElementsAre("[iadd(iadd(a0, ishl(i2i64(a1), 2)), 12)]"));
}

TEST_F(Passes, AConstantStaysInAnIndexThatMayWrap) {
  result(load(element(0, nir_iadd_imm(b, argument(1, 32), 3))));
  split_offsets(b->shader);
  EXPECT_THAT(results(), ElementsAre("[iadd(a0, ishl(i2i64(iadd(a1, 3)), 2))]"));
}

TEST_F(Passes, ABarrierGetsABlockOfItsOwn) {
  result(id());
  barrier();
  result(id());
  EXPECT_TRUE(isolate_barriers(b->shader));
  nir_if* wrapper = nir_block_get_following_if(nir_start_block(function()));
  ASSERT_TRUE(wrapper);
  nir_block* inside = nir_if_first_then_block(wrapper);
  EXPECT_TRUE(is_group_barrier(nir_block_first_instr(inside)));
  EXPECT_EQ(nir_block_first_instr(inside), nir_block_last_instr(inside));
}

TEST_F(Passes, AFenceIsNoBarrier) {
  nir_intrinsic_set_memory_scope(nir_barrier(b), SCOPE_WORKGROUP);
  EXPECT_FALSE(isolate_barriers(b->shader));
}

class WidenStreams : public ShaderTest {
 protected:
  // The components of each load, after the pass, of a loop that sums buffer 0.
  std::vector<unsigned> widths(bool along_own_row, bool also_stores) {
    nir_def* size = argument(2, 32);
    nir_def* own = id();
    result(repeat(size, [&](nir_def* turn, nir_def* sum) {
      nir_def* index = along_own_row ? nir_iadd(b, nir_imul(b, own, size), turn)
                                     : nir_iadd(b, nir_imul(b, turn, size), own);
      sum = nir_iadd(b, sum, load(element(0, index)));
      if (also_stores) store(element(1, own), sum);
      return sum;
    }));
    function();
    Turns turns(b->impl);
    widen_streams(b->shader, variant, turns);
    std::vector<unsigned> found;
    for (nir_instr* each : accesses(AccessInfo::Kind::load)) {
      found.push_back(access_of(each)->components);
    }
    return found;
  }
};

TEST_F(WidenStreams, ARowIsReadInBatches) { EXPECT_THAT(widths(true, false), ElementsAre(8, 1)); }

TEST_F(WidenStreams, AColumnIsDenseAlready) { EXPECT_THAT(widths(false, false), ElementsAre(1)); }

TEST_F(WidenStreams, NoLoadPassesAStoreThatMayOverlapIt) {
  EXPECT_THAT(widths(true, true), ElementsAre(1));
}

TEST_F(WidenStreams, ALoadPassesAStoreToAnotherBuffer) {
  variant.separate_arguments = 0b11;
  EXPECT_THAT(widths(true, true), ElementsAre(8, 1));
}

TEST_F(WidenStreams, AnIndexIntoALargeObjectMayWrap) {
  variant.small_objects = false;
  EXPECT_THAT(widths(true, false), ElementsAre(1));
}

TEST_F(Passes, QuickMathBecomesPolynomials) {
  constexpr float x = 2.5F;
  for (const nir_op operation : {nir_op_fsin, nir_op_fcos, nir_op_fexp2, nir_op_flog2}) {
    result(nir_build_alu1(b, operation, nir_imm_float(b, x)));
  }
  EXPECT_TRUE(lower_quick_math(b->shader));
  EXPECT_FALSE(lower_quick_math(b->shader));
  nir_opt_constant_folding(b->shader);
  std::vector<float> values;
  for (nir_instr* write : accesses(AccessInfo::Kind::store)) {
    values.push_back(float(nir_src_as_float(nir_instr_as_intrinsic(write)->src[0])));
  }
  EXPECT_THAT(values, testing::Pointwise(testing::FloatNear(4e-6F),
                                         {std::sin(x), std::cos(x), std::exp2(x), std::log2(x)}));
}

TEST_F(Passes, AnImageBecomesAccessesOfItsFormat) {
  variant.formats = {PIPE_FORMAT_R8G8B8A8_UNORM};
  nir_def* zero = nir_imm_int(b, 0);
  nir_def* pixel =
      nir_image_load(b, 4, 32, zero, nir_vec4(b, id(0), id(1), zero, zero), zero, zero);
  nir_intrinsic_instr* read = nir_instr_as_intrinsic(pixel->parent_instr);
  nir_intrinsic_set_image_dim(read, GLSL_SAMPLER_DIM_2D);
  nir_intrinsic_set_dest_type(read, nir_type_float32);
  result(nir_channel(b, pixel, 1));
  EXPECT_TRUE(lower_images(b->shader, variant));
  const auto loads = accesses(AccessInfo::Kind::load);
  ASSERT_EQ(loads.size(), 1U);
  EXPECT_EQ(access_of(loads[0])->bytes(), 4U);
}

}  // namespace
}  // namespace trefoil::lanepipe
