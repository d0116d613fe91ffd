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
  // Code for these arguments is the last rival. They are emptied if it loses.
  FixedArguments arguments;
  bool arguments_have_won = false;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

// Lets a variant's plans compete, one rival at a time, once it has run long enough to pay for
// compiling them. `arguments` is always the block of the launch at hand. Thread-safe.
class Tuner {
 public:
  Tuner(Specialization& owner, const Standings& standings);

  // The best so far that can run the launch. Its code may not be made yet.
  Version& champion(const std::byte* arguments);

  // Counts the time that all threads have spent on a launch. It may start to make a rival's code.
  void earn(std::chrono::nanoseconds time, const std::byte* arguments);

  bool has_rival() const { return rival_ != nullptr; }
  // Runs one piece of work by whichever version's turn it is. `piece` gives the time for each
  // work-item.
  void race(const std::byte* arguments, llvm::function_ref<double(Version&)> piece);

 private:
  bool has_plans_to_try();
  bool has_more_to_try();
  Version& specialist();
  void make_rival();
  void end_contest(bool won);

  Specialization& owner_;
  std::mutex mutex_;  // For all that is not atomic.
  Standings standings_;
  bool has_seen_arguments_ = false;
  std::list<Version> versions_;  // A launch may still be running one that has lost.
  std::shared_ptr<Specialization> for_arguments_;
  std::atomic<Version*> champion_;
  std::atomic<bool> has_specialist_;  // Once it has, the arguments no longer change.
  std::atomic<Version*> specialist_ = nullptr;
  std::atomic<Version*> rival_ = nullptr;
  std::atomic<bool> saving_;  // Towards the next rival.
  std::chrono::nanoseconds savings_{};
  Contest contest_;
};

}  // namespace trefoil::lanepipe
