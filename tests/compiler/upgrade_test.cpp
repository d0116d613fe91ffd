// What one release has cached is never used by another.

#include <cstdlib>
#include <utility>

#include "support.h"
#include "util/build_identity.h"

namespace trefoil::compiler::test {
namespace {

namespace fs = std::filesystem;

// trefoil-cc has the driver's code for the cache, and takes the compiler that lies beside it.
class Upgrade : public testing::Test {
 protected:
  Upgrade() {
    for (const char* name : {"trefoil-cc", "trefoil-compiler"}) {
      fs::copy_file(fs::path(TREFOIL_CC).replace_filename(name), folder_.path() / name);
    }
    folder_.write("main.cl", "kernel void k(global int* p) { *p = 1; }");
  }

  // How many entries a build and the lowering of its kernel did not find in the cache.
  size_t misses() {
    const std::string command = "cd '" + folder_.path().string() +
                                "' && env -u TREFOIL_CACHE TREFOIL_CACHE_DIR=cache"
                                " ./trefoil-cc --emit=nir main.cl >/dev/null";
    EXPECT_EQ(std::system(command.c_str()), 0);
    size_t entries = 0;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path() / "cache")) {
      entries += entry.is_regular_file() && entry.path().filename() != "index" ? 1 : 0;
    }
    return entries - std::exchange(entries_, entries);
  }

  // Another build in the same place, with the same size and date.
  void replace(const char* name) {
    const fs::path path = folder_.path() / name;
    const auto date = fs::last_write_time(path);
    std::string bytes = contents_of(path);
    bytes.at(bytes.find(build_id_of(path))) ^= 1;
    fs::rename(path, folder_.path() / "old");
    folder_.write(name, bytes);
    fs::permissions(path, fs::perms::owner_all);
    fs::last_write_time(path, date);
  }

 private:
  Folder folder_;
  size_t entries_ = 0;
};

TEST_F(Upgrade, OfTheDriverFindsNothingInTheCache) {
  const size_t all = misses();
  EXPECT_EQ(all, 3U);  // The compile, the link and the kernel.
  EXPECT_EQ(misses(), 0U);
  replace("trefoil-cc");
  EXPECT_EQ(misses(), all);
}

TEST_F(Upgrade, OfTheCompilerFindsNoneOfItsResults) {
  misses();
  replace("trefoil-compiler");
  EXPECT_EQ(misses(), 2U);
  EXPECT_EQ(misses(), 0U);
}

// Mesa's drivers are linked into the library, and key their own caches by the same 20 bytes.
TEST(Library, HasABuildId) { EXPECT_EQ(build_id_of(DRIVER_LIBRARY).size(), 20U); }

}  // namespace
}  // namespace trefoil::compiler::test
