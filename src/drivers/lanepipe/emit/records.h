#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// Moves one record of a few words for each lane between memory and vectors. Those are one for each
// word, or else hold whole records, `side_by_side` in each.
class Records {
 public:
  Records(Builder& builder, const AccessInfo& access, Type* word, unsigned words,
          unsigned side_by_side = 0);

  bool stay_whole() const { return side_by_side_ != 0; }
  unsigned vectors() const { return stay_whole() ? b.gang.lanes / side_by_side_ : words_; }
  Type* word() const { return word_; }
  unsigned words() const { return words_; }
  int64_t word_bytes() const { return word_->getScalarSizeInBits() / 8; }

  Value* load(Type* type, Value* pointer) const;
  llvm::StoreInst* store(Value* value, Value* pointer) const;
  // The active lanes of a vector that lies within local memory and its margins.
  void store_in_local(Value* vector, Value* pointer, Value* active) const;

  // Whether records `stride` bytes apart are best moved as whole vectors, with shuffles.
  bool are_close(int64_t stride) const;
  // Reads nothing before the lowest record or after the highest.
  ValueList load_strided(Value* first, int64_t stride) const;
  void store_strided(const ValueList& vectors, Value* first, int64_t stride) const;
  // Stores records that touch each other and are aligned to their size in all, past the cache.
  void stream(const ValueList& vectors, Value* first) const;

  // One record, with a copy of its last word if there are three.
  Value* load_whole(Value* pointer) const;
  // The one that is `index` records into `vector`.
  void store_whole(Value* vector, unsigned index, Value* pointer) const;

  ValueList load_each(const ValueList& pointers) const;
  void store_each(const ValueList& vectors, const ValueList& pointers) const;

 private:
  bool touch(int64_t stride) const { return side_by_side_ > 1 && stride == word_bytes() * words_; }
  ValueList spaced(Value* first, int64_t stride) const;
  // The words that fill 128 bits, if that many lanes can be transposed with them. Else one.
  unsigned tile(unsigned first_word) const;
  ValueList transpose(ValueList rows) const;

  Builder& b;
  const AccessInfo& access_;
  Type* word_;
  unsigned words_;
  unsigned side_by_side_;
};

}  // namespace trefoil::lanepipe
