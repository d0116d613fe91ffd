// An application for a debugger or a profiler to watch.
//
//   debugging-host OPTIONS KERNEL GLOBAL LOCAL LAUNCHES FILE...
//
// A FILE is a program binary, SPIR-V, or source that is passed as a string. Several are linked. The
// kernel takes a buffer in which each int holds its index, local memory, and the number 7. The
// build log and the first ints are printed.

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

namespace {

cl_int status = CL_SUCCESS;

void check(cl_int code, const char* what) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "%s failed with %d\n", what, code);
  std::exit(EXIT_FAILURE);
}

cl_program load(cl_context context, cl_device_id device, const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const char* text = bytes.c_str();
  const auto* binary = reinterpret_cast<const unsigned char*>(text);
  const size_t size = bytes.size();
  if (bytes.starts_with("\x7f")) {
    return clCreateProgramWithBinary(context, 1, &device, &size, &binary, nullptr, &status);
  }
  if (bytes.starts_with("\x03\x02")) return clCreateProgramWithIL(context, text, size, &status);
  return clCreateProgramWithSource(context, 1, &text, &size, &status);
}

cl_program build(cl_context context, cl_device_id device, const char* options,
                 const std::vector<char*>& paths) {
  std::vector<cl_program> parts;
  for (const char* path : paths) {
    parts.push_back(load(context, device, path));
    check(status, path);
    if (paths.size() == 1) break;
    check(
        clCompileProgram(parts.back(), 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr),
        "clCompileProgram");
  }
  cl_program program = parts[0];
  if (parts.size() == 1) {
    status = clBuildProgram(program, 0, nullptr, options, nullptr, nullptr);
  } else {
    program = clLinkProgram(context, 0, nullptr, "", parts.size(), parts.data(), nullptr, nullptr,
                            &status);
  }
  std::vector<char> log(1 << 16);
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
  std::fputs(log.data(), stdout);
  check(status, "the build");
  return program;
}

}  // namespace

int main(int count, char** arguments) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
  cl_program program = build(context, device, arguments[1], {arguments + 6, arguments + count});
  cl_kernel kernel = clCreateKernel(program, arguments[2], &status);
  check(status, "clCreateKernel");

  std::vector<cl_int> ints(1 << 16);
  std::iota(ints.begin(), ints.end(), 0);
  const size_t size = ints.size() * sizeof(cl_int);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, ints.data(), &status);
  const cl_int number = 7;
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "the buffer");
  check(clSetKernelArg(kernel, 1, 1024, nullptr), "the local memory");
  check(clSetKernelArg(kernel, 2, sizeof number, &number), "the number");
  const size_t global = std::stoul(arguments[3]);
  const size_t local = std::stoul(arguments[4]);
  for (int launches = std::stoi(arguments[5]); launches > 0; --launches) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr),
          "the launch");
  }
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, ints.data(), 0, nullptr, nullptr),
        "reading");
  std::printf("results: %d %d %d %d\n", ints[0], ints[1], ints[2], ints[3]);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
