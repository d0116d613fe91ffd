#include "latency.h"

#include <algorithm>
#include <random>
#include <thread>

#include "session.h"
#include "worker.h"

namespace trefoil::bench {
namespace {

enum Step : char { start_up, cold_build, second_build, cached_build };

// The kernel's name and its code differ, so that no cache at any stage of a compiler knows the
// program.
void build_and_check(const Session& session, const std::string& name) {
  const Workload workload = single_saxpy();
  const std::string no_size = std::to_string(std::hash<std::string>()(name) >> 34 | 1 << 30);
  const std::string changes =
      "#define saxpy " + name +
      "\n#define get_global_id(axis) (get_global_id(axis) + (get_global_size(0) == " + no_size +
      "))\n";
  Loaded(session, workload, changes + kernel_source("saxpy"), name).verify();
}

Service serve_steps(const Driver& driver, const std::string& name) {
  return [=, session = std::shared_ptr<Session>()](char request) mutable {
    const Stopwatch watch;
    const int step = request - '0';
    if (step == start_up) {
      session = std::make_shared<Session>(driver.device);
    } else {
      build_and_check(*session, step == second_build ? name + "_second" : name);
    }
    return std::to_string(watch.seconds());
  };
}

double median_with_pauses(const Session& session, Loaded& loaded) {
  using namespace std::chrono_literals;
  std::array<double, 15> seconds{};
  std::this_thread::sleep_for(3s);
  for (double& each : seconds) {
    std::this_thread::sleep_for(100ms);
    const Stopwatch watch;
    loaded.enqueue_run();
    session.finish();
    each = watch.seconds();
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace

std::vector<Cell> measure_with_pauses(const std::vector<Driver>& drivers, const std::string& kernel,
                                      const Workload& workload, Mode mode) {
  std::vector<Cell> cells(drivers.size());
  for (size_t i = 0; i < drivers.size(); i++) {
    const auto serve = [&](char) {
      const Session session(drivers[i].device);
      Loaded loaded(session, workload, kernel_source(kernel), kernel);
      loaded.verify();
      return std::to_string(mode == Mode::time ? median_with_pauses(session, loaded) * 1e9 : 0);
    };
    attempt(cells[i], [&] {
      const double nanoseconds = std::stod(Worker(drivers[i], [&] { return serve; }).ask('?'));
      if (mode == Mode::time) cells[i].seconds = nanoseconds * 1e-9;
    });
  }
  return cells;
}

std::array<std::vector<Cell>, latency_names.size()> measure_latencies(
    const std::vector<Driver>& drivers, int rounds) {
  std::array<std::vector<Cell>, latency_names.size()> rows;
  rows.fill(std::vector<Cell>(drivers.size()));
  std::random_device entropy;
  for (int round = 0; round < rounds; round++) {
    for (size_t i = 0; i < drivers.size(); i++) {
      const std::string name = "unseen_" + std::to_string(uint64_t{entropy()} << 32 | entropy());
      const auto in_new_process = [&](std::initializer_list<Step> steps) {
        Worker worker(drivers[i], [&] { return serve_steps(drivers[i], name); });
        for (const Step step : steps) {
          if (rows[start_up][i].failed) rows[step][i] = rows[start_up][i];
          Cell& cell = rows[step][i];
          attempt(cell, [&] {
            const double seconds = std::stod(worker.ask(static_cast<char>('0' + step)));
            cell.seconds = std::min(seconds, cell.seconds.value_or(seconds));
          });
        }
      };
      in_new_process({start_up, cold_build, second_build});
      in_new_process({start_up, cached_build});
    }
  }
  return rows;
}

}  // namespace trefoil::bench
