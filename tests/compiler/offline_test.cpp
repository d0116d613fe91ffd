// trefoil-cc.

#include <sys/wait.h>

#include <cstdlib>

#include "support.h"
#include "util/version.h"

namespace trefoil::compiler::test {
namespace {

namespace fs = std::filesystem;

class Offline : public testing::Test {
 protected:
  Offline() {
    for (const char* name : {"main.cl", "triple.cl"}) {
      folder_.write(name, contents_of(fs::path(FIXTURES) / name));
    }
  }

  // Gives the exit status.
  int run(const std::string& arguments, const std::string& environment = "") {
    const std::string command = "cd '" + folder_.path().string() + "' && " + environment +
                                " '" TREFOIL_CC "' >stdout 2>stderr " + arguments;
    return WEXITSTATUS(std::system(command.c_str()));
  }
  std::string file(const char* name) const { return contents_of(folder_.path() / name); }
  ModuleKind kind(const char* name) const { return load_binary(file(name))->kind; }

  Folder folder_;
};

TEST_F(Offline, CompilesAndLinksLikeACCompiler) {
  ASSERT_EQ(run("-c main.cl triple.cl"), 0) << file("stderr");
  EXPECT_EQ(kind("main.o"), ModuleKind::object);
  ASSERT_EQ(run("-create-library triple.o -o libtriple.a"), 0);
  EXPECT_EQ(kind("libtriple.a"), ModuleKind::library);
  ASSERT_EQ(run("-L nowhere -L. -ltriple main.o"), 0);
  EXPECT_EQ(kind("a.out"), ModuleKind::executable);
  EXPECT_EQ(file("stdout") + file("stderr"), "");
}

TEST_F(Offline, TakesMacrosHeadersAndStandardStreams) {
  folder_.write("in c/name.h", "kernel void NAME(void) {}");
  folder_.write("text", "#include <name.h>");
  ASSERT_EQ(run("-D NAME=made -I 'in c' - -o - <text"), 0) << file("stderr");
  EXPECT_EQ(load_binary(file("stdout"))->kernels.at(0).name, "made");
}

TEST_F(Offline, TakesCxxByItsSuffixOrByOption) {
  const char* source =
      "template <int n> int f() { return n; } kernel void k(global int* p) { *p = f<3>(); }";
  folder_.write("a.clcpp", source);
  folder_.write("a.cl", source);
  ASSERT_EQ(run("a.clcpp"), 0) << file("stderr");
  EXPECT_EQ(load_binary(file("a.out"))->kernels.at(0).name, "k");
  EXPECT_EQ(run("a.cl"), 1);
  EXPECT_EQ(run("a.cl -cl-std=CLC++2021"), 0) << file("stderr");
}

TEST_F(Offline, WritesSpirvThatItReadsAndNir) {
  ASSERT_EQ(run("-c --emit=spirv triple.cl"), 0);
  ASSERT_EQ(run("main.cl triple.spv --emit nir"), 0) << file("stderr");
  EXPECT_THAT(file("stdout"), HasSubstr("store_global"));
}

TEST_F(Offline, AFailureKeepsTheOldOutputAndReportsEveryInput) {
  folder_.write("a.out", "old");
  folder_.write("x.cl", "#error first");
  folder_.write("y.cl", "#error second");
  EXPECT_EQ(run("x.cl y.cl"), 1);
  EXPECT_THAT(file("stderr"), HasSubstr("x.cl:1:2: error: first"));
  EXPECT_THAT(file("stderr"), HasSubstr("y.cl:1:2: error: second"));
  EXPECT_EQ(run("main.cl --color=always"), 1);
  EXPECT_THAT(file("stderr"), HasSubstr("main.cl:6:10: \033[31merror: "));
  EXPECT_EQ(file("a.out"), "old");
}

TEST_F(Offline, EachMistakeIsNamed) {
  folder_.write("cut.o", contents_of(fs::path(FIXTURES) / "object-v1.bin").substr(0, 100));
  folder_.write("double.cl", "double d(double x) { return x; }");
  const std::pair<const char*, const char*> cases[] = {
      {"", "no input files"},
      {"--bogus main.cl", "unknown option '--bogus'"},
      {"main.cl -o", "option '-o' needs a value"},
      {"--emit=elf main.cl", "takes binary, spirv, nir or asm, not 'elf'"},
      {"absent.cl", "cannot read 'absent.cl': No such file"},
      {".", "cannot read '.': Is a directory"},
      {"-c main.cl -o absent/x", "cannot write 'absent/x'"},
      {"-c main.cl -o /dev/full", "No space left"},
      {"-c main.cl -o ./main.cl", "would overwrite the input"},
      {"-c main.cl triple.cl -o x", "several inputs"},
      {"main.cl -labsent", "cannot find -labsent"},
      {"cut.o", "cut.o: error: the program binary has 100 bytes"},
      {"--without=cl_khr_fp64 double.cl", "requires cl_khr_fp64"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(run(arguments), 1) << arguments;
    EXPECT_THAT(file("stderr"), HasSubstr(message));
  }
  // Clang refuses a set with what builds on images but not images.
  EXPECT_EQ(run("-cl-std=CL3.0 --without=__opencl_c_images -c triple.cl"), 0);
  EXPECT_EQ(run("-cl-std=CL3.0 --without=__opencl_c_generic_address_space -c triple.cl"), 0);
}

TEST_F(Offline, HasHelpAndAVersion) {
  EXPECT_EQ(run("--help"), 0);
  EXPECT_THAT(file("stdout"), HasSubstr("Usage: trefoil-cc"));
  EXPECT_EQ(run("--version"), 0);
  EXPECT_EQ(file("stdout"), "trefoil-cc " TREFOIL_VERSION "\n");
}

TEST_F(Offline, ADamagedOrUnusableCacheOnlyCostsTime) {
  ASSERT_EQ(run("main.cl triple.cl -o -", "TREFOIL_CACHE= TREFOIL_CACHE_DIR=cache"), 0);
  const std::string expected = file("stdout");
  int damaged = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder_.path() / "cache")) {
    if (!entry.is_regular_file()) continue;
    std::string bytes = contents_of(entry.path());
    bytes[bytes.size() / 2] ^= 1;
    folder_.write(entry.path(), bytes);
    ++damaged;
  }
  EXPECT_GE(damaged, 3);
  for (const std::string place : {"cache", "main.cl/below", "/proc/absent"}) {
    EXPECT_EQ(run("main.cl triple.cl -o -", "TREFOIL_CACHE_DIR=" + place), 0);
    EXPECT_EQ(file("stdout"), expected);
    EXPECT_EQ(file("stderr"), "");
  }
}

}  // namespace
}  // namespace trefoil::compiler::test
