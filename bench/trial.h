#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver.h"

namespace trefoil::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Work that can be repeated and timed. It lives in a worker.
class Trial {
 public:
  virtual ~Trial() = default;
  virtual void run(int times) = 0;  // Returns when the work is done.
  // Just before a timed batch.
  virtual void take_turn() {}
  virtual void verify() = 0;  // Throws if the work gives a wrong result.
};

using MakeTrial = std::function<std::unique_ptr<Trial>(const Driver&)>;

enum class Mode {
  time,
  check,   // Only verify.
  submit,  // Only run, for devices that execute nothing.
};

// One driver's outcome in one row.
struct Cell {
  std::optional<double> seconds;
  bool failed = false;
  std::string remark;  // Why it failed, or was left out.
};

// Runs `action`, and records in `cell` what it throws.
void attempt(Cell& cell, const std::function<void()>& action);

// Each driver's best time for one run. The drivers take turns in each round, so that a disturbance
// on the machine reaches all of them. Results are verified before and after.
std::vector<Cell> measure(const std::vector<Driver>& drivers, const MakeTrial& make, Mode mode,
                          int rounds);

}  // namespace trefoil::bench
