#pragma once

// Our parsers of bytes that come from outside, in the form that a fuzzer needs.

#include <string>
#include <string_view>
#include <vector>

namespace trefoil::test {

struct Parser {
  std::string_view name;
  std::vector<std::string> (*samples)();  // Inputs that it takes.
  // Whether the input was taken. Anything but a refusal or a result is a fault.
  bool (*parse)(std::string_view input);
};

const std::vector<Parser>& parsers();

}  // namespace trefoil::test
