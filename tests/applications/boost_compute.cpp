// Checks Boost.Compute's algorithms against those of the standard library.

#define CL_TARGET_OPENCL_VERSION 220

#include <algorithm>
#include <boost/compute.hpp>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

namespace compute = boost::compute;

int main() {
  std::vector<int> values(100'003);
  std::mt19937 generator(1);
  std::generate(values.begin(), values.end(), [&] { return generator() % 10'000; });
  compute::vector<int> on_device(values);
  int failures = 0;
  const auto expect = [&](const char* what, bool holds) {
    std::vector<int> copied(values.size());
    compute::copy_n(on_device.begin(), values.size(), copied.begin());
    if (holds && copied == values) return;
    std::printf("wrong: %s\n", what);
    ++failures;
  };

  compute::transform(on_device.begin(), on_device.end(), on_device.begin(), compute::_1 * 3 - 7);
  for (int& value : values) value = value * 3 - 7;
  expect("transform", true);
  expect("accumulate", compute::accumulate(on_device.begin(), on_device.end(), 0) ==
                           std::accumulate(values.begin(), values.end(), 0));
  expect("count", compute::count(on_device.begin(), on_device.end(), 23) ==
                      static_cast<size_t>(std::count(values.begin(), values.end(), 23)));
  expect("max_element", *compute::max_element(on_device.begin(), on_device.end()) ==
                            *std::max_element(values.begin(), values.end()));

  compute::sort(on_device.begin(), on_device.end());
  std::sort(values.begin(), values.end());
  expect("sort", true);

  const auto end = compute::unique(on_device.begin(), on_device.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  expect("unique", static_cast<size_t>(end - on_device.begin()) == values.size());

  compute::inclusive_scan(on_device.begin(), end, on_device.begin());
  std::partial_sum(values.begin(), values.end(), values.begin());
  expect("inclusive_scan", true);
  return failures != 0;
}
