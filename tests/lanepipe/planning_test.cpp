// The choice of a plan, and passes by the printed form of what they leave.

#include "drivers/lanepipe/analysis/order.h"
#include "drivers/lanepipe/plan/describe.h"
#include "drivers/lanepipe/plan/plan.h"
#include "drivers/lanepipe/runtime/contest.h"
#include "drivers/lanepipe/target.h"
#include "shader_test.h"
#include "util/code_failure.h"

namespace trefoil::lanepipe {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Planning : public ShaderTest {
 protected:
  nir_shader& specialized() {
    function();
    specialize(b->shader, variant);
    return *b->shader;
  }

  std::string printed(const Approach& approach = {}, const Gang& gang = {.lanes = 4}) {
    const Arrangement arrangement = arrange(specialized(), variant, approach).value();
    validate(arrangement);
    return describe(arrangement, gang);
  }

  Plan first_plan() { return plans_for(specialized(), variant).at(0); }

  void fill(bool own_chunk) {
    nir_def* size = argument(1, 32);
    nir_def* own = id();
    repeat(size, [&](nir_def* turn, nir_def* sum) {
      store(element(0,
                    nir_iadd(b, nir_imul(b, own_chunk ? own : turn, size), own_chunk ? turn : own)),
            turn);
      return sum;
    });
  }

  void square_vectors() {
    nir_def* place = nir_imul_imm(b, id(), 4);
    nir_def* value = nir_load_global(b, element(0, place), 16, 4, 32);
    nir_store_global(b, element(1, place), 16, nir_fmul(b, value, value), 0xf);
  }

