// The optional features of OpenCL C 3.0, and the extensions.

#include <array>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

using Features = KernelTest;

TEST_F(Features, GenericPointersChosenAtRunTime) {
  REQUIRE_FEATURE("__opencl_c_generic_address_space");
  const auto kernel = build_kernel(R"(
      int kind(int* p) { return (to_global(p) != 0) + 2 * (to_local(p) != 0) + 4 * (to_private(p) != 0); }
      kernel void k(global int* out) {
        local int shared[6];
        int i = get_global_id(0), mine = 300;
        out[i] = 100; shared[i] = 200;
        int* p = i % 3 == 0 ? (int*)&out[i] : i % 3 == 1 ? (int*)&shared[i] : (int*)&mine;
        *p += 10 * i;
        if (i % 3 != 2) atomic_fetch_add((atomic_int*)p, 1000);
        out[i] = *p + kind(p);
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {6, {6}, {6}}), ElementsAre(1101, 1212, 324, 1131, 1242, 354));
}

TEST_F(Features, GenericPointersKeepTheirSpaceThroughMemoryAndNumbers) {
  const auto result_of = [&](const std::string& pointer, const std::string& trip) {
    const auto kernel = build_kernel(R"(
        kernel void k(global int* out, volatile global ulong* buffer, local int* given, int n) {
          local int shared[4];
          volatile local ulong cell[4];
          int i = get_global_id(0), own[2] = {0, 0};
          ulong slots[2] = {0, 0};
          shared[i] = given[i] = 0;
          ulong bits = (ulong)(int*)()" + pointer +
                                         ");" + trip + R"(
          *(int*)bits += 1;
          out[i] += 10 * shared[i] + 100 * given[i] + 1000 * own[n];
        })",
                                     version_3);
    return run<int>(kernel, {4, {4}, {4}}, make_buffer(32), LocalBytes{16}, 1);
  };
  for (const char* trip : {"buffer[i] = bits; bits = buffer[i];", "cell[i] = bits; bits = cell[i];",
                           "slots[n] = bits; bits = slots[2 - n];",
                           "bits = upsample((uint)(bits >> 32) * n, (uint)bits);"}) {
    EXPECT_THAT(result_of("out + i", trip), Each(1)) << trip;
    EXPECT_THAT(result_of("shared + i", trip), Each(10)) << trip;
    EXPECT_THAT(result_of("given + i", trip), Each(100)) << trip;
    EXPECT_THAT(result_of("own + n", trip), Each(1000)) << trip;
  }
}

TEST_F(Features, ObjectsChosenByTheirAddresses) {
  const auto kernel = build_kernel(R"(
      typedef struct { int value, index; } Pair;
      kernel void k(global Pair* out, global Pair* nowhere) {
        int i = get_global_id(0);
        Pair a = {i, 10}, b = {2, 20};
        Pair* chosen = i == 9 ? (Pair*)nowhere : i == 3 ? (Pair*)out + i : a.value < b.value ? &a : &b;
        chosen->index += 1;
        *(i % 2 ? &a.value : &a.index) += 100;
        out[i] = (Pair){chosen->value, chosen->index + a.index + b.index};
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {8, {4}}, cl_mem{}), ElementsAre(0, 242, 101, 42, 2, 152, 0, 31));
}

TEST_F(Features, ProgramScopeVariablesOutliveLaunchesAndAreSharedByKernels) {
  REQUIRE_FEATURE("__opencl_c_program_scope_global_variables");
  const auto program = build(R"(
      global struct { char tag; int3 values[2]; } table = {1, {(int3)(2), (int3)(3, 4, 5)}};
      global int3* global second = &table.values[1];
      global int zeroed;
      kernel void step() { table.values[1].z += 10; zeroed += table.tag; }
      kernel void k(global int* out) {
        static global int calls = 7;
        out[0] = second->z; out[1] = zeroed; out[2] = calls++;
      })",
                             version_3);
  const auto read = create(clCreateKernel, program, "k");
  EXPECT_THAT(run<int>(read, {3}), ElementsAre(5, 0, 7));
  launch(create(clCreateKernel, program, "step"), {1});
  EXPECT_THAT(run<int>(read, {3}), ElementsAre(15, 1, 8));
}

