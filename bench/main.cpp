#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "groups.h"
#include "latency.h"
#include "native.h"
#include "options.h"
#include "session.h"
#include "table.h"
#include "trials.h"
#include "worker.h"
#include "workloads/ceiling.h"

namespace trefoil::bench {
namespace {

std::string in_worker(const Driver& driver, const std::function<std::string()>& action) {
  return Worker(driver, [&] { return [&](char) { return action(); }; }).ask('?');
}

std::vector<Driver> visible_drivers() {
  std::istringstream descriptions(in_worker({}, [] {
    std::string lines;
    for (const ListedDevice& device : list_devices()) lines += device.description + "\n";
    return lines;
  }));
  std::vector<Driver> drivers;
  for (std::string line; std::getline(descriptions, line);) {
    drivers.push_back({"device" + std::to_string(drivers.size()), line, {}});
  }
  if (drivers.empty()) throw std::runtime_error("there is no OpenCL device");
  return drivers;
}

class Benchmark {
 public:
  explicit Benchmark(Options options) : options_(std::move(options)) {}

  // Returns whether every result was right.
  bool run() {
    if (options_.drivers.empty()) options_.drivers = visible_drivers();
    for (const Driver& driver : options_.drivers) introduce(driver);
    for (const RecipeGroup& group : recipe_groups()) {
      run_group(group.name, [&](Table& table) { run_kernels(table, group.recipes); });
    }
    run_group("latency", [&](Table& table) { run_latencies(table); });
    run_group("bandwidth", [&](Table& table) { run_bandwidths(table); });
    run_group("ceilings", [&](Table& table) { run_ceilings(table); });
    return right_;
  }

 private:
  static void introduce(const Driver& driver) {
    Cell cell;
    attempt(cell, [&] {
      const auto text = in_worker(driver, [&] { return Session(driver.device).description(); });
      std::printf("%s: %s\n", driver.label.c_str(), text.c_str());
    });
    if (cell.failed) throw std::runtime_error(driver.label + ": " + cell.remark);
  }

  void run_group(const char* group, const std::function<void(Table&)>& fill) {
    group_ = group;
    if (std::ranges::none_of(all_rows(), [&](const auto& row) {
          return std::string_view(row.first) == group && wants(row.second);
        })) {
      return;
    }
    Table table(group, options_.drivers);
    fill(table);
    if (!table.remarks().empty()) std::printf("\n%s", table.remarks().c_str());
    right_ &= !table.failed();
  }

  bool wants(const char* name) const { return options_.wants(group_, name); }
  bool wants(const RowPair& rows) const { return wants(rows.opencl) || wants(rows.native); }

  std::vector<Cell> measure_all(const MakeTrial& make) const {
    return measure(options_.drivers, make, options_.mode, options_.rounds);
  }

  Workload make(const Recipe& recipe) const {
    Random random;
    return recipe.make(Scale(options_.factor()), random);
  }

  void run_kernels(Table& table, const std::vector<Recipe>& recipes) const {
    for (const Recipe& recipe : recipes) {
      if (wants(recipe.name)) {
        table.add(recipe.name, measure_all(kernel_trial(recipe.name, make(recipe))));
      }
    }
    table.add_geometric_mean();
  }

  void run_latencies(Table& table) const {
    if (wants(round_trip_name)) table.add(round_trip_name, measure_all(round_trip_trial()));
    for (const char* name : {enqueued_chain_name, replayed_chain_name}) {
      if (wants(name)) table.add(name, measure_all(chain_trial(name == replayed_chain_name)));
    }
    if (wants(paused_name) && options_.mode != Mode::submit) {
      const std::vector<Recipe> recipes = math_recipes();
      const Recipe& recipe = *std::ranges::find(recipes, std::string_view("nbody"), &Recipe::name);
      table.add(paused_name,
                measure_with_pauses(options_.drivers, recipe.name, make(recipe), options_.mode));
    }
    const auto is_wanted = [&](const char* name) { return wants(name); };
    if (options_.mode == Mode::submit || std::ranges::none_of(latency_names, is_wanted)) return;
    const auto rows =
        measure_latencies(options_.drivers, options_.mode == Mode::time ? options_.rounds : 1);
    for (size_t i = 0; i < rows.size(); i++) {
      if (wants(latency_names[i])) table.add(latency_names[i], rows[i]);
    }
  }

  void run_bandwidths(Table& table) const {
    const size_t bytes = Scale(options_.factor()).count(8 << 20) * sizeof(cl_uint);
    for (const auto& [name, transfer] : transfers) {
      if (wants(name)) table.add(name, measure_all(transfer_trial(transfer, bytes)), {1.0 * bytes});
    }
    if (wants(triad_rows)) {
      const Workload triad = make(streaming_recipes().front());
      run_pair(table, triad_rows, triad, native_triad_trial(triad),
               {3.0 * triad.memories[0].initial.size()});
    }
  }

  void run_ceilings(Table& table) const {
    const Scale scale(options_.factor());
    if (wants(fma_rows)) {
      const auto [workload, operations] = fma_peak(scale);
      run_pair(table, fma_rows, workload, native_fma_trial(operations), {operations, "GFLOP/s"});
    }
    if (wants(read_rows)) {
      const auto [workload, bytes] = read_peak(scale);
      run_pair(table, read_rows, workload, native_read_trial(workload.memories[0].initial),
               {bytes});
    }
  }

  // A kernel takes turns with a native loop, whose row has it in every column.
  void run_pair(Table& table, const RowPair& rows, const Workload& workload,
                const MakeTrial& make_native, Amount amount) const {
    const std::string kernel = rows.kernel;
    auto drivers = options_.drivers;
    drivers.emplace_back();
    const auto either = [&](const Driver& driver) {
      return (&driver == &drivers.back() ? make_native : kernel_trial(kernel, workload))(driver);
    };
    auto cells = measure(drivers, either, options_.mode, options_.rounds);
    const Cell native = cells.back();
    cells.pop_back();
    table.add(rows.opencl, cells, amount);
    table.add(rows.native, std::vector(cells.size(), native), amount);
  }

  Options options_;
  const char* group_ = "";
  bool right_ = true;
};

}  // namespace
}  // namespace trefoil::bench

int main(int count, char** arguments) {
  using namespace trefoil::bench;
  try {
    return Benchmark(parse_options(count, arguments)).run() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "trefoil-bench: %s\n", error.what());
    return 2;
  }
}
