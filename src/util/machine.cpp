#include "util/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace trefoil {
namespace {

using std::filesystem::path;

// The folders of the process's cgroup and of all above it, since each may set a limit.
std::vector<path> control_groups(const std::string& controller) {
  std::vector<path> folders;
  std::ifstream membership("/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(membership, number, ':') &&
                                               std::getline(membership, controllers, ':') &&
                                               std::getline(membership, group);) {
    // Version 2 names no controllers; version 1 has a tree for each.
    const bool named = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!named && !controllers.empty()) continue;
    folders.push_back(path("/sys/fs/cgroup") / controllers);
    for (const auto& step : path(group).relative_path()) folders.push_back(folders.back() / step);
  }
  return folders;
}

// The positive numbers that a file starts with. "max" and -1 both mean that there is no limit.
void read_numbers(const path& file, std::vector<uint64_t>& numbers) {
  std::ifstream stream(file);
  stream.imbue(std::locale::classic());
  for (int64_t number = 0; stream >> number && number > 0;) numbers.push_back(number);
}

// The first processor's line in /proc/cpuinfo, or nothing.
std::string processor_fact(std::string_view key) {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string line; std::getline(facts, line) && !line.empty();) {
    const size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

// The number that a file about the first processor starts with, or zero.
uint64_t processor_number(const path& file) {
  std::vector<uint64_t> numbers;
  read_numbers("/sys/devices/system/cpu/cpu0" / file, numbers);
  return numbers.empty() ? 0 : numbers.front();
}

}  // namespace

unsigned usable_processors() {
  cpu_set_t allowed;
  uint64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : sysconf(_SC_NPROCESSORS_ONLN);
  for (const auto& folder : control_groups("cpu")) {
    std::vector<uint64_t> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      read_numbers(folder / name, quota_and_period);
    }
    if (quota_and_period.size() != 2) continue;
    count = std::min(count, (quota_and_period[0] - 1) / quota_and_period[1] + 1);
  }
  return count;
}

uint64_t usable_memory() {
  std::vector<uint64_t> limits{uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
  for (const auto& folder : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      read_numbers(folder / name, limits);
    }
  }
  return std::ranges::min(limits);
}

uint32_t processor_vendor_id() {
  // x86 has a name for the maker, and Arm a number.
  constexpr std::pair<std::string_view, uint32_t> makers[] = {
      {"GenuineIntel", 0x8086}, {"AuthenticAMD", 0x1022}, {"HygonGenuine", 0x1d94},
      {"CentaurHauls", 0x1106}, {"Shanghai", 0x1d17},     {"0x41", 0x13b5},
      {"0x42", 0x14e4},         {"0x43", 0x177d},         {"0x46", 0x10cf},
      {"0x48", 0x19e5},         {"0x4e", 0x10de},         {"0x51", 0x17cb},
      {"0x61", 0x106b},         {"0xc0", 0x1def}};
  const std::string maker = processor_fact("vendor_id") + processor_fact("CPU implementer");
  for (const auto& [name, id] : makers) {
    if (maker.find(name) != std::string::npos) return id;
  }
  return 0;
}

std::string processor_name() {
  std::string name = processor_fact("model name");
  return name.erase(name.find_last_not_of(' ') + 1);
}

// Only x86 has the first. A server with ACPI has the last even where nothing scales its clock.
uint32_t processor_megahertz() {
  if (const auto stated = std::strtoul(processor_fact("cpu MHz").c_str(), nullptr, 10))
    return stated;
  return std::max(processor_number("cpufreq/cpuinfo_max_freq") / 1000,
                  processor_number("acpi_cppc/nominal_freq"));
}

uint32_t cache_line_bytes() { return std::max(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 32L); }

// The C library knows only those of x86.
uint64_t largest_cache_bytes() {
  uint64_t bytes = std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), 0L});
  if (bytes != 0) return bytes;
  for (const char* cache : {"index0", "index1", "index2", "index3"}) {
    bytes = std::max(bytes, processor_number(path("cache") / cache / "size") << 10);
  }
  return bytes;
}

}  // namespace trefoil
