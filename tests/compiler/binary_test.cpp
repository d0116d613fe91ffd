// The binary format.

#include <array>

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

TEST(Binary, ASampleWithBlocksKeepsThemAndNamesItsNeeds) {
  const ModulePointer executable = load_binary(sample("blocks-v1.bin"));
  ASSERT_EQ(executable->kernels.size(), 1U);
  EXPECT_EQ(executable->kernels[0].arguments.at(1).kind, ArgumentKind::pipe);
  EXPECT_EQ(executable->kernels[0].blocks, std::vector<uint32_t>{0});
  EXPECT_EQ(executable->blocks.at(0).arguments.at(0).size, 32U);
  EXPECT_EQ(executable->blocks.at(0).arguments.at(1).kind, ArgumentKind::local_pointer);
  EXPECT_THAT(failure(adopt(executable, device())),
              HasSubstr("blocks.cl:1:13: error: kernel 'parent' needs __opencl_c_"));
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
  EXPECT_EQ(save_binary(*load_binary(sealed(body + '\x2a'))),
            save_binary(*load_binary(sample("object-v1.bin"))));
}

}  // namespace
}  // namespace trefoil::compiler::test
