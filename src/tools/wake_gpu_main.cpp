// trefoil-wake-gpu UUID: opens that Vulkan device and closes it. NVIDIA's driver then holds the
// GPU's clock up for some seconds. In the application's own process that would stall its
// submissions.

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <vulkan/vulkan_core.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "util/hex.h"

#define VULKAN(name) reinterpret_cast<PFN_##name>(dlsym(loader, #name))

namespace {

// Opening a device holds up other processes' allocations, so one of these serves them all. The
// name of a socket is a lock that needs no file and ends with its process.
bool is_first(const std::string& uuid) {
  sockaddr_un address{AF_UNIX};
  ("trefoil-wake-gpu-" + uuid).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return bind(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address),
              sizeof address) == 0;
}

bool open_and_close(void* loader, VkPhysicalDevice gpu) {
  const float priority = 0;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue};
  VkDevice device{};
  if (VULKAN(vkCreateDevice)(gpu, &info, nullptr, &device) != VK_SUCCESS) return false;
  VULKAN(vkDestroyDevice)(device, nullptr);
  return true;
}

bool wake(std::string_view uuid) {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo vulkan{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
  VkInstance instance{};
  std::array<VkPhysicalDevice, 64> gpus{};
  uint32_t count = gpus.size();
  if (!loader || VULKAN(vkCreateInstance)(&vulkan, nullptr, &instance) != VK_SUCCESS ||
      VULKAN(vkEnumeratePhysicalDevices)(instance, &count, gpus.data()) < 0) {
    return false;
  }
  for (VkPhysicalDevice gpu : std::span(gpus).first(count)) {
    VkPhysicalDeviceIDProperties id{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &id};
    VULKAN(vkGetPhysicalDeviceProperties2)(gpu, &properties);
    std::array<char, 2 * VK_UUID_SIZE + 1> text{};
    if (mesa_bytes_to_hex(text.data(), id.deviceUUID, VK_UUID_SIZE) == uuid) {
      return open_and_close(loader, gpu);
    }
  }
  return false;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::fputs("usage: trefoil-wake-gpu UUID\n", stderr);
    return 2;
  }
  if (!is_first(arguments[1])) return 0;
  if (!wake(arguments[1])) {
    std::fprintf(stderr, "trefoil-wake-gpu: cannot open a Vulkan device with the UUID %s\n",
                 arguments[1]);
    return 1;
  }
  std::this_thread::sleep_for(std::chrono::seconds(2));
}
