#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver.h"
#include "trial.h"

namespace trefoil::bench {

struct Options {
  std::vector<Driver> drivers;
  std::vector<std::string> patterns;
  Mode mode = Mode::time;
  std::optional<double> scale;
  int rounds = 7;

  double factor() const { return scale.value_or(mode == Mode::time ? 1 : 0.02); }
  bool wants(const char* group, const char* name) const;
};

// Throws for a bad option, and exits after --help or --list.
Options parse_options(int count, char** arguments);

}  // namespace trefoil::bench
