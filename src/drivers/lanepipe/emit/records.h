#pragma once

#include "drivers/lanepipe/emit/emitter.h"

namespace trefoil::lanepipe {

// Moves one record of a few words for each lane between memory and a vector for each word.
class Records {
 public:
  Records(Builder& builder, const AccessInfo& access, Type* word, unsigned words);

  Type* word() const { return word_; }
  unsigned words() const { return words_; }
  int64_t word_bytes() const { return word_->getScalarSizeInBits() / 8; }

  Value* load(Type* type, Value* pointer) const;
  llvm::StoreInst* store(Value* value, Value* pointer) const;

  // Whether records `stride` bytes apart are best moved as whole vectors, with shuffles.
  bool are_close(int64_t stride) const;
  // Reads nothing before the lowest record or after the highest.
  ValueList load_strided(Value* first, int64_t stride) const;
  void store_strided(const ValueList& vectors, Value* first, int64_t stride) const;
  // Stores records that touch each other and are aligned to their size in all, past the cache.
  void stream(const ValueList& vectors, Value* first) const;

  ValueList load_each(const ValueList& pointers) const;
  void store_each(const ValueList& vectors, const ValueList& pointers) const;

 private:
  ValueList spaced(Value* first, int64_t stride) const;
  // The words that fill 128 bits, if that many lanes can be transposed with them. Else one.
  unsigned tile(unsigned first_word) const;
  ValueList transpose(ValueList rows) const;

  Builder& b;
  const AccessInfo& access_;
  Type* word_;
  unsigned words_;
};

}  // namespace trefoil::lanepipe
