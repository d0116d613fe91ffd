// TREFOIL_TRACE. Only child processes use the driver here, since it reads its settings once.

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "llvm/Support/JSON.h"
#include "recording.h"

namespace trefoil::test {
namespace {

using testing::Contains;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::IsSupersetOf;

// It releases nothing.
class Application : public RecordingTest {
 public:
  void TestBody() override {}
  using RecordingTest::append_digit;
  using RecordingTest::begin;
  using RecordingTest::build;
  using RecordingTest::download;
  using RecordingTest::finalize;
  using RecordingTest::launch;
  using RecordingTest::record;
  using RecordingTest::replay;

  cl_event launch_after(cl_event before) {
    cl_event event = nullptr;
    const size_t size[]{2, 3};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, size, size, 1, &before, &event));
    return event;
  }

  Owned<cl_mem> data = upload(Numbers(2));
  Owned<cl_kernel> kernel = [this] {
    Owned made = build_kernel("kernel void bump(global uint* p) { atomic_inc(p); }", "", "bump");
    set_arguments(made, data);
    return made;
  }();
};

std::string text_of(const llvm::json::Object& object, const char* key) {
  const auto text = object.getString(key);
  return text ? text->str() : "absent";
}

struct Entry {
  std::string phase, category, name;
  int64_t track;
  double start, end;
  llvm::json::Object details;

  std::string detail(const char* key) const { return text_of(details, key); }
};

class Trace : public testing::Test {
 protected:
  Trace() { std::filesystem::create_directories(folder); }
  ~Trace() override { std::filesystem::remove_all(folder); }

  // In the child.
  Application& start() const {
    setenv("TREFOIL_TRACE", path.c_str(), 1);
    // A kernel that an earlier run left in the cache would skip stages of the build.
    setenv("TREFOIL_CACHE", "off", 1);
    return *new Application;
  }

  // Those of a phase, and of a category if one is given.
  std::vector<Entry> read(std::string_view phase, std::string_view category = "") const {
    std::stringstream text;
    text << std::ifstream(path).rdbuf();
    auto parsed = llvm::json::parse(text.str());
    if (!parsed) throw std::runtime_error(llvm::toString(parsed.takeError()));
    std::vector<Entry> entries;
    for (const llvm::json::Value& value : *parsed->getAsArray()) {
      const llvm::json::Object& object = *value.getAsObject();
      const double start = *object.getNumber("ts");
      const auto length = object.getNumber("dur");
      const llvm::json::Object* details = object.getObject("args");
      Entry entry{text_of(object, "ph"),
                  text_of(object, "cat"),
                  text_of(object, "name"),
                  *object.getInteger("tid"),
                  start,
                  start + (length ? *length : 0),
                  details ? *details : llvm::json::Object()};
      if (entry.phase == phase && (category.empty() || entry.category == category))
        entries.push_back(std::move(entry));
    }
    return entries;
  }
  std::vector<std::string> names(std::string_view phase, std::string_view category = "") const {
    std::vector<std::string> found;
    for (const Entry& entry : read(phase, category)) found.push_back(entry.name);
    return found;
  }

  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("trefoil-trace-" + std::to_string(getpid()));
  std::filesystem::path path = folder / "trace.json";
};

using Names = std::vector<std::string>;

