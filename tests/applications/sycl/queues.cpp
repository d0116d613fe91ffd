// In-order queues, dependencies between events, host tasks, priorities and profiling.

#include "program.h"

namespace {

sycl::queue queue_with(const Program& program, const sycl::property_list& properties) {
  return {program.queue.get_context(), program.queue.get_device(), properties};
}

void short_kernels(Program& program) {
  constexpr int steps = 200;
  sycl::queue queue = queue_with(program, sycl::property::queue::in_order());
  auto values = program.shared<unsigned>(1024);
  const auto run = [&, out = values.data()](bool waits) {
    queue.fill(out, 1U, values.size());
    for (int step = 0; step < steps; ++step) {
      queue.parallel_for(values.size(), [=](sycl::id<1> i) { out[i] = out[i] * 3 + step; });
      if (waits) queue.wait();
    }
    queue.wait();
  };
  unsigned expected = 1;
  for (int step = 0; step < steps; ++step) expected = expected * 3 + step;
  for (const bool waits : {false, true}) {
    const std::string name = waits ? "round_trips" : "chain_of_launches";
    program.run(name, [&] { run(waits); });
    program.expect_each(name, values, values.size(), [&](size_t) { return expected; });
  }
}

void diamonds_with_host_tasks(Program& program) {
  constexpr int rounds = 20;
  sycl::queue& queue = program.queue;
  auto values = program.shared<int>(3);
  program.run("host_tasks", [&, out = values.data()] {
    sycl::event joined = queue.memset(out, 0, 3 * sizeof(int));
    for (int round = 0; round < rounds; ++round) {
      const sycl::event left = queue.single_task(joined, [=] { out[1] = out[0] + 1; });
      const sycl::event right = queue.submit([&](sycl::handler& handler) {
        handler.depends_on(joined);
        handler.host_task([=] { out[2] = out[0] + 2; });
      });
      joined = queue.single_task({left, right}, [=] { out[0] = (out[1] + out[2]) / 2 + 1; });
    }
  });
  program.expect("diamonds", values[0] == 2 * rounds);
}

void host_task_on_a_buffer(Program& program) {
  sycl::buffer<int> buffer(100);
  const auto add_index = [&](sycl::handler& handler) {
    const sycl::accessor values(buffer, handler);
    handler.parallel_for(100, [=](sycl::id<1> i) { values[i] += i; });
  };
  program.queue.submit(
      [&](sycl::handler& handler) { handler.fill(sycl::accessor(buffer, handler), 1); });
  program.queue.submit(add_index);
  program.queue.submit([&](sycl::handler& handler) {
    const sycl::accessor values(buffer, handler, sycl::read_write_host_task);
    handler.host_task([=] {
      for (int& value : values) value *= 10;
    });
  });
  program.queue.submit(add_index);
  program.expect_each("host task", sycl::host_accessor(buffer), 100,
                      [](size_t i) { return 11 * i + 10; });
}

void profiling_and_barriers(Program& program) {
  namespace when = sycl::info::event_profiling;
  sycl::queue first = queue_with(program, {sycl::property::queue::enable_profiling(),
                                           sycl::ext::oneapi::property::queue::priority_high()});
  sycl::queue second = queue_with(program, sycl::ext::oneapi::property::queue::priority_low());
  auto values = program.shared<int>(1 << 16);
  int* out = values.data();
  const sycl::event written = first.parallel_for(values.size(), [=](sycl::id<1> i) { out[i] = i; });
  second.ext_oneapi_submit_barrier({written});
  second.parallel_for(values.size(), [=](sycl::id<1> i) { out[i] *= 2; }).wait();
  program.expect_each("two queues", values, values.size(), [](size_t i) { return 2 * i; });
  const uint64_t start = written.get_profiling_info<when::command_start>();
  program.expect("the order of profiled times",
                 written.get_profiling_info<when::command_submit>() <= start &&
                     start < written.get_profiling_info<when::command_end>());
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  short_kernels(program);
  diamonds_with_host_tasks(program);
  host_task_on_a_buffer(program);
  profiling_and_barriers(program);
  return program.status();
}
