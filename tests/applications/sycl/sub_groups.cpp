// Sub-groups of each size that the device lists.

#include <numeric>

#include "program.h"

namespace {

constexpr size_t group = 128;

bool has_size(const Program& program, size_t size) {
  const auto sizes = program.queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
  return std::count(sizes.begin(), sizes.end(), size) != 0;
}

struct Seen {
  int size, lane, sum, before, mirrored, next, neighbour, odd_lanes;
  int64_t wide;
  int8_t narrow;
};

template <int size>
void exchanges(Program& program) {
  if (!has_size(program, size)) return;
  auto seen = program.shared<Seen>(2 * group);
  program.queue.parallel_for(
      sycl::nd_range<1>(seen.size(), group),
      [out = seen.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(size)]] {
        const sycl::sub_group lanes = item.get_sub_group();
        const int own = item.get_global_id(0);
        const int lane = lanes.get_local_id();
        out[own] = {static_cast<int>(lanes.get_max_local_range()[0]),
                    lane,
                    reduce_over_group(lanes, own, sycl::plus<>()),
                    exclusive_scan_over_group(lanes, 1, sycl::plus<>()),
                    select_from_group(lanes, own, size - 1 - lane),
                    shift_group_left(lanes, own),
                    permute_group_by_xor(lanes, own, 1),
                    static_cast<int>(sycl::ext::oneapi::group_ballot(lanes, lane % 2).count()),
                    shift_group_right(lanes, int64_t{own} << 33, 2),
                    group_broadcast(lanes, static_cast<int8_t>(own % 100), 3)};
      });
  program.queue.wait_and_throw();
  for (int own = 0; own < static_cast<int>(seen.size()); ++own) {
    const Seen& got = seen[own];
    const int lane = own % size;
    const int first = own - lane;
    const bool right =
        got.size == size && got.lane == lane && got.sum == first * size + size * (size - 1) / 2 &&
        got.before == lane && got.mirrored == (own ^ (size - 1)) &&
        (lane == size - 1 || got.next == own + 1) && got.neighbour == (own ^ 1) &&
        got.odd_lanes == size / 2 && (lane < 2 || got.wide == int64_t{own - 2} << 33) &&
        got.narrow == (first + 3) % 100;
    if (right) continue;
    return program.expect(
        "work-item " + std::to_string(own) + " in sub-groups of " + std::to_string(size), false);
  }
}

// A sub-group for each row, which adds its lanes by shuffles as CUDA programs do.
template <int size>
void matrix_times_vector(Program& program) {
  if (!has_size(program, size)) return;
  constexpr size_t rows = 2048;
  constexpr size_t columns = 512;
  const auto matrix = program.random<float>(rows * columns, -1, 1);
  const auto vector = program.random<float>(columns, -1, 1);
  auto result = program.shared<float>(rows);
  const std::string name = "matrix_times_vector_" + std::to_string(size);
  program.run(name, [&, a = matrix.data(), x = vector.data(), y = result.data()] {
    program.queue.parallel_for(sycl::nd_range<1>(rows * size, group),
                               [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(size)]] {
                                 const sycl::sub_group lanes = item.get_sub_group();
                                 const size_t row = item.get_global_id(0) / size;
                                 float sum = 0;
                                 for (size_t k = lanes.get_local_id(); k < columns; k += size)
                                   sum += a[row * columns + k] * x[k];
                                 for (int distance = size / 2; distance > 0; distance /= 2) {
                                   sum += permute_group_by_xor(lanes, sum, distance);
                                 }
                                 if (lanes.leader()) y[row] = sum;
                               });
  });
  const auto expected = [&](size_t row) {
    return std::inner_product(vector.begin(), vector.end(), &matrix[row * columns], 0.0);
  };
  program.expect_each(name, result, rows, expected, 1e-4);
}

void block_loads_and_stores(Program& program) {
  namespace experimental = sycl::ext::oneapi::experimental;
  const auto from = program.random<int>(4 * group, 0, 1e6);
  auto to = program.shared<int>(from.size());
  program.queue.parallel_for(
      sycl::nd_range<1>(group, group), [in = from.data(), out = to.data()](sycl::nd_item<1> item) {
        const sycl::sub_group lanes = item.get_sub_group();
        const size_t first = 4 * lanes.get_group_id() * lanes.get_max_local_range()[0];
        const experimental::properties blocks{experimental::data_placement_striped,
                                              experimental::contiguous_memory,
                                              experimental::full_group};
        sycl::vec<int, 4> values;
        experimental::group_load(lanes, in + first, values, blocks);
        experimental::group_store(lanes, values + 1, out + first, blocks);
      });
  program.queue.wait_and_throw();
  program.expect_each("blocks", to, to.size(), [&](size_t i) { return from[i] + 1; });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  program.expect("there are sub-groups of 8 or 32", has_size(program, 8) || has_size(program, 32));
  exchanges<4>(program);
  exchanges<8>(program);
  exchanges<16>(program);
  exchanges<32>(program);
  exchanges<64>(program);
  matrix_times_vector<16>(program);
  matrix_times_vector<32>(program);
  block_loads_and_stores(program);
  return program.status();
}
