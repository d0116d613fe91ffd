#include "tools/dependencies.h"

#include <set>

#include "util/concat.h"

namespace trefoil::tools {

std::string escaped_for_make(const std::string& name) {
  std::string text;
  for (const char letter : name) {
    if (letter == ' ' || letter == '\t') {
      // Only here do backslashes escape each other.
      text.append(text.size() - (text.find_last_not_of('\\') + 1) + 1, '\\');
    }
    if (letter == '#' || letter == ':') text += '\\';
    if (letter == '$') text += '$';
    text += letter;
  }
  return text;
}

std::string rule_for(const std::string& output, const Prerequisites& prerequisites,
                     const DependencyOptions& options) {
  std::string rule = (options.targets.empty() ? escaped_for_make(output) : options.targets) + ':';
  std::string empty_rules;
  std::set<std::string> listed{"-"};
  for (const auto* names : {&prerequisites.inputs, &prerequisites.headers}) {
    for (const std::string& name : *names) {
      if (!listed.insert(name).second) continue;
      rule += " \\\n  " + escaped_for_make(name);
      if (names == &prerequisites.headers)
        empty_rules += concat('\n', escaped_for_make(name), ":\n");
    }
  }
  return concat(rule, '\n', options.empty_rules ? empty_rules : "");
}

}  // namespace trefoil::tools