TEST_F(Features, FloatsAreComparedAndExchanged) {
  const auto kernel = build_kernel(R"(
      kernel void k(global atomic_float* sum) {
        float seen = atomic_load_explicit(sum, memory_order_relaxed);
        while (!atomic_compare_exchange_weak_explicit(sum, &seen, seen + 0.5f, memory_order_relaxed,
                                                      memory_order_relaxed)) {}
      })",
                                   version_3);
  EXPECT_THAT(run<float>(kernel, {1, {64}}), ElementsAre(32));
}

TEST_F(Features, BarriersAndFencesTakeTheirFlagsFromVariables) {
  const auto kernel = build_kernel(R"(
      void meet(cl_mem_fence_flags flags, memory_scope scope) {
        mem_fence(flags); barrier(flags); work_group_barrier(flags, scope);
      }
      kernel void k(global int* out, uint flags) {
        local int ids[16];
        ids[get_local_id(0)] = get_local_id(0);
        meet(flags, memory_scope_work_group);
        out[get_local_id(0)] = ids[15 - get_local_id(0)];
      })",
                                   version_3);
  EXPECT_EQ(run<int>(kernel, {16, {16}, {16}}, 1), generate<int>(16, [](int i) { return 15 - i; }));
}

TEST_F(Features, SomeOfASubGroupBroadcastFromALaneChosenAtRunTime) {
  REQUIRE_FEATURE("cl_khr_subgroup_ballot");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint lane) {
        int id = get_local_id(0);
        if (id & 1) out[id] = sub_group_non_uniform_broadcast(id * 10, lane);
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {4, {4}, {4}}, 3), ElementsAre(0, 30, 0, 30));
}

TEST_F(Features, AtomicsWithOrdersChosenAtRunTime) {
  REQUIRE_FEATURE("__opencl_c_atomic_order_seq_cst");
  if (on_lavapipe()) {
    GTEST_SKIP() << "Debian 12's lavapipe takes a fence for a barrier, and loses work-items at it";
  }
  const auto kernel = build_kernel(R"(
      kernel void k(global atomic_int* out, int order) {
        int seen = atomic_load_explicit(out, memory_order_relaxed);
        while (!atomic_compare_exchange_weak(out, &seen, seen + 2)) {}
        atomic_fetch_max_explicit(out + 1, (int)get_global_id(0), (memory_order)order);
        atomic_store(out + 2, 9);
        if (!atomic_flag_test_and_set((global atomic_flag*)out + 3)) atomic_fetch_add(out + 4, 1);
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {5, {100}}, 4), ElementsAre(200, 99, 9, testing::Ne(0), 1));
}

TEST_F(Features, AtomicsOf64Bits) {
  REQUIRE_FEATURE("cl_khr_int64_extended_atomics");
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out) {
        local long sum;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(&sum, 1L << 33);
        barrier(CLK_LOCAL_MEM_FENCE);
        atom_add(out, sum);
        atom_min(out + 1, -((long)get_global_id(0) << 40));
      })");
  EXPECT_THAT(run<cl_long>(kernel, {2, {8}, {4}}), ElementsAre(32L << 33, -(7L << 40)));
}

TEST_F(Features, TheLastGroupsMayBeSmaller) {
  if (!device_info<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)) GTEST_SKIP();
  constexpr std::string_view source = R"(
      __attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(global int* out) {
        local int count;
        if (get_local_linear_id() == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] = count * 1000 + get_local_size(0) * 100 +
                                      get_enqueued_local_size(0) * 10 + get_group_id(1);
      })";
  EXPECT_THAT(run<int>(build_kernel(source, version_3), {15, {5, 3}, {4, 2}, {9, 9}}),
              ElementsAre(8440, 8440, 8440, 8440, 2140, 8440, 8440, 8440, 8440, 2140, 4441, 4441,
                          4441, 4441, 1141));
  const auto uniform = build_kernel(source, "-cl-std=CL3.0 -cl-uniform-work-group-size");
  const auto out = make_buffer(60);
  set_arguments(uniform, out);
  EXPECT_EQ(launch_code(uniform, {5, 3}, {4, 2}), CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(Features, CollectivesSpanTheWholeGroup) {
  REQUIRE_FEATURE("__opencl_c_work_group_collective_functions");
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out) {
        int i = get_local_linear_id();
        out += 6 * i;
        out[0] = work_group_reduce_add(i);
        out[1] = work_group_scan_exclusive_add(1L << 32);
        out[2] = work_group_scan_inclusive_min(-(float)i);
        out[3] = work_group_broadcast(i, 5, 2);
        out[4] = work_group_any(i == 146);
        out[5] = work_group_all(i != 146);
      })",
                                   version_3);
  EXPECT_EQ(run<cl_long>(kernel, {size_t{6} * 147, {49, 3}, {49, 3}}),
            generate<cl_long>(6 * 147, [](int at) {
              const cl_long i = at / 6;
              return std::array<cl_long, 6>{147 * 146 / 2, i << 32, -i, 103, 1, 0}[at % 6];
            }));
}

