#pragma once

#include "random/kernel.h"

namespace trefoil::random {

// All that decides a kernel.
struct Recipe {
  uint64_t seed;
  Topics topics;
  std::set<int> omitted;

  std::string encode() const;
  static Recipe decode(const std::string& text);
};

// The seed's own choice.
Topics topics_of(uint64_t seed);

// A kernel with no undefined behaviour, and the output that it must give.
struct Trial {
  Kernel kernel;
  Bytes expected;
};

// Omits each part that the model finds undefined, until there is none. The recipe gains those.
Trial prepare(Recipe& recipe);

}  // namespace trefoil::random