TEST_F(Trace, ItHasTheBuildsTheCommandsAndTheirWaits) {
  const auto child = [&] {
    Application& program = start();
    const Owned gate = create(clCreateUserEvent, program.context);
    cl_event last = program.launch_after(program.launch_after(gate));
    usleep(20'000);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clWaitForEvents(1, &last));
    check(clFinish(program.queue));
    const cl_int profiled =
        clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr);
    _exit(program.download<cl_uint>(program.data)[0] != 12 ||
          profiled != CL_PROFILING_INFO_NOT_AVAILABLE);
  };
  std::ofstream(path) << std::string(100'000, 'x');
  EXPECT_EXIT(child(), ExitedWithCode(0), "");

  EXPECT_THAT(names("B"), IsSupersetOf({"clBuildProgram", "lowering", "bump", "clWaitForEvents",
                                        "clFinish", "blocking call"}));
  EXPECT_EQ(names("E"), Names(read("B").size(), "absent"));
  EXPECT_EQ(names("b"), (Names{"bump waits", "bump waits"}));
  EXPECT_EQ(names("e"), names("b"));
  EXPECT_EQ(read("f").size(), 4U) << "one arrow from each enqueue, and one between the launches";
  const std::vector<Entry> commands = read("X", "command");
  ASSERT_EQ(names("X", "command"), (Names{"bump", "bump", "read buffer"}));
  EXPECT_EQ(commands[0].detail("global_size"), "2x3");
  EXPECT_EQ(commands[0].detail("wait_list"), "a user event");
  EXPECT_EQ(commands[1].detail("wait_list"), "command 1");
  EXPECT_GE(*commands[0].details.getNumber("waited_for_events_us"), 20'000);
  EXPECT_GE(commands[0].start, read("X", "enqueue")[0].start + 20'000);
  EXPECT_LE(commands[0].end, commands[1].start + 0.01);
  EXPECT_EQ(commands[0].track, commands[2].track);
}

TEST_F(Trace, AKilledProcessLeavesWhatItWasWaitingFor) {
  const auto child = [&] {
    Application& program = start();
    program.launch_after(create(clCreateUserEvent, program.context));
    raise(SIGKILL);
  };
  EXPECT_EXIT(child(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(names("b"), Names{"bump waits"});
  EXPECT_EQ(names("e"), Names{});
}

TEST_F(Trace, AFailedCommandHasItsError) {
  const auto child = [&] {
    Application& program = start();
    const Owned gate = create(clCreateUserEvent, program.context);
    program.launch_after(gate);
    check(clSetUserEventStatus(gate, -1));
    _exit(clFinish(program.queue));
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
  EXPECT_EQ(read("X", "command").at(0).detail("error"),
            "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST");
  EXPECT_EQ(names("B", "run"), Names{});
}

TEST_F(Trace, AReplayShowsItsSteps) {
  const auto child = [&] {
    Application& program = start();
    const auto buffer = program.begin();
    for (const size_t size : {1, 2}) check(program.record(buffer, program.kernel, size));
    check(program.finalize(buffer));
    check(program.replay(buffer));
    _exit(clFinish(program.queue));
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
  EXPECT_EQ(names("X", "command"), Names{"command buffer"});
  EXPECT_EQ(names("B", "run"), (Names{"command buffer", "bump", "bump"}));
}

TEST_F(Trace, AnyBytesInATextStayJson) {
  const auto child = [&] {
    start().build(Application::append_digit,
                  "-I \"a\\\\b\"\t-I caf\xc3\xa9 -I caf\xe9 -I \xed\xa0\x80\xf0");
    _exit(0);
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
  EXPECT_THAT(read("B", "build").back().detail("options"),
              testing::StartsWith("-I \"a\\\\b\"\t-I caf\xc3\xa9 -I caf\xc3\xa9 -I "));
}

TEST_F(Trace, ASecondProcessAtTheSameTimeHasAFileOfItsOwn) {
  const auto child = [&] {
    int ready[2];
    check(pipe(ready));
    char token = 0;
    const pid_t second = fork();
    if (second == 0) {
      check(::read(ready[0], &token, 1) != 1);
      start();
      _exit(0);
    }
    Application& program = start();
    program.download<cl_uint>(program.data);
    check(write(ready[1], &token, 1) != 1);
    waitpid(second, nullptr, 0);
    std::filesystem::rename(path.string() + '.' + std::to_string(second), folder / "second");
    _exit(0);
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
  EXPECT_EQ(names("X", "command"), Names{"read buffer"});
  path = folder / "second";
  EXPECT_EQ(names("B", "build"), Names{"clBuildProgram"});
}

TEST_F(Trace, AFileThatCannotBeMadeIsReportedAndTheProgramRuns) {
  path = folder / "absent" / "trace.json";
  const auto child = [&] {
    Application& program = start();
    program.launch(program.kernel, {5});
    _exit(int(program.download<cl_uint>(program.data)[0]));
  };
  EXPECT_EXIT(child(), ExitedWithCode(5),
              HasSubstr("TREFOIL_TRACE: cannot write " + path.string() + ": No such file"));
}

TEST_F(Trace, AFileThatCannotGrowStaysWhole) {
  const auto child = [&] {
    Application& program = start();
    program.download<cl_uint>(program.data);
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{std::filesystem::file_size(path) + 5000, RLIM_INFINITY};
    check(setrlimit(RLIMIT_FSIZE, &limit));
    for (int count = 0; count < 50; ++count) program.download<cl_uint>(program.data);
    _exit(0);
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "File too large");
  EXPECT_THAT(names("X", "command"), Contains("read buffer"));
}

}  // namespace
}  // namespace trefoil::test
