// Pipes in kernels.

#include "pipes/pipe_test.h"

namespace trefoil::test {
namespace {

class Pipes : public PipeTest {
 protected:
  // Runs `k(out, pipe, pipe)` with both ends of one pipe.
  std::vector<int> run_with(const Owned<cl_mem>& pipe, const std::string& body,
                            const Shape& shape) const {
    const std::string head =
        "kernel void k(global int* out, read_only pipe int from, write_only pipe int to) {";
    return run<int>(build_kernel(head + body + "}", version_2), shape, pipe, pipe);
  }
};

TEST_F(Pipes, PacketsComeInOrderOverManyLaps) {
  EXPECT_EQ(run_with(make_pipe(4, 7), R"(
      for (int next = 0, taken = 0; taken < 3000;) {
        while (next < 3000 && write_pipe(to, &next) == 0) ++next;
        for (int i = 0; i < 5; ++i) taken += read_pipe(from, out + taken) == 0;
      })",
                     {3000}),
            below(3000));
}

TEST_F(Pipes, AFullOrEmptyOneRefusesAndKeepsItsContents) {
  EXPECT_THAT(run_with(make_pipe(4, 2), R"(
      int value = 5;
      *out++ = read_pipe(from, &value) < 0;
      *out++ = value;
      for (; value < 8; ++value) *out++ = write_pipe(to, &value) < 0;
      *out++ = get_pipe_num_packets(from);
      *out++ = get_pipe_max_packets(to);
      read_pipe(from, out++);
      *out++ = get_pipe_num_packets(to);)",
                       {9}),
              ElementsAre(1, 5, 0, 0, 1, 2, 2, 5, 1));
}

TEST_F(Pipes, ReservationsMayBeCommittedInAnyOrder) {
  EXPECT_THAT(run_with(make_pipe(4, 5), R"(
      int value = 0;
      for (int i = 0; i < 4; ++i) write_pipe(to, &value), read_pipe(from, &value);
      reserve_id_t first = reserve_write_pipe(to, 2), second = reserve_write_pipe(to, 3);
      *out++ = is_valid_reserve_id(reserve_write_pipe(to, 1));
      for (int i = 0; i < 5; ++i) {
        value = 10 + i;
        i < 2 ? write_pipe(to, first, i, &value) : write_pipe(to, second, i - 2, &value);
      }
      commit_write_pipe(to, second);
      *out++ = read_pipe(from, &value) == 0;
      commit_write_pipe(to, first);
      reserve_id_t all = reserve_read_pipe(from, 5);
      for (int i = 4; i >= 0; --i) read_pipe(from, all, i, out++);
      *out++ = write_pipe(to, &value) == 0;
      commit_read_pipe(from, all);
      *out++ = write_pipe(to, &value) == 0;)",
                       {9}),
              ElementsAre(0, 0, 14, 13, 12, 11, 10, 0, 1));
}

TEST_F(Pipes, BadReservationsTouchNothing) {
  EXPECT_THAT(run_with(make_pipe(4, 4), R"(
      int value = 1;
      reserve_id_t too_large = reserve_write_pipe(to, 0xffffffff), good = reserve_write_pipe(to, 2);
      *out++ = is_valid_reserve_id(too_large) || is_valid_reserve_id(CLK_NULL_RESERVE_ID);
      *out++ = write_pipe(to, too_large, 0, &value) < 0;
      *out++ = write_pipe(to, good, 2, &value) < 0;
      commit_write_pipe(to, too_large);
      *out++ = read_pipe(from, &value) < 0;)",
                       {4}),
              ElementsAre(0, 1, 1, 1));
}

TEST_F(Pipes, APacketLargerThanThePipesIsRefused) {
  EXPECT_THAT(run_with(make_pipe(2, 4), "int value = 1; *out = write_pipe(to, &value);", {1}),
              ElementsAre(-1));
}

TEST_F(Pipes, ManyWorkItemsFillOneExactly) {
  const Owned pipe = make_pipe(4, 5000);
  const std::vector<int> accepted =
      run_with(pipe, "int id = get_global_id(0); out[id] = write_pipe(to, &id) == 0 ? id : -1;",
               {8192, {8192}});
  EXPECT_EQ(std::ranges::count(accepted, -1), 8192 - 5000);
  EXPECT_EQ(sorted(run_with(pipe, "out += get_global_id(0); if (read_pipe(from, out)) *out = -1;",
                            {8192, {8192}})),
            sorted(accepted));
}

