// Runs many random kernels, in several processes, and names each seed that fails.

#include <getopt.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "random/every_plan.h"
#include "util/concat.h"

namespace trefoil::random {
namespace {

constexpr char usage[] = R"(Usage: random-kernels [OPTION...] FIRST_SEED [COUNT]
  -j N               processes at once (default: 1)
  --timeout SECONDS  the limit for one kernel (default: 60)
  --topics A,B       exactly these topics, in place of each seed's own
  --without A,B      none of these topics
  --options TEXT     more options for each build
  --every-plan       force each of lanepipe's plans in turn
  --shrink           make each kernel that fails small, and print it
  --print            print the kernels, and run none)";

struct Options {
  uint64_t first = 0, count = 1, processes = 1;
  std::chrono::seconds limit{60};
  std::optional<Topics> topics;
  Topics without;
  std::string build_options;
  bool forces_plans = false, shrinks = false, prints = false;
};

// In memory that all the processes share.
struct Progress {
  std::atomic<uint64_t> taken;
  std::atomic<uint64_t> forced_runs;
  std::atomic<uint64_t> counts[Verdict::kind_count];
};

uint64_t parse_number(std::string_view text) {
  uint64_t number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::runtime_error(concat("not a number: ", text));
  }
  return number;
}

Topics parse_topics(const std::string& list) {
  Topics topics;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) {
    const TopicEntry* entry = std::ranges::find(topic_table, name, &TopicEntry::name);
    if (entry == std::end(topic_table)) {
      std::string known;
      for (const TopicEntry& topic : topic_table) known += concat(" ", topic.name);
      throw std::runtime_error(concat("no topic '", name, "'; there are", known));
    }
    topics.set(entry - topic_table);
  }
  return topics;
}

Options parse_options(int count, char** arguments) {
  const option long_options[] = {
      {"timeout", required_argument, nullptr, 't'}, {"topics", required_argument, nullptr, 'o'},
      {"without", required_argument, nullptr, 'w'}, {"every-plan", no_argument, nullptr, 'e'},
      {"shrink", no_argument, nullptr, 's'},        {"options", required_argument, nullptr, 'b'},
      {"print", no_argument, nullptr, 'p'},         {}};
  Options options;
  for (int letter; (letter = getopt_long(count, arguments, "j:", long_options, nullptr)) != -1;) {
    switch (letter) {
      case 'j': options.processes = parse_number(optarg); break;
      case 't': options.limit = std::chrono::seconds(parse_number(optarg)); break;
      case 'o': options.topics = parse_topics(optarg); break;
      case 'w': options.without = parse_topics(optarg); break;
      case 'b': options.build_options = optarg; break;
      case 'e': options.forces_plans = true; break;
      case 's': options.shrinks = true; break;
      case 'p': options.prints = true; break;
      default: throw std::runtime_error(usage);
    }
  }
  if (optind == count || optind + 2 < count || options.processes == 0) {
    throw std::runtime_error(usage);
  }
  if (options.forces_plans && options.shrinks) {
    throw std::runtime_error("to shrink a kernel, name its plan in TREFOIL_TUNE");
  }
  options.first = parse_number(arguments[optind]);
  if (optind + 1 < count) options.count = parse_number(arguments[optind + 1]);
  return options;
}

// In one piece, so that the processes' reports do not mingle.
void say(const std::string& text) {
  std::fputs((text + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void take_seeds(const Options& options, Progress& progress) {
  Checker checker(options.limit, options.build_options);
  EveryPlan plans(options.limit, options.build_options);
  for (uint64_t index; (index = progress.taken++) < options.count;) {
    const uint64_t seed = options.first + index;
    Recipe recipe{seed, options.topics.value_or(topics_of(seed)) & ~options.without &
                            checker.device_topics()};
    if (options.prints) {
      say(concat("// seed ", seed, "\n", prepare(recipe).kernel.describe()));
      continue;
    }
    if (index == 0) say("On " + checker.device_name());
    const Verdict verdict = options.forces_plans ? plans.check(recipe) : checker.check(recipe);
    progress.counts[verdict.kind]++;
    if (verdict.kind == Verdict::right) continue;
    std::string report = concat("seed ", seed, " ", verdict.describe().substr(0, 600));
    if (options.shrinks) {
      recipe = checker.shrink(recipe, verdict.kind);
      report += "\n" + prepare(recipe).kernel.describe();
    }
    say(report);
  }
  progress.forced_runs += plans.runs();
}

int run(const Options& options) {
  void* shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  Progress& progress = *new (shared) Progress{};
  for (uint64_t i = 1; i < options.processes; i++) {
    if (fork() != 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    take_seeds(options, progress);
    return 0;
  }
  take_seeds(options, progress);
  while (wait(nullptr) > 0) continue;
  if (options.prints) return 0;
  std::string line = concat(options.count, " kernels");
  for (int kind = 0; kind < Verdict::kind_count; kind++) {
    line +=
        concat(kind == 0 ? ": " : ", ", progress.counts[kind].load(), " ", Verdict::names[kind]);
  }
  if (options.forces_plans) line += concat(", in ", progress.forced_runs.load(), " runs");
  say(line);
  return progress.counts[Verdict::right] == options.count ? 0 : 1;
}

}  // namespace
}  // namespace trefoil::random

int main(int count, char** arguments) {
  try {
    return trefoil::random::run(trefoil::random::parse_options(count, arguments));
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
