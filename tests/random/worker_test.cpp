// A long run outlives a kernel that crashes or hangs.

#include "random/worker.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

namespace trefoil::random {
namespace {

using namespace std::chrono_literals;

std::string obey(const std::string& request) {
  if (request == "die") raise(SIGTERM);
  if (request == "exit") _exit(3);
  while (request == "hang") pause();
  return request;
}

TEST(Worker, AnswersAgainAfterItsProcessEnds) {
  Worker worker(obey, 60s);
  EXPECT_EQ(worker.ask("").end, Worker::End::answered);
  EXPECT_EQ(worker.ask("die").end, Worker::End::crashed);
  EXPECT_EQ(worker.ask("exit").text, "exit status 3");
  EXPECT_EQ(worker.ask("echo").text, "echo");
}

TEST(Worker, GivesUpOnAHang) {
  Worker worker(obey, 10ms);
  EXPECT_EQ(worker.ask("hang").end, Worker::End::hung);
}

}  // namespace
}  // namespace trefoil::random
