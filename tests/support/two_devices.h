#pragma once

#include <array>
#include <cstdlib>

#include "support/fixture.h"

namespace trefoil::test {

// A DeviceTest whose context has the chosen device, and a CPU device beside it. It changes a
// setting, so it needs an executable of its own.
template <typename Base>
class WithTwoDevices : public Base {
 protected:
  static void SetUpTestSuite() {
    const char* chosen = std::getenv("TREFOIL_DEVICES");
    setenv("TREFOIL_DEVICES", (std::string(chosen ? chosen : "") + ",lanepipe,llvmpipe").c_str(),
           1);
  }

  void SetUp() override {
    std::array<cl_device_id, 2> both{};
    cl_uint count = 0;
    check(clGetDeviceIDs(this->platform, CL_DEVICE_TYPE_ALL, 2, both.data(), &count));
    if (count < 2) GTEST_SKIP() << "there is only one device";
    other = both[1];
    this->context = create(clCreateContext, nullptr, 2U, both.data(), nullptr, nullptr);
    this->queue = this->make_queue();
  }

  cl_device_id other = nullptr;
};

}  // namespace trefoil::test
