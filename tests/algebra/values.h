#pragma once

// Numbers at which arithmetic changes its ways.

#include <random>
#include <span>

#include "compiler/nir/nir.h"

namespace trefoil::test {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  unsigned below(size_t limit) { return engine_() % limit; }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

enum class Values {
  edges,
  tame,  // Small, with few bits, so that sums and products of them are exact in any order.
};

inline bool is_float(nir_alu_type type) {
  return nir_alu_type_get_base_type(type) == nir_type_float;
}

nir_const_value draw(Random& random, Values values, bool as_float, unsigned bit_size);

}  // namespace trefoil::test
