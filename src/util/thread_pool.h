#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "llvm/ADT/STLFunctionalExtras.h"

namespace trefoil::lanepipe {

unsigned thread_count();

struct Range {
  uint64_t begin;
  uint64_t end;
};

class Job;

// One thread's part in a job.
class Claims {
 public:
  Claims(Job& job, unsigned share, bool owner) : job_(job), share_(share), owner_(owner) {}

  // The next chunk, from the thread's own share first and then from those of slower threads.
  std::optional<Range> next();

 private:
  Job& job_;
  unsigned share_;
  unsigned emptied_ = 0;
  bool owner_;
};

using Participant = llvm::function_ref<void(Claims&)>;

enum class Dealing : uint8_t {
  shares,    // Each thread has a range of its own.
  in_order,  // One by one, lowest first, and to every thread at once however short the work is.
};

// Deals out [0, count) to `participant`, which runs once on the calling thread and once on each
// pool thread that joins in, and must not throw. `expected` is a guess at the time on one thread:
// work that should be short wakes nobody unless it turns out long. Returns a better guess.
std::chrono::nanoseconds share_out(uint64_t count, std::chrono::nanoseconds expected,
                                   Participant participant, Dealing dealing = Dealing::shares);

}  // namespace trefoil::lanepipe
