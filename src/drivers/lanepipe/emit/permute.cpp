#include "drivers/lanepipe/emit/permute.h"

#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace trefoil::lanepipe {
namespace {

// LLVM makes one permutation of this pattern only while all of it stays in one block.
Value* lane_by_lane(Builder& b, Value* vector, Value* lanes) {
  lanes = b.CreateAnd(lanes, b.gang.lanes - 1);
  Value* result = vector;
  for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
    result = b.CreateInsertElement(
        result, b.CreateExtractElement(vector, b.CreateExtractElement(lanes, lane)), lane);
  }
  return result;
}

Value* within_register(Builder& b, Value* words, Value* lanes, unsigned width) {
  namespace Intrinsic = llvm::Intrinsic;
  if (width == 4) {
    return b.as_integer(b.CreateIntrinsic(Intrinsic::x86_avx_vpermilvar_ps, {},
                                          {b.as(words, b.getFloatTy()), lanes}));
  }
  return b.CreateIntrinsic(
      width == 8 ? Intrinsic::x86_avx2_permd : Intrinsic::x86_avx512_permvar_si_512, {},
      {words, lanes});
}

// Each register of the result is chosen from a permutation of each register of the source.
Value* permute_words(Builder& b, Value* words, Value* lanes) {
  const unsigned width = std::min(b.gang.lanes, host_target().lanes());
  const auto piece = [&](Value* vector, unsigned first) {
    return b.CreateShuffleVector(vector, llvm::createSequentialMask(first, width, 0));
  };
  ValueList results;
  for (unsigned first = 0; first < b.gang.lanes; first += width) {
    Value* own = piece(lanes, first);
    ValueList choices;
    for (unsigned source = 0; source < b.gang.lanes; source += width) {
      choices.push_back(within_register(b, piece(words, source), own, width));
    }
    for (unsigned bit = width; choices.size() > 1; bit *= 2) {
      Value* is_upper = b.CreateIsNotNull(b.CreateAnd(own, bit));
      for (size_t index = 0; index < choices.size() / 2; ++index) {
        choices[index] = b.CreateSelect(is_upper, choices[2 * index + 1], choices[2 * index]);
      }
      choices.resize(choices.size() / 2);
    }
    results.push_back(choices[0]);
  }
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(b, results);
}

}  // namespace

Value* permute(Builder& b, Value* vector, Value* lanes) {
  Type* words = b.vector_type(b.getInt32Ty());
  lanes = b.CreateZExtOrTrunc(b.as_integer(lanes), words);
  if (!host_target().masked_access || b.gang.lanes < 4) return lane_by_lane(b, vector, lanes);
  Value* bits = b.as_integer(vector);
  const auto word_of = [&](Value* value) {
    return b.CreateZExtOrTrunc(permute_words(b, b.CreateZExtOrTrunc(value, words), lanes),
                               bits->getType());
  };
  Value* result = word_of(bits);
  if (bits->getType()->getScalarSizeInBits() == 64) {
    result = b.CreateOr(result, b.CreateShl(word_of(b.CreateLShr(bits, 32)), 32));
  }
  return b.CreateBitCast(result, vector->getType());
}

}  // namespace trefoil::lanepipe
