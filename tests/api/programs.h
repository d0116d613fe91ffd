#pragma once

// What the tests of program objects share.

#include <chrono>
#include <condition_variable>
#include <functional>

#include "support/fixture.h"

namespace trefoil::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Long enough for a loaded machine; it is reached only when a test fails.
inline constexpr std::chrono::seconds patience(120);

inline constexpr const char* store_seven = "kernel void k(global int* out) { *out = 7; }";
inline constexpr const char* store_value = "kernel void k(global int* out) { *out = VALUE; }";
inline constexpr const char* calls_answer =
    "int answer(void); kernel void k(global int* out) { *out = answer(); }";
inline constexpr const char* defines_answer = "int answer(void) { return 42; }";
inline constexpr const char* broken_source = "kernel void k(global int* out) { *out = nothing; }";

// A module whose function `name` gives specialization constant 1 (default 5) if constant 2
// (default true) holds, and else 0. As "k" it is a kernel that stores the value.
std::vector<uint32_t> spirv_module(const std::string& name = "k");

// Counts the calls of a build callback, and notes what the last one saw.
class Callback {
 public:
  explicit Callback(cl_device_id device, std::function<void(cl_program)> also = {})
      : device_(device), also_(std::move(also)) {}

  static void CL_CALLBACK function(cl_program program, void* self);
  // Waits for `count` calls, and gives how many there have been.
  int wait(int count = 1);
  int calls() { return wait(0); }

  cl_program program = nullptr;
  cl_build_status status = CL_BUILD_NONE;
  std::string log;

 private:
  cl_device_id device_;
  std::function<void(cl_program)> also_;
  std::mutex mutex_;
  std::condition_variable called_;
  int calls_ = 0;
};

struct Linked {
  Owned<cl_program> program;
  cl_int code;
};

class ProgramTest : public DeviceTest {
 protected:
  static cl_int build_code(cl_program program, const char* options = "",
                           Callback* callback = nullptr);
  static cl_int compile_code(cl_program program, const char* options = "",
                             Callback* callback = nullptr);
  Owned<cl_program> compile(std::string_view source, const char* options = "") const;
  Linked link(const std::vector<cl_program>& inputs, const char* options = "",
              Callback* callback = nullptr, const std::vector<cl_device_id>& devices = {}) const;
  // Throws unless the link succeeds.
  Owned<cl_program> linked(const std::vector<cl_program>& inputs, const char* options = "") const;
  Owned<cl_program> from_il(const std::vector<uint32_t>& words) const;
  Owned<cl_program> from_binary(const std::vector<unsigned char>& binary) const;
  Owned<cl_context> another_context() const;
  bool on_lavapipe() const {
    const auto name = device_info<std::string>(CL_DEVICE_NAME);
    return name.starts_with("zink") && name.find("llvmpipe") != std::string::npos;
  }

  template <typename T>
  T build_info(cl_program program, cl_program_build_info name, cl_device_id on = nullptr) const {
    return info<T>(clGetProgramBuildInfo, program, on ? on : device, name);
  }
  cl_build_status status(cl_program program, cl_device_id on = nullptr) const {
    return build_info<cl_build_status>(program, CL_PROGRAM_BUILD_STATUS, on);
  }
  cl_program_binary_type type(cl_program program, cl_device_id on = nullptr) const {
    return build_info<cl_program_binary_type>(program, CL_PROGRAM_BINARY_TYPE, on);
  }
  static std::vector<unsigned char> binary(cl_program program);
  // What one work-item of kernel "k" stores through its only argument.
  int result(cl_program program) const;
  int stored_by(cl_kernel kernel) const;

  // Runs `body` while every background thread is held in a callback, so that a build started in
  // it stays in progress.
  void while_builds_wait(const std::function<void()>& body) const;
};

}  // namespace trefoil::test
