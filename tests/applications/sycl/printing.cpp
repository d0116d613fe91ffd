// printf and sycl::stream in kernels, and an assertion that holds.

#include <unistd.h>

#include <cassert>
#include <iostream>

#include "program.h"

namespace {

using sycl::ext::oneapi::experimental::printf;

void expect_output(Program& program, const std::string& expected,
                   const std::function<void()>& work) {
  std::fflush(stdout);
  std::FILE* file = std::tmpfile();
  const int saved = dup(STDOUT_FILENO);
  dup2(fileno(file), STDOUT_FILENO);
  work();
  program.queue.wait_and_throw();
  std::cout.flush();
  std::fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);

  std::string output(4096, '\0');
  std::rewind(file);
  output.resize(std::fread(output.data(), 1, output.size(), file));
  std::fclose(file);
  program.expect("'" + output + "' should be '" + expected + "'", output == expected);
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments, Program::Memory::buffers);
  sycl::queue& queue = program.queue;
  expect_output(program, "-7 0x00ff 2.50 1099511627776 k text\n", [&] {
    queue.single_task([count] {
      printf("%d 0x%04x %.2f %ld %c %s\n", -7, 255U, count > 0 ? 2.5F : 0.0F, 1L << 40, 'k',
             "text");
    });
  });
  expect_output(program, "item 77\n", [&] {
    queue.parallel_for(1000, [count](sycl::id<1> i) {
      assert(count > 0);
      if (i == 77) printf("item %d\n", static_cast<int>(i));
    });
  });
  expect_output(program, "stream 12 1.5 {3}\n", [&] {
    queue.submit([](sycl::handler& handler) {
      sycl::stream out(1024, 128, handler);
      handler.parallel_for(8, [=](sycl::id<1> i) {
        if (i == 3) out << "stream " << 12 << ' ' << 1.5F << ' ' << i << sycl::endl;
      });
    });
  });
  return program.status();
}
