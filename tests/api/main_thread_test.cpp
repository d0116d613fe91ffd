// The main thread ends with pthread_exit(), and a callback that is due only after that must still
// come. This is no Google Test, since that would catch the unwinding.

#include <CL/cl.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

int main() {
  alarm(120);
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  auto* context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  auto* queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);

  static pthread_t main_thread = pthread_self();
  const auto outlive_main = [](cl_event, cl_int, void*) { pthread_join(main_thread, nullptr); };
  const auto pass = [](cl_event, cl_int status, void*) { std::_Exit(status != CL_COMPLETE); };
  auto* gate = clCreateUserEvent(context, nullptr);
  cl_event marker = nullptr;
  if (clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker) != CL_SUCCESS ||
      clSetEventCallback(gate, CL_COMPLETE, outlive_main, nullptr) != CL_SUCCESS ||
      clSetEventCallback(marker, CL_COMPLETE, pass, nullptr) != CL_SUCCESS ||
      clSetUserEventStatus(gate, CL_COMPLETE) != CL_SUCCESS) {
    return 1;
  }
  pthread_exit(nullptr);
}
