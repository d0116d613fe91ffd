// Multiplies two matrices on the first OpenCL device, and checks the product on the host.

#define _POSIX_C_SOURCE 200809L

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { size = 512, tile = 16 };

static const char* source =
    "#define TILE 16\n"
    "kernel void multiply(global const float* a, global const float* b, global float* c, int n) {\n"
    "  local float a_tile[TILE][TILE], b_tile[TILE][TILE];\n"
    "  int x = get_local_id(0), y = get_local_id(1);\n"
    "  int column = get_global_id(0), row = get_global_id(1);\n"
    "  float sum = 0;\n"
    "  for (int start = 0; start < n; start += TILE) {\n"
    "    a_tile[y][x] = a[row * n + start + x];\n"
    "    b_tile[y][x] = b[(start + y) * n + column];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  c[row * n + column] = sum;\n"
    "}\n";

static float a[size][size], b[size][size], product[size][size];

static void check(cl_int status, const char* step) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with OpenCL error %d\n", step, status);
  exit(EXIT_FAILURE);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

static cl_kernel build_kernel(cl_context context, cl_device_id device) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "creating the program");
  status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    char log[4096] = "";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
  }
  check(status, "building the program");
  cl_kernel kernel = clCreateKernel(program, "multiply", &status);
  check(status, "creating the kernel");
  clReleaseProgram(program);
  return kernel;
}

static double launch(cl_command_queue queue, cl_kernel kernel) {
  const size_t global[] = {size, size}, local[] = {tile, tile};
  const double start = milliseconds();
  check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL), "launching");
  check(clFinish(queue), "finishing");
  return milliseconds() - start;
}

static int count_wrong_elements(void) {
  int wrong = 0;
  for (int row = 0; row < size; row++) {
    float expected[size] = {0};
    for (int k = 0; k < size; k++) {
      for (int column = 0; column < size; column++) expected[column] += a[row][k] * b[k][column];
    }
    for (int column = 0; column < size; column++) wrong += product[row][column] != expected[column];
  }
  return wrong;
}

int main(void) {
  // Small whole numbers keep every sum exact, whatever the order of the additions.
  for (int row = 0; row < size; row++) {
    for (int column = 0; column < size; column++) {
      a[row][column] = (float)(rand() % 17 - 8);
      b[row][column] = (float)(rand() % 17 - 8);
    }
  }

  cl_platform_id platform;
  cl_device_id device;
  char name[256];
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");
  printf("Device: %s\n", name);

  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "creating the context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating the queue");
  cl_kernel kernel = build_kernel(context, device);

  void* contents[] = {a, b, product};
  cl_mem buffers[3];
  for (cl_uint i = 0; i < 3; i++) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, contents[i], &status);
    check(status, "creating a buffer");
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "setting a matrix");
  }
  const cl_int n = size;
  check(clSetKernelArg(kernel, 3, sizeof n, &n), "setting the size");

  launch(queue, kernel);  // The first launch may still compile.
  const double time = launch(queue, kernel);
  check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof product, product, 0, NULL, NULL),
        "reading the product");

  for (int i = 0; i < 3; i++) clReleaseMemObject(buffers[i]);
  clReleaseKernel(kernel);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);

  const int wrong = count_wrong_elements();
  if (wrong != 0) {
    fprintf(stderr, "%d elements of the product are wrong\n", wrong);
    return EXIT_FAILURE;
  }
  printf("%d x %d matrix product: correct, in %.2f ms (%.1f GFLOP/s)\n", size, size, time,
         2e-6 * size * size * size / time);
  return EXIT_SUCCESS;
}
