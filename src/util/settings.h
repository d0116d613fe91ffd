#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace trefoil {

// The words of TREFOIL_DEBUG.
struct DebugTopics {
  bool errors = false;
  bool spirv = false;
  bool nir = false;
  bool llvm = false;
  bool assembly = false;
  bool perf = false;
  bool plan = false;
  bool jit = false;
  bool passes = false;
  bool validate = false;
  bool shapes = false;
  bool time = false;
};

// The words of TREFOIL_CHECK: the faults that kernels are made to look for.
struct Checks {
  bool bounds = false;
  bool barriers = false;
  bool races = false;
  bool uninitialised = false;

  bool any() const { return bounds || barriers || races || uninitialised; }
};

// Every environment variable that Trefoil reads.
struct Settings {
  std::vector<std::string> devices;  // TREFOIL_DEVICES; empty means the default choice.
  bool compiler = true;              // TREFOIL_COMPILER
  // From TREFOIL_CACHE, TREFOIL_CACHE_DIR, XDG_CACHE_HOME and HOME; absent means no disk cache.
  std::optional<std::filesystem::path> cache_directory;
  DebugTopics debug;
  Checks checks;
  // From TREFOIL_TRACE: where the timeline is written. Absent means that there is none.
  std::optional<std::filesystem::path> trace_file;
  std::string cpu_target;    // TREFOIL_CPU; empty means all that this processor has.
  unsigned cpu_threads = 0;  // TREFOIL_THREADS; zero means as many as the process may use.
  // From TREFOIL_TUNE: the one plan that lanepipe keeps to. Absent means that it measures.
  std::optional<unsigned> cpu_plan;
  bool wakes_gpu = true;  // TREFOIL_WAKE_GPU
};

// Read once, on first use, and still valid while the process exits.
const Settings& settings();

}  // namespace trefoil
