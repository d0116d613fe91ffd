#pragma once

#include <string>
#include <vector>

namespace trefoil::tools {

// What -MD and its like ask for.
struct DependencyOptions {
  bool wanted = false;
  bool empty_rules = false;  // -MP
  std::string file;          // -MF
  std::string targets;       // From -MT and -MQ, as Make reads them.
};

struct Prerequisites {
  std::vector<std::string> inputs;
  std::vector<std::string> headers;
};

std::string escaped_for_make(const std::string& name);

// A rule that Make and Ninja read.
std::string rule_for(const std::string& output, const Prerequisites& prerequisites,
                     const DependencyOptions& options);

}  // namespace trefoil::tools
