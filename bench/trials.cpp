#include "trials.h"

#include <stdexcept>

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

  void record() { loaded_.record(); }

  void run(int times) override {
    while (times-- > 0) {
      loaded_.enqueue_run();
      if (finish_each_ || times == 0) session_.finish();
    }
  }

  // A GPU takes up to a millisecond to leave the other driver's context.
  void take_turn() override {
    if (session_.is_gpu()) run(1);
  }

  void verify() override { loaded_.verify(); }

 private:
  Session session_;
  Loaded loaded_;
  bool finish_each_;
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

  void take_turn() override {
    if (session_.is_gpu()) run(1);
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

MakeTrial round_trip_trial() {
  return [workload = single_saxpy()](const Driver& driver) {
    return std::make_unique<KernelTrial>(driver, "saxpy", workload, true);
  };
}

MakeTrial chain_trial(bool recorded) {
  return [recorded, workload = chain_of_launches()](const Driver& driver) {
    auto trial = std::make_unique<KernelTrial>(driver, "chain_step", workload, true);
    if (recorded) trial->record();
    return trial;
  };
}

MakeTrial transfer_trial(Transfer transfer, size_t bytes) {
  return [=](const Driver& driver) {
    return std::make_unique<TransferTrial>(driver, transfer, bytes);
  };
}

}  // namespace trefoil::bench
