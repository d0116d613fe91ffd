#include "util/settings.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "util/made_once.h"

namespace trefoil {
namespace {

// A set-user-ID host must not take paths from whoever started it.
std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

std::vector<std::string> words(const char* name) {
  std::string text = variable(name);
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::vector<std::string> result;
  for (std::string word; stream >> word;) result.push_back(word);
  return result;
}

std::optional<std::filesystem::path> cache_directory() {
  using std::filesystem::path;
  if (variable("TREFOIL_CACHE") == "off") return std::nullopt;
  if (auto chosen = variable("TREFOIL_CACHE_DIR"); !chosen.empty()) return chosen;
  if (auto base = variable("XDG_CACHE_HOME"); !base.empty()) return path(base) / "trefoil";
  if (auto home = variable("HOME"); !home.empty()) return path(home) / ".cache/trefoil";
  return std::nullopt;
}

std::optional<unsigned> fixed_plan() {
  const std::string text = variable("TREFOIL_TUNE");
  if (text.empty() || text == "on") return std::nullopt;
  if (text == "off") return 0;
  unsigned plan = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, plan).ptr == end) return plan;
  std::fprintf(stderr, "trefoil: TREFOIL_TUNE=%s is neither on, off nor a plan's number\n",
               text.c_str());
  return std::nullopt;
}

unsigned cpu_threads() {
  const std::string text = variable("TREFOIL_THREADS");
  char* end = nullptr;
  const long count = std::strtol(text.c_str(), &end, 10);
  if (text.empty() || (end != text.c_str() && count >= 0)) return std::min<long>(count, UINT_MAX);
  std::fprintf(stderr, "trefoil: TREFOIL_THREADS=%s is no number of threads\n", text.c_str());
  return 0;
}

DebugTopics debug_topics() {
  DebugTopics topics;
  const std::pair<std::string_view, bool*> known[] = {
      {"errors", &topics.errors}, {"spirv", &topics.spirv},       {"nir", &topics.nir},
      {"llvm", &topics.llvm},     {"asm", &topics.assembly},      {"perf", &topics.perf},
      {"passes", &topics.passes}, {"validate", &topics.validate}, {"shapes", &topics.shapes},
      {"time", &topics.time},     {"plan", &topics.plan},         {"jit", &topics.jit}};
  for (const auto& word : words("TREFOIL_DEBUG")) {
    const auto* topic = std::ranges::find(known, word, [](auto& entry) { return entry.first; });
    if (topic != std::end(known)) {
      *topic->second = true;
    } else {
      std::fprintf(
          stderr,
          "trefoil: TREFOIL_DEBUG has no topic '%s'; "
          "the topics are errors, spirv, nir, llvm, asm, perf, plan, jit, passes, validate, shapes "
          "and time\n",
          word.c_str());
    }
  }
  return topics;
}

Checks checks() {
  Checks checks;
  for (const auto& word : words("TREFOIL_CHECK")) {
    if (word == "all") {
      checks = {.bounds = true, .barriers = true, .races = true, .uninitialised = true};
    } else if (word == "bounds") {
      checks.bounds = true;
    } else if (word == "barriers") {
      checks.barriers = true;
    } else if (word == "races") {
      checks.races = true;
    } else if (word == "uninitialised" || word == "uninitialized") {
      checks.uninitialised = true;
    } else if (word != "off") {
      std::fprintf(stderr,
                   "trefoil: TREFOIL_CHECK has no check '%s'; "
                   "the checks are bounds, barriers, races, uninitialised and all\n",
                   word.c_str());
    }
  }
  return checks;
}

std::optional<std::filesystem::path> trace_file() {
  if (auto chosen = variable("TREFOIL_TRACE"); !chosen.empty()) return chosen;
  return std::nullopt;
}

}  // namespace

const Settings& settings() {
  return made_once([] {
    return Settings{
        .devices = words("TREFOIL_DEVICES"),
        .compiler = variable("TREFOIL_COMPILER") != "off",
        .cache_directory = cache_directory(),
        .debug = debug_topics(),
        .checks = checks(),
        .trace_file = trace_file(),
        .cpu_target = variable("TREFOIL_CPU"),
        .cpu_threads = cpu_threads(),
        .cpu_plan = fixed_plan(),
        .wakes_gpu = variable("TREFOIL_WAKE_GPU") != "off",
    };
  });
}

}  // namespace trefoil