  // out[4 * id] += in[turn], on every turn.
  void sum_in_memory() {
    nir_def* place = element(0, nir_imul_imm(b, id(), 4));
    repeat(argument(2, 32), [&](nir_def* turn, nir_def* sum) {
      store(place, nir_iadd(b, load(place), load(element(1, turn))));
      return sum;
    });
  }
};

TEST_F(Planning, AChunkForEachWorkItemRunsAlone) {
  fill(true);
  EXPECT_TRUE(first_plan().approach.alone);
}

TEST_F(Planning, InterleavedWorkItemsRunTogether) {
  fill(false);
  EXPECT_FALSE(first_plan().approach.alone);
}

TEST_F(Planning, ShortVectorsStayWholeWhereThatSavesShuffles) {
  square_vectors();
  EXPECT_TRUE(first_plan().approach.packs);
  EXPECT_THAT(printed({.packs = true}),
              ContainsRegex("fmul[^\n]*items x 4].*store_global[^\n]*items x 4]"));
}

TEST_F(Planning, TheValidatorFindsAPackThatIsApart) {
  square_vectors();
  Arrangement arrangement = arrange(specialized(), variant, {.packs = true}).value();
  const auto product = std::ranges::find(arrangement.packs, nir_instr_type_alu,
                                         [](const Pack& pack) { return pack.leader->type; });
  product->members[1].def->parent_instr->index += 4;
  EXPECT_THROW(validate(arrangement), CodeFailure);
}

TEST_F(Planning, ShortRowsShareARegister) {
  if (host_target().lanes() < 8) GTEST_SKIP() << "no row is short for these vectors";
  variant = {.walk = Walk::grouped, .block = {4, 4, 1}};
  nir_def* place = element(0, nir_iadd(b, nir_imul_imm(b, id(1), 100), id()));
  store(place, nir_fsqrt(b, load(place)));
  EXPECT_THAT(printed({}, {.lanes = 4, .rows = 2}), ContainsRegex("fsqrt[^\n]*1 of 8 items x 1]"));
}

TEST_F(Planning, ALoopThatEndsByItsDataCanRefillItsLanes) {
  store(element(1, id()), repeat(load(element(0, id())), [&](nir_def* turn, nir_def* sum) {
          return nir_imul(b, nir_iadd(b, sum, turn), sum);
        }));
  EXPECT_THAT(plans_for(specialized(), variant),
              testing::Contains(testing::Field(&Plan::approach, Approach{.refills = true})));
  EXPECT_THAT(printed({.refills = true}), ContainsRegex("loop under a mask.*loop under a mask"));
}

TEST_F(Planning, ALoopThatAllLeaveTogetherHasNothingToRefill) {
  fill(false);
  EXPECT_FALSE(arrange(specialized(), variant, {.refills = true}));
}

TEST_F(Planning, ASumInMemoryIsStoredOnceAfterItsLoop) {
  variant.separate_arguments = 0b11;
  sum_in_memory();
  EXPECT_THAT(printed(),
              ContainsRegex("\nloop\n(  [^\n]*\n)*(%[^\n]*\n)*if [^\n]*\n  @store_global"));
}

TEST_F(Planning, ASumStaysInMemoryThatTheLoopMayRead) {
  sum_in_memory();
  EXPECT_THAT(printed(), ContainsRegex("\nloop\n(  [^\n]*\n)*  @store_global"));
}

TEST_F(Planning, AStoreOnEachSideOfABranchBecomesOne) {
  nir_push_if(b, nir_i2b(b, load(element(1, id()))));
  store(element(0, id()), load(element(2, id())));
  nir_push_else(b, nullptr);
  store(element(0, id()), id());
  nir_pop_if(b, nullptr);
  EXPECT_THAT(printed(), testing::AllOf(HasSubstr("\n@store_global"), Not(HasSubstr(" @store"))));
}

TEST_F(Planning, AStoreThatABranchOverwritesBecomesOne) {
  store(element(0, id()), id(1));
  nir_push_if(b, nir_i2b(b, load(element(0, id()))));
  store(element(0, id()), id());
  nir_pop_if(b, nullptr);
  EXPECT_THAT(printed(), Not(ContainsRegex("@store.*@store|@load_global ")));
}

TEST_F(Planning, AStoreStaysBeforeALoadThatMayReadIt) {
  store(element(0, id()), id(1));
  nir_push_if(b, nir_i2b(b, load(element(1, id()))));
  store(element(0, id()), id());
  nir_pop_if(b, nullptr);
  EXPECT_THAT(printed(), ContainsRegex("@store.*@load_global .*@store"));
}

TEST_F(Planning, AnIdIsNeverNegativeInALaunchThatIsSmall) {
  result(nir_imax(b, id(), nir_imm_int(b, 0)));
  variant.small_ids = true;
  EXPECT_THAT(printed(), Not(HasSubstr("imax")));
}

TEST_F(Planning, AProductOfAnIdMayWrap) {
  nir_def* product = nir_imul_imm(b, id(), 1103515245);
  nir_instr_as_alu(product->parent_instr)->no_signed_wrap = true;
  result(nir_imax(b, product, nir_imm_int(b, 0)));
  variant.small_ids = true;
  EXPECT_THAT(printed(), HasSubstr("imax"));
}

TEST_F(Planning, AFixedArgumentGivesAStride) {
  store(element(0, nir_imul(b, id(), argument(1, 32))), id());
  function();
  variant.fixed = FixedArguments::worth_fixing(b->shader);
  const std::array<uint64_t, 2> arguments{0, 3};
  variant.fixed.take_values(reinterpret_cast<const std::byte*>(arguments.data()));
  EXPECT_THAT(printed(), HasSubstr("@ stride 12"));
}

TEST_F(Planning, ASumThatCountsOnLockstepHasOneWidePlan) {
  variant = {.walk = Walk::grouped, .block = {64, 1, 1}};
  nir_def* own = nir_imul_imm(b, id(), 4);
  for (const int distance : {64, 32}) {
    nir_store_shared(b, nir_load_shared(b, 1, 32, nir_iadd_imm(b, own, distance)), own);
  }
  const std::vector<Plan> plans = plans_for(specialized(), variant);
  ASSERT_EQ(plans.size(), 1U);
  EXPECT_GE(plans[0].gang.width(), lockstep_lanes);
}

// The work of the pieces goes from 1 to `period`, again and again.
std::optional<bool> outcome(double rivals_cost, int period) {
  Contest contest;
  for (int piece = 0; piece < 100; ++piece) {
    const double work = 1 + piece % period;
    if (const auto won = contest.record(work * (contest.is_rivals_turn() ? rivals_cost : 1))) {
      return won;
    }
  }
  return std::nullopt;
}

TEST(Contest, AFasterRivalWins) { EXPECT_EQ(outcome(0.9, 1), true); }
TEST(Contest, ASlowerOneLoses) { EXPECT_EQ(outcome(1.1, 1), false); }
TEST(Contest, ASlightGainIsNotWorthAChange) { EXPECT_EQ(outcome(0.99, 1), false); }

TEST(Contest, WorkThatAlternatesFavoursNeither) {
  for (const int period : {2, 3, 4, 20}) EXPECT_EQ(outcome(1.02, period), false) << period;
}

}  // namespace
}  // namespace trefoil::lanepipe