class SubGroups : public KernelTest {
 protected:
  static constexpr int items = 75;

  // The expression sees `int lane`, and `want` takes the lane and its sub-group's size.
  template <typename Want>
  void expect(const std::string& expression, Want want) {
    const auto kernel = build_kernel(
        "kernel void k(global int* out) { int lane = get_sub_group_local_id(); "
        "out[get_local_id(0)] = " +
            expression + "; }",
        version_3);
    const size_t local = items;
    const int size = static_cast<int>(info<size_t>(clGetKernelSubGroupInfo, kernel, device,
                                                   CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                                   sizeof local, &local));
    EXPECT_EQ(
        run<int>(kernel, {local, {local}, {local}}),
        generate<int>(
            items, [&](int i) { return want(i % size, std::min(size, items - i / size * size)); }))
        << expression;
  }
};

TEST_F(SubGroups, TheLastOneIsShort) {
  REQUIRE_FEATURE("cl_khr_subgroups");
  expect("get_sub_group_size() * 1000 + sub_group_scan_inclusive_add(1)",
         [](int lane, int size) { return size * 1000 + lane + 1; });
  expect("sub_group_reduce_max(lane) + sub_group_broadcast(lane, 2) * 100",
         [](int, int size) { return size - 1 + 200; });
}

TEST_F(SubGroups, QueriesAgreeWithEachOther) {
  REQUIRE_FEATURE("cl_khr_subgroups");
  const auto kernel =
      build_kernel("kernel void k(global int* out) { *out = get_num_sub_groups(); }", version_3);
  const size_t three = 3;
  size_t local = 0;
  ASSERT_OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
                                    sizeof three, &three, sizeof local, &local, nullptr));
  EXPECT_EQ(info<size_t>(clGetKernelSubGroupInfo, kernel, device,
                         CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof local, &local),
            3U);
  EXPECT_THAT(run<int>(kernel, {1, {local}, {local}}), ElementsAre(3));
}

// A baton goes from the last sub-group to the first, twice, and the other lanes must not run ahead.
TEST_F(SubGroups, MayWaitForEachOther) {
  REQUIRE_FEATURE("cl_khr_subgroups");
  EXPECT_TRUE(device_info<cl_bool>(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS));
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        local atomic_int baton;
        const int count = get_num_sub_groups(), turn = count - 1 - get_sub_group_id();
        if (get_local_id(0) == 0) atomic_init(&baton, 0);
        int sum = 0;
        for (int lap = 0; lap < 2; ++lap) {
          barrier(CLK_LOCAL_MEM_FENCE);
          int seen = -1;
          if (get_sub_group_local_id() == 0) {
            do seen = atomic_load(&baton); while (seen != lap * count + turn);
            atomic_store(&baton, seen + 1);
          }
          sum += sub_group_broadcast(seen, 0) - turn;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = (sum + atomic_load(&baton)) / count;
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {400, {400}, {200}}), Each(3));
}

TEST_F(SubGroups, HaveBarriersOfTheirOwn) {
  REQUIRE_FEATURE("cl_khr_subgroups");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out) {
        local int shared[128];
        shared[get_local_id(0)] = 0;
        for (int i = 0; i < 3 * get_sub_group_id(); ++i) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        shared[get_local_id(0)] = 7;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = shared[127 - get_local_id(0)];
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {128, {128}, {128}}), Each(7));
}

