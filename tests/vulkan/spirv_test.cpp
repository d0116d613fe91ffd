// What Trefoil writes for Vulkan is valid, also for features that lavapipe lacks. No device is
// used.

#include "device/vulkan/spirv.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "device/launch.h"
#include "device/vulkan/passes/passes.h"
#include "lower/arguments.h"
#include "lower/lower.h"
#include "program/compiler.h"
#include "random/recipe.h"
#include "runtime/objects/capabilities.h"

namespace trefoil::device::vulkan {
namespace {

constexpr Features least{.local_bytes = 48 << 10, .largest_group = 1024};
constexpr Features most{.spirv_version = 0x10500,
                        .memory_model = true,
                        .overlays_local_memory = true,
                        .sub_group_arithmetic = true,
                        .is_nvidia = true,
                        .keeps_denormals = 16,
                        .keeps_special_values = 16 | 32 | 64,
                        .rounds_to_even = 16 | 32 | 64,
                        .push_bytes = 256,
                        .local_bytes = 48 << 10,
                        .largest_group = 1024};

// Each pointer has an aligned buffer of its own, and the range fills the device.
Variant variant_of(const compiler::KernelInfo& kernel, const nir_shader* shader,
                   const Features& features) {
  const lower::ArgumentLayout layout(kernel);
  std::vector<std::byte> block(layout.size);
  Variant variant({.arguments = block, .block = {32, 2, 1}, .grid = {1000, 100, 1}},
                  {most_copies_of(shader), pitches_of(shader)}, features);
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    if (kernel.arguments[index].kind == compiler::ArgumentKind::global_pointer) {
      variant.pointers.push_back({uint32_t(layout.offsets[index]), index, true});
    }
  }
  return variant;
}

// Gives the program's kernels as SPIR-V assembly.
std::string validate(const std::string& source, const Features& features,
                     const std::string& options = "") {
  const Caps caps{.name = features.is_nvidia ? "most" : "least",
                  .local_memory = features.local_bytes,
                  .max_argument_bytes = 64 << 10,
                  .subgroup_sizes = features.sub_group_size,
                  .max_subgroups = 32,
                  .fp16 = true,
                  .fp64 = true,
                  .int64_atomics = true,
                  .images = true,
                  .read_write_images = true};
  const compiler::FeatureSet language = compiler_features_of(caps);
  const compiler::Result built = compiler::build(
      compiler::Source{source}, compiler::parse_options(options, compiler::Step::build), language);
  EXPECT_TRUE(built.module) << built.log;
  if (!built.module) return {};

  static const std::array nir{nir_options(false), nir_options(true)};
  const lower::Target target = lower::Target::of(caps, nir[features.is_nvidia]);
  const lower::ParsedExecutable program(built.module);
  spvtools::SpirvTools tools(features.is_nvidia ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_1);
  tools.SetMessageConsumer([](auto, auto, auto, const char* text) { ADD_FAILURE() << text; });
  std::string all;
  for (const compiler::KernelInfo& kernel : built.module->kernels) {
    const lower::Shader shader =
        lower::specialize(program.lower(kernel, target), {.whole_range = true}, target);
    provide_private_memory(shader.get());
    lower_for_vulkan(shader.get(), variant_of(kernel, shader.get(), features), features);
    const Spirv spirv = write_spirv(shader.get(), features);
    EXPECT_TRUE(tools.Validate(spirv.words)) << kernel.name;
    std::string text;
    tools.Disassemble(spirv.words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES);
    all += text;
  }
  return all;
}

size_t count(const std::string& text, std::string_view part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++found;
  return found;
}

class VulkanSpirv : public testing::TestWithParam<Features> {};

TEST_P(VulkanSpirv, IsValidForRandomKernels) {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    random::Recipe recipe{seed, random::topics_of(seed).reset(random::division)};
    const random::Kernel kernel = random::prepare(recipe).kernel;
    validate(kernel.source, GetParam(), kernel.options);
  }
}

TEST_P(VulkanSpirv, IsValidForTheBenchmark) {
  for (const auto& file : std::filesystem::recursive_directory_iterator(KERNELS)) {
    if (file.path().extension() != ".cl") continue;
    SCOPED_TRACE(file.path());
    validate((std::ostringstream() << std::ifstream(file.path()).rdbuf()).str(), GetParam());
  }
}

