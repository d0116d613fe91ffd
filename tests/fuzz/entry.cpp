// What libFuzzer calls, in the build that bin/fuzz makes. The last argument is the folder of the
// corpus, which has the name of a parser.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "parsers.h"

namespace {

bool (*parse)(std::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (const auto& parser : trefoil::test::parsers()) {
    if (corpus.filename() != parser.name) continue;
    parse = parser.parse;
    int number = 0;
    for (const std::string& sample : parser.samples()) {
      std::ofstream(corpus / std::to_string(number++), std::ios::binary) << sample;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  parse({data, size});
  return 0;
}
