// Graphs that are recorded from a queue, and built node by node.

#include "program.h"

namespace {

namespace graphs = sycl::ext::oneapi::experimental;

void recorded_chain(Program& program) {
  constexpr size_t count = 256;
  constexpr unsigned steps = 500;
  sycl::queue queue(program.queue.get_context(), program.queue.get_device(),
                    sycl::property::queue::in_order{});
  auto work = program.shared<unsigned>(count);
  auto result = program.shared<unsigned>(count);
  unsigned* values = work.data();
  graphs::command_graph graph(queue);
  graph.begin_recording(queue);
  queue.fill(values, 1U, count);
  for (unsigned step = 0; step < steps; ++step) {
    queue.parallel_for(count, [=](sycl::id<1> i) { values[i] = values[i] * 3 + step + i[0]; });
  }
  queue.copy(values, result.data(), count);
  graph.end_recording();
  const auto executable = graph.finalize();
  for (int run = 0; run < 4; ++run) queue.ext_oneapi_graph(executable);
  queue.wait_and_throw();
  program.expect_each("chain", result, count, [](size_t i) {
    unsigned value = 1;
    for (unsigned step = 0; step < steps; ++step) value = value * 3 + step + i;
    return value;
  });
}

void diamond(Program& program) {
  auto numbers = program.shared<int>(4);
  int* n = numbers.data();
  graphs::command_graph graph(program.queue);
  const auto add = [&](auto work) {
    return graph.add([&](sycl::handler& handler) { handler.single_task(work); });
  };
  auto bottom = add([=] { n[3] += n[1] + n[2]; });
  auto top = add([=] { ++n[0]; });
  for (auto side : {add([=] { n[1] = n[0] * 10; }), add([=] { n[2] = n[0] * 100; })}) {
    graph.make_edge(top, side);
    graph.make_edge(side, bottom);
  }
  const auto executable = graph.finalize();
  for (int run = 0; run < 4; ++run) program.queue.ext_oneapi_graph(executable);
  program.queue.wait_and_throw();
  program.expect("diamond", n[3] == 110 * (1 + 2 + 3 + 4));
}

}  // namespace

int main(int count, char** arguments) {
  Program program(count, arguments);
  program.expect("the aspect", program.has(sycl::aspect::ext_oneapi_limited_graph));
  recorded_chain(program);
  diamond(program);
  return program.status();
}
