// The driver in someone else's process.

#include <fpu_control.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include "programs.h"

namespace trefoil::test {
namespace {

using namespace std::chrono_literals;

// A field of /proc/self/task/*/status, for every thread but the first.
std::vector<std::pair<std::string, uint64_t>> of_other_threads(const std::string& field, int base) {
  std::vector<std::pair<std::string, uint64_t>> values;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(getpid())) continue;
    std::ifstream status(task.path() / "status");
    std::string name;
    std::getline(status, name);
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with(field)) {
        values.emplace_back(name, std::stoull(line.substr(field.size()), nullptr, base));
      }
    }
  }
  return values;
}

class Guest : public ProgramTest {
 public:
  Guest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  void TestBody() override {}
  using ProgramTest::build_kernel;
  using ProgramTest::device_info;
  using ProgramTest::errors;
  using ProgramTest::make_queue;
  using ProgramTest::stored_by;

  // Builds, launches and is called back, so that every kind of thread has run.
  int use_everything() const {
    const Owned program = make_program(store_seven);
    Callback built(device);
    check(build_code(program, "", &built));
    built.wait();
    const Owned gate = create(clCreateUserEvent, context);
    check(clSetEventCallback(
        gate, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    const Owned wide = build_kernel("kernel void k(global int* out) { atomic_inc(out); }");
    const Owned count = upload(std::vector{0});
    set_arguments(wide, count);
    launch(wide, {1 << 18});
    return download<int>(count).at(0) == 1 << 18 ? result(program) : -1;
  }

  bool is_lanepipe() const {
    return device_info<std::string>(CL_DEVICE_NAME).find("lanepipe") != std::string::npos;
  }

  void launch_until_tuning_starts() const {
    // The source is new, so that no earlier run has settled on a plan.
    const Owned kernel =
        build_kernel(R"(
      kernel void k(global float* v) {
        float x = v[get_global_id(0)];
        for (int i = 0; i < 20; ++i) x = sin(x) + pow(x, 0.3f) + UNSEEN;
        v[get_global_id(0)] = x;
      })",
                     ("-DUNSEEN=" + std::to_string(std::random_device()() % 10'000'000)).c_str());
    const Owned values = upload(std::vector(4096, 1.0F));
    set_arguments(kernel, values);
    const auto tunes = [](const auto& thread) {
      return thread.first.find("tuner") != std::string::npos;
    };
    while (std::ranges::none_of(of_other_threads("Pid:", 10), tunes)) {
      launch(kernel, {4096});
      check(clFinish(queue));
    }
  }

  // With sources that no cache holds, so that the compilers are at work too.
  void leave_work_in_flight() const {
    const std::string options = "-DVALUE=" + std::to_string(std::random_device()() / 2);
    const Owned kernel = build_kernel(store_value, options.c_str());
    const Owned out = make_buffer(4);
    set_arguments(kernel, out);
    for (int count = 0; count < 1000; ++count) launch(kernel, {256});
    check(clBuildProgram(
        make_program(store_value), 0, nullptr, (options + "+1").c_str(), [](cl_program, void*) {},
        nullptr));
  }
};

TEST_F(Guest, ItsThreadsBlockTheApplicationsSignals) {
  ASSERT_EQ(use_everything(), 7);
  const auto masks = of_other_threads("SigBlk:", 16);
  ASSERT_FALSE(masks.empty());
  for (const auto& [thread, mask] : masks) {
    for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGUSR1, SIGPIPE}) {
      EXPECT_TRUE(mask >> (signal - 1) & 1) << thread << " takes signal " << signal;
    }
  }
}

TEST_F(Guest, LeavesHandlersMaskAndLocaleAlone) {
  ASSERT_EQ(use_everything(), 7);
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGSEGV, SIGFPE, SIGILL, SIGABRT, SIGCHLD, SIGUSR1}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) << signal;
    EXPECT_FALSE(sigismember(&blocked, signal)) << signal;
  }
  EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");
}

TEST_F(Guest, NeitherChangesNorObeysTheCallersFloatingPointState) {
  const Owned values = upload(std::vector{1.0F, 0x1p-30F, 0.0F, 0.0F, 0.0F});
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
  const int traps = fegetexcept();  // Most Arm processors have none.
  const Owned kernel = build_kernel(R"(
    kernel void k(global float* v) {
      float one = 1.0f;
      v[3] = v[0] / v[2];
      v[4] = one + 0x1p-30f;
      v[0] += v[1];
    })",
                                    ("-DUNSEEN=" + std::to_string(std::random_device()())).c_str());
  set_arguments(kernel, values);
  launch(kernel, {1});
  const auto results = download<float>(values);
  EXPECT_EQ(fedisableexcept(FE_ALL_EXCEPT), traps);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(results, ElementsAre(1.0F, 0x1p-30F, 0.0F, INFINITY, 1.0F));
}

