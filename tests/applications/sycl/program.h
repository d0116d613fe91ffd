#pragma once

// What the SYCL programs share. Each checks its results, and exits with 1 if any is wrong, or with
// 77 if it does not apply. Given --time, it also prints "time NAME MILLISECONDS" for each of its
// workloads.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <sycl/sycl.hpp>
#include <vector>

template <typename T>
using Shared = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>;

class Program {
 public:
  enum class Memory { unified, buffers };

  Program(int count, char** arguments, Memory memory = Memory::unified)
      : timed_(count > 1 && std::string_view(arguments[1]) == "--time") {
    std::printf("device %s\n", queue.get_device().get_info<sycl::info::device::name>().c_str());
    if (memory == Memory::unified && queue.get_device().is_gpu() &&
        !has(sycl::aspect::usm_shared_allocations)) {
      std::puts("the device has no unified shared memory");
      std::exit(77);
    }
  }

  // Runs `work` to its end. It must leave the same results however often it runs.
  void run(const std::string& name, const std::function<void()>& work) {
    milliseconds(work);
    if (!timed_) return;
    std::vector<double> times;
    for (double total = 0; times.size() < 5 || total < 300; total += times.back()) {
      times.push_back(milliseconds(work));
    }
    std::sort(times.begin(), times.end());
    std::printf("time %s %.5f\n", name.c_str(), times[times.size() / 2]);
  }

  void expect(const std::string& what, bool holds) {
    if (!holds) std::printf("wrong: %s\n", what.c_str());
    failed_ |= !holds;
  }

  // The tolerance is relative for values above 1, and absolute for the rest.
  template <typename Values, typename Expected>
  void expect_each(const std::string& what, const Values& values, size_t count, Expected expected,
                   double tolerance = 0) {
    for (size_t index = 0; index < count; ++index) {
      const auto wanted = static_cast<long double>(expected(index));
      const auto found = static_cast<long double>(values[index]);
      if (std::abs(found - wanted) <= tolerance * std::max(1.0L, std::abs(wanted))) continue;
      return expect(what + "[" + std::to_string(index) + "] is " + std::to_string(found) +
                        ", not " + std::to_string(wanted),
                    false);
    }
  }

  template <typename T>
  Shared<T> shared(size_t count, T value = {}) {
    return Shared<T>(count, value, queue);
  }
  // From `low` up to but not including `high`, the same in every run.
  template <typename T>
  Shared<T> random(size_t count, double low, double high) {
    Shared<T> values = shared<T>(count);
    for (T& value : values) value = static_cast<T>(low + (high - low) * (generator_() / 0x1p32));
    return values;
  }

  bool has(sycl::aspect aspect) const { return queue.get_device().has(aspect); }
  int status() const { return failed_; }

  sycl::queue queue{[](const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  }};

 private:
  double milliseconds(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    queue.wait_and_throw();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  }

  const bool timed_;
  bool failed_ = false;
  std::mt19937 generator_{1};
};
