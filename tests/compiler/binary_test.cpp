// The binary format, and damaged input to each of our parsers.

#include <random>

#include "compiler/protocol.h"
#include "support.h"

namespace trefoil::compiler::test {
namespace {

constexpr size_t header_size = 48;

std::string sample(const char* name) { return contents_of(std::filesystem::path(FIXTURES) / name); }

// A binary with a right size and checksum around any body.
std::string sealed(const std::string& body) {
  const std::array<uint32_t, 2> numbers{1, static_cast<uint32_t>(body.size())};
  return std::string(binary_magic).append(bytes_of(numbers)).append(bytes_of(digest_of({body}))) +
         body;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned count = 1 + random() % 3; count != 0; --count) {
    bytes[random() % bytes.size()] = static_cast<char>(random() >> (24 + random() % 8));
  }
  if (random() % 16 == 0) bytes.resize(random() % bytes.size());
  return bytes;
}

TEST(Binary, Version1SamplesKeepTheirMeaning) {
  const ModulePointer executable = load_binary(sample("executable-v1.bin"));
  EXPECT_EQ(executable->kind, ModuleKind::executable);
  EXPECT_EQ(executable->options, CodeOptions{.mad_enable = true});
  const KernelInfo& kernel = executable->kernels.at(0);
  EXPECT_EQ(kernel.attributes, "reqd_work_group_size(1,1,1)");
  EXPECT_EQ(kernel.arguments.at(0).declaration.name, "out");
  EXPECT_TRUE(kernel.arguments.at(0).declaration.is_restrict && kernel.has_argument_info);

  const ModulePointer main = load_binary(sample("object-v1.bin"));
  const ModulePointer library = load_binary(sample("library-v1.bin"));
  EXPECT_EQ(main->kind, ModuleKind::object);
  EXPECT_EQ(library->kind, ModuleKind::library);
  EXPECT_TRUE(library->link_options_enabled);
  EXPECT_EQ(link_all({main, library}).log, "");
  EXPECT_THAT(failure(link_all({main})),
              HasSubstr("main.cl:6:10: error: undefined symbol 'triple'"));
}

TEST(Binary, EveryChangedByteAndEveryShorterLengthIsRefused) {
  const std::string good = sample("executable-v1.bin");
  ASSERT_GT(good.size(), header_size);
  for (size_t index = 0; index < good.size(); ++index) {
    std::string changed = good;
    changed[index] ^= 1;
    EXPECT_THROW(load_binary(changed), BadInput) << index;
    EXPECT_THROW(load_binary(good.substr(0, index)), BadInput) << index;
  }
  EXPECT_THROW(load_binary(good + '\0'), BadInput);
}

TEST(Binary, ARefusalSaysWhy) {
  std::string bytes = sample("object-v1.bin");
  const auto reason = [&] { return refusal([&] { load_binary(bytes); }); };
  bytes.back() ^= 1;
  EXPECT_THAT(reason(), HasSubstr("checksum is wrong"));
  bytes[8] = 2;
  EXPECT_THAT(reason(), HasSubstr("format version 2"));
  bytes[1] = 'E';
  EXPECT_EQ(reason(), "this is not a Trefoil program binary");
}

TEST(Binary, AFieldFromALaterReleaseIsSkipped) {
  // The body is one record, whose length takes two bytes here.
  std::string body = sample("object-v1.bin").substr(header_size);
  const size_t length = body.size() - 2 + 1;
  body[0] = static_cast<char>(length | 0x80);
  body[1] = static_cast<char>(length >> 7);
  EXPECT_EQ(save_binary(*load_binary(sealed(body + '\x2a'))), sample("object-v1.bin"));
}

// Each parser must either take its input or throw its own error.
template <typename Error, typename Parser>
void fuzz(const std::string& good, Parser parse) {
  std::mt19937 random(1);
  int taken = 0;
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    try {
      parse(mutated(good, random));
      ++taken;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(taken, 0);
  EXPECT_GT(refused, 0);
}

TEST(Fuzz, BinariesWithARightChecksum) {
  FeatureSet small = device();
  small.local_memory_size = small.max_parameter_size = 0;
  fuzz<BadInput>(sample("executable-v1.bin").substr(header_size), [&](const std::string& body) {
    const Result result = adopt(load_binary(sealed(body)), small);
    EXPECT_TRUE(result.module || !result.log.empty());
  });
}

TEST(Fuzz, Options) {
  fuzz<BadOption>(R"(-I "a b" -DX=\"y\" -D Z -cl-std=CL3.0 -Werror -I'c d' -cl-mad-enable)",
                  [](const std::string& text) { parse_options(text, Step::build); });
}

TEST(Fuzz, Messages) {
  const Module module = *load_binary(sample("object-v1.bin"));
  fuzz<BadInput>(encode_request({.features = device(),
                                 .source = {"text", {{"name", "header"}}, "main.cl"},
                                 .constants = {{1, 2}},
                                 .link_inputs = {module}}),
                 decode_request);
  fuzz<BadInput>(encode_response({.log = "log", .module = module, .dependencies = {{"path"}}}),
                 decode_response);
}

}  // namespace
}  // namespace trefoil::compiler::test
