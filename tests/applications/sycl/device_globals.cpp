// device_global, both in the program's own storage and in memory that the SYCL runtime allocates.

#include "program.h"

namespace experimental = sycl::ext::oneapi::experimental;

using InImage = decltype(experimental::properties(experimental::device_image_scope));

experimental::device_global<int, InImage> counter;
experimental::device_global<float[256], InImage> curve;
experimental::device_global<int[4]> totals;

namespace {

void kept_between_kernels(Program& program) {
  sycl::queue& queue = program.queue;
  int value = -1;
  queue.copy(counter, &value).wait();
  program.expect("a global starts as zero", value == 0);
  value = 40;
  queue.copy(&value, counter).wait();
  for (int turn = 0; turn < 2; ++turn) queue.single_task([] { ++counter.get(); }).wait();
  queue.copy(counter, &value).wait();
  program.expect("two increments", value == 42);

  const int middle[] = {5, 6};
  queue.copy(middle, totals, 2, 1).wait();
  queue.parallel_for(4, [](sycl::id<1> i) { totals[i[0]] += i[0]; }).wait();
  int all[4] = {};
  queue.copy(totals, all).wait();
  program.expect("part of an array", all[0] == 0 && all[1] == 6 && all[2] == 8 && all[3] == 3);
}

void look_up(Program& program) {
  const auto levels = program.random<float>(256, 0, 1);
  program.queue.copy(levels.data(), curve, levels.size()).wait();
  const auto pixels = program.random<uint8_t>(1 << 20, 0, 256);
  auto mapped = program.shared<float>(pixels.size());
  program.run("look_up", [&, in = pixels.data(), out = mapped.data()] {
    program.queue.parallel_for(pixels.size(), [=](sycl::id<1> i) { out[i] = curve[in[i]]; });
  });
  program.expect_each("look-up", mapped, pixels.size(),
                      [&](size_t i) { return levels[pixels[i]]; });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  kept_between_kernels(program);
  look_up(program);
  return program.status();
}
