#pragma once

#include <CL/cl_ext.h>

#include <stdexcept>
#include <string>

namespace trefoil::test {

template <typename Function>
Function* extension_function(cl_platform_id platform, const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (!address) throw std::runtime_error(std::string("the platform has no ") + name);
  return reinterpret_cast<Function*>(address);
}

}  // namespace trefoil::test

// An extension's entry point, in a test with a `platform`: EXTENSION(clMemFreeINTEL)(context, p).
#define EXTENSION(name) ::trefoil::test::extension_function<decltype(name)>(platform, #name)
