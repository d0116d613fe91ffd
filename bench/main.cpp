#include <fnmatch.h>
#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "groups.h"
#include "latency.h"
#include "session.h"
#include "table.h"
#include "trials.h"
#include "worker.h"

namespace trefoil::bench {
namespace {

constexpr char usage[] = R"(Usage: trefoil-bench [OPTION...] [ROW...]

Times OpenCL drivers side by side, and checks every result against the host's.
A ROW is a row's name, a shell pattern, or one of: kernels, irregular, unseen, latency, bandwidth.
The unseen rows are left out unless they are named.

  -d, --driver LABEL[,icd=PATH][,device=TEXT][,VARIABLE=VALUE]...
                  Add a column. PATH is a vendors folder, an .icd file or a library; TEXT is a part
                  of the platform's or device's name. Ratios are speeds relative to the first
                  column. The default is a column for each device that the ICD loader shows.
  -s, --scale X   Multiply each row's work by X (0.001 to 64). A large GPU wants 16 or more.
  -r, --rounds N  Take the best of N batches (default 7).
  -c, --check     Only check the results, on small sizes.
      --submit    Only build and submit, for a device that executes nothing.
  -l, --list      List the rows.
)";

struct Options {
  std::vector<Driver> drivers;
  std::vector<std::string> patterns;
  Mode mode = Mode::time;
  std::optional<double> scale;
  int rounds = 7;

  double factor() const { return scale.value_or(mode == Mode::time ? 1 : 0.02); }

  bool wants(const char* group, const char* name) const {
    if (std::string_view(group) == unseen_group) {
      return std::ranges::count(patterns, group) + std::ranges::count(patterns, name) > 0;
    }
    return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
             return pattern == group || fnmatch(pattern.c_str(), name, 0) == 0;
           });
  }
};

constexpr char round_trip_name[] = "round_trip";
constexpr char opencl_name[] = "opencl_triad";
constexpr char native_name[] = "native_triad";
constexpr std::pair<const char*, Transfer> transfers[] = {
    {"write_buffer", Transfer::write},
    {"read_buffer", Transfer::read},
    {"copy_buffer", Transfer::copy},
    {"fill_buffer", Transfer::fill},
};

// Each row's group and name.
std::vector<std::pair<const char*, const char*>> all_rows() {
  std::vector<std::pair<const char*, const char*>> rows;
  for (const RecipeGroup& group : recipe_groups()) {
    for (const Recipe& recipe : group.recipes) rows.emplace_back(group.name, recipe.name);
  }
  rows.emplace_back("latency", round_trip_name);
  for (const char* name : latency_names) rows.emplace_back("latency", name);
  for (const auto& transfer : transfers) rows.emplace_back("bandwidth", transfer.first);
  for (const char* name : {opencl_name, native_name}) rows.emplace_back("bandwidth", name);
  return rows;
}

double parse_number(const char* text, double low, double high) {
  char* end;
  const double value = std::strtod(text, &end);
  if (*end == '\0' && value >= low && value <= high) return value;
  std::ostringstream message;
  message << "'" << text << "' is not a number from " << low << " to " << high;
  throw std::invalid_argument(message.str());
}

Options parse_options(int count, char** arguments) {
  const option names[] = {
      {"driver", required_argument, nullptr, 'd'}, {"scale", required_argument, nullptr, 's'},
      {"rounds", required_argument, nullptr, 'r'}, {"check", no_argument, nullptr, 'c'},
      {"submit", no_argument, nullptr, 'u'},       {"list", no_argument, nullptr, 'l'},
      {"help", no_argument, nullptr, 'h'},         {}};
  Options options;
  bool list = false;
  for (int letter; (letter = getopt_long(count, arguments, "d:s:r:clh", names, nullptr)) != -1;) {
    switch (letter) {
      case 'd': options.drivers.push_back(parse_driver(optarg)); break;
      case 's': options.scale = parse_number(optarg, 0.001, 64); break;
      case 'r': options.rounds = static_cast<int>(parse_number(optarg, 1, 1000)); break;
      case 'c': options.mode = Mode::check; break;
      case 'u': options.mode = Mode::submit; break;
      case 'l': list = true; break;
      case 'h': std::fputs(usage, stdout); std::exit(EXIT_SUCCESS);
      default: throw std::invalid_argument("see --help");
    }
  }
  options.patterns.assign(arguments + optind, arguments + count);
  for (const std::string& pattern : options.patterns) {
    const Options alone{.patterns = {pattern}};
    if (std::ranges::none_of(all_rows(),
                             [&](const auto& row) { return alone.wants(row.first, row.second); })) {
      throw std::invalid_argument("no row matches '" + pattern + "'; see --list");
    }
  }
  if (list) {
    for (const auto& [group, name] : all_rows()) {
      if (options.wants(group, name)) std::printf("%-10s %s\n", group, name);
    }
    std::exit(EXIT_SUCCESS);
  }
  return options;
}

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
      if (wants(name)) table.add(name, measure_all(transfer_trial(transfer, bytes)), bytes);
    }
    if (wants(opencl_name) || wants(native_name)) run_native_triad(table);
  }

  // The triad kernel again, taking turns with the native loop, whose row has it in every column.
  void run_native_triad(Table& table) const {
    const Recipe recipe = streaming_recipes().front();
    const std::string name = recipe.name;
    const Workload triad = make(recipe);
    auto drivers = options_.drivers;
    drivers.emplace_back();
    const auto either = [&](const Driver& driver) {
      return (&driver == &drivers.back() ? native_triad_trial(triad)
                                         : kernel_trial(name, triad))(driver);
    };
    auto cells = measure(drivers, either, options_.mode, options_.rounds);
    const Cell native = cells.back();
    cells.pop_back();
    const double bytes = 3.0 * triad.memories[0].initial.size();
    table.add(opencl_name, cells, bytes);
    table.add(native_name, std::vector(cells.size(), native), bytes);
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
