#pragma once

// The threads that share the work of one launch, copy or fill.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

namespace trefoil {

unsigned thread_count();

struct Interval {
  uint64_t begin;
  uint64_t end;

  uint64_t size() const { return end - begin; }
};

class ParallelJob;

// One thread's part in a job.
class Claims {
 public:
  Claims(ParallelJob& job, unsigned share, bool owner) : job_(&job), share_(share), owner_(owner) {}
  // All of [0, count) in one chunk, for work that is no job.
  explicit Claims(uint64_t count) : whole_(Interval{0, count}) {}

  // The next chunk, from the thread's own share first and then from those of slower threads.
  std::optional<Interval> next();

 private:
  std::optional<Interval> claim();

  ParallelJob* job_ = nullptr;
  std::optional<Interval> whole_;
  unsigned share_ = 0;
  unsigned emptied_ = 0;
  bool owner_ = false;
};

using Participant = std::function<void(Claims&)>;

enum class Dealing : uint8_t {
  shares,    // Each thread has a range of its own.
  in_order,  // One by one, lowest first, and to every thread at once however short the work is.
};

struct Sharing {
  // A guess at the time on one thread. Work that should be short wakes nobody unless it turns out
  // long.
  std::chrono::nanoseconds expected = std::chrono::seconds(1);
  Dealing dealing = Dealing::shares;
  unsigned most_threads = 0;  // The caller's included. Zero stands for all.
};

// Deals out [0, count) to `participant`, which runs once on the calling thread and once on each
// pool thread that joins in. Returns a better guess at the time, or throws what the first
// participant to fail threw, once all have ended.
std::chrono::nanoseconds share_out(uint64_t count, const Sharing& sharing,
                                   const Participant& participant);

}  // namespace trefoil
