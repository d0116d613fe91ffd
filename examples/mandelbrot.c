// Draws the Mandelbrot set by recursive subdivision, with kernels that enqueue kernels. A square
// whose border has one colour is filled with it, and any other is split into sixteen. The picture
// is checked against one whose every pixel was computed.

#define _POSIX_C_SOURCE 200809L

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { side = 2048, first_square = 256, runs = 5 };

static const char* source =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#define GROUP 64\n"
    "#define SMALLEST 16\n"
    "#define ENQUEUE(...) \\\n"
    "  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)\n"
    "\n"
    "int colour(int2 pixel) {\n"
    "  const float2 c = convert_float2(pixel) * (2.0f / SIDE) - (float2)(1.5f, 1);\n"
    "  float x = 0, y = 0;\n"
    "  int turns = 0;\n"
    "  for (; turns < 512 && x * x + y * y < 4; ++turns) {\n"
    "    const float next = x * x - y * y + c.x;\n"
    "    y = 2 * x * y + c.y;\n"
    "    x = next;\n"
    "  }\n"
    "  return turns;\n"
    "}\n"
    "\n"
    "int2 own_pixel(int2 corner) { return corner + (int2)(get_global_id(0), get_global_id(1)); }\n"
    "\n"
    "kernel void compute(global short* picture, int2 corner) {\n"
    "  const int2 pixel = own_pixel(corner);\n"
    "  picture[pixel.y * SIDE + pixel.x] = colour(pixel);\n"
    "}\n"
    "\n"
    "// Each work-group walks round one square.\n"
    "kernel void subdivide(global short* picture, int2 origin, int size) {\n"
    "  const int2 corner = origin + (int2)(get_group_id(0), get_group_id(1)) * size;\n"
    "  const int first = colour(corner);\n"
    "  bool same = true;\n"
    "  for (int step = get_local_id(0); same && step < 4 * size; step += GROUP) {\n"
    "    const int along = step % size, across = step / size % 2 * (size - 1);\n"
    "    same = first == colour(corner + (step < 2 * size ? (int2)(along, across)\n"
    "                                                     : (int2)(across, along)));\n"
    "  }\n"
    "  same = work_group_all(same);\n"
    "  if (get_local_id(0) != 0) return;\n"
    "  const size_t pixels[] = {size, size}, parts[] = {4 * GROUP, 4}, group[] = {GROUP, 1};\n"
    "  if (same) {\n"
    "    ENQUEUE(ndrange_2D(pixels), ^{\n"
    "      const int2 pixel = own_pixel(corner);\n"
    "      picture[pixel.y * SIDE + pixel.x] = first;\n"
    "    });\n"
    "  } else if (size == SMALLEST) {\n"
    "    ENQUEUE(ndrange_2D(pixels), ^{ compute(picture, corner); });\n"
    "  } else {\n"
    "    ENQUEUE(ndrange_2D(parts, group), ^{ subdivide(picture, corner, size / 4); });\n"
    "  }\n"
    "}\n";

static cl_short pictures[2][side * side];

static void check(cl_int status, const char* step) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with OpenCL error %d\n", step, status);
  exit(EXIT_FAILURE);
}

static cl_program build(cl_context context, cl_device_id device) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "creating the program");
  char text[4096];
  snprintf(text, sizeof text, "-cl-std=CL2.0 -DSIDE=%d", side);
  status = clBuildProgram(program, 1, &device, text, NULL, NULL);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    fputs(text, stderr);
  }
  check(status, "building the program");
  return program;
}

// Gives the shortest time of a few runs, in milliseconds. The first may still compile.
static double draw(cl_context context, cl_command_queue queue, cl_kernel kernel,
                   const size_t* global, const size_t* local, cl_short* picture) {
  cl_int status;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pictures[0], picture, &status);
  check(status, "creating the picture");
  const cl_int2 origin = {{0, 0}};
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "setting the picture");
  check(clSetKernelArg(kernel, 1, sizeof origin, &origin), "setting the origin");
  double best = 0;
  for (int run = 0; run < runs; run++) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL),
          "launching");
    check(clFinish(queue), "finishing");
    clock_gettime(CLOCK_MONOTONIC, &end);
    const double time = (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) * 1e-6;
    if (run == 0 || time < best) best = time;
  }
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof pictures[0], picture, 0, NULL, NULL),
        "reading the picture");
  clReleaseMemObject(buffer);
  return best;
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  char name[256];
  cl_uint queues = 0;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");
  printf("Device: %s\n", name);
  clGetDeviceInfo(device, CL_DEVICE_MAX_ON_DEVICE_QUEUES, sizeof queues, &queues, NULL);
  if (queues == 0) {
    fputs("The device has no device-side enqueue.\n", stderr);
    return EXIT_FAILURE;
  }

  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "creating the context");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
  check(status, "creating the host's queue");
  const cl_queue_properties on_device[] = {
      CL_QUEUE_PROPERTIES,
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  cl_command_queue device_queue =
      clCreateCommandQueueWithProperties(context, device, on_device, &status);
  check(status, "creating the device's queue");
  cl_program program = build(context, device);
  cl_kernel compute = clCreateKernel(program, "compute", &status);
  check(status, "creating a kernel");
  cl_kernel subdivide = clCreateKernel(program, "subdivide", &status);
  check(status, "creating a kernel");
  const cl_int size = first_square;
  check(clSetKernelArg(subdivide, 2, sizeof size, &size), "setting the size");

  const size_t pixels[] = {side, side}, group[] = {64, 1};
  const size_t squares[] = {side / first_square * group[0], side / first_square};
  const double plain = draw(context, queue, compute, pixels, NULL, pictures[0]);
  const double subdivided = draw(context, queue, subdivide, squares, group, pictures[1]);

  clReleaseKernel(compute);
  clReleaseKernel(subdivide);
  clReleaseProgram(program);
  clReleaseCommandQueue(device_queue);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);

  // A thread of the set that is thinner than a pixel can cross a border unseen. No colour is zero.
  int different = 0, missing = 0;
  for (int pixel = 0; pixel < side * side; pixel++) {
    different += pictures[0][pixel] != pictures[1][pixel];
    missing += pictures[1][pixel] == 0;
  }
  printf("%d x %d Mandelbrot set: %.1f ms by subdivision, %.1f ms pixel by pixel; %d differ\n",
         side, side, subdivided, plain, different);
  if (missing == 0 && different < side * side / 100000) return EXIT_SUCCESS;
  fprintf(stderr, "The picture is wrong: %d pixels were left out\n", missing);
  return EXIT_FAILURE;
}