#ifdef __x86_64__
// As in every program that Intel's compilers link.
TEST_F(Guest, KeepsDenormalsForACallerThatFlushesThem) {
  if (!(device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM)) GTEST_SKIP();
  const Owned kernel = build_kernel("kernel void k(global float* v) { *v += *v; }");
  const Owned value = upload<cl_uint>({3});
  set_arguments(kernel, value);
  const unsigned before = _mm_getcsr();
  const unsigned flushing = before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
  _mm_setcsr(flushing);
  launch(kernel, {1});
  const auto bits = download<cl_uint>(value);
  EXPECT_EQ(_mm_getcsr(), flushing);
  _mm_setcsr(before);
  EXPECT_THAT(bits, ElementsAre(6));
}
#elif defined(__aarch64__)
TEST_F(Guest, NeitherChangesNorObeysArmsOwnModes) {
  const Owned kernel = build_kernel(R"(
    kernel void k(global float* v) {
      v[0] += v[0];
      v[1] += v[1];
      v[2] = vload_half(0, (global half*)(v + 2));
    })");
  const Owned values = upload<cl_uint>({3, 0x7fc00005, 0x7c00});
  set_arguments(kernel, values);
  // Denormals are flushed, every NaN is the same, and halves have no infinity.
  constexpr uint64_t modes = 7U << 24;
  _FPU_SETCW(modes);
  launch(kernel, {1});
  const auto bits = download<cl_uint>(values);
  uint64_t after = 0;
  _FPU_GETCW(after);
  _FPU_SETCW(uint64_t{_FPU_DEFAULT});
  EXPECT_EQ(after, modes);
  EXPECT_THAT(bits, ElementsAre(6, 0x7fc00005, 0x7f800000));
}
#endif

TEST_F(Guest, ItsThreadsSleepWhenIdle) {
  ASSERT_EQ(use_everything(), 7);
  // NVIDIA's Vulkan driver has threads that wake up to a hundred times a second.
  const bool only_ours = device_info<std::string>(CL_DEVICE_VENDOR) == "NVIDIA";
  const auto activity = [&] {
    auto switches = of_other_threads("voluntary_ctxt_switches:", 10);
    std::erase_if(switches, [&](const auto& thread) {
      return only_ours && thread.first.find("trefoil-") == std::string::npos;
    });
    return std::pair(switches, std::clock());
  };
  const auto idle_for_a_moment = [&] {
    const auto before = activity();
    std::this_thread::sleep_for(100ms);
    const auto after = activity();
    return after.first == before.first && after.second - before.second < CLOCKS_PER_SEC / 100;
  };
  int attempts = 0;
  while (attempts < 100 && !idle_for_a_moment()) ++attempts;
  EXPECT_LT(attempts, 100);
}

TEST_F(Guest, AForkedChildWorksOrGetsAnError) {
  ASSERT_EQ(use_everything(), 7);
  const bool must_work = is_lanepipe();
  for (const bool busy : {false, true}) {
    if (busy) leave_work_in_flight();
    const pid_t child = fork();
    if (child == 0) {
      alarm(patience.count());
      try {
        _exit(use_everything() == 7 ? 0 : 1);
      } catch (const std::runtime_error&) {
        _exit(must_work && !busy ? 2 : 0);
      }
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0) << (busy ? "forked at work" : "forked when idle");
  }
  EXPECT_EQ(use_everything(), 7);
}

TEST_F(Guest, AChildForkedDuringAnotherThreadsCallsDoesNotHang) {
  const Owned program = build(store_seven);
  const bool has_svm = device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) != 0;
  const auto take_locks = [&] {
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    if (has_svm) clSVMFree(context, clSVMAlloc(context, 0, 64, 0));
  };
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) take_locks();
  });
  for (int round = 0; round < 50; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(patience.count());
      take_locks();
      _exit(0);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}

TEST_F(Guest, ACancelledThreadFinishesItsCalls) {
  int stored = 0;
  bool survived = false;
  std::thread([&] {
    const Owned program = make_program(store_seven);
    pthread_cancel(pthread_self());
    stored = build_code(program, "") == CL_SUCCESS ? result(program) : -1;
    pthread_testcancel();
    survived = true;
  }).join();
  EXPECT_EQ(stored, 7);
  EXPECT_FALSE(survived);
}

