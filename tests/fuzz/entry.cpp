// What libFuzzer calls, in the build that bin/fuzz makes. The last argument is the folder of the
// corpus, or one saved input to run again. The name of either starts with that of a parser.

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "parsers.h"

namespace {

bool (*parse)(std::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (const auto& parser : trefoil::test::parsers()) {
    if (!corpus.filename().string().starts_with(parser.name)) continue;
    parse = parser.parse;
    if (!std::filesystem::is_directory(corpus)) return 0;
    int number = 0;
    for (const std::string& sample : parser.samples()) {
      std::ofstream(corpus / std::to_string(number++), std::ios::binary) << sample;
    }
    return 0;
  }
  std::fprintf(stderr, "the name of '%s' starts with no parser's\n", corpus.c_str());
  std::_Exit(EXIT_FAILURE);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  parse({data, size});
  return 0;
}
