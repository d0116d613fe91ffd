#include "tools/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "program/bounds.h"
#include "tools/command_line.h"
#include "util/concat.h"

namespace trefoil::tools {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<FILE, int (*)(FILE*)>;

File open(const std::string& name, const char* mode, int standard) {
  return {name == "-" ? fdopen(dup(standard), mode) : std::fopen(name.c_str(), mode), &std::fclose};
}

[[noreturn]] void fail(std::string_view verb, const std::string& name, int error) {
  throw UsageError(concat("cannot ", verb, " '", name, "': ", std::strerror(error)));
}

bool write_to(const std::string& name, std::string_view bytes) {
  const File file = open(name, "w", STDOUT_FILENO);
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_file(const std::string& name) {
  const File file = open(name, "r", STDIN_FILENO);
  if (!file) fail("read", name, errno);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  // The compiler names the limit that an endless input has passed.
  while (bytes.size() <= compiler::bounds::module_size) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (count == 0) break;
    bytes.append(block.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail("read", name, errno);
  return bytes;
}

void write_file(const std::string& name, std::string_view bytes) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(name, ignored);
  // A rename would replace a device or a link, not write to it.
  if (name == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    if (!write_to(name, bytes)) fail("write", name, errno);
    return;
  }
  const std::string temporary = concat(name, ".", getpid(), ".tmp");
  if (write_to(temporary, bytes) && std::rename(temporary.c_str(), name.c_str()) == 0) return;
  const int error = errno;
  fs::remove(temporary, ignored);
  fail("write", name, error);
}

}  // namespace trefoil::tools
