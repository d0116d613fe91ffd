// cl_intel_global_variable_access: the host reads and writes program-scope variables.

#include "api/enqueue.h"
#include "device/stream.h"
#include "runtime/launch/kernel_launch.h"
#include "runtime/program/device_code.h"
#include "runtime/program/program.h"
#include "trefoil/cl_tokens.h"

using namespace trefoil;

namespace {

// A sub-device runs what was built for a device above it.
std::shared_ptr<DeviceCode> code_for(const Program& program, const Device& device) {
  for (const Device* candidate = &device; candidate; candidate = candidate->parent()) {
    if (!program.has(*candidate)) continue;
    if (auto code = program.code(*candidate)) return code;
  }
  fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for ", device.name());
}

void enqueue_transfer(const Enqueue& enqueue, cl_command_type type, cl_program program,
                      const char* name, bool blocking, size_t size, size_t offset,
                      const void* host) {
  const auto code = code_for(enqueue.member<Program>(program), enqueue.device());
  require(name, CL_INVALID_VALUE, "the variable's name is NULL");
  require(host, CL_INVALID_VALUE, "the host pointer is NULL");
  const auto& variables = code->storage_contents().host_variables;
  const auto found = variables.find(name);
  require(found != variables.end(), CL_INVALID_ARG_VALUE,
          "the program exports no global variable named '", name, "'");
  const auto& variable = found->second;
  require(offset <= variable.size && size <= variable.size - offset, CL_INVALID_VALUE, size,
          " bytes at offset ", offset, " do not fit in '", name, "', which has ", variable.size);
  const bool reads = type == CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL;
  require(reads ? variable.readable : variable.writable, CL_INVALID_OPERATION,
          "the module forbids the host to ", reads ? "read '" : "write '", name, "'");

  svm::Uses uses;
  uses.add(svm::find(host));
  const auto transfer = [=, start = variable.offset + offset](Execution& execution) {
    KernelLaunch::construct_variables(*code, execution);
    const device::Address there = code->storage().address() + start;
    const device::Address here = device::Address::of(host);
    execution.stream().copy(reads ? here : there, reads ? there : here, size);
  };
  enqueue.submit(type, blocking, transfer, std::move(uses));
}

}  // namespace

cl_int clEnqueueReadGlobalVariableINTEL(cl_command_queue queue, cl_program program,
                                        const char* name, cl_bool blocking, size_t size,
                                        size_t offset, void* pointer, cl_uint wait_count,
                                        const cl_event* wait_list, cl_event* event_out) {
  return guard([&] {
    enqueue_transfer({queue, wait_count, wait_list, event_out},
                     CL_COMMAND_READ_GLOBAL_VARIABLE_INTEL, program, name, blocking, size, offset,
                     pointer);
  });
}

cl_int clEnqueueWriteGlobalVariableINTEL(cl_command_queue queue, cl_program program,
                                         const char* name, cl_bool blocking, size_t size,
                                         size_t offset, const void* pointer, cl_uint wait_count,
                                         const cl_event* wait_list, cl_event* event_out) {
  return guard([&] {
    enqueue_transfer({queue, wait_count, wait_list, event_out},
                     CL_COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, program, name, blocking, size, offset,
                     pointer);
  });
}
