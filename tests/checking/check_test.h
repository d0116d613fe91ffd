#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "support/fixture.h"

namespace trefoil::test {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// The driver reads its settings once, at the first call.
inline const bool checks_everything = setenv("TREFOIL_CHECK", "all", 1) == 0;

class CheckTest : public DeviceTest {
 protected:
  struct Shape {
    std::vector<size_t> global{64};
    std::vector<size_t> local;
    std::vector<size_t> offset;
  };

  // The line after the one on which `source` begins is line 1 of k.cl.
  Owned<cl_kernel> kernel_of(const std::string& source, const char* options = "") const {
    return build_kernel("#line 0 \"k.cl\"\n" + source,
                        (std::string("-cl-std=CL3.0 ") + options).c_str());
  }

  // What has been reported since the last call.
  std::vector<std::string> reports() {
    check(clFinish(queue), "clFinish");
    std::vector<std::string> all = errors();
    all.erase(all.begin(), all.begin() + std::exchange(seen_, std::ssize(all)));
    return all;
  }

  template <typename... Arguments>
  std::vector<std::string> run(const std::string& source, const Shape& shape,
                               const Arguments&... arguments) {
    const Owned kernel = kernel_of(source);
    set_arguments(kernel, arguments...);
    launch(kernel, shape.global, shape.local, shape.offset);
    return reports();
  }

  Owned<cl_mem> ints(size_t count, int value = 0) const {
    return upload(std::vector<int>(count, value));
  }

 private:
  ptrdiff_t seen_ = 0;
};

// A report at that line, which says this.
inline auto At(int line, const std::string& text) {
  return AllOf(StartsWith("k.cl:" + std::to_string(line) + ":"), HasSubstr(text));
}

}  // namespace trefoil::test
