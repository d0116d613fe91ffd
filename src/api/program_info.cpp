#include "api/guard.h"
#include "api/info.h"
#include "runtime/program/program.h"

using namespace trefoil;

namespace {

std::string binary_of(const Program& program, const Device& device) {
  const auto module = program.last_build(device).module;
  return module ? compiler::save_binary(*module) : "";
}

std::vector<size_t> binary_sizes(const Program& program) {
  std::vector<size_t> sizes;
  for (const auto& device : program.devices()) sizes.push_back(binary_of(program, *device).size());
  return sizes;
}

// The buffer holds the application's pointers, and the answer goes through them.
Answered write_binaries(const Program& program, InfoWriter out) {
  const Answered answered = out.size_only(program.devices().size() * sizeof(char*));
  if (auto* const* next = static_cast<char* const*>(out.destination())) {
    for (const auto& device : program.devices()) {
      if (char* destination = *next++) std::ranges::copy(binary_of(program, *device), destination);
    }
  }
  return answered;
}

std::string kernel_names(const Program& program) {
  const auto executable = program.executable();
  std::string names;
  for (const auto& kernel : executable->kernels) {
    names += concat(names.empty() ? "" : ";", kernel.name);
  }
  return names;
}

Answered query(const Program& program, cl_program_info name, InfoWriter out) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return out.value<cl_uint>(program.reference_count());
    case CL_PROGRAM_CONTEXT: return out.value<cl_context>(program.context().handle());
    case CL_PROGRAM_NUM_DEVICES: return out.value<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES: return out.handles<cl_device_id>(program.devices());
    case CL_PROGRAM_SOURCE: return out.string(program.source() ? *program.source() : "");
    case CL_PROGRAM_IL: return out.array<char>(program.il() ? *program.il() : "");
    case CL_PROGRAM_BINARY_SIZES: return out.array<size_t>(binary_sizes(program));
    case CL_PROGRAM_BINARIES: return write_binaries(program, out);
    case CL_PROGRAM_NUM_KERNELS: return out.value<size_t>(program.executable()->kernels.size());
    case CL_PROGRAM_KERNEL_NAMES: return out.string(kernel_names(program));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      program.executable();
      return out.value<cl_bool>(CL_FALSE);
    default: unknown_query(name);
  }
}

cl_program_binary_type binary_type(const compiler::Module* module) {
  if (!module) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (module->kind) {
    case compiler::ModuleKind::object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case compiler::ModuleKind::library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

Answered query(const Build& build, cl_program_build_info name, InfoWriter out) {
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return out.value<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return out.string(build.options);
    case CL_PROGRAM_BUILD_LOG: return out.string(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return out.value<cl_program_binary_type>(binary_type(build.module.get()));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return out.value<size_t>(build.module ? build.module->global_variable_size : 0);
    default: unknown_query(name);
  }
}

}  // namespace

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void* value,
                        size_t* size_out) {
  return guard([&] { query(from_handle<Program>(program), name, {capacity, value, size_out}); });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device_handle,
                             cl_program_build_info name, size_t capacity, void* value,
                             size_t* size_out) {
  return guard([&] {
    const auto& program = from_handle<Program>(handle);
    const auto& device = from_handle<Device>(device_handle);
    require(program.has(device), CL_INVALID_DEVICE, "the program is not for ", device.name());
    query(program.last_build(device), name, {capacity, value, size_out});
  });
}
