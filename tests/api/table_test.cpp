// Tables with more elements than one SPIR-V instruction can list.

#include <algorithm>

#include "programs.h"

namespace trefoil::test {
namespace {

using std::to_string;

uint32_t value_at(uint32_t index) { return index * 2654435761U >> 9; }
std::string text_at(uint32_t index) { return to_string(value_at(index)); }

std::string list_of(uint32_t count, const std::function<std::string(uint32_t)>& element) {
  std::string text = "{";
  for (uint32_t index = 0; index < count; ++index) text += element(index) + ",";
  return text + "}";
}

std::string reader(const std::string& expression, const std::string& before = "") {
  return "\nkernel void k(global uint* out) { " + before +
         " uint i = out[get_global_id(0)]; out[get_global_id(0)] = " + expression + "; }";
}

class Table : public ProgramTest {
 protected:
  // Runs a reader() on the first and the last index, and on many between.
  void expect_values(cl_program program, uint32_t count,
                     const std::function<uint32_t(uint32_t)>& expected = value_at) const {
    std::vector<uint32_t> values{0, count - 1};
    while (values.size() < 64) values.push_back(values.size() * 104729 % count);
    const Owned out = upload(values);
    const Owned kernel = create(clCreateKernel, program, "k");
    set_arguments(kernel, out);
    launch(kernel, {values.size()});
    std::ranges::transform(values, values.begin(), expected);
    EXPECT_EQ(download<uint32_t>(out), values);
  }
};

TEST_F(Table, OfAMillionScalarsBuildsAndLoadsAsABinary) {
  constexpr uint32_t count = 1'000'001;
  const Owned program =
      build("constant uint t[] = " + list_of(count, text_at) + ";" + reader("t[i]"));
  const Owned loaded = from_binary(binary(program));
  ASSERT_OK(build_code(loaded));
  expect_values(loaded, count);
}

TEST_F(Table, OfVectorsWithPadding) {
  const auto vector = [](uint32_t i) { return "(float3)(1,2," + text_at(i) + ")"; };
  expect_values(build("constant float3 t[] = " + list_of(65536, vector) + ";" +
                      reader("t[i].z + (t[i].y - 2 * t[i].x)")),
                65536);
}

TEST_F(Table, OfStructsWhoseInitialisersDifferInForm) {
  const auto entry = [](uint32_t i) {
    return "{3,{." + std::string(i % 3 == 0 ? "narrow" : "wide") + "=" + text_at(i) + "},{5}}";
  };
  expect_values(
      build("typedef struct { char tag; union { uint narrow; ulong wide; } u; short rest[11]; } S;"
            "constant S t[] = " +
            list_of(65536, entry) + ";" +
            reader("t[i].u.narrow + t[i].tag + t[i].rest[0] + t[i].rest[10] - 5 - t[0].tag")),
      65536);
}

TEST_F(Table, OfNestedArraysThatEndInZeros) {
  const auto row = [](uint32_t first) {
    return list_of(70000, [=](uint32_t i) { return text_at(first * 100'000 + i); });
  };
  expect_values(build("constant uint t[3][100000] = " + list_of(2, row) + ";" +
                      reader("t[i / 100000][i % 100000]")),
                300'000,
                [](uint32_t i) { return i < 200'000 && i % 100'000 < 70000 ? value_at(i) : 0; });
}

TEST_F(Table, OfPackedStructsWithAddresses) {
  const auto entry = [](uint32_t i) { return "{1,values+" + to_string(i) + "}"; };
  expect_values(build("constant uint values[] = " + list_of(65536, text_at) +
                      "; struct __attribute__((packed)) S { char one; constant uint* value; };"
                      "constant struct S t[] = " +
                      list_of(3000, entry) + ";" + reader("*t[i].value * t[i].one")),
                3000);
}

TEST_F(Table, ALongString) {
  const auto letter = [](uint32_t i) { return 'a' + value_at(i) % 26; };
  std::string text;
  for (uint32_t index = 0; index < 100'003; ++index) text += static_cast<char>(letter(index));
  expect_values(build(reader("\"" + text + "\"[i]")), text.size(), letter);
}

TEST_F(Table, InGlobalMemoryCanBeWritten) {
  const Owned program =
      build("global uint t[] = " + list_of(65536, text_at) +
                "; kernel void step(void) { ++t[get_global_id(0)]; }" + reader("t[i] - 1"),
            "-cl-std=CL3.0");
  EXPECT_EQ(build_info<size_t>(program, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE), 4 * 65536U);
  launch(create(clCreateKernel, program, "step"), {65536});
  expect_values(program, 65536);
}

TEST_F(Table, InPrivateMemory) {
  if (on_lavapipe()) GTEST_SKIP() << "lavapipe has too little private memory for a copy";
  expect_values(build(reader("t[i]", "const uint t[] = " + list_of(65536, text_at) + ";")), 65536);
}

TEST_F(Table, IsLinkedToItsDeclaration) {
  expect_values(
      linked({compile("extern constant uint t[], few[];" + reader("t[i] + few[1] - 2")),
              compile("constant uint few[100] = {1, 2}, t[] = " + list_of(65536, text_at) + ";")}),
      65536);
}

}  // namespace
}  // namespace trefoil::test