TEST_F(SubGroups, Extensions) {
  REQUIRE_FEATURE("cl_khr_subgroup_ballot");
  expect("sub_group_ballot_bit_count(sub_group_ballot(lane % 2))",
         [](int, int size) { return size / 2; });
  expect("lane % 2 ? sub_group_non_uniform_scan_exclusive_add(1) : -sub_group_elect()",
         [](int lane, int) { return lane % 2 != 0 ? lane / 2 : -(lane == 0); });
  expect("sub_group_shuffle((char)lane, lane / 2)", [](int lane, int) { return lane / 2; });
  expect("sub_group_clustered_reduce_min(lane, 2)", [](int lane, int) { return lane & ~1; });
}

TEST_F(Features, HalfArithmeticAndFunctions) {
  REQUIRE_FEATURE("cl_khr_fp16");
  const auto kernel = build_kernel(R"(
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      kernel void k(global float* out, float given) {
        half x = given, whole;
        out[0] = x + (half)0.25f;
        out[1] = exp2((half2)(x / 1024, 3)).y;
        out[2] = fract((half)(-0x1p-14f), &whole); out[3] = whole;
      })");
  EXPECT_THAT(run<float>(kernel, {4}, 2048.0F), ElementsAre(2048, 8, 0x1.ffcp-1F, -1));
}

TEST_F(Features, ExtendedBitOperations) {
  REQUIRE_FEATURE("cl_khr_extended_bit_ops");
  const auto kernel = build_kernel(R"(
      kernel void k(global long* out, long v, uint zero) {
        out[0] = bitfield_extract_signed(v, zero + 36, 4);
        out[1] = bitfield_extract_unsigned((char)v, zero, 8);
        out[2] = bitfield_insert(v, 5L, zero + 32, 32);
        out[3] = bitfield_insert((int)v, -1, zero + 32, zero);
        out[4] = bit_reverse((ushort)v);
        out[5] = bit_reverse(v);
      })",
                                   version_3);
  EXPECT_THAT(run<cl_long>(kernel, {6}, cl_long{0xE000000081}, 0),
              ElementsAre(-2, 0x81, 0x500000081, 0x81, 0x8100, cl_long(0x8100000007000000)));
}

TEST_F(Features, IntegerDotProducts) {
  REQUIRE_FEATURE("cl_khr_integer_dot_product");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, uint packed) {
        out[0] = dot(as_char4(packed), (char4)(1, 2, 3, 4));
        out[1] = dot_4x8packed_uu_uint(packed, packed);
        out[2] = dot_acc_sat(as_uchar4(packed), (char4)(1), INT_MAX - 3);
        out[3] = dot_acc_sat_4x8packed_su_int(packed, packed, 1000);
        out[4] = dot_4x8packed_us_int(packed, 0xFF000000);
        out[5] = dot_4x8packed_ss_int(packed, packed);
      })",
                                   version_3);
  EXPECT_THAT(run<int>(kernel, {6}, 0xFF010203), ElementsAre(6, 65039, INT_MAX, 759, -255, 15));
}

TEST_F(Features, ExpectationsAndAssumptionsChangeNoResult) {
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, int n) {
        __builtin_assume(n > 0);
        *out = __builtin_expect(n == 3, 0) ? 30 : 40;
      })");
  EXPECT_THAT(run<int>(kernel, {1}, 3), ElementsAre(30));
}

TEST_F(Features, AnImageIsReadAfterItIsWritten) {
  REQUIRE_FEATURE("__opencl_c_read_write_images");
  const auto kernel = build_kernel(R"(
      kernel void k(global int* out, read_write image1d_t image) {
        write_imagei(image, 1, read_imagei(image, 1) + 4);
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        *out = read_imagei(image, 1).x;
      })",
                                   version_3);
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc size{CL_MEM_OBJECT_IMAGE1D, 2};
  std::array pixels{1, 2};
  const auto image =
      create(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &size, pixels.data());
  EXPECT_THAT(run<int>(kernel, {1}, image), ElementsAre(6));
}

}  // namespace
}  // namespace trefoil::test
