// Random kernels give on the device what they give on the host.
//
//   random-tests [--print] [FIRST_SEED [COUNT]]

#include <algorithm>
#include <cstdio>
#include <span>

#include "random/generator.h"
#include "support/fixture.h"

namespace trefoil::random {
namespace {

uint64_t first_seed = 1;
uint64_t seed_count = 16;

const std::vector<uint8_t>& input() {
  static const std::vector<uint8_t> bytes = [] {
    std::vector<uint8_t> made(input_size);
    std::ranges::generate(made, std::mt19937());
    return made;
  }();
  return bytes;
}

std::string describe(const Kernel& kernel) {
  using testing::PrintToString;
  return concat("// global ", PrintToString(kernel.geometry.global), ", local ",
                PrintToString(kernel.geometry.local), ", offset ",
                PrintToString(kernel.geometry.offset), "\n// w = ", kernel.scalars.width,
                ", small = ", kernel.scalars.small,
                ", almost_wrapped = ", kernel.scalars.almost_wrapped, "\n", kernel.source);
}

class RandomKernel : public test::DeviceTest, public testing::WithParamInterface<uint64_t> {
 protected:
  std::optional<std::string> find_fault(const Kernel& kernel) const {
    const std::vector<uint8_t> expected = kernel.run_on_host(input());
    const auto out = upload(std::vector<uint8_t>(expected.size()));
    try {
      const auto built = build_kernel(kernel.source, "-w");
      set_arguments(built, out, in_, kernel.scalars.width, kernel.scalars.small,
                    kernel.scalars.almost_wrapped);
      launch(built, kernel.geometry.global, kernel.geometry.local, kernel.geometry.offset);
      const auto actual = download<uint8_t>(out);
      const auto wrong = std::ranges::mismatch(actual, expected);
      if (wrong.in1 == actual.end()) return std::nullopt;
      return concat("byte ", wrong.in1 - actual.begin(), " of the output is ", +*wrong.in1,
                    ", not ", +*wrong.in2);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  // Leaves out each part in turn, for good if the kernel still fails.
  Kernel shrink(const std::vector<int>& part_ends) const {
    std::set<int> omitted;
    for (int part = 0; part < std::ssize(part_ends);) {
      omitted.insert(part);
      if (find_fault(Generator(GetParam(), omitted).kernel())) {
        part = part_ends[part];
      } else {
        omitted.erase(part++);
      }
    }
    return Generator(GetParam(), omitted).kernel();
  }

 private:
  test::Owned<cl_mem> in_ = upload(input());
};

TEST_P(RandomKernel, AgreesWithTheHost) {
  Generator generator(GetParam());
  if (const auto fault = find_fault(generator.kernel())) {
    const Kernel small = shrink(generator.part_ends());
    FAIL() << find_fault(small).value_or(*fault) << "\n" << describe(small);
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomKernel, testing::Range(first_seed, first_seed + seed_count),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace trefoil::random

int main(int count, char** arguments) {
  using namespace trefoil::random;
  // The seeds must be known before GoogleTest makes its list of tests.
  std::vector<uint64_t> numbers;
  bool print = false;
  for (const std::string argument : std::span(arguments + 1, count - 1)) {
    if (argument == "--print") {
      print = true;
    } else if (std::ranges::all_of(argument, isdigit) && numbers.size() < 2) {
      numbers.push_back(std::strtoull(argument.c_str(), nullptr, 10));
    } else if (!argument.starts_with("--gtest_")) {
      std::fputs("Usage: random-tests [--print] [FIRST_SEED [COUNT]]\n", stderr);
      return 2;
    }
  }
  if (!numbers.empty()) {
    first_seed = numbers[0];
    seed_count = numbers.size() > 1 ? numbers[1] : 1;
  }
  if (print) {
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
      std::puts(describe(Generator(seed).kernel()).c_str());
    }
    return 0;
  }
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}
