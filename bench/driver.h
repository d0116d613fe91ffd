#pragma once

#include <string>
#include <utility>
#include <vector>

namespace trefoil::bench {

// One column of the table: how to reach a device.
struct Driver {
  std::string label;
  std::string device;  // A part of the device's description; the first that has it is taken.
  std::vector<std::pair<std::string, std::string>> environment;
};

// Reads LABEL[,icd=PATH][,device=TEXT][,VARIABLE=VALUE]...
Driver parse_driver(const std::string& text);

}  // namespace trefoil::bench
