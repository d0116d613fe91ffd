#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

// All the code that a new process makes for some of the other tests.
std::string code_of_new_process() {
  const std::string command = "TREFOIL_CACHE=off TREFOIL_DEBUG=nir,asm TREFOIL_THREADS=1 '" +
                              std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --gtest_filter='ControlFlow.*:Bytes.*' 2>&1 >/dev/null";
  const std::unique_ptr<FILE, int (*)(FILE*)> child(popen(command.c_str(), "r"), pclose);
  std::string text;
  std::array<char, 4096> part{};
  while (const size_t size = std::fread(part.data(), 1, part.size(), child.get())) {
    text.append(part.data(), size);
  }
  return text;
}

// Addresses differ between processes, and with them the order of any set of pointers.
TEST(Determinism, EveryProcessMakesTheSameCode) {
  const std::string first = code_of_new_process();
  ASSERT_THAT(first, HasSubstr("MESA_SHADER_KERNEL"));
  for (int process = 0; process < 2; ++process) EXPECT_TRUE(code_of_new_process() == first);
}

}  // namespace
}  // namespace trefoil::test