TEST_F(Pipes, AGroupsReservationStaysTogether) {
  for (const std::string kind : {"work_group", "sub_group"}) {
    const Owned pipe = make_pipe(4, 999);
    const auto both = [&](const std::string& end, const std::string& access) {
      const std::string name = end == "read" ? "from" : "to";
      const bool whole = kind == "work_group";
      return "int id = get_global_id(0), own = get_" +
             std::string(whole ? "local_id(0)" : "sub_group_local_id()") + ";" +
             "reserve_id_t all = " + kind + "_reserve_" + end + "_pipe(" + name + ", get_" +
             (whole ? "local_size(0)" : "sub_group_size()") + ");" + access + kind + "_commit_" +
             end + "_pipe(" + name + ", all);";
    };
    run_with(pipe, both("write", "write_pipe(to, all, own, &id);"), {1, {960}, {64}});
    const std::vector<int> read =
        run_with(pipe, both("read", "read_pipe(from, all, own, out + id);"), {960, {960}, {64}});
    EXPECT_EQ(sorted(read), below(960)) << kind;
    const int together = kind == "work_group" ? 64 : 4;
    for (int index = 0; index < 960; ++index) ASSERT_EQ(read[index] % together, index % together);
  }
}

TEST_F(Pipes, StructsPassFromAnyAddressSpaceAndThroughFunctions) {
  const Owned kernel = build_kernel(R"(
      typedef struct { char tag; double3 place; int tail[300]; } Item;
      void send(write_only pipe Item to, Item* item) { write_pipe(to, item); }
      kernel void k(global int* out, read_only pipe Item from, write_only pipe Item to) {
        local Item shared;
        Item own = {3, (double3)(1, 2, 4)};
        own.tail[299] = 9;
        send(to, &own);
        read_pipe(from, &shared);
        shared.tag += 1;
        send(to, &shared);
        read_pipe(from, &own);
        out[0] = own.tag, out[1] = own.place.z, out[2] = own.tail[299];
      })",
                                    version_3);
  const Owned pipe = make_pipe(1280, 1);
  EXPECT_THAT(run<int>(kernel, {3}, pipe, pipe), ElementsAre(4, 4, 9));
}

// Each stage is on a queue of its own, the last is enqueued first, and the pipes are far too small
// to hold the stream.
class Stages : public PipeTest, public testing::WithParamInterface<int> {};

TEST_P(Stages, AllMakeProgress) {
  constexpr int items = 64;
  constexpr int each = 40;
  const Owned program = build(R"(
      kernel void produce(write_only pipe int to, int each) {
        for (int i = 0; i < each; ++i) {
          int value = get_global_id(0) * each + i;
          while (write_pipe(to, &value) != 0) {}
        }
      }
      kernel void forward(read_only pipe int from, write_only pipe int to, int count) {
        for (int value; count > 0; count -= 4) {
          reserve_id_t in, out;
          do in = reserve_read_pipe(from, 4); while (!is_valid_reserve_id(in));
          do out = reserve_write_pipe(to, 4); while (!is_valid_reserve_id(out));
          for (int i = 0; i < 4; ++i) read_pipe(from, in, i, &value), write_pipe(to, out, i, &value);
          commit_read_pipe(from, in);
          commit_write_pipe(to, out);
        }
      }
      kernel void consume(read_only pipe int from, global int* out, int each) {
        for (int i = 0; i < each; ++i) while (read_pipe(from, out + get_global_id(0) * each + i)) {}
      })",
                              version_2);
  std::vector<Owned<cl_command_queue>> queues;
  const auto start = [&](const char* name, size_t size, const auto&... arguments) {
    const Owned kernel = create(clCreateKernel, program, name);
    set_arguments(kernel, arguments...);
    EXPECT_OK(clEnqueueNDRangeKernel(queues.emplace_back(make_queue()), kernel, 1, nullptr, &size,
                                     nullptr, 0, nullptr, nullptr));
  };
  const Owned out = make_buffer(sizeof(int) * items * each);
  Owned pipe = make_pipe(4, 64);
  start("consume", items, pipe, out, each);
  for (int stage = 2; stage < GetParam(); ++stage) {
    Owned earlier = make_pipe(4, 64);
    start("forward", 1, earlier, pipe, items * each);
    pipe = std::move(earlier);
  }
  start("produce", items, pipe, each);
  for (const auto& stage : queues) EXPECT_OK(clFinish(stage));
  EXPECT_EQ(sorted(download<int>(out)), below(items * each));
}

INSTANTIATE_TEST_SUITE_P(Pipes, Stages, testing::Values(2, 3, 9));

}  // namespace
}  // namespace trefoil::test
