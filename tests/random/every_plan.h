#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "random/checker.h"

namespace trefoil::random {

// Checks a kernel with each of lanepipe's plans forced in turn, and then with its code for the
// launch's own arguments. The driver reads its settings once, so each plan has a process.
class EveryPlan {
 public:
  EveryPlan(std::chrono::seconds limit, std::string build_options)
      : limit_(limit), build_options_(std::move(build_options)) {}

  // The first verdict that is not right names its plan.
  Verdict check(const Recipe& recipe);
  uint64_t runs() const { return runs_; }

 private:
  Checker& checker(unsigned plan);

  std::chrono::seconds limit_;
  std::string build_options_;
  std::deque<Checker> checkers_;
  uint64_t runs_ = 0;
};

}  // namespace trefoil::random
