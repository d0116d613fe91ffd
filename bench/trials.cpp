#include "trials.h"

#include <sched.h>
#include <sys/mman.h>

#include <barrier>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "session.h"

namespace trefoil::bench {
namespace {

class KernelTrial : public Trial {
 public:
  KernelTrial(const Driver& driver, const std::string& name, const Workload& workload,
              bool finish_each)
      : session_(driver.device),
        loaded_(session_, workload, kernel_source(name), name),
        finish_each_(finish_each) {}

  void run(int times) override {
    while (times-- > 0) {
      loaded_.enqueue_run();
      if (finish_each_ || times == 0) session_.finish();
    }
  }

  void verify() override { loaded_.verify(); }

 private:
  Session session_;
  Loaded loaded_;
  bool finish_each_;
};

class NativeTriadTrial : public Trial {
 public:
  explicit NativeTriadTrial(const Workload& triad)
      : triad_(triad),
        size_(triad.memories[0].initial.size()),
        a_(copy(0)),
        b_(copy(1)),
        c_(copy(2)) {}

  void run(int times) override {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    const int cores = CPU_COUNT(&allowed);
    const float factor = std::get<float>(triad_.launches[0].arguments[3]);
    const size_t count = size_ / sizeof(float);
    std::barrier pass_done(cores);
    const auto work = [&](int core) {
      const size_t begin = count * core / cores, end = count * (core + 1) / cores;
      for (int pass = 0; pass < times; pass++) {
        for (size_t i = begin; i < end; i++) a_[i] = b_[i] + factor * c_[i];
        pass_done.arrive_and_wait();
      }
    };
    std::vector<std::jthread> threads;
    for (int core = 1; core < cores; core++) threads.emplace_back(work, core);
    work(0);
  }

  void verify() override {
    run(1);
    const Bytes result = to_bytes<float>({a_.get(), size_ / sizeof(float)});
    if (const auto fault = triad_.expectations[0].find_fault(result)) {
      throw std::runtime_error("wrong result: " + *fault);
    }
  }

 private:
  using Array = std::unique_ptr<float[], void (*)(void*)>;

  // In huge pages, so that the loop is as fast as this machine allows.
  Array copy(size_t index) const {
    constexpr size_t huge_page = 2 << 20;
    const size_t rounded = (size_ / huge_page + 1) * huge_page;
    Array array(static_cast<float*>(std::aligned_alloc(huge_page, rounded)), std::free);
    if (!array) throw std::bad_alloc();
    madvise(array.get(), rounded, MADV_HUGEPAGE);
    std::memcpy(array.get(), triad_.memories[index].initial.data(), size_);
    return array;
  }

  const Workload& triad_;
  size_t size_;
  Array a_, b_, c_;
};

class TransferTrial : public Trial {
 public:
  TransferTrial(const Driver& driver, Transfer transfer, size_t bytes)
      : session_(driver.device),
        transfer_(transfer),
        data_(to_bytes<cl_uint>(Random().whole<cl_uint>(bytes / sizeof(cl_uint), 1ull << 32))),
        host_(data_.size()),
        source_(session_.allocate({data_, CL_MEM_READ_WRITE, {}})),
        target_(session_.allocate({host_, CL_MEM_READ_WRITE, {}})) {}

  void run(int times) override {
    while (times-- > 0) {
      check(enqueue(), "transferring");
      session_.finish();
    }
  }

  void verify() override {
    run(1);
    if (transfer_ != Transfer::read) check(read(target_.get()), "reading");
    const bool right =
        transfer_ == Transfer::fill ? host_ == Bytes(host_.size(), filler) : host_ == data_;
    if (!right) throw std::runtime_error("wrong result");
  }

 private:
  static constexpr std::byte filler{0x5a};

  cl_int read(cl_mem buffer) {
    return clEnqueueReadBuffer(session_.queue(), buffer, CL_TRUE, 0, host_.size(), host_.data(), 0,
                               nullptr, nullptr);
  }

  cl_int enqueue() {
    if (transfer_ == Transfer::read) return read(source_.get());
    if (transfer_ == Transfer::write) {
      return clEnqueueWriteBuffer(session_.queue(), target_.get(), CL_TRUE, 0, data_.size(),
                                  data_.data(), 0, nullptr, nullptr);
    }
    if (transfer_ == Transfer::copy) {
      return clEnqueueCopyBuffer(session_.queue(), source_.get(), target_.get(), 0, 0, data_.size(),
                                 0, nullptr, nullptr);
    }
    const std::byte pattern[] = {filler, filler, filler, filler};
    return clEnqueueFillBuffer(session_.queue(), target_.get(), pattern, sizeof pattern, 0,
                               data_.size(), 0, nullptr, nullptr);
  }

  Session session_;
  Transfer transfer_;
  Bytes data_;
  Bytes host_;
  Owned<cl_mem> source_;
  Owned<cl_mem> target_;
};

}  // namespace

MakeTrial kernel_trial(const std::string& name, const Workload& workload) {
  return [&](const Driver& driver) {
    return std::make_unique<KernelTrial>(driver, name, workload, false);
  };
}

MakeTrial native_triad_trial(const Workload& triad) {
  return [&](const Driver&) { return std::make_unique<NativeTriadTrial>(triad); };
}

MakeTrial round_trip_trial() {
  return [workload = single_saxpy()](const Driver& driver) {
    return std::make_unique<KernelTrial>(driver, "saxpy", workload, true);
  };
}

MakeTrial transfer_trial(Transfer transfer, size_t bytes) {
  return [=](const Driver& driver) {
    return std::make_unique<TransferTrial>(driver, transfer, bytes);
  };
}

}  // namespace trefoil::bench
