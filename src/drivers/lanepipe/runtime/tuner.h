#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <string_view>

#include "drivers/lanepipe/runtime/contest.h"
#include "drivers/lanepipe/runtime/version.h"

namespace trefoil::lanepipe {

// A variant's plans and how far they have been tried, as the disk cache keeps them.
struct Standings {
  static constexpr size_t most_plans = 40;
  static constexpr std::string_view subject = "standings";

  std::array<Plan, most_plans> plans{};
  uint8_t count = 0;
  uint8_t best = 0;
  uint8_t next = 1;  // The first that has not been tried.

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

// Lets a variant's plans compete, one rival at a time, once it has run long enough to pay for
// compiling them. Thread-safe.
class Tuner {
 public:
  Tuner(Specialization& owner, const Standings& standings);

  Version& champion() const { return *champion_; }

  // Counts the time that all threads have spent on a launch. It may start to make a rival's code.
  void earn(std::chrono::nanoseconds time);

  bool has_rival() const { return rival_ != nullptr; }
  // Runs one piece of work by whichever version's turn it is. `piece` gives the time for each
  // work-item.
  void race(llvm::function_ref<double(Version&)> piece);

 private:
  bool has_more_to_try() const;
  void make_rival();
  void end_contest(Version* winner);

  Specialization& owner_;
  std::mutex mutex_;  // For all that is not atomic.
  Standings standings_;
  std::list<Version> versions_;  // A launch may still be running one that has lost.
  std::atomic<Version*> champion_;
  std::atomic<Version*> rival_ = nullptr;
  std::atomic<bool> saving_;  // Towards the next rival.
  std::atomic<int64_t> savings_ = 0;
  Contest contest_;
};

}  // namespace trefoil::lanepipe
