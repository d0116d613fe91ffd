// trefoil-compiler, the process in which the driver runs Clang and the SPIR-V tools.

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "frontend/server.h"

int main() {
  struct stat input {};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISSOCK(input.st_mode)) {
    std::fputs("trefoil-compiler is started by the driver. To compile a file, use trefoil-cc.\n",
               stderr);
    return EXIT_FAILURE;
  }
  trefoil::compiler::serve();
}
