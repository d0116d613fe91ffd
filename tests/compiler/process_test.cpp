// The compiler process, its limits, and the cache that spares it.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <random>

#include "program/bounds.h"
#include "support.h"
#include "util/cache.h"
#include "util/settings.h"

namespace trefoil::compiler::test {
namespace {

namespace fs = std::filesystem;

std::string repeated(const std::string& text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// No earlier run has left this in the cache.
std::string unseen_source() {
  std::random_device random;
  return "kernel void k(global uint2* p) { *p = (uint2)(" + std::to_string(random()) + "u, " +
         std::to_string(random()) + "u); }";
}

// Each test runs in a new process, whose compiler processes inherit a mark in their environment.
class Process : public testing::Test {
 protected:
  Process() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  static void in_new_process(void (*body)()) {
    EXPECT_EXIT(
        {
          setenv("COMPILER_TEST_MARK", std::to_string(getpid()).c_str(), 1);
          body();
          _exit(HasFailure() ? 1 : 0);
        },
        testing::ExitedWithCode(0), "");
  }

  static std::vector<pid_t> helpers(pid_t owner = getpid()) {
    const std::string mark = "COMPILER_TEST_MARK=" + std::to_string(owner) + '\0';
    std::vector<pid_t> found;
    for (const auto& entry : fs::directory_iterator("/proc")) {
      if (contents_of(entry.path() / "environ").find(mark) != std::string::npos) {
        found.push_back(std::stoi(entry.path().filename()));
      }
    }
    return found;
  }

  // The limit is reached only when a test fails.
  template <typename Condition>
  static bool eventually(Condition condition) {
    for (int round = 0; round < 12000 && !condition(); ++round) usleep(10'000);
    return condition();
  }
};

TEST_F(Process, IsKeptAndIsNoChildAndHoldsNoDescriptor) {
  in_new_process([] {
    static volatile sig_atomic_t signalled = 0;
    signal(SIGCHLD, [](int) { signalled = 1; });
    const int inheritable = fcntl(STDERR_FILENO, F_DUPFD, 100);
    succeeded(build_source(unseen_source()));
    succeeded(build_source(unseen_source()));
    ASSERT_EQ(helpers().size(), 1U);
    EXPECT_FALSE(
        fs::exists("/proc/" + std::to_string(helpers()[0]) + "/fd/" + std::to_string(inheritable)));
    EXPECT_EQ(wait(nullptr), -1);
    EXPECT_EQ(signalled, 0);
  });
}

TEST_F(Process, WorksWhenChildSignalsAreIgnoredAndStandardInputIsClosed) {
  in_new_process([] {
    signal(SIGCHLD, SIG_IGN);
    close(STDIN_FILENO);
    EXPECT_NE(build_source(unseen_source()).module, nullptr);
  });
}

TEST_F(Process, KilledWhileIdleCostsNothing) {
  in_new_process([] {
    succeeded(build_source(unseen_source()));
    kill(helpers().at(0), SIGKILL);
    EXPECT_NE(build_source(unseen_source()).module, nullptr);
  });
}

TEST_F(Process, KilledWhileBusyFailsOnlyThatBuild) {
  in_new_process([] {
    // Each header includes the next twice, which takes far longer than the test.
    Source source{.text = "#include \"0\""};
    for (int level = 0; level < 60; ++level) {
      source.headers.push_back(
          {std::to_string(level), repeated("#include \"" + std::to_string(level + 1) + "\"\n", 2)});
    }
    source.headers.push_back({"60", ""});
    auto slow = std::async(std::launch::async, [&] { return build_input(source); });
    // It has a second thread only while it works.
    ASSERT_TRUE(eventually([] {
      return !helpers().empty() &&
             contents_of("/proc/" + std::to_string(helpers()[0]) + "/status").find("Threads:\t2") !=
                 std::string::npos;
    }));
    kill(helpers().at(0), SIGKILL);
    EXPECT_EQ(failure(slow.get()), "error: the compiler process ended before it finished\n");
    EXPECT_NE(build_source(unseen_source()).module, nullptr);
  });
}

TEST_F(Process, AForkedChildStartsItsOwnWhichEndsWithIt) {
  in_new_process([] {
    succeeded(build_source(unseen_source()));
    const pid_t child = fork();
    if (child == 0) {
      setenv("COMPILER_TEST_MARK", std::to_string(getpid()).c_str(), 1);
      _exit(build_source(unseen_source()).module && helpers().size() == 1 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(eventually([&] { return helpers(child).empty(); }));
    EXPECT_NE(build_source(unseen_source()).module, nullptr);
  });
}

TEST_F(Process, IsNotStartedForACachedBuild) {
  if (!settings().cache_directory) GTEST_SKIP() << "the cache is off";
  static const std::string source = "kernel void cached(void) {}";
  succeeded(build_source(source));
  in_new_process([] {
    EXPECT_NE(build_source(source).module, nullptr);
    EXPECT_THAT(helpers(), IsEmpty());
  });
}

TEST(Limits, EachFailureNamesItsLimitAndTheNextBuildWorks) {
  EXPECT_THAT(failure(build_input(Source{.text = "#include \"a.h\"",
                                         .headers = {{"a.h", repeated("#include \"a.h\"\n", 2)}}})),
              HasSubstr("#include nested too deeply"));
  std::string doubling = "#define A0\n";
  for (int level = 1; level <= 60; ++level) {
    doubling +=
        "#define A" + std::to_string(level) + repeated(" A" + std::to_string(level - 1), 2) + "\n";
  }
  EXPECT_THAT(failure(build_source(doubling + "A60")),
              HasSubstr("limit of 4000000 macro expansions"));
  EXPECT_THAT(failure(build_source("int f(int x) { return " + repeated("!", 300'000) + "x; }")),
              HasSubstr("over the nesting limit"));
  EXPECT_THAT(failure(build_source("int f(int x) { return " + repeated("(", 300'000))),
              HasSubstr("nesting level exceeded maximum of 1024"));
  EXPECT_THAT(failure(build_source(std::string(bounds::source_size + 1, ' '))),
              HasSubstr("over the size limit of 64 MiB"));
  EXPECT_THAT(failure(build_source("#include \"/dev/zero\"")), HasSubstr("file not found"));
  EXPECT_NE(build_source(unseen_source()).module, nullptr);
}

TEST(DiskCache, FollowsIncludedFilesAndThoseThatWouldHideThem) {
  const Folder first;
  const Folder second;
  const auto kernel_name = [&] {
    return succeeded(build_source("#include <name.h>\nkernel void NAME(void) {}",
                                  first.include_option() + " " + second.include_option()))
        ->kernels.at(0)
        .name;
  };
  second.write("name.h", "#define NAME aaa");
  const auto date = fs::last_write_time(second.path() / "name.h");
  EXPECT_EQ(kernel_name(), "aaa");
  second.write("name.h", "#define NAME bbb");
  fs::last_write_time(second.path() / "name.h", date);
  EXPECT_EQ(kernel_name(), "bbb");
  first.write("name.h", "#define NAME ccc");
  EXPECT_EQ(kernel_name(), "ccc");
}

TEST(DiskCache, RelativePathsFollowTheCurrentFolder) {
  const fs::path before = fs::current_path();
  for (const std::string name : {"one", "two"}) {
    const Folder folder;
    folder.write("sub/name.h", "#define NAME " + name);
    fs::current_path(folder.path());
    const Result result =
        build_input(Source{.text = "#include \"sub/name.h\"\nkernel void NAME() {}"});
    fs::current_path(before);
    EXPECT_EQ(succeeded(result)->kernels.at(0).name, name);
  }
}

TEST(DiskCache, AnEntryIsReplaced) {
  if (!settings().cache_directory) GTEST_SKIP() << "the cache is off";
  const Digest key = digest_of({unseen_source()});
  EXPECT_EQ(Cache::instance().get(key), std::nullopt);
  for (const char* value : {"first", "", "second"}) {
    Cache::instance().put(key, value);
    EXPECT_EQ(Cache::instance().get(key), value);
  }
}

}  // namespace
}  // namespace trefoil::compiler::test