TEST(GuestDeathTest, ExitWithWorkInFlightIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    Guest().leave_work_in_flight();
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

// LLVM makes static objects in the middle of a compile, and exit() destroys those first.
TEST(GuestDeathTest, NoTuningIsLeftWhenExitHandlersBegin) {
  if (!Guest().is_lanepipe()) GTEST_SKIP() << "only lanepipe tunes kernels";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    alarm(patience.count());
    Guest().launch_until_tuning_starts();
    std::atexit([] {
      const std::clock_t before = std::clock();
      std::this_thread::sleep_for(100ms);
      if (std::clock() - before > CLOCKS_PER_SEC / 200) _exit(1);
    });
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST(GuestDeathTest, AnExitHandlerFromAfterTheFirstLaunchMayDoAnything) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static const Guest* const guest = new Guest;
    guest->use_everything();
    std::atexit([] {
      guest->leave_work_in_flight();
      _exit(guest->use_everything());
    });
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(7), "");
}

// By then exit() has destroyed LLVM's static objects.
TEST(GuestDeathTest, AnExitHandlerFromBeforeTheFirstCallGetsResultsOrErrors) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static const Guest* guest = nullptr;
    static auto* const kernel = new Owned<cl_kernel>;
    std::atexit([] {
      alarm(patience.count());
      if (guest->is_lanepipe() && guest->stored_by(*kernel) != 7) _exit(1);
      EXPECT_THROW(guest->use_everything(), std::runtime_error);
      EXPECT_THAT(guest->errors(), Contains(HasSubstr("the process is exiting")));
      delete kernel;
      delete guest;
      _exit(testing::Test::HasFailure() ? 2 : 0);
    });
    guest = new Guest;
    *kernel = guest->build_kernel(store_seven);
    std::exit(guest->stored_by(*kernel));
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST(GuestDeathTest, AnEarlyExitHandlerMayWaitForMarkers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static const Guest* guest = nullptr;
    std::atexit([] {
      alarm(patience.count());
      const auto wait_for_marker = [](cl_command_queue queue) {
        Owned<cl_event> marker;
        check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, marker.out()));
        return clWaitForEvents(1, marker.address());
      };
      EXPECT_EQ(wait_for_marker(guest->make_queue()), CL_SUCCESS);
      // A GPU's clock is out of reach by now.
      const bool is_cpu = guest->device_info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
      const cl_int timed = wait_for_marker(guest->make_queue(CL_QUEUE_PROFILING_ENABLE));
      EXPECT_EQ(timed, is_cpu ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
      _exit(testing::Test::HasFailure() ? 2 : 0);
    });
    guest = new Guest;
    std::exit(guest->use_everything());
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

TEST(GuestDeathTest, AnExitHandlerMayJoinAThreadThatWaitsForCommands) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    alarm(patience.count());
    static std::jthread waiter;
    const Guest& guest = *new Guest;
    const Owned gate = create(clCreateUserEvent, guest.context);
    Owned last(gate.get());
    check(clRetainEvent(last));
    // A waiting thread runs only its own queue's commands, so these need the driver's threads.
    for (int count = 0; count < 20'000; ++count) {
      const Owned before = std::exchange(last, Owned<cl_event>());
      check(clEnqueueMarkerWithWaitList(guest.make_queue(), 1, before.address(), last.out()));
    }
    waiter = std::jthread([&] { check(clWaitForEvents(1, last.address())); });
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

bool enter_private_mounts() {
  return unshare(CLONE_NEWNS) == 0 &&
         mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

// In a new process, whose home and temporary folder are a file system with these mount options.
void expect_to_work_with_home(unsigned long flags, const char* options) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto use = [=] {
    const auto home = std::filesystem::temp_directory_path() / "trefoil-empty-home";
    std::filesystem::create_directory(home);
    if (!enter_private_mounts() || mount("none", home.c_str(), "tmpfs", flags, options) != 0) {
      std::exit(1);
    }
    for (const char* name : {"TREFOIL_CACHE_DIR", "XDG_CACHE_HOME"}) unsetenv(name);
    for (const char* name : {"HOME", "TMPDIR"}) setenv(name, home.c_str(), 1);
    if (!(flags & MS_RDONLY)) {
      // The first use makes the cache, and the disk fills up under it.
      Guest().leave_work_in_flight();
      for (std::ofstream filler(home / "filler"); filler << std::string(4096, 'x');) continue;
    }
    std::exit(Guest().use_everything());
  };
  EXPECT_EXIT(use(), testing::ExitedWithCode(7), "");
}

