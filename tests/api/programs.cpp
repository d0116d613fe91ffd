#include "programs.h"

#include <future>
#include <spirv-tools/libspirv.hpp>
#include <thread>

namespace trefoil::test {

std::vector<uint32_t> spirv_module(const std::string& name) {
  const bool kernel = name == "k";
  const std::string text =
      std::string(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Linkage
    OpMemoryModel Physical64 OpenCL
  )") +
      (kernel ? "OpEntryPoint Kernel %f \"k\""
              : "OpDecorate %f LinkageAttributes \"" + name + "\" Export") +
      R"(
    OpDecorate %number SpecId 1
    OpDecorate %enabled SpecId 2
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %kernel = OpTypeFunction %void %pointer
    %function = OpTypeFunction %int
    %zero = OpConstant %int 0
    %number = OpSpecConstant %int 5
    %enabled = OpSpecConstantTrue %bool
  )" +
      (kernel ? "%f = OpFunction %void None %kernel %out = OpFunctionParameter %pointer"
              : "%f = OpFunction %int None %function") +
      R"(
    %entry = OpLabel
    %value = OpSelect %int %enabled %number %zero
  )" + (kernel ? "OpStore %out %value OpReturn" : "OpReturnValue %value") +
      " OpFunctionEnd";
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_0).Assemble(text, &words));
  return words;
}

void Callback::function(cl_program program, void* self) {
  auto& callback = *static_cast<Callback*>(self);
  const auto status = info<cl_build_status>(clGetProgramBuildInfo, program, callback.device_,
                                            CL_PROGRAM_BUILD_STATUS);
  auto log =
      info<std::string>(clGetProgramBuildInfo, program, callback.device_, CL_PROGRAM_BUILD_LOG);
  if (callback.also_) callback.also_(program);
  const std::lock_guard lock(callback.mutex_);
  callback.program = program;
  callback.status = status;
  callback.log = std::move(log);
  ++callback.calls_;
  callback.called_.notify_all();
}

int Callback::wait(int count) {
  std::unique_lock lock(mutex_);
  called_.wait_for(lock, patience, [&] { return calls_ >= count; });
  return calls_;
}

cl_int ProgramTest::build_code(cl_program program, const char* options, Callback* callback) {
  return clBuildProgram(program, 0, nullptr, options, callback ? Callback::function : nullptr,
                        callback);
}

cl_int ProgramTest::compile_code(cl_program program, const char* options, Callback* callback) {
  return clCompileProgram(program, 0, nullptr, options, 0, nullptr, nullptr,
                          callback ? Callback::function : nullptr, callback);
}

Owned<cl_program> ProgramTest::compile(std::string_view source, const char* options) const {
  Owned program = make_program(source);
  const cl_int code = compile_code(program, options);
  check(code, build_log(program) + "clCompileProgram");
  return program;
}

Linked ProgramTest::link(const std::vector<cl_program>& inputs, const char* options,
                         Callback* callback, const std::vector<cl_device_id>& devices) const {
  cl_int code = 1;
  Owned program(clLinkProgram(context, devices.size(), devices.data(), options, inputs.size(),
                              inputs.data(), callback ? Callback::function : nullptr, callback,
                              &code));
  return {std::move(program), code};
}

Owned<cl_program> ProgramTest::linked(const std::vector<cl_program>& inputs,
                                      const char* options) const {
  Linked outcome = link(inputs, options);
  check(outcome.code, (outcome.program ? build_log(outcome.program) : "") + "clLinkProgram");
  return std::move(outcome.program);
}

Owned<cl_program> ProgramTest::from_il(const std::vector<uint32_t>& words) const {
  return create(clCreateProgramWithIL, context, words.data(), words.size() * sizeof(uint32_t));
}

Owned<cl_program> ProgramTest::from_binary(const std::vector<unsigned char>& binary) const {
  const size_t size = binary.size();
  const unsigned char* bytes = binary.data();
  return create(clCreateProgramWithBinary, context, 1U, &device, &size, &bytes, nullptr);
}

Owned<cl_context> ProgramTest::another_context() const {
  return create(clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
}

std::vector<unsigned char> ProgramTest::binary(cl_program program) {
  const auto sizes = info_list<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> bytes(sizes.at(0));
  std::vector<unsigned char*> pointers(sizes.size());
  pointers[0] = bytes.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*),
                         pointers.data(), nullptr));
  return bytes;
}

int ProgramTest::result(cl_program program) const {
  return stored_by(create(clCreateKernel, program, "k"));
}

int ProgramTest::stored_by(cl_kernel kernel) const {
  const Owned out = upload(std::vector{-1});
  set_arguments(kernel, out);
  launch(kernel, {1});
  return download<int>(out).at(0);
}

void ProgramTest::while_builds_wait(const std::function<void()>& body) const {
  const auto bytes = binary(build(store_seven));
  const int holders = int(std::thread::hardware_concurrency()) + 2;
  std::promise<void> go;
  Callback holder(device,
                  [gate = go.get_future().share()](cl_program) { gate.wait_for(patience); });
  for (int count = 0; count < holders; ++count) check(build_code(from_binary(bytes), "", &holder));
  EXPECT_NO_THROW(body());
  go.set_value();
  EXPECT_EQ(holder.wait(holders), holders);
}

}  // namespace trefoil::test
