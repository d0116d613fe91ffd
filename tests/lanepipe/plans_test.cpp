// A setting is read once, so each plan runs in a process of its own.

#include <cstdio>
#include <filesystem>
#include <map>
#include <random>
#include <sstream>

#include "kernels/kernel_test.h"
#include "plan_kernels.h"

namespace trefoil::test {
namespace {

constexpr const char* prelude = R"(
    #pragma OPENCL FP_CONTRACT OFF
    constant uint squares[13] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144};
    kernel void k(global uint* out, global const uint* in, int n) {
      const int i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
                    get_global_id(0);
    )";

class Child : public KernelTest {
 protected:
  Owned<cl_mem> random_words() const {
    std::mt19937 random(1);
    return upload(generate<cl_uint>(65536, [&](int) { return random(); }));
  }

  static size_t digest(const std::vector<cl_uint>& words) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(cl_uint)});
  }
};

TEST_F(Child, DISABLED_PrintsEachDigest) {
  const auto in = random_words();
  for (const PlanKernel& each : plan_kernels()) {
    const auto kernel = build_kernel(std::string(prelude) + each.body + "}");
    const auto out = run<cl_uint>(kernel, {16384, each.global, each.local}, in, 37);
    std::fprintf(stderr, "digest %s %zx\n", each.name, digest(out));
  }
}

TEST_F(Child, DISABLED_RunsUntilARivalHasRaced) {
  const auto kernel = build_kernel(std::string(prelude) + R"(
      uint x = in[i % 4096];
      for (int turn = 0; turn < n + x % 3; ++turn) x = x * 1664525 + 1013904223;
      out[i] += x;})");
  const auto in = random_words();
  const auto launch_once = [&] { return run<cl_uint>(kernel, {200'001, {200'001}}, in, 3000); };
  const auto first = launch_once();
  for (bool raced = false; !raced;) {
    testing::internal::CaptureStderr();
    const bool same = launch_once() == first;
    raced = testing::internal::GetCapturedStderr().find("% of the time") != std::string::npos;
    ASSERT_TRUE(same);
  }
}

// What the child printed. It must pass.
std::string run_child(const std::string& settings, const std::string& test) {
  const std::string command =
      settings + " '" + std::filesystem::read_symlink("/proc/self/exe").string() +
      "' --gtest_also_run_disabled_tests --gtest_filter=Child.DISABLED_" + test + " 2>&1";
  FILE* pipe = popen(command.c_str(), "r");  // NOLINT(cert-env33-c)
  std::string output;
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) output += char(next);
  EXPECT_EQ(pclose(pipe), 0) << output;
  return output;
}

struct Findings {
  std::string digest;
  std::string report;
};

std::map<std::string, Findings> run_all(const std::string& settings) {
  std::istringstream lines(run_child(settings, "PrintsEachDigest"));
  std::map<std::string, Findings> found;
  std::string report;
  for (std::string line; std::getline(lines, line);) {
    report += line + "\n";
    std::string word;
    std::string name;
    std::string digest;
    if (std::istringstream(line) >> word >> name >> digest && word == "digest") {
      found[name] = {digest, std::exchange(report, {})};
    }
  }
  return found;
}

TEST(Plans, AllGiveTheSameBitsAsEachOtherAndAsLlvmpipe) {
  const auto other_driver = run_all("TREFOIL_DEVICES=llvmpipe");
  std::map<std::string, Findings> all;
  for (const int plan : {0, 1, 2, 3, 4, 5, 7, 100}) {
    const auto found = run_all("TREFOIL_DEBUG=perf,validate TREFOIL_TUNE=" + std::to_string(plan));
    ASSERT_EQ(found.size(), plan_kernels().size());
    for (const auto& [name, own] : found) {
      Findings& earlier = all.try_emplace(name, own).first->second;
      EXPECT_EQ(own.digest, earlier.digest) << own.report;
      earlier.report += own.report;
    }
  }
  for (const PlanKernel& each : plan_kernels()) {
    EXPECT_THAT(all[each.name].report, HasSubstr(each.expected_plan)) << each.name;
    if (!each.is_exact) continue;
    EXPECT_EQ(all[each.name].digest, other_driver.at(each.name).digest) << each.name;
  }
}

TEST(Plans, LaunchesRepeatWhileTheyCompete) {
  EXPECT_THAT(run_child("TREFOIL_DEBUG=perf TREFOIL_TUNE=on", "RunsUntilARivalHasRaced"),
              HasSubstr("[  PASSED  ] 1 test"));
}

}  // namespace
}  // namespace trefoil::test