TEST(GuestDeathTest, WorksWithAFullDiskAndOnAReadOnlyOne) {
  const pid_t probe = fork();
  if (probe == 0) _exit(enter_private_mounts() ? 0 : 1);
  int status = -1;
  waitpid(probe, &status, 0);
  if (status != 0) GTEST_SKIP() << "this user may not mount a file system";
  expect_to_work_with_home(0, "size=8m");
  expect_to_work_with_home(0, "size=4k");
  expect_to_work_with_home(MS_RDONLY, "");
}

TEST(GuestDeathTest, WorksWithNoHome) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto use = [] {
    for (const char* name : {"TREFOIL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) unsetenv(name);
    // Without it, a layer of the Vulkan loader complains.
    setenv("XDG_RUNTIME_DIR", "/nonexistent", 1);
    std::exit(Guest().use_everything());
  };
  EXPECT_EXIT(use(), testing::ExitedWithCode(7), "^$");
}

class Endurance : public Guest {
 protected:
  // The heap's size afterwards. Each build is of a new program, which is launched and released.
  size_t in_use_after(int launches, int builds) const {
    for (int count = 0; count < launches; ++count) {
      Owned<cl_event> event;
      check(clEnqueueTask(queue, kernel_, 0, nullptr, event.out()));
      if (count % 50 == 0) check(clFinish(queue));
    }
    for (int count = 0; count < builds; ++count) check(result(build(store_seven)) - 7);
    check(clFinish(queue));
    return mallinfo2().uordblks;
  }

  void SetUp() override { set_arguments(kernel_, out_); }

 private:
  const Owned<cl_kernel> kernel_ = build_kernel(store_seven);
  const Owned<cl_mem> out_ = make_buffer(4);
};

TEST_F(Endurance, MemoryIsFlatOverLaunchesAndBuilds) {
  // A leak grows in every round, and a pool that is still filling does not.
  size_t before = in_use_after(5000, 20);
  for (int round = 0; round < 10; ++round) {
    const size_t after = in_use_after(5000, 20);
    if (after < before + 16 * 1024UL) return;
    before = after;
  }
  FAIL() << "the heap grew in every round";
}

// Too long for every run; --gtest_also_run_disabled_tests adds it.
TEST_F(Endurance, DISABLED_MemoryIsFlatOverAMillionLaunchesAndTenThousandBuilds) {
  const size_t before = in_use_after(10'000, 100);
  const size_t after = in_use_after(1'000'000, 10'000);
  std::cout << "the heap went from " << before << " to " << after << " bytes\n";
  EXPECT_LT(after, before + 256 * 1024UL);
}

TEST_F(Guest, SixteenThreadsBuildEnqueueAndReleaseAtRandom) {
  constexpr int threads = 16;
  constexpr int steps = 150;
  const char* source = "kernel void k(global int* count) { *count += STEP; }";
  const Owned shared_program = build(source, "-DSTEP=1");
  const Owned shared_queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    const Owned count = upload(std::vector{0});
    Owned own_queue = make_queue();
    Owned kernel = create(clCreateKernel, shared_program, "k");
    int step_size = 1;
    int expected = 0;
    Owned<cl_event> last;
    check(clEnqueueMarker(own_queue, last.out()));
    for (int step = 0; step < steps; ++step) {
      const unsigned choice = random() % 100;
      if (choice < 2) {
        step_size = 1 + int(random() % 3);
        kernel = build_kernel(source, ("-DSTEP=" + std::to_string(step_size)).c_str());
      } else if (choice < 10) {
        own_queue = make_queue(CL_QUEUE_PROFILING_ENABLE);
      } else if (choice < 20) {
        check(clWaitForEvents(1, last.address()));
      } else if (choice < 25) {
        check(clFinish(shared_queue));
      } else if (choice < 35) {
        check(clSetEventCallback(
            last, CL_COMPLETE, [](cl_event, cl_int status, void*) { EXPECT_OK(status); }, nullptr));
      }
      const Owned gate = create(clCreateUserEvent, context);
      const std::array<cl_event, 2> after{last, gate};
      Owned<cl_event> next;
      set_arguments(kernel, count);
      check(clEnqueueTask(random() % 2 ? own_queue : shared_queue, kernel, 1 + random() % 2,
                          after.data(), next.out()));
      check(clSetUserEventStatus(gate, CL_COMPLETE));
      last = std::move(next);
      expected += step_size;
    }
    check(clWaitForEvents(1, last.address()));
    EXPECT_THAT(download<int>(count), ElementsAre(expected));
  };
  std::vector<std::jthread> crowd;
  crowd.reserve(threads);
  for (unsigned seed = 0; seed < threads; ++seed) crowd.emplace_back(work, seed);
}

}  // namespace
}  // namespace trefoil::test
