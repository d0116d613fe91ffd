#include "runtime/program/program.h"

#include <cstring>

#include "api/lookup.h"

using namespace trefoil;

namespace {

using BuildFunction = void(CL_CALLBACK*)(cl_program, void*);

// With no device list, the request is for `all`.
BuildRequest read_request(const Context& context, std::span<const Ref<Device>> all, cl_uint count,
                          const cl_device_id* devices, const char* options, BuildFunction function,
                          void* user_data) {
  require((count == 0) == (devices == nullptr), CL_INVALID_VALUE,
          "the device list and its count disagree");
  check_callback(function, user_data);
  for (cl_device_id device : std::span(devices, count)) device_in(context, device);
  BuildRequest request{
      .devices = devices ? distinct_devices(devices, count) : std::vector(all.begin(), all.end()),
      .options = options ? options : "",
  };
  if (function) request.callback = [=](cl_program program) { function(program, user_data); };
  return request;
}

std::vector<compiler::Header> read_headers(const Context& context, cl_uint count,
                                           const cl_program* programs, const char** names) {
  require((count == 0) == (programs == nullptr) && (count == 0) == (names == nullptr),
          CL_INVALID_VALUE, "the header arrays and their count disagree");
  std::vector<compiler::Header> headers;
  for (cl_uint index = 0; index < count; ++index) {
    const auto& header = from_handle<Program>(programs[index]);
    require(&header.context() == &context, CL_INVALID_CONTEXT, "header ", index,
            " belongs to another context");
    require(header.source() != nullptr, CL_INVALID_OPERATION, "header ", index, " has no source");
    require(names[index] != nullptr, CL_INVALID_VALUE, "header ", index, " has no name");
    headers.push_back({names[index], *header.source()});
  }
  return headers;
}

compiler::ModulePointer read_binary(const unsigned char* bytes, size_t size) {
  require(bytes && size > 0, CL_INVALID_VALUE, "a binary is null or empty");
  try {
    return compiler::load_binary({reinterpret_cast<const char*>(bytes), size});
  } catch (const BadInput& error) {
    fail(CL_INVALID_BINARY, error.what());
  }
}

void require_il_support(const Context& context) {
  require(context.any_device_has(&Features::compiler), CL_INVALID_OPERATION,
          "without the compiler, no device takes SPIR-V");
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* status_out) {
  return guard(status_out, [&] {
    auto& context = from_handle<Context>(handle);
    require(strings && count > 0, CL_INVALID_VALUE, "there are no source strings");
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
      const char* text = strings[index];
      require(text != nullptr, CL_INVALID_VALUE, "string ", index, " is null");
      source.append(text, lengths && lengths[index] ? lengths[index] : std::strlen(text));
    }
    // Lengths often count the terminator, and CL_PROGRAM_SOURCE is defined without it.
    std::erase(source, '\0');
    return make_ref<Program>(context, std::move(source));
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void* il, size_t length,
                                 cl_int* status_out) {
  return guard(status_out, [&] {
    auto& context = from_handle<Context>(handle);
    require_il_support(context);
    require(il && length > 0, CL_INVALID_VALUE, "the module is null or empty");
    const std::string_view bytes(static_cast<const char*>(il), length);
    try {
      return make_ref<Program>(context, compiler::read_il(bytes), std::string(bytes));
    } catch (const BadInput& error) {
      fail(CL_INVALID_VALUE, error.what());
    }
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* handles,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status_out) {
  return guard(status_out, [&] {
    auto& context = from_handle<Context>(handle);
    require(handles && count > 0, CL_INVALID_VALUE, "there are no devices");
    std::vector<Ref<Device>> devices;
    for (const auto device : std::span(handles, count)) {
      devices.emplace_back(device_in(context, device));
    }
    require(lengths && binaries, CL_INVALID_VALUE, "the array of lengths or of binaries is null");

    std::vector<compiler::ModulePointer> modules(count);
    std::exception_ptr first_failure;
    for (cl_uint index = 0; index < count; ++index) {
      cl_int status = CL_SUCCESS;
      try {
        modules[index] = read_binary(binaries[index], lengths[index]);
      } catch (const Error& error) {
        status = error.code();
        if (!first_failure) first_failure = std::current_exception();
      }
      if (statuses) statuses[index] = status;
    }
    if (first_failure) std::rethrow_exception(first_failure);
    return make_ref<Program>(context, devices, modules);
  });
}

cl_int clRetainProgram(cl_program program) { return retain_handle<Program>(program); }

cl_int clReleaseProgram(cl_program program) { return release_handle<Program>(program); }

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* devices,
                      const char* options, BuildFunction function, void* user_data) {
  return guard([&] {
    // The callback may release the program before this call returns.
    const Ref program(from_handle<Program>(handle));
    program->build(read_request(program->context(), program->devices(), count, devices, options,
                                function, user_data));
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint header_count, const cl_program* headers,
                        const char** header_names, BuildFunction function, void* user_data) {
  return guard([&] {
    const Ref program(from_handle<Program>(handle));
    const Context& context = program->context();
    auto request =
        read_request(context, program->devices(), count, devices, options, function, user_data);
    program->compile(std::move(request),
                     program->il() ? std::vector<compiler::Header>()
                                   : read_headers(context, header_count, headers, header_names));
  });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id* devices,
                         const char* options, cl_uint input_count, const cl_program* input_handles,
                         BuildFunction function, void* user_data, cl_int* status_out) {
  // The one call that gives an object together with an error: a failed link's program holds its
  // log.
  cl_program result = nullptr;
  const cl_int status = guard([&] {
    auto& context = from_handle<Context>(handle);
    auto request =
        read_request(context, context.devices(), count, devices, options, function, user_data);
    require(input_handles && input_count > 0, CL_INVALID_VALUE, "there are no input programs");
    const auto inputs = from_handles<Program>(input_handles, input_count);
    for (const auto& input : inputs) {
      require(&input->context() == &context, CL_INVALID_CONTEXT,
              "an input belongs to another context");
    }
    Program::link(context, std::move(request), inputs,
                  [&](const Ref<Program>& program) { result = publish(program); });
  });
  if (status_out) *status_out = status;
  return result;
}

cl_int clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size,
                                          const void* value) {
  return guard([&] {
    auto& program = from_handle<Program>(handle);
    require_il_support(program.context());
    program.specialize(id, {static_cast<const std::byte*>(value), size});
  });
}
