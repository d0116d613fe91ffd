#include "native.h"

#include <sched.h>
#include <sys/mman.h>

#include <atomic>
#include <barrier>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "peak_loops.h"

namespace trefoil::bench {
namespace {

// In each pass, calls work(begin, end) on every core with its share of `count`.
void on_every_core(int passes, size_t count, const auto& work) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int cores = CPU_COUNT(&allowed);
  std::barrier pass_done(cores);
  const auto share = [&](int core) {
    for (int pass = 0; pass < passes; pass++) {
      work(count * core / cores, count * (core + 1) / cores);
      pass_done.arrive_and_wait();
    }
  };
  std::vector<std::jthread> threads;
  for (int core = 1; core < cores; core++) threads.emplace_back(share, core);
  share(0);
}

template <typename T>
using Array = std::unique_ptr<T[], void (*)(void*)>;

// Huge pages make a loop as fast as this machine allows.
template <typename T>
Array<T> in_huge_pages(const Bytes& bytes) {
  constexpr size_t huge_page = 2 << 20;
  const size_t rounded = (bytes.size() / huge_page + 1) * huge_page;
  Array<T> array(static_cast<T*>(std::aligned_alloc(huge_page, rounded)), std::free);
  if (!array) throw std::bad_alloc();
  madvise(array.get(), rounded, MADV_HUGEPAGE);
  std::memcpy(array.get(), bytes.data(), bytes.size());
  return array;
}

class TriadTrial : public Trial {
 public:
  explicit TriadTrial(const Workload& triad)
      : triad_(triad),
        count_(triad.memories[0].initial.size() / sizeof(float)),
        a_(in_huge_pages<float>(triad.memories[0].initial)),
        b_(in_huge_pages<float>(triad.memories[1].initial)),
        c_(in_huge_pages<float>(triad.memories[2].initial)) {}

  void run(int times) override {
    on_every_core(times, count_, [&](size_t begin, size_t end) {
      const float factor = std::get<float>(triad_.launches[0].arguments[3]);
      for (size_t i = begin; i < end; i++) a_[i] = b_[i] + factor * c_[i];
    });
  }

  void verify() override {
    run(1);
    if (const auto fault = triad_.expectations[0].find_fault(to_bytes<float>({a_.get(), count_}))) {
      throw std::runtime_error("wrong result: " + *fault);
    }
  }

 private:
  const Workload& triad_;
  size_t count_;
  Array<float> a_, b_, c_;
};

class FmaTrial : public Trial {
 public:
  explicit FmaTrial(double operations) : blocks_(operations / (2 * multiply_adds_in_block)) {}

  void run(int times) override {
    on_every_core(times, blocks_, [&](size_t begin, size_t end) {
      growth_ += multiply_add_blocks(end - begin, 1, 1);
    });
  }

  void verify() override {
    growth_ = 0;
    run(1);
    if (growth_ != blocks_ * multiply_adds_in_block) throw std::runtime_error("wrong result");
  }

 private:
  size_t blocks_;
  std::atomic<double> growth_ = 0;
};

class ReadTrial : public Trial {
 public:
  explicit ReadTrial(const Bytes& data)
      : count_(data.size() / sizeof(uint32_t)), words_(in_huge_pages<uint32_t>(data)) {}

  void run(int times) override {
    on_every_core(times, count_, [&](size_t begin, size_t end) {
      sum_ += sum_words({words_.get() + begin, end - begin});
    });
  }

  void verify() override {
    sum_ = 0;
    run(1);
    uint32_t expected = 0;
    for (size_t i = 0; i < count_; i++) expected += words_[i];
    if (sum_ != expected) throw std::runtime_error("wrong result");
  }

 private:
  size_t count_;
  Array<uint32_t> words_;
  std::atomic<uint32_t> sum_ = 0;
};

}  // namespace

MakeTrial native_triad_trial(const Workload& triad) {
  return [&](const Driver&) { return std::make_unique<TriadTrial>(triad); };
}

MakeTrial native_fma_trial(double operations) {
  return [=](const Driver&) { return std::make_unique<FmaTrial>(operations); };
}

MakeTrial native_read_trial(const Bytes& data) {
  return [&](const Driver&) { return std::make_unique<ReadTrial>(data); };
}

}  // namespace trefoil::bench