TEST_P(VulkanSpirv, IsValidForEachOperationOnEachType) {
  validate(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define GROUPS(T) \
      p[9] = sub_group_reduce_add(a) + sub_group_scan_exclusive_min(b) + sub_group_broadcast(a, 3) + \
             sub_group_shuffle_up(b, 1) + sub_group_clustered_reduce_mul(a, 4) + \
             sub_group_non_uniform_all_equal(b) + sub_group_broadcast_first(a) + \
             sub_group_non_uniform_scan_inclusive_max(a) + sub_group_rotate(b, 2); \
      p[10] = convert_half_rtz(a) + convert_float_rtp(b) + convert_long_sat_rte(c); \
      local T shared[64]; T own[40] = {0}; \
      shared[get_local_id(0)] = own[(int)b] = a; barrier(CLK_GLOBAL_MEM_FENCE); \
      p[11] = shared[(int)c] + own[(int)a] + ((local uchar*)shared)[5] + ((uchar*)own)[(int)c];
    #define INTEGER(T) kernel void k_##T(global T* p) { \
      T a = p[get_global_id(0)], b = p[1], c = p[2]; GROUPS(T) \
      p[3] = abs_diff(a, b) + add_sat(a, b) + sub_sat(a, b) + hadd(a, b) + rhadd(a, b) + abs(c); \
      p[4] = clz(a) + ctz(b) + popcount(c) + mul_hi(a, b) + mad_sat(a, b, c) + rotate(a, b); \
      p[5] = a / b + a % c + bit_reverse(a) + bitfield_insert(a, b, c, 3) + clamp(a, b, c); }
    #define REAL(T) kernel void k_##T(global T* p) { \
      T a = p[get_global_id(0)], b = p[1], c = p[2]; GROUPS(T) int e; \
      p[3] = a / b + sqrt(a) + rsqrt(b) + fma(a, b, c) + mix(a, b, c) + fdim(a, b) + rint(c); \
      p[4] = frexp(a, &e) + ldexp(b, e) + copysign(a, b) + nextafter(a, b) + fmod(a, c) + sign(a); \
      p[5] = pow(a, b) + tan(c) + isnormal(a) + isfinite(b) + signbit(c) + isordered(a, b); }
    INTEGER(char) INTEGER(uchar) INTEGER(short) INTEGER(ushort) INTEGER(int) INTEGER(uint)
    INTEGER(long) INTEGER(ulong) REAL(half) REAL(float) REAL(double)

    kernel void votes(global uint4* p, global atomic_long* wide, global atomic_float* real) {
      uint4 ballot = sub_group_ballot(p[get_global_id(0)].x);
      p[0] = ballot + get_sub_group_le_mask() + sub_group_ballot_find_msb(ballot) + sub_group_elect() +
             sub_group_any(p[1].x) + sub_group_ballot_inclusive_scan(ballot) + get_num_sub_groups() +
             sub_group_non_uniform_reduce_logical_xor(p[2].x) + work_group_reduce_max(p[3].x);
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      atomic_fetch_add(real, atomic_fetch_max(wide, atomic_load(wide + 1)));
    })",
           GetParam(), "-cl-std=CL3.0");
}

TEST_P(VulkanSpirv, IsValidForEachKindOfImage) {
  validate(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define IMAGE(T, at, sampled) \
      kernel void k_##T(read_only T in, write_only T out, read_write T both, sampler_t how) { \
        write_imagef(out, at, read_imagef(in, at) + sampled + get_image_width(in)); \
        write_imageh(both, at, read_imageh(in, at)); \
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item); \
        write_imagei(out, at, read_imagei(both, at) + get_image_width(both)); \
        write_imageui(out, at, read_imageui(in, at)); }
    IMAGE(image1d_buffer_t, 1, 0)
    IMAGE(image1d_t, 1, read_imagef(in, how, 0.5f))
    IMAGE(image1d_array_t, (int2)1, read_imagef(in, how, (float2)0.5f) + get_image_array_size(in))
    IMAGE(image2d_t, (int2)1, read_imagef(in, how, (int2)2) + get_image_height(out))
    IMAGE(image2d_array_t, (int4)1, read_imagef(in, how, (float4)0.5f) + get_image_array_size(out))
    IMAGE(image3d_t, (int4)1, read_imagef(in, how, (float4)0.5f) + get_image_depth(in))
    kernel void depth(read_only image2d_depth_t in, write_only image2d_depth_t out, sampler_t how) {
      write_imagef(out, (int2)1, read_imagef(in, how, (float2)0.5f));
    })",
           GetParam(), "-cl-std=CL3.0");
}

INSTANTIATE_TEST_SUITE_P(, VulkanSpirv, testing::Values(least, most),
                         [](auto& each) { return each.index == 0 ? "Least" : "Most"; });

TEST(VulkanCode, ARowIsReadInVectorsAndItsSumIsStoredOnce) {
  const std::string code = validate(R"(
    kernel void k(global float* sums, global const float* rows, int pitch) {
      int row = get_group_id(0);
      for (int i = 0; i < pitch; ++i) sums[row] += rows[row * pitch + i];
    })",
                                    most);
  EXPECT_EQ(count(code, "OpLoad %v4uint"), 1);
  EXPECT_EQ(count(code, "NonWritable"), 2);  // For the vectors, and for what is left.
  EXPECT_GT(code.rfind("Aligned 4"), code.rfind("OpLoopMerge"));
}

// On NVIDIA's cards such a kernel never ended.
TEST(VulkanCode, NoLoadHasOver16Bytes) {
  const std::string code = validate(R"(
    kernel void k(global ulong* out, global ulong4* in) {
      if (get_local_id(0) % 5) *out = in[get_global_id(0)].w;
    })",
                                    most);
  EXPECT_EQ(count(code, "OpLoad %v4ulong"), 0);
  EXPECT_EQ(count(code, "OpLoad %v2ulong"), 1);
}

TEST(VulkanCode, FourWorkItemsLoadBeforeAnyStores) {
  const std::string code = validate(R"(
    kernel void k(global float* values, int n) {
      int i = get_global_id(1) * n + get_global_id(0);
      if (i < n * n) values[i] *= 2;
    })",
                                    most);
  EXPECT_EQ(count(code.substr(0, code.find("OpStore")), "Aligned 4"), 4);
}

}  // namespace
}  // namespace trefoil::device::vulkan
