// Every kind of unified shared memory, and pointers that kernels load.

#include <numeric>

#include "program.h"

namespace {

using sycl::usm::alloc;

void triad(Program& program, alloc kind, const std::string& name) {
  constexpr size_t count = 1 << 20;
  sycl::queue& queue = program.queue;
  float* a = sycl::malloc<float>(count, queue, kind);
  float* b = sycl::aligned_alloc<float>(4096, count, queue, kind);
  float* c = sycl::malloc<float>(count, queue, kind);
  program.expect("the kind of " + name, sycl::get_pointer_type(a + 5, queue.get_context()) == kind);
  program.expect("alignment", b && reinterpret_cast<uintptr_t>(b) % 4096 == 0);
  const auto source = program.random<float>(count, 0, 1);
  queue.copy(source.data(), b, count);
  queue.fill(c, 2.0F, count);
  queue.memset(a, 0, count * sizeof(float));
  queue.prefetch(b, count * sizeof(float));
  queue.wait();
  program.run(name,
              [&] { queue.parallel_for(count, [=](sycl::id<1> i) { a[i] = b[i] + 3 * c[i]; }); });
  std::vector<float> result(count);
  queue.copy(a, result.data(), count).wait();
  program.expect_each(
      name, result, count, [&](size_t i) { return source[i] + 6; }, 1e-6);
  for (float* pointer : {a, b, c}) sycl::free(pointer, queue);
}

void system_memory(Program& program) {
  if (!program.has(sycl::aspect::usm_system_allocations)) return;
  std::vector<int> values(1000);
  int* out = values.data();
  program.queue.parallel_for(values.size(), [=](sycl::id<1> i) { out[i] = i; }).wait();
  program.expect_each("system memory", values, values.size(), [](size_t i) { return i; });
}

struct SparseMatrix {
  const int* starts;
  const int* columns;
  const float* values;

  float row_times(size_t row, const float* vector) const {
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * vector[columns[at]];
    return sum;
  }
};

void sparse_product(Program& program) {
  constexpr size_t rows = 100'000;
  auto starts = program.random<int>(rows + 1, 4, 24);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  const auto columns = program.random<int>(starts.back(), 0, rows);
  const auto values = program.random<float>(starts.back(), -1, 1);
  const auto x = program.random<float>(rows, -1, 1);
  auto y = program.shared<float>(rows);
  const SparseMatrix matrix{starts.data(), columns.data(), values.data()};
  program.run("sparse_product", [&, in = x.data(), out = y.data()] {
    program.queue.parallel_for(rows,
                               [=](sycl::id<1> row) { out[row] = matrix.row_times(row, in); });
  });
  program.expect_each(
      "sparse product", y, rows, [&](size_t row) { return matrix.row_times(row, x.data()); }, 1e-5);
}

struct Node {
  const Node* next;
  int value;
};

void linked_lists(Program& program) {
  constexpr size_t lists = 16384;
  constexpr size_t length = 16;
  auto nodes = program.shared<Node>(lists * length);
  for (size_t index = 0; index < nodes.size(); ++index) {
    const bool last = index + lists >= nodes.size();
    nodes[index] = {last ? nullptr : &nodes[index + lists], static_cast<int>(index % lists)};
  }
  auto sums = program.shared<int>(lists);
  program.run("linked_lists", [&, heads = nodes.data(), out = sums.data()] {
    program.queue.parallel_for(lists, [=](sycl::id<1> list) {
      int sum = 0;
      for (const Node* node = heads + list; node; node = node->next) sum += node->value;
      out[list] = sum;
    });
  });
  program.expect_each("lists", sums, lists, [](size_t list) { return list * length; });
}

void fill_of_an_odd_size(Program& program) {
  struct Triple {
    int parts[3];
  };
  auto triples = program.shared<Triple>(100);
  program.queue.fill(triples.data(), Triple{{0, 1, 2}}, triples.size()).wait();
  program.expect_each("fill", reinterpret_cast<const int*>(triples.data()), 300,
                      [](size_t i) { return i % 3; });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  triad(program, alloc::device, "triad_device");
  triad(program, alloc::host, "triad_host");
  triad(program, alloc::shared, "triad_shared");
  system_memory(program);
  sparse_product(program);
  linked_lists(program);
  fill_of_an_odd_size(program);
  return program.status();
}
