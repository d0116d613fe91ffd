#include "drivers/lanepipe/analysis/axes.h"
#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/regions.h"
#include "shader_test.h"

namespace trefoil::lanepipe {
namespace {

class Strides : public ShaderTest {
 protected:
  Shape shape(nir_def* value, const Gang& gang = {.lanes = 8}) {
    result(value);
    const nir_instr* write = accesses(AccessInfo::Kind::store).back();
    return shapes(gang)[source(nir_instr_as_intrinsic(write)->src[0])];
  }
};

TEST_F(Strides, AnIntIdMakesAnExactAddress) {
  const Shape address = shape(element(0, id()));
  EXPECT_TRUE(address.exact());
  EXPECT_EQ(address.stride, 4);
}

TEST_F(Strides, ARowAndAColumnAreContiguousUnlessTheyWrap) {
  nir_def* index = nir_iadd(b, nir_imul(b, id(1), argument(1, 32)), id(0));
  const Shape address = shape(element(0, index), {.lanes = 8, .rows = 2});
  EXPECT_TRUE(address.regular && address.may_wrap && !address.guarded && address.has(by_row));
  EXPECT_EQ(address.stride, 4);
}

TEST_F(Strides, AClampIsGuessedToChangeNothing) {
  const Shape clamped = shape(nir_imin(b, id(), argument(0, 32)));
  EXPECT_TRUE(clamped.regular && clamped.guarded);
  EXPECT_EQ(clamped.stride, 1);
}

TEST_F(Strides, AMirrorIsGuessedToChangeNothing) {
  nir_def* end = argument(0, 32);
  const Shape mirrored = shape(nir_bcsel(b, nir_ige(b, id(), end), nir_isub(b, end, id()), id()));
  EXPECT_TRUE(mirrored.regular && mirrored.guarded);
  EXPECT_EQ(mirrored.stride, 1);
}

TEST_F(Strides, ALoadIsUniformOnlyIfItsAddressIs) {
  EXPECT_FALSE(shape(load(element(0, argument(1, 32)))).has(within_gang));
  EXPECT_FALSE(shape(load(element(0, id()))).regular);
}

TEST_F(Strides, AProductWithAnArgumentNamesItself) {
  nir_def* product = nir_imul(b, id(), argument(1, 32));
  const Shape address = shape(element(0, product));
  EXPECT_FALSE(address.regular);
  EXPECT_EQ(address.culprit, product->parent_instr);
}

TEST_F(Strides, ACountIsUniformUntilLanesLeaveOneByOne) {
  const auto count = [&](nir_def*, nir_def* sum) { return nir_iadd_imm(b, sum, 1); };
  nir_def* common = repeat(argument(0, 32), count);
  nir_def* own = repeat(id(), count);
  result(common);
  result(own);
  function();
  nir_convert_to_lcssa(b->shader, false, false);
  nir_index_ssa_defs(b->impl);
  const Shapes found(b->impl, variant, {.lanes = 8});
  std::vector<bool> varies;
  nir_foreach_instr(instruction, nir_impl_last_block(b->impl)) {
    if (!access_of(instruction)) continue;
    varies.push_back(found[source(nir_instr_as_intrinsic(instruction)->src[0])].has(by_lane));
  }
  EXPECT_THAT(varies, testing::ElementsAre(false, true));
}

using Analysis = ShaderTest;

TEST_F(Analysis, OnlyWhatIsDearIsKeptAcrossABarrier) {
  variant = {.walk = Walk::grouped, .block = {64, 1, 1}};
  nir_def* index = nir_iadd_imm(b, id(), 5);
  nir_def* loaded = load(element(0, index));
  barrier();
  store(element(1, index), loaded);
  isolate_barriers(b->shader);
  const Shapes found = shapes();
  const Layouts layouts(found, {});
  const Regions regions(b->impl, found, layouts);
  EXPECT_TRUE(regions.carried({loaded, 0}));
  EXPECT_FALSE(regions.carried({index, 0}));
  EXPECT_TRUE(regions.recomputed({index, 0}));
}

TEST_F(Analysis, LanesFollowTheIdThatIsTheColumn) {
  store(element(0, nir_iadd(b, nir_imul(b, id(0), argument(1, 32)), id(1))), id());
  EXPECT_EQ(densest_axis(function()), 1);
}

TEST_F(Analysis, LanesNeverFollowAnIdThatIsUnused) {
  store(element(0, nir_imul(b, id(0), argument(1, 32))), id());
  EXPECT_EQ(densest_axis(function()), 0);
}

TEST_F(Analysis, AnAddressBelongsToTheOneArgumentThatItAddsTo) {
  variant.separate_arguments = 0b011;
  nir_def* distance = nir_iadd(b, argument(2), nir_ineg(b, argument(0)));
  for (nir_def* address : {element(1, id()), element(2, id()), nir_iadd(b, argument(0), distance),
                           nir_bcsel(b, nir_ieq_imm(b, id(), 0), argument(0), argument(1))}) {
    store(address, id());
  }
  std::vector<std::optional<unsigned>> objects;
  for (nir_instr* write : accesses(AccessInfo::Kind::store)) {
    objects.push_back(object_of(*access_of(write), variant));
  }
  EXPECT_THAT(objects, testing::ElementsAre(1U, std::nullopt, std::nullopt, std::nullopt));
}

class PartialSums : public ShaderTest {
 protected:
  PartialSums() {
    variant.separate_arguments = 0b11;
    nir_def* bin = element(0, load(element(1, id())));
    earlier = nir_global_atomic(b, 32, bin, nir_imm_int(b, 1));
    nir_intrinsic_set_atomic_op(nir_instr_as_intrinsic(earlier->parent_instr), nir_atomic_op_iadd);
  }

  bool may_wait() {
    function();
    return only_partial_sums(b->shader, variant);
  }

  nir_def* earlier;
};

TEST_F(PartialSums, AnUnseenSumMayWait) { EXPECT_TRUE(may_wait()); }

TEST_F(PartialSums, NotIfItsResultIsUsed) {
  store(element(1, id()), earlier);
  EXPECT_FALSE(may_wait());
}

TEST_F(PartialSums, NotIfItsBufferIsRead) {
  store(element(1, id()), load(argument(0)));
  EXPECT_FALSE(may_wait());
}

TEST_F(PartialSums, NotIfAFenceMayPublishIt) {
  nir_intrinsic_set_memory_scope(nir_barrier(b), SCOPE_DEVICE);
  EXPECT_FALSE(may_wait());
}

TEST_F(PartialSums, NotIfTheBuffersMayOverlap) {
  variant.separate_arguments = 0;
  EXPECT_FALSE(may_wait());
}

}  // namespace
}  // namespace trefoil::lanepipe
