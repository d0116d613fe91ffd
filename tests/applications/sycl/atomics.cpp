// atomic_ref on integers and floating-point numbers, in global and local memory.

#include "program.h"

namespace {

using sycl::access::address_space;

template <typename T, address_space space = address_space::generic_space>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, space>;

void histogram(Program& program) {
  constexpr size_t bins = 256;
  constexpr size_t each = 64;
  const auto bytes = program.random<uint8_t>(1 << 21, 0, bins);
  auto counts = program.shared<unsigned>(bins);
  program.run("histogram", [&, in = bytes.data(), out = counts.data()] {
    std::fill(counts.begin(), counts.end(), 0);
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::local_accessor<unsigned> local(bins, handler);
      handler.parallel_for(
          sycl::nd_range<1>(bytes.size() / each, bins), [=](sycl::nd_item<1> item) {
            const size_t own = item.get_local_id(0);
            local[own] = 0;
            sycl::group_barrier(item.get_group());
            for (size_t turn = 0; turn < each; ++turn) {
              const uint8_t byte = in[(item.get_group(0) * each + turn) * bins + own];
              ++Atomic<unsigned, address_space::local_space>(local[byte]);
            }
            sycl::group_barrier(item.get_group());
            Atomic<unsigned, address_space::global_space>(out[own]) += local[own];
          });
    });
  });
  std::vector<unsigned> expected(bins);
  for (const uint8_t byte : bytes) ++expected[byte];
  program.expect_each("histogram", counts, bins, [&](size_t i) { return expected[i]; });
}

void scatter_add(Program& program) {
  constexpr size_t cells = 1 << 16;
  const auto places = program.random<int>(1 << 18, 0, cells);
  auto grid = program.shared<float>(cells);
  program.run("scatter_add", [&, in = places.data(), out = grid.data()] {
    std::fill(grid.begin(), grid.end(), 0);
    program.queue.parallel_for(places.size(),
                               [=](sycl::id<1> i) { Atomic<float>(out[in[i]]) += 0.25F; });
  });
  std::vector<float> expected(cells);
  for (const int place : places) expected[place] += 0.25F;
  program.expect_each("scatter", grid, cells, [&](size_t i) { return expected[i]; });
}

template <typename T>
void every_operation(Program& program, const std::string& name) {
  constexpr int items = 3000;
  auto values = program.shared<T>(6, 500);
  program.queue.parallel_for(items, [out = values.data()](sycl::id<1> id) {
    const T own = static_cast<T>(id[0]);
    Atomic<T>(out[0]).fetch_add(own);
    Atomic<T>(out[1]).fetch_sub(2);
    Atomic<T>(out[2]).fetch_min(own + 7);
    Atomic<T>(out[3]).fetch_max(own);
    const Atomic<T> counter(out[4]);
    for (T seen = counter.load(); !counter.compare_exchange_weak(seen, seen + 3);) {
    }
    Atomic<T>(out[5]).exchange(9, sycl::memory_order::acq_rel);
  });
  program.queue.wait_and_throw();
  const int expected[] = {
      500 + items * (items - 1) / 2, 500 - 2 * items, 7, items - 1, 500 + 3 * items, 9};
  program.expect_each(name, values, 6, [&](size_t i) { return expected[i]; });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  histogram(program);
  scatter_add(program);
  every_operation<int>(program, "int");
  every_operation<float>(program, "float");
  if (program.has(sycl::aspect::atomic64)) {
    every_operation<int64_t>(program, "long");
    if (program.has(sycl::aspect::fp64)) every_operation<double>(program, "double");
  }
  return program.status();
}
