#include "options.h"

#include <fnmatch.h>
#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "groups.h"

namespace trefoil::bench {
namespace {

constexpr char usage[] = R"(Usage: trefoil-bench [OPTION...] [ROW...]

Times OpenCL drivers side by side, and checks every result against the host's.
A ROW is a row's name, a shell pattern, or one of: kernels, irregular, unseen, latency,
bandwidth, ceilings. The unseen rows are left out unless they are named.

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

double parse_number(const char* text, double low, double high) {
  char* end;
  const double value = std::strtod(text, &end);
  if (*end == '\0' && value >= low && value <= high) return value;
  std::ostringstream message;
  message << "'" << text << "' is not a number from " << low << " to " << high;
  throw std::invalid_argument(message.str());
}

}  // namespace

bool Options::wants(const char* group, const char* name) const {
  if (std::string_view(group) == unseen_group) {
    return std::ranges::count(patterns, group) + std::ranges::count(patterns, name) > 0;
  }
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return pattern == group || fnmatch(pattern.c_str(), name, 0) == 0;
         });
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

}  // namespace trefoil::bench
