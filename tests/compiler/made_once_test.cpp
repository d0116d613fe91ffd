#include "util/made_once.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <semaphore>
#include <thread>

namespace trefoil {
namespace {

TEST(MadeOnce, AForkedChildDoesNotWaitForItsParentsThread) {
  std::binary_semaphore begun(0);
  std::binary_semaphore forked(0);
  const pid_t parent = getpid();
  const auto maker = [&] {
    return made_once([&] {
      if (getpid() == parent) {
        begun.release();
        forked.acquire();
      }
      return getpid();
    });
  };
  const std::jthread first([&] { EXPECT_EQ(maker(), parent); });
  begun.acquire();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(maker() == getpid() ? 0 : 1);
  }
  forked.release();
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace trefoil
