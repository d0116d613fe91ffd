#include "trial.h"

#include <algorithm>
#include <deque>

#include "worker.h"

namespace trefoil::bench {
namespace {

enum Request : char { verify = 'v', run_once = 'r', time_batch = 't' };

// Long enough that the clock and one wake-up do not count.
constexpr double batch_seconds = 0.008;

Service serve_trial(const std::shared_ptr<Trial>& trial) {
  return [trial, times = 1](char request) mutable -> std::string {
    if (request == verify) trial->verify();
    if (request == run_once) trial->run(1);
    if (request != time_batch) return "";
    trial->take_turn();
    for (;;) {
      const Stopwatch watch;
      trial->run(times);
      const double seconds = watch.seconds();
      if (seconds >= batch_seconds / 2) return std::to_string(seconds / times * 1e9);
      times = static_cast<int>(times * std::min(batch_seconds / seconds, 20.0));
    }
  };
}

}  // namespace

void attempt(Cell& cell, const std::function<void()>& action) {
  if (!cell.remark.empty()) return;
  try {
    action();
  } catch (const Unsupported& reason) {
    cell = {std::nullopt, false, reason.what()};
  } catch (const std::runtime_error& error) {
    cell = {std::nullopt, true, error.what()};
  }
}

std::vector<Cell> measure(const std::vector<Driver>& drivers, const MakeTrial& make, Mode mode,
                          int rounds) {
  std::deque<Worker> workers;
  for (const Driver& driver : drivers) {
    workers.emplace_back(driver, [&] { return serve_trial(make(driver)); });
  }
  std::vector<Cell> cells(drivers.size());
  const auto ask_all = [&](Request request) {
    for (size_t i = 0; i < cells.size(); i++) {
      attempt(cells[i], [&] {
        const std::string nanoseconds = workers[i].ask(request);
        if (request != time_batch) return;
        const double seconds = std::stod(nanoseconds) * 1e-9;
        cells[i].seconds = std::min(seconds, cells[i].seconds.value_or(seconds));
      });
    }
  };
  ask_all(mode == Mode::submit ? run_once : verify);
  if (mode == Mode::time) {
    for (int round = 0; round < rounds; round++) ask_all(time_batch);
    ask_all(verify);
  }
  return cells;
}

}  // namespace trefoil::bench
