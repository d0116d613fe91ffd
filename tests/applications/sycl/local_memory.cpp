// nd_range kernels with local memory and barriers, and hierarchical parallelism.

#include "program.h"

namespace {

constexpr size_t tile = 16;

void matrix_product(Program& program) {
  constexpr size_t side = 384;
  const auto left = program.random<float>(side * side, -1, 1);
  const auto right = program.random<float>(side * side, -1, 1);
  auto product = program.shared<float>(side * side);
  program.run("matrix_product", [&, a = left.data(), b = right.data(), c = product.data()] {
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<float, 2> a_tile({tile, tile}, handler);
      const sycl::local_accessor<float, 2> b_tile({tile, tile}, handler);
      handler.parallel_for(sycl::nd_range<2>({side, side}, {tile, tile}),
                           [=](sycl::nd_item<2> item) {
                             const size_t row = item.get_global_id(0);
                             const size_t column = item.get_global_id(1);
                             const size_t y = item.get_local_id(0);
                             const size_t x = item.get_local_id(1);
                             float sum = 0;
                             for (size_t first = 0; first < side; first += tile) {
                               a_tile[y][x] = a[row * side + first + x];
                               b_tile[y][x] = b[(first + y) * side + column];
                               sycl::group_barrier(item.get_group());
                               for (size_t k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
                               sycl::group_barrier(item.get_group());
                             }
                             c[row * side + column] = sum;
                           });
    });
  });
  const auto expected = [&](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < side; ++k) sum += left[i / side * side + k] * right[k * side + i % side];
    return sum;
  };
  program.expect_each("product", product, side * side, expected, 1e-4);
}

void transpose(Program& program) {
  constexpr size_t side = 1024;
  const auto from = program.random<int>(side * side, 0, 1e9);
  auto to = program.shared<int>(side * side);
  program.run("transpose", [&, in = from.data(), out = to.data()] {
    program.queue.parallel_for(
        sycl::nd_range<2>({side, side}, {tile, tile}), [=](sycl::nd_item<2> item) {
          auto& block = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[tile][tile + 1]>(
              item.get_group());
          const size_t y = item.get_local_id(0);
          const size_t x = item.get_local_id(1);
          block[y][x] = in[item.get_global_linear_id()];
          sycl::group_barrier(item.get_group());
          out[(item.get_group(1) * tile + y) * side + item.get_group(0) * tile + x] = block[x][y];
        });
  });
  program.expect_each("transpose", to, side * side,
                      [&](size_t i) { return from[i % side * side + i / side]; });
}

void bitonic_sort(Program& program) {
  constexpr size_t count = 1 << 17;
  constexpr size_t group = 256;
  auto keys = program.random<unsigned>(count, 0, 4e9);
  auto sorted = program.shared<unsigned>(count);
  program.run("bitonic_sort", [&, in = keys.data(), out = sorted.data()] {
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<unsigned> local(group, handler);
      handler.parallel_for(sycl::nd_range<1>(count, group), [=](sycl::nd_item<1> item) {
        const unsigned own = item.get_local_id(0);
        unsigned key = in[item.get_global_id(0)];
        for (unsigned run = 2; run <= group; run *= 2) {
          for (unsigned distance = run / 2; distance > 0; distance /= 2) {
            local[own] = key;
            sycl::group_barrier(item.get_group());
            const unsigned other = local[own ^ distance];
            const bool keeps_less = ((own & run) == 0) == ((own & distance) == 0);
            key = keeps_less ? sycl::min(key, other) : sycl::max(key, other);
            sycl::group_barrier(item.get_group());
          }
        }
        out[item.get_global_id(0)] = key;
      });
    });
  });
  for (auto first = keys.begin(); first != keys.end(); first += group)
    std::sort(first, first + group);
  program.expect_each("sort", sorted, count, [&](size_t i) { return keys[i]; });
}

void hierarchical(Program& program) {
  constexpr size_t groups = 40;
  constexpr size_t size = 64;
  auto reversed = program.shared<int>(groups * size);
  program.queue.submit([&, out = reversed.data()](sycl::handler& handler) {
    handler.parallel_for_work_group(
        sycl::range(groups), sycl::range(size), [=](sycl::group<1> group) {
          int values[size];
          const int first = group.get_group_id(0) * size;
          group.parallel_for_work_item([&](sycl::h_item<1> item) {
            values[item.get_local_id(0)] = first + item.get_local_id(0);
          });
          group.parallel_for_work_item([&](sycl::h_item<1> item) {
            out[item.get_global_id(0)] = values[size - 1 - item.get_local_id(0)];
          });
        });
  });
  program.queue.wait_and_throw();
  program.expect_each("hierarchical", reversed, groups * size,
                      [](size_t i) { return i ^ (size - 1); });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  matrix_product(program);
  transpose(program);
  bitonic_sort(program);
  hierarchical(program);
  return program.status();
}
