// Buffers and accessors of one to three dimensions. It needs no unified shared memory.

#include "program.h"

namespace {

template <int dimensions>
sycl::buffer<float, dimensions> numbered(sycl::range<dimensions> size) {
  sycl::buffer<float, dimensions> buffer(size);
  const sycl::host_accessor values(buffer, sycl::write_only);
  for (size_t index = 0; index < size.size(); ++index) values.get_pointer()[index] = index % 97;
  return buffer;
}

void saxpy(Program& program) {
  constexpr size_t count = 1'000'003;  // No group size divides it.
  auto x = numbered<1>(count);
  auto y = numbered<1>(count);
  sycl::buffer<float> z(count);
  program.run("saxpy", [&] {
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::accessor first(x, handler, sycl::read_only);
      const sycl::accessor second(y, handler, sycl::read_only);
      const sycl::accessor out(z, handler, sycl::write_only, sycl::no_init);
      handler.parallel_for(count, [=](sycl::id<1> i) { out[i] = 3 * first[i] + second[i]; });
    });
  });
  program.expect_each("saxpy", sycl::host_accessor(z), count, [](size_t i) { return i % 97 * 4; });
}

void stencil(Program& program) {
  constexpr size_t side = 1024;
  auto from = numbered<2>({side, side});
  auto to = numbered<2>({side, side});
  program.run("stencil", [&] {
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::accessor in(from, handler, sycl::read_only);
      const sycl::accessor out(to, handler, sycl::write_only);
      handler.parallel_for(sycl::range(side - 2, side - 2), [=](sycl::item<2> item) {
        const size_t y = item[0] + 1;
        const size_t x = item[1] + 1;
        out[y][x] = in[y - 1][x] + in[y + 1][x] + in[y][x - 1] + in[y][x + 1] - 4 * in[y][x];
      });
    });
  });
  const sycl::host_accessor result(to);
  program.expect_each("stencil", result.get_pointer(), side * side, [](size_t i) {
    const auto at = [](size_t index) { return static_cast<int>(index % 97); };
    const bool edge = (i / side + 1) % side < 2 || (i + 1) % side < 2;
    return edge ? at(i) : at(i - side) + at(i + side) + at(i - 1) + at(i + 1) - 4 * at(i);
  });
}

void box_within_a_volume(Program& program) {
  auto volume = numbered<3>({8, 9, 10});
  program.queue.submit([&](sycl::handler& handler) {
    const sycl::range size(2, 3, 4);
    const sycl::accessor box(volume, handler, size, sycl::id(1, 2, 3));
    handler.parallel_for(size, [=](sycl::id<3> at) { box[at] = -1; });
  });
  const sycl::host_accessor result(volume);
  program.expect_each("box", result.get_pointer(), 720, [](size_t i) {
    const bool inside = i / 90 - 1 < 2 && i / 10 % 9 - 2 < 3 && i % 10 - 3 < 4;
    return inside ? -1 : static_cast<int>(i % 97);
  });
}

void sub_buffers_and_write_back(Program& program) {
  alignas(128) int values[512];  // Intel's runtime has no sub-buffers of other memory.
  std::fill_n(values, 512, 1);
  {
    sycl::buffer whole(values, sycl::range(512));
    sycl::buffer<int> low(whole, 0, 256);
    sycl::buffer<int> high(whole, 256, 256);
    program.queue.submit(
        [&](sycl::handler& handler) { handler.fill(sycl::accessor(low, handler), 7); });
    program.queue.submit([&](sycl::handler& handler) {
      const sycl::accessor in(low, handler, sycl::read_only);
      const sycl::accessor out(high, handler);
      handler.parallel_for(256, [=](sycl::id<1> i) { out[i] += in[i] + i; });
    });
  }
  program.expect_each("sub-buffers", values, 512, [](size_t i) { return i < 256 ? 7 : i - 248; });
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments, Program::Memory::buffers);
  saxpy(program);
  stencil(program);
  box_within_a_volume(program);
  sub_buffers_and_write_back(program);
  return program.status();
}
